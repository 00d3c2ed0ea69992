import assert from "node:assert/strict";
import { test } from "node:test";
import { showForm } from "../../src/form";
import { EventEmitter, shown } from "./vscode.mjs";
import { openWindow, press, said, saved, settle } from "./window.mjs";

const form = { draft: { name: "sum", launch: {} }, sections: [], choices: [], problems: [], unsaved: false };

async function openForm(t) {
  const { service, managers } = await openWindow(t);
  service.answers["launch/form"] = () => form;
  const sum = saved("sum", {});
  const launches = { onChanged: new EventEmitter().event };
  await showForm({ context: {}, service, managers, launches }, sum.folder, sum);
  return { service, page: shown.pages[0] };
}

test("a form without changes closes without a word", async (t) => {
  const { page } = await openForm(t);
  page.close();
  await settle();
  assert.deepEqual(said(), []);
});

test("a form that is closed while the service is down reopens with all that was typed", async (t) => {
  const { service, page } = await openForm(t);
  service.answers["launch/form"] = () => Promise.reject(new Error("The Slipway service is not running."));
  const edit = { key: "program", text: "./sum" };
  page.send({ type: "edit", edit, number: 1 });
  page.send({ type: "name", name: "total", number: 2 });
  page.close();
  await settle();
  service.answers["launch/form"] = () => form;
  await press("Reopen");
  const { draft, edits } = service.paramsOf("launch/form").at(-1);
  assert.deepEqual([shown.pages.length, draft.name, edits], [2, "total", [edit]]);
});
