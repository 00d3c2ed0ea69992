// Where the time went: an overview, and then the regions, the largest first.
import { amount, percent } from "../amounts";
import type { ProfileAction, ProfileState, Report } from "../messages";
import { count } from "../words";
import { bar, baseName, type Child, connect, el, fill, notes, table } from "./dom";
import { overview } from "./overview";

type Region = Report["regions"][number];
type Column = "exclusive" | "inclusive" | "calls" | "imbalance" | "inclusiveImbalance";

const maxRows = 300;
const columns: [Column, string, string][] = [
  ["exclusive", "Self", "In the region itself, summed over the ranks"],
  ["inclusive", "With callees", "In the region and in all that it calls"],
  ["calls", "Calls", "Where the tool counts them"],
  ["imbalance", "Imbalance", "By how much the slowest rank is above the mean"],
  ["inclusiveImbalance", "Inclusive imbalance", "The imbalance of the region and all that it calls"],
];

let state: ProfileState;
let order: Column = "exclusive";
const filter = el("input", {
  type: "search",
  placeholder: "Filter regions",
  ariaLabel: "Filter regions",
  oninput: () => list(),
});
const regions = el("div");
const send = connect<ProfileState, ProfileAction>((next) => {
  state = next;
  const { report } = state;
  const metric = el(
    "select",
    { ariaLabel: "Metric" },
    ...report.metrics.map(({ name, aliases }) =>
      el("option", { value: name, selected: name === report.metric }, aliases?.[0] ?? name),
    ),
  );
  const rank = el("input", {
    type: "number",
    min: "0",
    placeholder: "All ranks",
    ariaLabel: "Rank",
    value: state.rank?.toString() ?? "",
  });
  metric.onchange = rank.onchange = () =>
    send({ type: "narrow", metric: metric.value, rank: rank.value === "" ? undefined : Number(rank.value) });
  fill(
    document.body,
    el(
      "header",
      {},
      el("h1", {}, state.title),
      el(
        "span",
        { className: "quiet" },
        `${report.tool} · ${count(report.ranks, "rank")} · ${amount(report.total, report.unit)} in all`,
      ),
      el("button", { className: "secondary", onclick: () => send({ type: "flame" }) }, "Flame Graph"),
      el(
        "button",
        {
          className: "secondary",
          title: "A page for any browser, with the flame graph and a map of the ranks",
          onclick: () => send({ type: "export" }),
        },
        "Export…",
      ),
    ),
    el("p", { className: "tools" }, metric, rank),
    ...notes(report.warnings),
    ...overview(report, send),
    el("h2", {}, "Regions"),
    el("p", { className: "tools" }, filter),
    regions,
  );
  list();
});

function list(): void {
  const wanted = filter.value.toLowerCase();
  const found = state.report.regions
    .filter((region) => `${region.name} ${region.file ?? ""}`.toLowerCase().includes(wanted))
    .sort((a, b) => (b[order] ?? 0) - (a[order] ?? 0));
  const heads = columns.map(([column, label, title]) => {
    const onclick = (): void => {
      order = column;
      list();
    };
    return el("button", { className: "link", title, onclick }, label + (column === order ? " ▾" : ""));
  });
  fill(
    regions,
    table(["Region", "Source", "Share", ...heads], found.slice(0, maxRows).map(row), "regions"),
    found.length > maxRows && el("p", { className: "quiet" }, `and ${count(found.length - maxRows, "more region")}`),
  );
}

function row(region: Region): Child[] {
  const { file, line } = region;
  const { total, unit, ranks } = state.report;
  const name = el("code", { title: region.label ?? region.name }, region.name);
  return [
    file ? el("button", { className: "link", onclick: () => send({ type: "open", file, line }) }, name) : name,
    el(
      "span",
      { className: "quiet", title: file ?? "" },
      file ? `${baseName(file)}${line ? `:${line}` : ""}` : baseName(region.group ?? ""),
    ),
    el("span", { className: "share" }, bar(region.exclusive / (total || 1)), percent(region.exclusive, total)),
    amount(region.exclusive, unit),
    amount(region.inclusive, unit),
    region.calls?.toLocaleString("en"),
    ...[region.imbalance, region.inclusiveImbalance].map((value) => ranks > 1 && `${Math.round(100 * value)}%`),
  ];
}
