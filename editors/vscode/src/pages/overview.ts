// The top of a profile's page: computing, MPI and I/O, who waits for whom, and the hottest lines.
import { amount, percent } from "../amounts";
import type { OpenSource, Report } from "../messages";
import { bar, baseName, type Child, el, table } from "./dom";

type Split = NonNullable<Report["split"]>;
type Open = (action: OpenSource) => void;

const parts = ["computing", "mpi", "io"] as const;
const titles = { computing: "Computing", mpi: "MPI", io: "I/O", unseen: "Unseen" };
const unseenMeaning =
  "Unseen time is in no share. The rank was blocked, as in I/O, waited for a core, or was in the kernel.";
const maxHottest = 8;

export function overview(report: Report, open: Open): Child[] {
  return [...splitOf(report), ...waitsOf(report, open), ...hottestOf(report, open)];
}

function splitOf({ split, rankGroups = [], ranks, unit }: Report): Child[] {
  if (!split) return [];
  const sumOf = ({ computing, mpi, io }: Split): number => computing + mpi + io;
  const longest = Math.max(...rankGroups.map((group) => sumOf(group) + (group.unseen ?? 0)));
  const ifUnseen = (child: Child): Child[] => (split.unseen ? [child] : []);
  const row = (label: string, values: Split, count = 1): Child[] => {
    const pieces = [...parts, "unseen" as const].map((part) => {
      const piece = el("span", { className: part, title: titles[part] });
      piece.style.width = percent((values[part] ?? 0) / count, longest);
      return piece;
    });
    return [
      label,
      el("span", { className: "stacked" }, ...pieces),
      ...parts.map((part) => percent(values[part], sumOf(values))),
      amount(sumOf(values) / count, unit),
      ...ifUnseen(`+${amount((values.unseen ?? 0) / count, unit)}`),
    ];
  };
  const key = (part: keyof Split): Child => el("span", { className: `key ${part}` }, titles[part]);
  const rows = rankGroups.map((group) => row(group.label, group));
  if (ranks > 1) rows.unshift(row("All", split, ranks));
  return [
    table(["Ranks", "", ...parts.map(key), "Per rank", ...ifUnseen(key("unseen"))], rows, "split"),
    ...ifUnseen(el("p", { className: "quiet" }, unseenMeaning)),
  ];
}

function placeLink(open: Open, file: string, line?: number): HTMLElement {
  const onclick = (): void => open({ type: "open", file, line });
  return el("button", { className: "link", title: file, onclick }, baseName(file) + (line ? `:${line}` : ""));
}

function waitsOf({ imbalances = [], unit }: Report, open: Open): Child[] {
  const items = imbalances.map(({ summary, slow, others, file, line, wait }) => {
    const detail = el("div", { className: "quiet" });
    detail.append(`${amount(slow, unit)} against ${amount(others, unit)} for each rank`);
    if (file) detail.append(", at ", placeLink(open, file, line));
    if (wait) detail.append(`; the others wait ${amount(wait.extra, unit)} longer`);
    if (wait?.file) detail.append(", at ", placeLink(open, wait.file, wait.line));
    return el("div", { className: "wait" }, summary, detail);
  });
  return items.length > 0 ? [el("h2", {}, "Who waits for whom"), ...items] : [];
}

function hottestOf({ hottest = [], total, unit }: Report, open: Open): Child[] {
  const rows = hottest.slice(0, maxHottest).map(({ file, line, exclusive, mpi, text, changed }) => [
    placeLink(open, file, line),
    el("span", { className: "share" }, bar(exclusive / total), percent(exclusive, total)),
    amount(exclusive, unit),
    mpi > 0 && amount(mpi, unit),
    changed ? el("span", { className: "quiet" }, "changed since the run") : el("code", { title: text ?? "" }, text),
  ]);
  const heads = ["Line", "Share", "Self", "MPI", "Source"];
  return rows.length > 0 ? [el("h2", {}, "Hottest lines"), table(heads, rows, "hottest")] : [];
}
