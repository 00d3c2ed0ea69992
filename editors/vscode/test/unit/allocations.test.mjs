import assert from "node:assert/strict";
import { test } from "node:test";
import { registerDebugger } from "../../src/debug";
import { sizeOf, timeLeftOf } from "../../src/words";
import { shown } from "./vscode.mjs";
import { allocation, answer, job, openWindow, press, refusal, said, saved, settle } from "./window.mjs";

const bar = () => [...shown.bar].map(({ text }) => text);
const solve = saved("solve", { manager: "forge", program: "./heat" });

/** A window with a running allocation that every launch fits. */
async function withAllocation(t) {
  const window = await openWindow(t);
  const held = allocation("running", 90.5);
  window.service.notify("job/changed", held);
  Object.assign(window.service.answers, {
    "allocation/find": ({ launch }) => ({
      allocation: held,
      launch: { ...launch, within: "a1", resources: { ranks: 1 } },
    }),
    "job/submit": ({ id, launch }) => job(id, "queued", { name: launch.name, within: launch.within }),
    "job/cancel": ({ id }) => job(id, "running"),
  });
  const submitted = () => window.service.paramsOf("job/submit");
  return { ...window, held, submitted, places: () => submitted().map(({ launch }) => launch.within ?? "queue") };
}

test("the time left is never more than there is", () => {
  const left = (seconds) => timeLeftOf({ allocation: { ends: new Date(seconds * 1000).toISOString() } }, 0);
  assert.deepEqual([-5, 0, 59, 60, 3599, 3600, 90_000].map(left), [
    "time is up",
    "time is up",
    "under 1m left",
    "1m left",
    "59m left",
    "1h 0m left",
    "25h 0m left",
  ]);
  assert.equal(timeLeftOf({ allocation: {} }), undefined);
});

test("an allocation's size is what it holds, or else what it has asked for", () => {
  const sizes = [{ ranks: 4 }, { ranks: 2, nodes: 2, exclusive: true }, { ranks: 1, nodes: 1, cores: 64, gpus: 4 }];
  assert.deepEqual(
    sizes.map((size) => sizeOf({ allocation: size })),
    ["4 ranks", "2 whole nodes", "1 node, 64 cores, 4 GPUs on each node"],
  );
});

test("the status bar follows an allocation from the queue to its walltime", async (t) => {
  const { service, rows } = await openWindow(t);
  service.notify("job/changed", allocation("queued"));
  assert.deepEqual(bar(), ["$(history) forge: queued"]);
  service.notify("job/changed", allocation("running", 61.5));
  assert.deepEqual(bar(), ["$(server-process) forge: 1h 1m left"]);
  assert.equal([...shown.bar][0].backgroundColor, undefined);

  t.mock.timers.tick(52 * 60_000);
  assert.deepEqual(bar(), ["$(server-process) forge: 9m left"]);
  assert.equal([...shown.bar][0].backgroundColor.id, "statusBarItem.warningBackground");
  const [row] = await rows("jobs");
  assert.match(row.description, /^running · 9m left · forge/);

  service.notify("job/changed", allocation("failed", undefined, { reason: "timeout" }));
  assert.deepEqual(bar(), []);
  assert.match(said().join("\n"), /^Allocation a1 on forge has started, with 2 nodes.*\n.*has reached its walltime.$/);
});

test("an allocation that cannot be asked about is stale until its time is up", async (t) => {
  const { service } = await withAllocation(t);
  service.running.fire(false);
  assert.deepEqual(bar(), ["$(warning) forge: 1h 30m left (stale)"]);
  t.mock.timers.tick(91 * 60_000);
  assert.deepEqual(bar(), []);
});

test("a forgotten allocation leaves the status bar", async (t) => {
  const { service } = await withAllocation(t);
  service.notify("job/forgotten", { id: "a1" });
  assert.deepEqual(bar(), []);
});

test("the user is warned once of a walltime, and told of idleness", async (t) => {
  const { service } = await withAllocation(t);
  service.notify("allocation/expiring", allocation("running", 10));
  service.notify("allocation/expiring", allocation("running", 8));
  service.notify("job/changed", allocation("completed", undefined, { reason: "idle" }));
  assert.deepEqual(said(), [
    "Allocation a1 on forge is near its walltime: 10m left. Jobs that are in it then are cut off.",
    "Allocation a1 on forge was released after 30m without work.",
  ]);
});

test("a release says which jobs it cuts off, and needs a yes", async (t) => {
  const { service, allocations, held } = await withAllocation(t);
  service.notify("job/changed", job("j1", "running", { within: "a1", name: "solve" }));
  service.notify("job/changed", job("j2", "completed", { within: "a1" }));
  void allocations.showMenu(held);
  await answer("Release");
  assert.equal(shown.messages[0].detail, "This cuts off 1 job in it, such as solve.");
  assert.deepEqual(service.paramsOf("job/cancel"), []);
  await press("Release");
  assert.deepEqual(service.paramsOf("job/cancel"), [{ id: "a1" }]);
});

test("a request for an allocation that is cancelled leaves no nodes held", async (t) => {
  const { service, runner, submitted } = await withAllocation(t);
  service.answers["job/submit"] = () => Promise.reject(refusal("cancelled", { kind: "cancelled" }));
  await assert.rejects(runner.run(saved("nodes", { allocation: {} })));
  assert.deepEqual(service.paramsOf("job/cancel"), [{ id: submitted()[0].id }]);
});

