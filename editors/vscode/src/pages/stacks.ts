// Where a job's ranks are, with equal stacks merged.
import type { Stacks, StacksAction, StacksState } from "../messages";
import { baseName, connect, el, fill, notes } from "./dom";

const occasions: Record<string, string | undefined> = {
  crash: "recorded at a crash",
  walltime: "recorded shortly before walltime",
  error: "recorded at each rank's first error",
};

const send = connect<StacksState, StacksAction>(({ title, stacks, full }) => {
  const time = stacks.time ? new Date(stacks.time).toLocaleString() : "";
  const when = `${occasions[stacks.recorded ?? ""] ?? "taken"} ${time}`;
  fill(
    document.body,
    el(
      "header",
      {},
      el("h1", {}, title),
      el("span", { className: "quiet" }, when),
      el(
        "label",
        {},
        el("input", { type: "checkbox", checked: full, onchange: () => send({ type: "refresh", full: !full }) }),
        "Frames within libraries",
      ),
      !stacks.recorded && el("button", { onclick: () => send({ type: "refresh", full }) }, "Take Again"),
    ),
    ...notes(stacks.warnings),
    ...stacks.groups.map((found) => group(found, "")),
    ...(stacks.threads ?? []).map((found) => group(found, ", further threads")),
  );
});

function group({ ranks, crash, message, frames }: Stacks["groups"][number], suffix: string): HTMLElement {
  const lines = frames.map(({ function: name, file, line, library }) =>
    el(
      "li",
      {},
      el("code", {}, name),
      file
        ? el(
            "button",
            { className: "link", title: file, onclick: () => send({ type: "open", file, line }) },
            `${baseName(file)}:${line ?? 1}`,
          )
        : el("span", { className: "quiet" }, baseName(library ?? "")),
    ),
  );
  const title = `${/[,-]/.test(ranks) ? "Ranks" : "Rank"} ${ranks}${suffix}${crash ? `, crashed with ${crash}` : ""}`;
  return el(
    "section",
    { className: crash ? "stack crashed" : "stack" },
    el("h2", {}, title),
    !!message && el("pre", {}, message),
    el("ol", {}, ...lines),
  );
}
