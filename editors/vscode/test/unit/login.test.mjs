import assert from "node:assert/strict";
import { test } from "node:test";
import { answerPrompt } from "../../src/login";
import { CancellationTokenSource, shown } from "./vscode.mjs";
import { answer, openWindow, press, settle } from "./window.mjs";

const forge = (state, login) => ({ name: "forge", host: "forge", definition: "slurm", state, login });
const since = "2030-01-01T11:00:00Z";

test("a prompt that is withdrawn closes its box, or never opens one", async (t) => {
  await openWindow(t);
  const sources = ["first", "second", "third"].map((message) => {
    const source = new CancellationTokenSource();
    const reply = answerPrompt({ manager: "forge", kind: "password", message, echo: false }, source.token);
    return { source, reply };
  });
  await settle();
  sources[1].source.cancel();
  sources[0].source.cancel();
  await settle();
  assert.equal(shown.questions[0].prompt, "third");
  await answer("314159");
  const replies = await Promise.all(sources.map(({ reply }) => reply));
  assert.deepEqual(replies, [{ answer: undefined }, { answer: undefined }, { answer: "314159" }]);
});

test("a manager shows its login, also when another process ends that", async (t) => {
  const { service, rows } = await openWindow(t);
  let now = forge("stopped", { since, processes: 0, until: "2030-01-01T12:10:00Z" });
  service.answers["manager/list"] = () => ({ managers: [now] });
  service.notify("manager/changed", forge("stopped"));
  await settle();
  let [row] = await rows("managers");
  assert.match(row.description, /^slurm · stopped · logged in until \S/);
  assert.match(row.contextValue, /logOut/);

  now = forge("stopped");
  t.mock.timers.tick(20_000);
  await settle();
  [row] = await rows("managers");
  assert.equal(row.description, "slurm · stopped");
  assert.match(row.contextValue, /logIn/);
});

test("a list of managers that is answered late does not bring a login back", async (t) => {
  const { service, managers } = await openWindow(t);
  const replies = [];
  service.answers["manager/list"] = () => new Promise((reply) => replies.push(reply));
  const loads = [managers.load(), managers.load()];
  replies[1]({ managers: [forge("stopped")] });
  await loads[1];
  replies[0]({ managers: [forge("running", { since, processes: 1 })] });
  await loads[0];
  assert.equal(managers.all.get("forge").login, undefined);
});

test("Log Out asks only if others use the login", async (t) => {
  const { service, managers } = await openWindow(t);
  let processes = 1;
  service.answers["manager/list"] = () => ({ managers: [forge("running", { since, processes })] });
  service.answers["manager/logout"] = () => forge("stopped");
  await managers.logOut("forge");
  processes = 3;
  void managers.logOut("forge");
  await settle();
  assert.equal(service.paramsOf("manager/logout").length, 1);
  await press("Log Out");
  assert.equal(service.paramsOf("manager/logout").length, 2);
});
