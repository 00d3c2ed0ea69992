// The flame graph, with callers above callees.
import { data } from "./data.js";
import { find, make } from "./dom.js";
import { amount, percent, several } from "./format.js";
import { placeOf, sourceExcerpt, sourceLink } from "./source.js";
import { hideTip, showTip } from "./tip.js";

/** @import { Metric, Region, View } from "./data.js" */

/**
 * @typedef {object} Frame
 * @property {Region} region
 * @property {number} depth
 * @property {number} start
 * @property {number} value
 * @property {number} own
 * @property {number} inner The sum of its callees.
 * @property {Frame | undefined} caller
 * @property {Frame[]} callees
 */

const frameHeight = 24;
const narrowestFrame = 3;

/** @param {Metric} metric */
function buildFrames(metric) {
  /** @type {Frame} */
  const root = { region: { name: "all" }, depth: 0, start: 0, value: 0, own: 0, inner: 0, caller: undefined, callees: [] };
  const path = [root];
  for (const [depth, region, value, own] of metric.frames) {
    const caller = path[depth - 1];
    path[depth] = {
      region: data.regions[region],
      depth,
      start: caller.start + caller.inner,
      value,
      own,
      inner: 0,
      caller,
      callees: [],
    };
    caller.callees.push(path[depth]);
    caller.inner += value;
  }
  root.value = Math.max(root.inner, metric.total);
  return root;
}

/**
 * What a search covers. A match inside a match counts once.
 * @param {Frame} frame
 * @param {(region: Region) => boolean} matches
 * @returns {number}
 */
function matchedValue(frame, matches) {
  return frame.callees.reduce(
    (sum, callee) => sum + (matches(callee.region) ? callee.value : matchedValue(callee, matches)),
    0,
  );
}

/** @param {Region} region */
function familyOf({ name, link }) {
  if (/^P?MPI[A-Z]*[_ ]/i.test(name)) return "mpi";
  return link ? "source" : "other";
}

/**
 * A few degrees of hue that tell neighbours apart, and stay with a name.
 * @param {string} name
 */
function hueShift(name) {
  let hash = 0;
  for (const letter of name.slice(0, 64)) hash = (hash * 31 + letter.charCodeAt(0)) % 9973;
  return (hash % 25) - 12;
}

/**
 * @param {HTMLElement} element
 * @param {number} depth
 * @param {number} left As a fraction of the graph, like the width.
 * @param {number} width
 */
function placeFrame(element, depth, left, width) {
  Object.assign(element.style, { left: `${left * 100}%`, width: `${width * 100}%`, top: `${depth * frameHeight}px` });
}

export class FlameGraph {
  #box = find("#flame", HTMLElement);
  #reset = find("#flame-reset", HTMLButtonElement);
  /** @type {Map<Frame, HTMLButtonElement>} */
  #buttons = new Map();
  #view;
  #root;
  #zoom;

  /** @param {View} view */
  constructor(view) {
    this.#view = view;
    this.#root = this.#zoom = buildFrames(view.metric);
    this.#reset.addEventListener("click", () => this.#zoomTo(this.#root));
  }

  /** @param {View} view */
  show(view) {
    if (view.metric !== this.#view.metric) this.#root = this.#zoom = buildFrames(view.metric);
    this.#view = view;
    this.#draw();
  }

  /** @param {Frame} frame */
  #zoomTo(frame) {
    this.#zoom = frame;
    this.#draw();
    this.#buttons.get(frame)?.focus();
  }

