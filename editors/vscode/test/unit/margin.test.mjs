import assert from "node:assert/strict";
import { test } from "node:test";
import { Margin } from "../../src/margin";
import { openWindow, refusal, said, settle } from "./window.mjs";
import { edits, shown, window } from "./vscode.mjs";

const file = "/work/a.c";
const source = ["int main() {", "  solve();", "  MPI_Barrier(all);", "}"];

function linesOf({ file: asked, rank }, state) {
  const lines = [
    { line: 2, exclusive: 1, inclusive: rank === 1 ? 10 : 6, mpi: 0 },
    { line: 3, exclusive: 4, inclusive: 4, mpi: 4 },
  ];
  return { unit: "seconds", total: 10, files: [{ file }], lines: asked ? lines : [], source: state };
}

function editorOf(fsPath) {
  const editor = { lines: source, decorations: [] };
  editor.document = { uri: { scheme: "file", fsPath }, getText: () => `${editor.lines.join("\r\n")}\r\n` };
  editor.setDecorations = (_, decorations) => (editor.decorations = decorations);
  return editor;
}

async function openMargin(t, state = { text: source }) {
  const { service } = await openWindow(t);
  service.answers["profile/lines"] = (params) => linesOf(params, state);
  const editor = editorOf(file);
  Object.assign(window, { activeTextEditor: editor, visibleTextEditors: [editor, editorOf("/work/notes.txt")] });
  const margin = new Margin(service);
  t.after(() => margin.dispose());
  const labels = async () => {
    await settle();
    return editor.decorations.map((line) => line.renderOptions?.before.contentText.replace(/\s+/g, " ").trim() ?? "");
  };
  const edit = (lines) => {
    editor.lines = lines;
    edits.fire({ document: editor.document });
    return labels();
  };
  margin.choose("solve", { id: "j1" }, true);
  return { service, editor, margin, labels, edit };
}

const status = () => [...shown.bar].map(({ text }) => text).join();
const all = ["", "60.0% ███", "40.0% ██", "", ""];

test("the margin has the values of the chosen run and rank, until it is hidden", async (t) => {
  const { service, editor, margin, labels } = await openMargin(t);
  assert.deepEqual(await labels(), all);
  assert.match(editor.decorations[1].hoverMessage, /Exclusive: 1 s, 10.0%\s+Inclusive: 6 s, 60.0%\s+MPI: 0 s/);
  assert.deepEqual(service.paramsOf("profile/lines").map((params) => params.file), ["", file]);

  margin.choose("solve", { id: "j1", rank: 1 }, true);
  assert.equal((await labels())[1], "100.0% █████");
  assert.equal(status(), "$(dashboard) solve j1, rank 1");
  margin.toggle();
  assert.deepEqual(await labels(), []);
  margin.toggle();
  assert.equal((await labels())[1], "100.0% █████");

  margin.choose("by gprof", { id: "j2" }, false);
  assert.deepEqual(await labels(), []);
  assert.equal(status(), "");
});

test("values move with their lines, and leave a line that is edited", async (t) => {
  const state = { text: source };
  const { margin, labels, edit } = await openMargin(t, state);
  await labels();
  const edited = ["// new", ...source.with(1, "  solve(2);")];
  assert.deepEqual(await edit(edited), ["", "", "", "40.0% ██", "", ""]);
  assert.match(status(), /edited lines have no values/);

  // The file is saved, and then the page is narrowed.
  Object.assign(state, { text: edited, changed: true });
  margin.choose("solve", { id: "j1", rank: 0 }, true);
  assert.deepEqual(await labels(), ["", "", "", "40.0% ██", "", ""]);
  assert.deepEqual(await edit(source), all);
  assert.equal(status(), "$(dashboard) solve j1, rank 0");
});

test("a file that changed before its profile was opened has no values", async (t) => {
  const { labels } = await openMargin(t, { text: source, changed: true });
  assert.deepEqual(await labels(), []);
  assert.match(status(), /file changed since the run/);
});

test("a late answer about another rank is not drawn, and a failure is said once", async (t) => {
  const { service, margin, labels, edit } = await openMargin(t);
  await labels();
  let answer;
  const late = new Promise((resolve) => (answer = resolve));
  service.answers["profile/lines"] = async (params) => {
    if (params.rank === 1) await late;
    if (params.id === "gone") throw refusal("there is no job gone");
    return linesOf(params, { text: source });
  };
  margin.choose("solve", { id: "j1", rank: 1 }, true);
  assert.deepEqual(await labels(), []);
  margin.choose("solve", { id: "j1", rank: 2 }, true);
  await labels();
  answer();
  assert.deepEqual(await labels(), all);

  margin.choose("solve", { id: "gone" }, true);
  assert.deepEqual(await edit(source), []);
  assert.deepEqual(said(), ["there is no job gone"]);
});
