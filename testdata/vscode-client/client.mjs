// Drives slipway serve with the JSON-RPC library that VS Code itself uses.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import console from "node:console";
import { once } from "node:events";
import process from "node:process";
import rpc from "vscode-jsonrpc/node";

const service = spawn(process.argv[2], ["serve"], { stdio: ["pipe", "pipe", "inherit"] });
const connection = rpc.createMessageConnection(service.stdout, service.stdin);
const states = [];
let followed = "";
connection.onNotification("job/changed", (job) => job.id === "greeting" && states.push(job.state));
const outputDone = new Promise((resolve) =>
  connection.onNotification("job/outputted", (page) => {
    followed += page.text;
    if (page.done) resolve();
  }),
);
connection.listen();

assert.equal((await connection.sendRequest("initialize", { capabilities: {} })).protocol, 1);
assert.ok((await connection.sendRequest("rpc.discover")).methods.length > 30);

// Content-Length counts bytes, and these characters take several each.
const text = "grüße 世界 🚀";
await connection.sendRequest("job/submit", { id: "greeting", launch: { program: "echo", args: [text], hold: true } });
await connection.sendRequest("job/output", { id: "greeting", follow: true });

// A slow submission has reported progress of its own by now.
const progress = new Promise((resolve) => connection.onUnhandledProgress(resolve));
const cancellation = new rpc.CancellationTokenSource();
const wait = connection.sendRequest("job/wait", { id: "greeting" }, cancellation.token);
assert.equal((await progress).value.message, "job greeting is held");
cancellation.cancel();
await assert.rejects(wait, (error) => error.code === -32800 && error.data.kind === "cancelled");

await connection.sendRequest("job/release", { id: "greeting" });
assert.equal((await connection.sendRequest("job/wait", { id: "greeting" })).exitCode, 0);
await outputDone;
assert.equal(followed, `${text}\n`);
assert.deepEqual([...states.slice(0, 2), ...states.slice(-2)], ["submitting", "held", "running", "completed"]);

await assert.rejects(connection.sendRequest("job/submit", { launch: { progam: "x" } }), (error) => {
  assert.equal(error.code, rpc.ErrorCodes.InvalidParams);
  return error.data.problems.some((problem) => problem.message.includes('"program"'));
});
await assert.rejects(connection.sendRequest("job/nothing"), { code: rpc.ErrorCodes.MethodNotFound });

const exited = once(service, "exit");
assert.equal(await connection.sendRequest("shutdown"), null);
assert.deepEqual(await exited, [0, null]);
connection.dispose();
console.log("ok");
