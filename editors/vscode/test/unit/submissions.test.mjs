import assert from "node:assert/strict";
import { test } from "node:test";
import { shown, workspace } from "./vscode.mjs";
import { job, openWindow, press, said, saved, settle } from "./window.mjs";

const sum = saved("sum", { program: "./sum" });

const ways = {
  run: ({ runner }) => runner.run(sum),
  profile: ({ runner }) => runner.profile(saved("timed", { profile: { tool: "perf" } })),
  allocate: ({ runner }) => runner.run(saved("nodes", { allocation: {} })),
  rerun: ({ runner }) => runner.rerun(job("j1", "failed")),
  debug: ({ runner }) => runner.debug(sum),
  script: ({ runner }) => runner.submitScript("/p/case/run.slurm"),
};

for (const [name, submit] of Object.entries(ways)) {
  test(`a double click on ${name} submits once, and a later click again`, async (t) => {
    const window = await openWindow(t);
    let submitted = 0;
    const { answers } = window.service;
    answers["allocation/find"] = () => ({});
    answers["job/submit"] = answers["job/rerun"] = () => job(`j${++submitted}`, "queued");
    answers["launch/import"] = () => ({ launch: { manager: "forge" } });
    await submit(window);
    t.mock.timers.tick(400);
    await submit(window);
    assert.equal(submitted + shown.debugging.length, 1);
    t.mock.timers.tick(100);
    await submit(window);
    assert.equal(submitted + shown.debugging.length, 2);
    assert.deepEqual(said(), []);
  });
}

test("a click during a slow submission asks, unless the launch has changed", async (t) => {
  const { service, runner } = await openWindow(t);
  service.answers["allocation/find"] = () => ({});
  service.answers["job/submit"] = () => new Promise(() => undefined);
  void runner.run(sum);
  await settle();
  t.mock.timers.tick(5000);
  await runner.run(sum);
  assert.deepEqual(said(), ["sum is still being submitted."]);
  assert.equal(service.paramsOf("job/submit").length, 1);
  await press("Submit Another");
  void runner.run(saved("sum", { program: "./other" }));
  await settle();
  assert.equal(service.paramsOf("job/submit").length, 3);
});

test("Run keeps a launch's checker, and leaves out only a debugger", async (t) => {
  const { service, runner } = await openWindow(t);
  service.answers["allocation/find"] = () => ({});
  service.answers["job/submit"] = ({ launch }) => job(launch.name, "queued");
  await runner.run(saved("checked", { profile: { tool: "asan" } }));
  await runner.run(saved("stepped", { debug: {} }));
  const modes = service.paramsOf("launch/get").map(({ mode }) => mode);
  assert.deepEqual(modes, [undefined, "run"]);
});

test("the files beside a script are saved before they are synced", async (t) => {
  const { service, runner } = await openWindow(t);
  const order = [];
  t.mock.method(workspace, "saveAll", async () => order.push("save"));
  service.answers["launch/import"] = () => ({ launch: { manager: "forge" } });
  service.answers["job/submit"] = ({ id, directory }) => {
    order.push(`sync ${directory}`);
    return job(id, "queued");
  };
  await runner.submitScript("/p/case/run.slurm");
  assert.deepEqual(order, ["save", "sync /p/case"]);
});
