import assert from "node:assert/strict";
import { test } from "node:test";
import { prune } from "../../src/upkeep";
import { shown } from "./vscode.mjs";
import { answer, job, openWindow, press, refusal } from "./window.mjs";

test("a job whose folder is out of reach is forgotten after a second question", async (t) => {
  const { service, jobs } = await openWindow(t);
  const advice = { step: "forgetLater", cause: "forge cannot be reached" };
  service.answers["job/forget"] = ({ id, force }) => {
    if (!force) throw refusal(`${advice.cause}; forget it later, or give force`, { kind: "unreachable", advice });
    return job(id, "failed");
  };
  void jobs.forget(job("j1", "failed"));
  await press("Forget");
  assert.equal(shown.messages.at(-1).detail, advice.cause);
  await press("Forget");
  assert.deepEqual(service.paramsOf("job/forget").at(-1), { id: "j1", force: true });
});

test("a job that ends while the question is open is not forgotten with the old ones", async (t) => {
  const { service } = await openWindow(t);
  service.answers["job/prune"] = () => ({ removed: [{ kind: "job", id: "j1" }], kept: [] });
  void prune(service, "forge");
  await answer("1h");
  t.mock.timers.tick(90_000);
  await press("Forget");
  assert.deepEqual(service.paramsOf("job/prune").at(-1), { manager: "forge", olderThan: "1h90000ms" });
});
