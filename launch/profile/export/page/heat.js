// The heat map: a row for each region, and a column for each rank, or for several where they are crowded.
import { palette } from "./colours.js";
import { data } from "./data.js";
import { find, make } from "./dom.js";
import { amount, count, roughAmount, several } from "./format.js";
import { hideTip, showTip } from "./tip.js";

/** @import { HeatRow, Region, View } from "./data.js" */

/** @typedef {{region: Region, values: Float64Array, mean: number, max: number}} Strip */

const stripHeight = 20;
const narrowestColumn = 3;
const closestSpan = 64;

/**
 * @param {HeatRow} row
 * @returns {Strip}
 */
function decodeStrip({ region, min, max, cells }) {
  const bytes = atob(cells);
  const values = new Float64Array(bytes.length / 2);
  let sum = 0;
  for (let i = 0; i < values.length; i++) {
    values[i] = min + ((max - min) * (bytes.charCodeAt(2 * i) + 256 * bytes.charCodeAt(2 * i + 1))) / 65535;
    sum += values[i];
  }
  return { region: data.regions[region], values, mean: sum / values.length, max };
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}

export class HeatMap {
  #box = find("#heat", HTMLElement);
  #cursor = find("#heat-cursor", HTMLElement);
  #scale = find("#heat-scale", HTMLSelectElement);
  #reset = find("#heat-reset", HTMLButtonElement);
  // The ranks in view, as positions in data.ranks.
  #first = 0;
  #span = data.ranks.length;
  #columns = 1;
  #at = { row: 0, column: 0 };
  /** @type {Strip[]} */
  #strips = [];
  #decoded;
  #view;