  #draw() {
    const zoom = this.#zoom;
    const { metric, matches } = this.#view;
    const focused = [...this.#buttons].find(([, button]) => button === document.activeElement)?.[0];
    const pixels = this.#box.clientWidth;
    const drawn = document.createDocumentFragment();
    let deepest = 0;
    this.#buttons.clear();
    for (let above = zoom.caller; above; above = above.caller) drawn.prepend(this.#button(above, 0, 1, pixels));
    /** @param {Frame} frame */
    const descend = (frame) => {
      const width = frame === zoom ? 1 : frame.value / zoom.value;
      deepest = Math.max(deepest, frame.depth);
      drawn.append(this.#button(frame, (frame.start - zoom.start) / zoom.value || 0, width, pixels));
      const wide = frame.callees.filter((callee) => (callee.value / zoom.value) * pixels >= narrowestFrame);
      wide.forEach(descend);
      // The widest callees come first. An empty space in place of the rest would read as the caller's own work.
      const rest = frame.callees.slice(wide.length);
      const restWidth = rest.reduce((sum, callee) => sum + callee.value, 0) / zoom.value;
      if (restWidth * pixels >= 1) {
        const filler = make("div", "narrow");
        filler.title = `${several(rest.length, "callee")} too narrow to draw`;
        placeFrame(filler, frame.depth + 1, (rest[0].start - zoom.start) / zoom.value, restWidth);
        drawn.append(filler);
        deepest = Math.max(deepest, frame.depth + 1);
      }
    };
    descend(zoom);
    this.#box.replaceChildren(drawn);
    this.#box.style.height = `${(deepest + 1) * frameHeight}px`;
    this.#box.classList.toggle("searching", Boolean(matches));
    this.#reset.hidden = zoom === this.#root;
    if (focused) this.#buttons.get(focused)?.focus();

    const found = matches ? `The search matches ${percent(matchedValue(this.#root, matches), this.#root.value)}.` : "";
    find("#flame-note", HTMLElement).textContent = `${found} ${metric.note ?? ""}`.trim();
    const about = zoom.region.file
      ? [make("b", "", zoom.region.name), sourceLink(zoom.region), ...sourceExcerpt(zoom.region)]
      : [];
    find("#flame-source", HTMLElement).replaceChildren(...about);
  }

  /**
   * @param {Frame} frame
   * @param {number} left
   * @param {number} width
   * @param {number} pixels The width of the graph.
   */
  #button(frame, left, width, pixels) {
    const { metric, matches } = this.#view;
    const button = make("button", `frame ${familyOf(frame.region)}`);
    if (width * pixels > 28) button.append(frame.region.name);
    const hasRoomForValue = width * pixels > 90 + 7 * frame.region.name.length;
    if (hasRoomForValue) button.append(make("small", "", amount(frame.value, metric.unit)));
    button.ariaLabel = `${frame.region.name}, ${percent(frame.value, this.#root.value)}`;
    button.tabIndex = frame === this.#zoom ? 0 : -1;
    button.classList.toggle("above", frame.depth < this.#zoom.depth || frame === this.#root);
    button.classList.toggle("match", frame !== this.#root && Boolean(matches?.(frame.region)));
    placeFrame(button, frame.depth, left, width);
    button.style.setProperty("--shift", String(hueShift(frame.region.name)));
    button.onclick = () => this.#zoomTo(frame);
    button.onkeydown = (event) => this.#press(event, frame);
    button.onpointermove = (event) => this.#explain(frame, event.clientX, event.clientY);
    button.onpointerleave = button.onblur = hideTip;
    button.onfocus = () => {
      const { left, bottom } = button.getBoundingClientRect();
      if (button.matches(":focus-visible")) this.#explain(frame, left, bottom - 12);
    };
    this.#buttons.set(frame, button);
    return button;
  }

  /**
   * @param {Frame} frame
   * @param {number} x
   * @param {number} y
   */
  #explain(frame, x, y) {
    const { unit } = this.#view.metric;
    showTip(x, y, frame.region.name, [
      `${amount(frame.value, unit)}, ${percent(frame.value, this.#root.value)} of all`,
      frame.inner > 0 && frame.own > 0 ? `${amount(frame.own, unit)} exclusive` : "",
      placeOf(frame.region),
    ]);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Frame} frame
   */
  #press(event, frame) {
    const level = [...this.#buttons.keys()].filter((other) => other.depth === frame.depth);
    /** @type {Record<string, Frame | undefined>} */
    const moves = {
      ArrowUp: frame.caller,
      ArrowDown: frame.callees.find((callee) => this.#buttons.has(callee)),
      ArrowLeft: level[level.indexOf(frame) - 1],
      ArrowRight: level[level.indexOf(frame) + 1],
    };
    if (event.key === "Escape") this.#zoomTo(this.#root);
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const to = this.#buttons.get(moves[event.key] ?? frame);
    if (!to) return;
    // The graph is one stop for the Tab key.
    for (const button of this.#buttons.values()) button.tabIndex = button === to ? 0 : -1;
    to.focus();
  }
}
