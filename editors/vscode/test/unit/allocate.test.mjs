import assert from "node:assert/strict";
import { test } from "node:test";
import { askForAllocation } from "../../src/allocate";
import { shown } from "./vscode.mjs";
import { answer, openWindow, settle } from "./window.mjs";

const slurm = ["ranks", "nodes", "walltime", "queue", "account", "exclusive"];

/** Answers launch/form for a launch that has only resources, which stay texts. */
function formWith(names, problemsOf, { draft, edits }) {
  const resources = { ...draft.launch.resources };
  for (const { key, text } of edits) resources[key.split(".")[1]] = text.trim();
  const fields = names.map((name) => ({
    key: `resources.${name}`,
    title: name.charAt(0).toUpperCase() + name.slice(1),
    widget: name === "exclusive" ? "checkbox" : "text",
    text: resources[name] ?? "",
  }));
  const launch = { ...draft.launch, resources };
  return { draft: { ...draft, launch }, sections: [{ fields }], problems: problemsOf(resources) };
}

/** Returns a function that opens the list for a queue. The scheduler knows the given resources. */
async function asker(t, names = slurm, problemsOf = () => []) {
  const { service, managers } = await openWindow(t);
  managers.queuesOf = () => [
    { name: "batch", default: true },
    { name: "short", maxWalltime: "10m0s" },
  ];
  Object.assign(service.answers, {
    "launch/form": (params) => formWith(names, problemsOf, params),
    "definition/choices": () => ({ choices: { "resources.queue": ["batch", "short"] } }),
  });
  const kept = new Map();
  const memory = { get: (key) => kept.get(key), update: async (key, value) => kept.set(key, value) };
  return (queue) => askForAllocation({ service, managers, memory }, "forge", queue);
}

async function resourcesAfter(asking, ...answers) {
  for (const next of [...answers, "Allocate"]) await answer(next);
  return (await asking).launch.resources;
}

test("an allocation starts as one node, within the queue's limit, and is remembered", async (t) => {
  const ask = await asker(t);
  const edited = { queue: "batch", nodes: "2", walltime: "1h", account: "p1", exclusive: "true" };
  const edits = ["Nodes", " 2", "Account", "p1", "Exclusive", "Queue", "batch"];
  assert.deepEqual(await resourcesAfter(ask(), ...edits), edited);
  assert.deepEqual(await resourcesAfter(ask("short")), { queue: "short", nodes: "1", walltime: "10m", account: "p1" });
  assert.deepEqual(await resourcesAfter(ask("batch")), edited);
});

test("an allocation names only resources that its scheduler knows", async (t) => {
  const ask = await asker(t, ["ranks", "walltime"]);
  assert.deepEqual(await resourcesAfter(ask("batch")), { walltime: "1h" });
});

test("the service's problems keep an allocation from being submitted", async (t) => {
  const problem = { key: "resources.account", field: "resources.account", message: "is required here" };
  const ask = await asker(t, slurm, ({ account }) => (account ? [] : [problem]));
  const asking = ask("batch");
  await answer("Allocate");
  assert.equal(shown.questions[0].items[0].detail, "resources.account: is required here");
  await answer("Account");
  assert.equal(await shown.questions[0].validateInput(" "), "is required here");
  assert.equal(await shown.questions[0].validateInput("p1"), "");
  assert.equal((await resourcesAfter(asking, "p1")).account, "p1");
});

test("Escape in the list allocates nothing", async (t) => {
  const asking = (await asker(t))("batch");
  await settle();
  shown.questions[0].answer(undefined);
  assert.equal(await asking, undefined);
});
