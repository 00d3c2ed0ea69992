// The extension's parts on a scripted service, with a clock that the test turns.
import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { ResponseError } from "vscode-jsonrpc/node";
import { AllocationBar } from "../../src/allocationBar";
import { Allocations } from "../../src/allocations";
import { Jobs } from "../../src/jobs";
import { Managers } from "../../src/managers";
import { Ports } from "../../src/ports";
import { Runner } from "../../src/runner";
import { EventEmitter, reset, shown } from "./vscode.mjs";

/** Lets all happen that waits for nothing but promises. */
export const settle = () => setImmediate();

export const refusal = (message, data) => new ResponseError(-32000, message, data);

const project = new Map();

/** Saves a launch in the project. */
export function saved(name, launch) {
  project.set(name, launch);
  return { folder: { uri: { fsPath: "/p" } }, name, launch };
}

class ScriptedService {
  calls = [];
  /** A function for each method that may be called. */
  answers = {
    "manager/list": () => ({ managers: [{ name: "forge", host: "forge", definition: "slurm", state: "running" }] }),
    "launch/get": ({ saved: name, launch }) => ({ launch: { name, ...project.get(name), ...launch } }),
    "job/list": () => ({ jobs: [] }),
  };
  notified = new EventEmitter();
  running = new EventEmitter();
  onRunning = this.running.event;

  async call(method, params) {
    this.calls.push({ method, params });
    assert.ok(this.answers[method], `${method} is not expected`);
    return this.answers[method](params);
  }
  callWithProgress = (_, method, params) => this.call(method, params);
  callReporting = (method, params) => this.call(method, params);
  on = (wanted, listener) => this.notified.event(({ method, params }) => method === wanted && listener(params));
  notify = (method, params) => this.notified.fire({ method, params });
  paramsOf = (wanted) => this.calls.filter(({ method }) => method === wanted).map(({ params }) => params);
}

let revision = 0;

export function job(id, state, more = {}) {
  const final = ["completed", "failed", "cancelled", "lost"].includes(state);
  const submitted = "2030-01-01T00:00:00Z";
  return { id, state, final, summary: state, manager: "forge", submitted, revision: ++revision, ...more };
}

/** An allocation whose walltime is some minutes away. */
export function allocation(state, minutes, more = {}) {
  const ends = minutes === undefined ? undefined : new Date(Date.now() + minutes * 60_000).toISOString();
  return job("a1", state, { allocation: { idle: "30m0s", ranks: 8, nodes: 2, cores: 8, ends }, ...more });
}

export async function openWindow(t) {
  t.mock.timers.enable({ apis: ["setTimeout", "setInterval", "Date"], now: Date.parse("2030-01-01T12:00:00Z") });
  reset();
  const service = new ScriptedService();
  const managers = new Managers(service);
  const jobs = new Jobs(service, managers);
  const allocations = new Allocations(service, jobs);
  new AllocationBar(allocations, jobs);
  const runner = new Runner(service, managers, jobs, { follow() {} }, allocations);
  const ports = new Ports(service, jobs);
  service.running.fire(true);
  await settle();
  const rows = async (view) => {
    t.mock.timers.tick(100);
    await settle();
    return shown.views[`slipway.${view}`].getChildren();
  };
  return { service, managers, jobs, allocations, runner, ports, rows };
}

export const said = () => shown.messages.map(({ text }) => text);

/** Presses a button of the newest message that has it. */
export async function press(button) {
  await settle();
  const message = shown.messages.findLast(({ buttons }) => buttons.some((b) => (b.title ?? b) === button));
  assert.ok(message, `no message offers ${button}: ${said()}`);
  message.press(message.buttons.find((b) => (b.title ?? b) === button));
  await settle();
}

/** Answers the open box with a text, or the open list with the item of that label. */
export async function answer(text) {
  await settle();
  assert.equal(shown.questions.length, 1);
  const [question] = shown.questions;
  const value = question.items ? question.items.find(({ label }) => label === text) : text;
  assert.notEqual(value, undefined, `${question.title} does not offer ${text}`);
  question.answer(value);
  await settle();
}