test("a job within an allocation says so, and why it waits", async (t) => {
  const { service, rows } = await openWindow(t);
  const summary = "queued (waits for room)";
  service.notify("job/changed", job("j1", "queued", { within: "a1", summary, nativeId: "j1.folder" }));
  service.notify("job/changed", job("j2", "queued", { summary: "queued (resources)", nativeId: "17" }));
  assert.deepEqual(
    (await rows("jobs")).map(({ description }) => description.trim()),
    ["queued (waits for room) · forge, in allocation a1", "queued (resources) · forge 17"],
  );
});

test("Run uses the allocation, and queues instead once that job has ended", async (t) => {
  const { service, runner, submitted, places } = await withAllocation(t);
  await runner.run(solve);
  assert.deepEqual(said(), ["solve runs in allocation a1 (1h 30m left)."]);
  await press("Queue Instead");
  const { id } = submitted()[0];
  assert.deepEqual(service.paramsOf("job/cancel"), [{ id }]);
  assert.deepEqual(places(), ["a1"]);
  service.notify("job/changed", job(id, "cancelled"));
  await settle();
  assert.deepEqual(places(), ["a1", "queue"]);
  assert.equal(submitted()[1].launch.resources, undefined);
});

test("Profile uses the allocation", async (t) => {
  const { runner, submitted } = await withAllocation(t);
  await runner.profile(saved("timed", { ...solve.launch, profile: { tool: "gprof" } }));
  const [{ launch }] = submitted();
  assert.deepEqual([launch.within, launch.profile], ["a1", { tool: "gprof" }]);
});

test("a launch that fits no allocation queues, and says why", async (t) => {
  const { service, runner, places } = await withAllocation(t);
  service.answers["allocation/find"] = () => ({ reason: "allocation a1: it has only 5m0s left" });
  await runner.run(solve);
  assert.deepEqual(places(), ["queue"]);
  assert.deepEqual(said(), ["solve queues, since it does not fit allocation a1: it has only 5m0s left."]);
});

test("the status bar sends launches to the queue until there is a new allocation", async (t) => {
  const { service, allocations, runner, held, places } = await withAllocation(t);
  void allocations.showMenu(held);
  await answer("Queue Launches Instead");
  assert.match(bar()[0], /, not used$/);
  service.notify("job/changed", allocation("running", 80));
  await runner.run(solve);
  service.notify("job/changed", allocation("queued", undefined, { id: "a2" }));
  t.mock.timers.tick(1000);
  await runner.run(solve);
  assert.deepEqual(places(), ["queue", "a1"]);
});

test("the queue is offered when the allocation has ended first, or cuts the job off", async (t) => {
  const { service, runner, submitted, places } = await withAllocation(t);
  const accept = service.answers["job/submit"];
  service.answers["job/submit"] = () => Promise.reject(refusal("it has ended", { kind: "rejected" }));
  await runner.run(solve);
  service.answers["job/submit"] = accept;
  await press("Queue Instead");
  assert.deepEqual(places(), ["a1", "queue"]);

  t.mock.timers.tick(1000);
  await runner.run(solve);
  const end = { name: "solve", within: "a1", reason: "allocationEnded", explanation: "The job was cut off." };
  service.notify("job/changed", job(submitted()[2].id, "failed", end));
  await press("Queue Instead");
  assert.equal(said().at(-1), "solve: The job was cut off.");
  assert.deepEqual(places(), ["a1", "queue", "a1", "queue"]);
});

test("the way past a conflict holds in the allocation, and in the queue", async (t) => {
  const { service, runner, submitted } = await withAllocation(t);
  const accept = service.answers["job/submit"];
  const conflict = { remedies: [{ name: "isolate", sync: { isolate: true } }] };
  service.answers["job/submit"] = (params) =>
    params.launch.sync ? accept(params) : Promise.reject(refusal("a job waits", { kind: "conflict", conflict }));
  service.answers["job/cancel"] = ({ id }) => job(id, "cancelled");
  void runner.run(solve);
  await press("Run in a Copy");
  await press("Queue Instead");
  assert.deepEqual(
    submitted().map(({ launch }) => [launch.within, launch.sync?.isolate]),
    [
      ["a1", undefined],
      ["a1", true],
      [undefined, true],
    ],
  );
});

test("F5 asks the adapter for the allocation, and can start anew in the queue", async (t) => {
  const { service, allocations } = await withAllocation(t);
  registerDebugger(service, {}, allocations);
  const resolve = (given) => shown.providers[0].resolveDebugConfiguration(solve.folder, { type: "slipway", ...given });
  assert.equal((await resolve({ request: "attach" })).useAllocation, undefined);
  assert.equal((await resolve({ request: "launch", useAllocation: false })).useAllocation, false);
  const configuration = await resolve({ request: "launch", launch: "solve" });
  assert.equal(configuration.useAllocation, true);

  for (const factory of shown.trackers) {
    const tracker = factory.createDebugAdapterTracker({ name: "solve", configuration });
    tracker.onDidSendMessage({ type: "event", event: "slipway/allocation", body: { id: "a1" } });
  }
  assert.deepEqual(said(), ["solve runs in allocation a1 (1h 30m left)."]);
  await press("Queue Instead");
  assert.deepEqual(shown.debugging, ["stop", { ...configuration, useAllocation: false }]);
});
