import assert from "node:assert/strict";
import { test } from "node:test";
import { Studies } from "../../src/studies";
import { shown } from "./vscode.mjs";
import { answer, job, openWindow, press, refusal, saved, settle } from "./window.mjs";

async function startStudy(t, { chained = true, submit = ({ id }) => job(id, "queued") } = {}) {
  const { service, jobs, runner } = await openWindow(t);
  service.answers["launch/scale"] = ({ launch, sizes }) => ({
    chained,
    jobs: sizes.toReversed().map((size) => ({ id: `s-${size}`, launch })),
  });
  service.answers["job/submit"] = submit;
  service.answers["job/cancel"] = ({ id }) => job(id, "cancelled");
  const launch = saved("study", { profile: { tool: "perf" } });
  const failure = new Studies(service, jobs, runner).start(launch).catch(({ message }) => message);
  await answer("1, 2 4");
  return { service, failure, ids: (method) => service.paramsOf(method).map(({ id }) => id) };
}

test("a study that is cancelled ends its live jobs, from the last to the first", async (t) => {
  const { service, failure, ids } = await startStudy(t);
  service.notify("job/changed", job("s-4", "completed"));
  assert.equal(shown.progress.size, 0, "work that is brief shows no progress");
  t.mock.timers.tick(1000);
  [...shown.progress][0].cancel();
  assert.equal(await failure, undefined);
  assert.deepEqual(ids("job/cancel"), ["s-1", "s-2"]);
});

test("a size that is refused ends the study", async (t) => {
  const submit = ({ id }) => {
    if (id === "s-2") throw refusal("too many jobs", { kind: "rejected" });
    return job(id, "queued");
  };
  const { failure, ids } = await startStudy(t, { submit });
  assert.equal(await failure, "too many jobs");
  assert.deepEqual([ids("job/submit"), ids("job/cancel")], [["s-4", "s-2"], ["s-4"]]);
});

test("a build that fails ends the study", async (t) => {
  const { failure, ids } = await startStudy(t, { submit: ({ id }) => job(id, "failed", { reason: "build" }) });
  assert.match(await failure, /its build failed/);
  assert.deepEqual([ids("job/submit"), ids("job/cancel")], [["s-4"], []]);
});

test("without dependencies, each size is submitted once the one before has ended", async (t) => {
  const { service, ids } = await startStudy(t, { chained: false });
  assert.deepEqual(ids("job/submit"), ["s-4"]);
  service.notify("job/changed", job("s-4", "failed"));
  await settle();
  assert.deepEqual(ids("job/submit"), ["s-4", "s-2"]);
});

test("a study is planned anew with the user's way past a conflict", async (t) => {
  const conflict = { remedies: [{ name: "overwrite", sync: { overwrite: true } }] };
  const submit = ({ id, launch }) => {
    if (!launch.sync) throw refusal("data has changed on both sides", { kind: "conflict", conflict });
    return job(id, "queued");
  };
  const { ids } = await startStudy(t, { submit });
  await press("Overwrite");
  assert.deepEqual(ids("job/submit"), ["s-4", "s-4", "s-2", "s-1"]);
});
