import assert from "node:assert/strict";
import { test } from "node:test";
import { shown } from "./vscode.mjs";
import { job, openWindow, settle } from "./window.mjs";

test("an ended job is asked what it used when the pointer rests on it, unless that takes a login", async (t) => {
  const { service, rows } = await openWindow(t);
  const usage = { lines: [{ name: "CPU", text: "8s, 50% of 2 cores" }] };
  service.answers["job/get"] = ({ id }) => job(id, "completed", { usage });
  service.notify("job/changed", job("j1", "completed"));
  const [row] = await rows("jobs");
  const hover = async () => (await shown.views["slipway.jobs"].resolveTreeItem(row, row)).tooltip;
  assert.equal(row.tooltip, undefined);
  assert.deepEqual(service.paramsOf("job/get"), []);
  assert.match(await hover(), /^CPU: 8s, 50% of 2 cores$/m);

  const stopped = { name: "forge", host: "forge", definition: "slurm", state: "stopped" };
  service.answers["manager/list"] = () => ({ managers: [stopped] });
  service.notify("manager/changed", stopped);
  await settle();
  assert.match(await hover(), /^job j1 on forge$/m);
  assert.deepEqual(service.paramsOf("job/get"), [{ id: "j1", usage: true }]);
});
