// A cluster's queues, the map of its nodes, and the user's jobs there.
import type { SystemAction, SystemState } from "../messages";
import type { Node } from "../protocol";
import { count, shortDuration } from "../words";
import { type Child, connect, el, fill, notes, table } from "./dom";

const states = ["idle", "mixed", "busy", "offline", "down", "unknown"];
/** Up to this many nodes, each tile has room for a name. */
const maxNamedNodes = 96;
/** Above this many nodes, each tile is only a dot. */
const maxTiledNodes = 1500;

let state: SystemState;
let chosen: string | undefined;
const details = el("p", { className: "details", ariaLive: "polite" });
const send = connect<SystemState, SystemAction>((next) => {
  state = next;
  const focused = document.activeElement?.getAttribute("data-node");
  fill(
    document.body,
    el(
      "header",
      {},
      el("h1", {}, state.name),
      el("span", { className: "quiet" }, totals(state.nodes)),
      !state.connected && el("button", { onclick: () => send({ type: "connect" }) }, "Connect"),
    ),
    ...notes(state.staleReason ? [state.staleReason] : []),
    el("main", { className: state.staleReason ? "stale" : "" }, ...map(), ...jobs(), ...queues()),
  );
  describe(chosen);
  for (const tile of document.querySelectorAll<HTMLElement>("[data-node]")) {
    if (tile.dataset.node === focused) tile.focus({ preventScroll: true });
  }
});

function totals(nodes: Node[]): string {
  const sum = (key: "cores" | "coresUsed" | "gpus"): number =>
    nodes.reduce((total, node) => total + (node[key] ?? 0), 0);
  const parts = [
    count(nodes.length, "node"),
    sum("cores") > 0 && `${sum("coresUsed").toLocaleString("en")} of ${count(sum("cores"), "core")} in use`,
    sum("gpus") > 0 && count(sum("gpus"), "GPU"),
  ];
  return nodes.length === 0 ? "" : parts.filter(Boolean).join(" · ");
}

function wordsFor(node: Node): string {
  const use = (used: number | undefined, all: number | undefined, noun: string): string | false =>
    !!all && (used === undefined ? count(all, noun) : `${used} of ${count(all, noun)} in use`);
  return [
    `${node.name}: ${node.state}${node.reason ? ` (${node.reason})` : ""}`,
    use(node.coresUsed, node.cores, "core"),
    use(node.gpusUsed, node.gpus, "GPU"),
    !!node.queues?.length && `queues ${node.queues.join(", ")}`,
    !!node.jobs?.length && `jobs ${node.jobs.join(", ")}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function describe(name?: string): void {
  const node = state.nodes.find((node) => node.name === name);
  chosen = name;
  details.textContent = node ? wordsFor(node) : "Point at a node for its details.";
}

function map(): Child[] {
  if (state.nodes.length === 0) return [];
  const own = new Set(state.jobs.flatMap((job) => job.nodes ?? []));
  const named = state.nodes.length <= maxNamedNodes;
  const unnamedSize = state.nodes.length > maxTiledNodes ? "crowded" : "";
  const tiles = el("div", { className: `nodes ${named ? "roomy" : unnamedSize}` });
  const order = new Intl.Collator("en", { numeric: true });
  for (const node of state.nodes.toSorted((a, b) => order.compare(a.name, b.name))) {
    const show = (): void => describe(node.name);
    const tile = el(
      "button",
      {
        className: `node ${states.includes(node.state) ? node.state : "unknown"} ${own.has(node.name) ? "own" : ""}`,
        ariaLabel: wordsFor(node),
        onfocus: show,
        onmouseenter: show,
      },
      named && el("b", {}, node.name),
      named && el("span", {}, node.cores && node.coresUsed ? `${node.coresUsed} / ${node.cores}` : node.state),
    );
    tile.dataset.node = node.name;
    const used = node.coresUsed ?? (node.state === "busy" ? 1 : 0);
    tile.style.setProperty("--used", `${(100 * used) / (node.cores ?? 1)}%`);
    tiles.append(tile);
  }
  const key = (kind: string, number: number, words = kind): Child =>
    number > 0 && el("span", {}, el("i", { className: `node ${kind}` }), `${number.toLocaleString("en")} ${words}`);
  const legend = el(
    "p",
    { className: "legend" },
    ...states.map((kind) => key(kind, state.nodes.filter((node) => node.state === kind).length)),
    key("own", own.size, "with your jobs"),
  );
  return [el("h2", {}, "Nodes"), legend, tiles, details];
}

function jobs(): Child[] {
  const rows = state.jobs.slice(0, 500).map((job): Child[] => [
    job.task ? `${job.nativeId}[${job.task}]` : job.nativeId,
    job.name,
    job.state + (job.reason ? ` (${job.reason})` : ""),
    job.queue,
    (job.nodes?.length ?? 0) > 4 ? count(job.nodes?.length ?? 0, "node") : job.nodes?.join(", "),
    job.id === undefined &&
      el(
        "button",
        {
          className: "link",
          title: "It was submitted elsewhere. Add it to the Jobs view.",
          onclick: () => send({ type: "track", nativeId: job.nativeId }),
        },
        "Track",
      ),
  ]);
  const more =
    state.jobs.length > rows.length &&
    el("p", { className: "quiet" }, `and ${count(state.jobs.length - rows.length, "more job")}`);
  return rows.length === 0
    ? []
    : [el("h2", {}, "Your jobs"), table(["Id", "Name", "State", "Queue", "Nodes", ""], rows, "jobs"), more];
}

function queues(): Child[] {
  const rows = state.queues.map((queue): Child[] => [
    el("span", {}, queue.name, queue.default && el("span", { className: "quiet" }, " default")),
    queue.state,
    queue.maxWalltime && shortDuration(queue.maxWalltime),
    queue.running?.toString(),
    queue.queued?.toString(),
  ]);
  return rows.length === 0
    ? []
    : [el("h2", {}, "Queues"), table(["Name", "State", "Time limit", "Running", "Queued"], rows, "queues")];
}
