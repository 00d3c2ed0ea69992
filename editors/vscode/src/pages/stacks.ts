// Where a job's ranks are, with equal stacks merged.
import type { Stacks, StacksAction, StacksDetail, StacksState } from "../messages";
import { baseName, connect, el, fill, notes, table } from "./dom";

const occasions: Record<string, string | undefined> = {
  crash: "recorded at a crash",
  walltime: "recorded shortly before walltime",
  error: "recorded at each rank's first error",
};

const send = connect<StacksState, StacksAction>(({ title, stacks, detail }) => {
  const choice = (key: keyof StacksDetail, label: string) => {
    const onchange = () => send({ type: "refresh", detail: { ...detail, [key]: !detail[key] } });
    return el("label", {}, el("input", { type: "checkbox", checked: detail[key], onchange }), label);
  };
  const time = stacks.time ? new Date(stacks.time).toLocaleString() : "";
  const when = `${occasions[stacks.recorded ?? ""] ?? "taken"} ${time}`;
  fill(
    document.body,
    el(
      "header",
      {},
      el("h1", {}, title),
      el("span", { className: "quiet" }, when),
      choice("full", "Frames within libraries"),
      choice("variables", "Variables"),
      !stacks.recorded && el("button", { onclick: () => send({ type: "refresh", detail }) }, "Take Again"),
    ),
    ...notes(stacks.warnings),
    ...stacks.groups.map((found) => group(found, "")),
    ...(stacks.threads ?? []).map((found) => group(found, ", further threads")),
  );
});

type Group = Stacks["groups"][number];

/** A row for each different value of each variable. */
function variableTable({ variablesOf, variables = [] }: Group): HTMLElement {
  const rows = variables.flatMap(({ name, type = "", values }) =>
    values.map(({ ranks, value }, i) => [i === 0 && el("code", { title: type }, name), ranks, el("code", {}, value)]),
  );
  return table([`Variables of ${variablesOf ?? ""}`, "Ranks", "Value"], rows);
}

function group(found: Group, suffix: string): HTMLElement {
  const { ranks, crash, message, frames, variables } = found;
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
    !!variables?.length && variableTable(found),
  );
}
