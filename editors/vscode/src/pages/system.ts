// A cluster's queues, the map of its nodes, and everybody's jobs there.
import type { SystemAction, SystemState } from "../messages";
import type { Queue, SystemJob, SystemUpdate } from "../protocol";
import { count, shortDuration } from "../words";
import { type Child, connect, el, fill, notes, table } from "./dom";

/** Up to this many nodes, each tile has room for a name. */
const maxNamedNodes = 96;
/** Above this many nodes, each tile is only a dot. */
const maxTiledNodes = 1500;
const maxJobRows = 500;

const clock = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "numeric",
});

let state: SystemState;
let chosen: string | undefined;
let drawnDetails = "";

// These parts outlast a new state, and so keep their text, focus and scrolling.
const header = el("header");
const warnings = el("div");
const nodeSection = el("section");
const nodeDetails = el("p", { className: "details", ariaLive: "polite" });
const filter = el("input", { type: "search", placeholder: "Id, name, user, state, queue or node", size: 34 });
const jobList = el("div");
const jobSection = el("section", { hidden: true }, el("h2", {}, "Jobs"), filter, jobList);
const queueSection = el("section");
const main = el("main", {}, nodeSection, queueSection, jobSection);
const jobDetails = el("aside", { className: "job-details", hidden: true });
filter.ariaLabel = "Filter the jobs";
filter.oninput = drawJobs;
fill(document.body, header, warnings, main, jobDetails);

const send = connect<SystemState, SystemAction>((next) => {
  state = next;
  const focused = document.activeElement?.getAttribute("data-focus");
  fill(
    header,
    el("h1", {}, state.name),
    el("span", { className: "quiet" }, state.system?.summary.text),
    !state.connected && el("button", { onclick: () => send({ type: "connect" }) }, "Connect"),
  );
  fill(warnings, ...notes(state.staleReason ? [state.staleReason] : []));
  main.className = state.staleReason ? "stale" : "";
  fill(nodeSection, ...(state.system ? map(state.system) : []));
  fill(queueSection, ...queues(state.system?.queues ?? []));
  describe(chosen);
  drawJobs();
  drawJobDetails();
  for (const element of document.querySelectorAll<HTMLElement>("[data-focus]")) {
    if (element.dataset.focus === focused) element.focus({ preventScroll: true });
  }
});

function describe(name?: string): void {
  chosen = name;
  const node = state.system?.nodes?.find((node) => node.name === name);
  nodeDetails.textContent = node?.description ?? "Point at a node for its details, or click it for its jobs.";
}

function map({ nodes = [], summary }: SystemUpdate): Child[] {
  if (nodes.length === 0) return [];
  const named = nodes.length <= maxNamedNodes;
  const unnamedSize = nodes.length > maxTiledNodes ? "crowded" : "";
  const tiles = el("div", { className: `nodes ${named ? "roomy" : unnamedSize}` });
  for (const node of nodes) {
    const show = (): void => describe(node.name);
    const tile = el(
      "button",
      {
        className: `node ${node.state} ${node.own ? "own" : ""}`,
        ariaLabel: node.description,
        onfocus: show,
        onmouseenter: show,
        onclick: () => {
          filter.value = filter.value === node.name ? "" : node.name;
          drawJobs();
        },
      },
      named && el("b", {}, node.name),
      named && el("span", {}, node.cores && node.coresUsed ? `${node.coresUsed} / ${node.cores}` : node.state),
    );
    tile.dataset.focus = `node ${node.name}`;
    tile.style.setProperty("--used", `${100 * (node.usedFraction ?? 0)}%`);
    tiles.append(tile);
  }
  const key = (kind: string, number: number, words = kind): Child =>
    number > 0 && el("span", {}, el("i", { className: `node ${kind}` }), `${number.toLocaleString("en")} ${words}`);
  const legend = el(
    "p",
    { className: "legend" },
    ...summary.states.map((some) => key(some.state, some.nodes)),
    key("own", summary.ownNodes, "with your jobs"),
  );
  return [el("h2", {}, "Nodes"), legend, tiles, nodeDetails];
}

/** A node's name must be whole, or n1 would find the jobs of n10 too. */
function matches(job: SystemJob, word: string): boolean {
  const texts = [job.key, job.name, job.user, job.state, job.queue];
  return (
    texts.some((text) => text?.toLowerCase().includes(word)) || !!job.nodes?.some((node) => node.toLowerCase() === word)
  );
}

function jobRow(job: SystemJob): Child[] {
  const time = (when?: string): string | undefined => when && clock.format(new Date(when));
  const open = el(
    "button",
    {
      className: job.own ? "link mine" : "link",
      title: "Show all that the scheduler says of it.",
      onclick: () => send({ type: "details", key: job.key }),
    },
    job.key,
  );
  open.dataset.focus = `job ${job.key}`;
  const track = {
    className: "link",
    title: "It was submitted elsewhere. Add it to the Jobs view.",
    onclick: () => send({ type: "track", nativeId: job.nativeId }),
  };
  const nodes = job.nodes ?? [];
  return [
    open,
    job.name,
    job.user,
    job.state + (job.reason ? ` (${job.reason})` : ""),
    job.queue,
    time(job.submitted),
    job.expectedStart ? `about ${time(job.expectedStart) ?? ""}` : time(job.started),
    job.walltime && shortDuration(job.walltime),
    job.cores?.toString(),
    nodes.length > 4 ? count(nodes.length, "node") : nodes.join(", "),
    job.own && job.id === undefined && el("button", track, "Track"),
  ];
}

function drawJobs(): void {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const all = state.system?.jobs ?? [];
  const jobs = all.filter((job) => words.every((word) => matches(job, word)));
  const heads = ["Id", "Name", "User", "State", "Queue", "Submitted", "Start", "Limit", "Cores", "Nodes", ""];
  const remark = (text: string): Child => el("p", { className: "quiet" }, text);
  jobSection.hidden = all.length === 0;
  fill(
    jobList,
    jobs.length > 0 ? table(heads, jobs.slice(0, maxJobRows).map(jobRow), "jobs") : remark("No job matches."),
    jobs.length > maxJobRows && remark(`and ${count(jobs.length - maxJobRows, "more job")}`),
  );
}

function drawJobDetails(): void {
  const { opened } = state;
  jobDetails.hidden = !opened;
  // Drawing the same again would drop the text that the user has selected.
  if (!opened || JSON.stringify(opened) === drawnDetails) return;
  drawnDetails = JSON.stringify(opened);
  const close = el("button", { className: "link", onclick: () => send({ type: "closeDetails" }) }, "Close");
  const rows = opened.details.map(({ name, value }) => [name, value]);
  fill(jobDetails, el("h2", {}, `Job ${opened.key}`, close), table([], rows));
  jobDetails.scrollTop = 0;
}

function queues(all: Queue[]): Child[] {
  const rows = all.map((queue): Child[] => [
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
