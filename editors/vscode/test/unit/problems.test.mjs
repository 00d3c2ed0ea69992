import assert from "node:assert/strict";
import { test } from "node:test";
import { Findings, showProblems } from "../../src/problems";
import { shown } from "./vscode.mjs";
import { job, openWindow, said, settle } from "./window.mjs";

const at = (name, line) => ({ function: name, file: "/p/a.c", line });
const stale = {
  ...{ file: "/p/a.c", line: 9, severity: "error", message: "heap-use-after-free", ranks: "0-3" },
  stack: [{ function: "memcpy", object: "libc.so.6" }, at("step", 9), at("main", 20)],
  related: [{ message: "freed", stack: [at("main", 18)] }],
};
const unused = { file: "/p/a.c", line: 2, severity: "warning", message: "unused variable" };

function checked(id, hour, tool, state, more = {}) {
  const { notes, ...rest } = more;
  return job(id, "completed", { submitted: `2030-01-01T0${hour}:00:00Z`, check: { tool, state, notes }, ...rest });
}

async function open(t) {
  const window = await openWindow(t);
  showProblems(window.service);
  new Findings(window.service, window.jobs, window.managers);
  return window;
}

const diagnostics = () => [...shown.problems].flatMap(({ entries }) => entries.flatMap(([, list]) => list));
const listed = () => diagnostics().map(({ source, message }) => `${source}: ${message}`);

test("findings are listed with their stacks, until the same checker runs again", async (t) => {
  const { service } = await open(t);
  service.notify("job/changed", checked("a", 1, "asan", "errors", { messages: [unused, stale] }));
  assert.deepEqual(listed(), ["slipway: unused variable", "asan: heap-use-after-free (ranks 0-3)"]);
  assert.deepEqual(
    diagnostics()[1].relatedInformation.map(({ message, location }) => [message, location.range.line + 1]),
    [
      ["in step", 9],
      ["called from main", 20],
      ["freed in main", 18],
    ],
  );

  service.notify("job/changed", job("b", "submitting", { reason: "build", submitted: "2030-01-01T02:00:00Z" }));
  service.notify("job/changed", checked("b", 2, "ubsan", "clean"));
  service.notify("job/changed", checked("old", 0, "asan", "clean"));
  assert.deepEqual(listed(), ["asan: heap-use-after-free (ranks 0-3)"]);

  service.notify("job/changed", checked("c", 3, "asan", "incomplete", { notes: ["rank 1: asan did not start"] }));
  assert.deepEqual(listed(), ["asan: c: rank 1: asan did not start"]);
  service.notify("job/changed", checked("d", 4, "asan", "clean"));
  assert.deepEqual(listed(), []);
});

test("the reports of a job that ended unseen are read once its manager runs, and go with the job", async (t) => {
  const { service, jobs } = await open(t);
  const forgeIs = async (state) => {
    const forge = { name: "forge", host: "forge", definition: "slurm", state };
    service.answers["manager/list"] = () => ({ managers: [forge] });
    service.notify("manager/changed", forge);
    await settle();
  };
  await forgeIs("stopped");
  service.answers["job/list"] = () => ({ jobs: [checked("a", 1, "asan", "pending")] });
  service.answers["job/get"] = () => checked("a", 1, "asan", "errors", { messages: [stale] });
  await jobs.load();
  assert.deepEqual(service.paramsOf("job/get"), []);

  await forgeIs("running");
  assert.equal(listed().length, 1);
  service.notify("job/forgotten", { id: "a" });
  assert.deepEqual(listed(), []);
});

test("reports that are out of reach are not asked for again and again", async (t) => {
  const { service } = await open(t);
  service.answers["job/get"] = () => checked("a", 1, "asan", "pending");
  service.notify("job/changed", checked("a", 1, "asan", "pending"));
  await settle();
  assert.equal(service.paramsOf("job/get").length, 1);
});

test("a run that completed with findings is not announced as a success", async (t) => {
  const { service, runner } = await open(t);
  service.answers["job/submit"] = ({ id }) => checked(id, 1, "asan", "pending", { name: "solve" });
  service.answers["job/get"] = ({ id }) => ({
    ...checked(id, 1, "asan", "errors", { name: "solve" }),
    check: { tool: "asan", state: "errors", summary: "asan found 1 error" },
  });
  await runner.submit({ name: "solve" });
  await settle();
  assert.deepEqual(said(), ["solve on forge: completed. asan found 1 error."]);
  assert.deepEqual(shown.messages[0].buttons, ["Show Problems", "Show Output"]);
});