  /** @param {View} view */
  constructor(view) {
    this.#view = view;
    this.#decoded = view.metric.heat.map(decodeStrip);
    if (data.ranks.length <= closestSpan) find("#heat-keys", HTMLElement).textContent = "Arrow keys move.";
    this.#scale.addEventListener("change", () => this.#draw());
    this.#reset.addEventListener("click", () => {
      this.#zoomOut();
      this.#box.focus();
    });
    this.#box.addEventListener("pointermove", (event) => this.#pointAt(event));
    this.#box.addEventListener("click", (event) => {
      this.#pointAt(event);
      this.#zoomIn();
    });
    this.#box.addEventListener("keydown", (event) => this.#press(event));
    this.#box.addEventListener("focus", () => this.#point(this.#at.row, this.#at.column));
    this.#box.addEventListener("pointerleave", () => this.#leave());
    this.#box.addEventListener("blur", () => this.#leave());
  }

  /** @param {View} view */
  show(view) {
    if (view.metric !== this.#view.metric) this.#decoded = view.metric.heat.map(decodeStrip);
    this.#view = view;
    this.#strips = this.#decoded.filter((strip) => view.matches?.(strip.region) ?? true);
    const names = this.#strips.map(({ region }) => Object.assign(make("li", "", region.name), { title: region.name }));
    find("#heat-names", HTMLElement).replaceChildren(...names);
    this.#draw();
  }

  get #relative() {
    return this.#scale.value === "relative";
  }

  /**
   * The position of a column's first rank.
   * @param {number} column
   */
  #startOf(column) {
    return this.#first + Math.floor((column * this.#span) / this.#columns);
  }

  /**
   * The position of the rank that stands for a column: its most extreme, since a mean would hide a straggler.
   * @param {Strip} strip
   * @param {number} column
   */
  #standout({ values, mean }, column) {
    const origin = this.#relative ? mean : 0;
    let found = this.#startOf(column);
    for (let i = found + 1, end = this.#startOf(column + 1); i < end; i++) {
      if (Math.abs(values[i] - origin) > Math.abs(values[found] - origin)) found = i;
    }
    return found;
  }

  #draw() {
    const { metric, matches } = this.#view;
    const relative = this.#relative;
    const colours = palette(relative ? "relative" : "absolute");
    const top = Math.max(0, ...this.#strips.map((strip) => strip.max));
    const canvas = find("#heat-cells", HTMLCanvasElement);
    // The height comes first, since it may bring a scroll bar.
    canvas.style.height = `${this.#strips.length * stripHeight}px`;
    const pixels = this.#box.clientWidth;
    const density = clamp(devicePixelRatio, 1, 2);
    canvas.height = this.#strips.length * stripHeight * density;
    canvas.width = pixels * density;
    this.#columns = clamp(Math.floor(pixels / narrowestColumn), 1, this.#span);
    const width = pixels / this.#columns;
    const gap = width >= 10 ? 1 : 0;
    const pen = canvas.getContext("2d");
    const legend = find("#heat-legend", HTMLCanvasElement).getContext("2d");
    if (!pen || !legend) return;
    pen.scale(density, density);
    pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    pen.textAlign = "center";
    this.#strips.forEach((strip, row) => {
      for (let column = 0; column < this.#columns; column++) {
        const value = strip.values[this.#standout(strip, column)];
        const level = relative ? value / strip.mean / 2 : value / top;
        const left = Math.round(column * width);
        const { fill, ink } = colours[Math.round(255 * clamp(level || 0, 0, 1))];
        pen.fillStyle = fill;
        pen.fillRect(left, row * stripHeight, Math.round((column + 1) * width) - left - gap, stripHeight - 1);
        pen.fillStyle = ink;
        if (width >= 64) pen.fillText(roughAmount(value, metric.unit), left + width / 2, row * stripHeight + 14);
      }
    });
    for (let x = 0; x < legend.canvas.width; x++) {
      legend.fillStyle = colours[Math.round((255 * x) / (legend.canvas.width - 1))].fill;
      legend.fillRect(x, 0, 1, 1);
    }
    find("#heat-low", HTMLElement).textContent = relative ? "−100%" : "0";
    find("#heat-high", HTMLElement).textContent = relative ? "+100%" : amount(top, metric.unit);
    this.#drawAxis(pixels);

    const notes = [`Ranks ${data.ranks[this.#first]}–${data.ranks[this.#first + this.#span - 1]}.`];
    if (metric.heat.length < metric.rows.filter((row) => row.exclusive > 0).length) {
      notes.push(`${matches ? "Among the" : "The"} ${count(metric.heat.length)} costliest regions.`);
    }
    if (this.#columns < this.#span) {
      notes.push(`A column shows the most extreme of up to ${several(Math.ceil(this.#span / this.#columns), "rank")}.`);
    }
    find("#heat-note", HTMLElement).textContent = notes.join(" ");
    this.#reset.hidden = this.#span === data.ranks.length;
    this.#leave();
  }

  /** @param {number} pixels */
  #drawAxis(pixels) {
    const step = 2 ** Math.max(0, Math.ceil(Math.log2((this.#span * 48) / Math.max(pixels, 1))));
    const labels = [];
    for (let i = Math.ceil(this.#first / step) * step; i < this.#first + this.#span; i += step) {
      const label = make("span", "", String(data.ranks[i]));
      label.style.left = `${((i - this.#first + 0.5) * pixels) / this.#span}px`;
      labels.push(label);
    }
    find("#heat-axis", HTMLElement).replaceChildren(...labels);
  }

  #leave() {
    this.#cursor.hidden = true;
    hideTip();
  }

  /** @param {MouseEvent} event */
  #pointAt({ clientX, clientY }) {
    const { left, top, width } = this.#box.getBoundingClientRect();
    this.#point(Math.floor((clientY - top) / stripHeight), Math.floor(((clientX - left) / width) * this.#columns));
  }

  /**
   * Puts the cursor on a cell and explains it.
   * @param {number} row
   * @param {number} column
   * @param {boolean} [reveal] Whether to scroll to it.
   */
  #point(row, column, reveal = false) {
    if (this.#strips.length === 0) return;
    const at = { row: clamp(row, 0, this.#strips.length - 1), column: clamp(column, 0, this.#columns - 1) };
    this.#at = at;
    const share = 100 / this.#columns;
    Object.assign(this.#cursor.style, {
      top: `${at.row * stripHeight}px`,
      left: `${at.column * share}%`,
      width: `${share}%`,
    });
    this.#cursor.hidden = false;
    if (reveal) this.#cursor.scrollIntoView({ block: "nearest" });

    const { unit } = this.#view.metric;
    const strip = this.#strips[at.row];
    const position = this.#standout(strip, at.column);
    const [from, to] = [this.#startOf(at.column), this.#startOf(at.column + 1) - 1];
    const { left, width, bottom } = this.#cursor.getBoundingClientRect();
    showTip(left + width / 2, bottom - 10, strip.region.name, [
      `rank ${data.ranks[position]}: ${roughAmount(strip.values[position], unit)}`,
      `${(strip.values[position] / strip.mean).toFixed(2)} times the mean of ${roughAmount(strip.mean, unit)}`,
      to > from ? `the most extreme of ranks ${data.ranks[from]}–${data.ranks[to]}` : "",
    ]);
  }

  #zoomIn() {
    if (this.#strips.length === 0 || this.#span <= closestSpan) return;
    const centre = this.#standout(this.#strips[this.#at.row], this.#at.column);
    this.#span = Math.max(closestSpan, Math.ceil(this.#span / 16));
    this.#first = clamp(centre - Math.floor(this.#span / 2), 0, data.ranks.length - this.#span);
    this.#draw();
    this.#point(this.#at.row, Math.ceil(((centre - this.#first + 1) * this.#columns) / this.#span) - 1);
  }

  #zoomOut() {
    this.#first = 0;
    this.#span = data.ranks.length;
    this.#draw();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { row, column } = this.#at;
    /** @type {Record<string, [row: number, column: number]>} */
    const moves = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [row, column - 16],
      PageDown: [row, column + 16],
      Home: [row, 0],
      End: [row, Infinity],
    };
    if (event.altKey || event.metaKey) return;
    if (event.key === "Enter") this.#zoomIn();
    else if (event.key === "Escape") this.#zoomOut();
    else if (event.key in moves) this.#point(...moves[event.key], true);
    else return;
    event.preventDefault();
  }
}
