import assert from "node:assert/strict";
import { test } from "node:test";
import { job, openWindow, press, refusal, said, settle } from "./window.mjs";

test("only a job that has ended and has a launch can be run again", async (t) => {
  const { service, rows } = await openWindow(t);
  const cwd = "/project";
  const jobs = [
    job("live", "running", { cwd, tasks: { running: 1, failed: 1 } }),
    job("adopted", "failed"),
    job("debugged", "completed", { cwd, debug: "session" }),
    job("plain", "failed", { cwd }),
    job("done", "completed", { cwd, tasks: { completed: 2 } }),
    job("mixed", "failed", { cwd, tasks: { completed: 1, failed: 1 } }),
  ];
  for (const each of jobs) service.notify("job/changed", each);
  const all = await rows("jobs");
  const offering = (ability) => all.filter((row) => row.contextValue.split(" ").includes(ability)).map(({ id }) => id);
  assert.deepEqual(offering("rerun"), ["plain", "done", "mixed"]);
  assert.deepEqual(offering("rerunFailed"), ["mixed"]);
});

test("a rerun offers the ways past a conflict, and tells of its end", async (t) => {
  const { service, runner } = await openWindow(t);
  const conflict = { remedies: [{ name: "overwrite", sync: { overwrite: true } }] };
  service.answers["job/rerun"] = ({ newId, overwrite }) => {
    if (!overwrite) throw refusal("data has changed on both sides", { kind: "conflict", conflict });
    return job(newId, "queued", { name: "sweep" });
  };
  void runner.rerun(job("j1", "failed", { name: "sweep" }), "failed");
  await press("Overwrite");
  const [refused, accepted] = service.paramsOf("job/rerun");
  assert.deepEqual([accepted.id, accepted.tasks], ["j1", "failed"]);
  assert.notEqual(accepted.newId, refused.newId);
  service.notify("job/changed", job(accepted.newId, "completed", { name: "sweep" }));
  await settle();
  assert.equal(said().at(-1), "sweep on forge: completed");
});
