// A result that is one table, whose cells may lead to the source.
import type { Cell, OpenSource, TableState } from "../messages";
import { type Child, connect, el, fill, notes, table } from "./dom";

const send = connect<TableState, OpenSource>((state) => {
  fill(
    document.body,
    el("header", {}, el("h1", {}, state.title), el("span", { className: "quiet" }, state.summary)),
    ...notes(state.notes),
    table(
      state.heads,
      state.rows.map((row) => row.map(cell)),
    ),
  );
});

function cell(content: Cell): Child {
  if (typeof content === "string") return content;
  const { text, file, line } = content;
  return el("button", { className: "link", title: file, onclick: () => send({ type: "open", file, line }) }, text);
}
