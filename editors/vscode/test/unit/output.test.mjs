import assert from "node:assert/strict";
import { test } from "node:test";
import { Outputs } from "../../src/output";
import { shown } from "./vscode.mjs";
import { openWindow } from "./window.mjs";

async function follow(t, ...units) {
  const { service } = await openWindow(t);
  service.answers["job/follow"] = () => new Promise(() => undefined);
  const outputs = new Outputs(service);
  for (const unit of units) outputs.follow({ name: "sweep", ...unit });
  /** Sends a page for the request of that number. */
  const send = (request, task, text, offset = 0, size = offset + text.length) => {
    const { id, followId } = service.paramsOf("job/follow")[request];
    const next = offset + text.length;
    service.notify("job/outputted", { id, followId, task, stream: "stdout", text, offset, next, size });
  };
  return { service, send };
}

test("an array and one of its tasks each get their own pages", async (t) => {
  const { send } = await follow(t, { id: "a" }, { id: "a", task: 2 });
  send(0, 1, "one");
  send(0, 2, "two\n");
  send(1, 2, "two\n");
  assert.deepEqual(Object.values(shown.channels), ["[task 1]\none\n[task 2]\ntwo\n", "two\n"]);
});

test("after a restart of the service, an array's output is there once", async (t) => {
  const { service, send } = await follow(t, { id: "a" });
  send(0, 1, "one\n");
  service.running.fire(false);
  service.running.fire(true);
  assert.ok(service.paramsOf("job/follow")[1].offsets.stdout < 0);
  send(0, 2, "late\n");
  send(1, 1, "one\n");
  assert.deepEqual(Object.values(shown.channels), ["[task 1]\none\n"]);
});

test("the start of a long output is said to be left out, and that of a shared file is not", async (t) => {
  const { send } = await follow(t, { id: "a" });
  send(0, 1, "one\n", 2000, 2000 + (1 << 20));
  send(0, 2, "two\n", 2004);
  assert.deepEqual(Object.values(shown.channels), [
    "[task 1]\n[the first 2,000 bytes of stdout are left out]\none\n[task 2]\ntwo\n",
  ]);
});
