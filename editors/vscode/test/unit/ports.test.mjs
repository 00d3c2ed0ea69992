import assert from "node:assert/strict";
import { test } from "node:test";
import { env, shown } from "./vscode.mjs";
import { answer, job, openWindow, press, said, settle } from "./window.mjs";

const forward = (state, message) => ({ id: "j1", port: 8888, node: "n1", address: "127.0.0.1:4000", state, message });

/** A window in which the user has asked for a port of a job on one node. */
async function withForward(t, state) {
  const window = await openWindow(t);
  const { service, ports } = window;
  const notebook = job("j1", "running", { name: "notebook", nodes: ["n1"] });
  service.notify("job/changed", notebook);
  service.answers["job/list"] = () => ({ jobs: [notebook] });
  service.answers["job/forward"] = () => forward(state);
  service.answers["job/unforward"] = () => service.notify("forward/changed", forward("closed"));
  void ports.askAndForward({ id: "j1" }, notebook);
  await answer("8888");
  service.notify("forward/changed", forward(state));
  return window;
}

test("a port is offered once, when its server listens", async (t) => {
  const { service } = await withForward(t, "waiting");
  assert.deepEqual(said(), []);
  for (const state of ["open", "reconnecting", "open"]) service.notify("forward/changed", forward(state));
  assert.deepEqual(said(), ["Port 8888 of notebook is at 127.0.0.1:4000."]);
  await press("Open in Browser");
  assert.deepEqual(shown.opened, ["http://127.0.0.1:4000/"]);
});

test("a remote window copies the address that the user's machine reaches", async (t) => {
  const { service } = await withForward(t, "waiting");
  env.remoteName = "ssh-remote";
  service.notify("forward/changed", forward("open"));
  assert.deepEqual(said(), ["Port 8888 of notebook is forwarded."]);
  await press("Copy Address");
  assert.equal(shown.clipboard, "https://4000.tunnel.example/");
});

test("a port that the user stops goes without a word", async (t) => {
  const { service, ports, rows } = await withForward(t, "waiting");
  await ports.stop((await rows("ports"))[0].subject);
  assert.equal(service.paramsOf("job/unforward")[0].localPort, 4000);
  assert.deepEqual([await rows("ports"), said()], [[], []]);
});

test("a port that ends with its job says so", async (t) => {
  const { service, rows } = await withForward(t, "waiting");
  service.notify("forward/changed", forward("closed", "job j1 has ended"));
  assert.deepEqual(await rows("ports"), []);
  assert.deepEqual(said(), ["Port 8888 of notebook is no longer forwarded: job j1 has ended."]);
});

test("a service that is started again forwards the same address", async (t) => {
  const { service } = await withForward(t, "open");
  for (const running of [false, true]) service.running.fire(running);
  await settle();
  assert.deepEqual(
    service.paramsOf("job/forward").map(({ port, localPort }) => [port, localPort]),
    [
      [8888, undefined],
      [8888, 4000],
    ],
  );
});

test("a job on several nodes is asked for a rank, and only numbers pass", async (t) => {
  const { service, ports } = await openWindow(t);
  service.answers["job/forward"] = () => forward("open");
  void ports.askAndForward({ id: "j1" }, job("j1", "running", { nodes: ["n1", "n2"] }));
  for (const text of ["", "0", "65536", "80a", "1e3", "-1"]) assert.ok(await shown.questions[0].validateInput(text));
  assert.equal(await shown.questions[0].validateInput(" 6006 "), "");
  await answer(" 6006 ");
  await answer("3");
  assert.deepEqual(service.paramsOf("job/forward"), [{ id: "j1", port: 6006, rank: 3 }]);
});
