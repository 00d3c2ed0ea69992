import assert from "node:assert/strict";
import { test } from "node:test";
import { askForAllocation } from "../../src/allocate";
import { withField } from "../../src/pages/draft";
import { shown } from "./vscode.mjs";
import { answer, openWindow, refusal, settle } from "./window.mjs";

const [text, number, boolean] = [{ type: "string" }, { type: "integer" }, { type: "boolean" }];
const slurm = { ranks: number, nodes: number, walltime: text, queue: text, account: text, exclusive: boolean };

/** Returns a function that opens the list for a queue. The scheduler knows the given resources. */
async function asker(t, properties = slurm, problemsOf = () => []) {
  const { service, managers } = await openWindow(t);
  managers.queuesOf = () => [
    { name: "batch", default: true },
    { name: "short", maxWalltime: "10m0s" },
  ];
  Object.assign(service.answers, {
    "rpc.discover": () => ({ components: { schemas: { Launch: {} } } }),
    "definition/list": () => ({ definitions: [] }),
    "launch/tools": () => ({ scheduler: "slurm" }),
    "definition/describe": () => ({ resourcesForm: { properties } }),
    "definition/choices": () => ({ choices: { "resources.queue": ["batch", "short"] } }),
    "job/preview": ({ launch }) => {
      const problems = problemsOf(launch.resources);
      if (problems.length > 0) throw refusal("invalid", { kind: "invalid", problems });
    },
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
  const edited = { queue: "batch", nodes: 2, walltime: "1h", account: "p1", exclusive: true };
  const edits = ["Nodes", " 2", "Account", "p1", "Exclusive", "Queue", "batch"];
  assert.deepEqual(await resourcesAfter(ask(), ...edits), edited);
  assert.deepEqual(await resourcesAfter(ask("short")), { queue: "short", nodes: 1, walltime: "10m", account: "p1" });
  assert.deepEqual(await resourcesAfter(ask("batch")), edited);
});

test("an allocation names only resources that its scheduler knows", async (t) => {
  const ask = await asker(t, { ranks: number, walltime: text });
  assert.deepEqual(await resourcesAfter(ask("batch")), { walltime: "1h" });
});

test("the service's problems keep an allocation from being submitted", async (t) => {
  const problem = { key: "launch.resources.account", message: "is required here" };
  const ask = await asker(t, slurm, ({ account }) => (account ? [] : [problem]));
  const asking = ask("batch");
  await answer("Allocate");
  assert.equal(shown.questions[0].items[0].detail, "account: is required here");
  await answer("Account");
  assert.equal(await shown.questions[0].validateInput(" "), "account: is required here");
  assert.equal(await shown.questions[0].validateInput("p1"), "");
  assert.equal((await resourcesAfter(asking, "p1")).account, "p1");
});

test("Escape in the list allocates nothing", async (t) => {
  const asking = (await asker(t))("batch");
  await settle();
  shown.questions[0].answer(undefined);
  assert.equal(await asking, undefined);
});

test("the form keeps the keys that it does not show", () => {
  const hidden = { imported: { file: "run.sh", header: "#SBATCH -N 2\n" }, within: "a1", after: [{ id: "j1" }] };
  let launch = withField({ ...hidden, program: "a" }, ["resources", "ranks"], 4);
  for (const sync of [{}, undefined]) launch = withField(launch, ["sync"], sync);
  assert.deepEqual(launch, { ...hidden, program: "a", resources: { ranks: 4 } });
  assert.deepEqual(withField({ allocation: { idle: "5m" } }, ["allocation", "idle"], undefined), { allocation: {} });
});
