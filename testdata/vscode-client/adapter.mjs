// Drives "slipway dap" with the test client of VS Code's own debug adapters.
//
//   node adapter.mjs SLIPWAY PROGRAM SOURCE LINE
import assert from 'node:assert/strict';
import console from 'node:console';
import process from 'node:process';
import { DebugClient } from '@vscode/debugadapter-testsupport';

const [slipway, program, path, number] = process.argv.slice(2);
const line = Number(number);
const client = new DebugClient(slipway, 'dap', 'slipway');
client.defaultTimeout = 240_000;
await client.start();

let output = '';
client.on('output', (event) => (output += event.body.output));
const allStopped = () =>
  new Promise((resolve) => client.on('stopped', (event) => event.body.allThreadsStopped && resolve()));

await Promise.all([allStopped(), client.hitBreakpoint({ program, launcher: 'mpich', resources: { ranks: 4 } }, { path, line })]);
const { threads } = (await client.threadsRequest()).body;
assert.deepEqual(
  threads.map((thread) => thread.name).filter((name) => !name.includes('thread')),
  ['rank 0', 'rank 1', 'rank 2', 'rank 3'],
);
const answer = await client.evaluateRequest({ expression: 'answer', context: 'repl' });
assert.equal(answer.body.result, '0-2: 17\n3: 42');

await Promise.all([allStopped(), client.assertStoppedLocation('step', { path, line: line + 1 }), client.nextRequest({ threadId: threads[0].id })]);
const [exited] = await Promise.all([client.waitForEvent('exited'), client.continueRequest({ threadId: threads[0].id })]);
assert.equal(exited.body.exitCode, 0);
assert.match(output, /\[3\] answer 42 sum 6/);
await client.stop();
console.log('ok');
process.exit(0);
