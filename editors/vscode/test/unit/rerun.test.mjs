import assert from "node:assert/strict";
import { test } from "node:test";
import { job, openWindow, press, refusal, said, settle } from "./window.mjs";

test("a job's menu has what the service allows", async (t) => {
  const { service, rows } = await openWindow(t);
  service.notify("job/changed", job("mixed", "failed", { actions: ["rerun", "rerunFailed", "forget"] }));
  assert.equal((await rows("jobs"))[0].contextValue, "output rerun rerunFailed forget");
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
