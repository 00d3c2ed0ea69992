// The table of regions.
import { data } from "./data.js";
import { find, make } from "./dom.js";
import { amount, count, percent, several } from "./format.js";
import { placeOf, shortPlaceOf, sourceExcerpt, sourceLink } from "./source.js";

/** @import { Row, View } from "./data.js" */

/** @typedef {"name" | "place" | Exclude<keyof Row, "region">} Column */

/** @type {Record<Column, [title: string, meaning: string]>} */
const headings = {
  name: ["Region", ""],
  place: ["Source", ""],
  calls: ["Calls", ""],
  exclusive: ["Exclusive", "In the region itself, summed"],
  inclusive: ["Inclusive", "With all that it calls, summed"],
  min: ["Min", "The least exclusive value of a rank"],
  mean: ["Mean", "The mean exclusive value of a rank"],
  max: ["Max", "The greatest exclusive value of a rank"],
  imbalance: ["Imbalance", "How far the greatest is above the mean"],
  inclusiveImbalance: ["With callees", "The imbalance of the inclusive values"],
};

const firstRows = 15;
const furtherRows = 500;
const alphabet = new Intl.Collator("en", { numeric: true });

export class RegionTable {
  #more = find("#table-more", HTMLButtonElement);
  /** @type {Column[]} */
  #columns = ["name"];
  /** @type {Column} */
  #sort = "exclusive";
  #descending = true;
  #limit = firstRows;
  #view;

  /** @param {View} view */
  constructor(view) {
    this.#view = view;
    if (data.regions.some(placeOf)) this.#columns.push("place");
    // A sampling tool counts no calls.
    if (view.metric.rows.some((row) => row.calls > 0)) this.#columns.push("calls");
    this.#columns.push("exclusive", "inclusive");
    if (data.ranks.length > 1) this.#columns.push("min", "mean", "max", "imbalance", "inclusiveImbalance");
    find("#table thead", HTMLElement).append(make("tr", "", ...this.#columns.map((column) => this.#heading(column))));
    this.#more.addEventListener("click", () => {
      this.#limit = this.#limit < this.#rows().length ? this.#limit + furtherRows : firstRows;
      this.show(this.#view);
    });
  }

  /** @param {View} view */
  show(view) {
    this.#view = view;
    const rows = this.#rows();
    const shown = rows.slice(0, this.#limit);
    find("#table tbody", HTMLElement).replaceChildren(...shown.map((row) => this.#line(row)));
    for (const column of this.#columns) {
      const direction = this.#descending ? "descending" : "ascending";
      find(`th.${column}`, HTMLElement).ariaSort = column === this.#sort ? direction : null;
    }
    const left = rows.length - shown.length;
    const which = several(rows.length, view.matches ? "matching region" : "region");
    find("#table-note", HTMLElement).textContent = left ? `${count(shown.length)} of ${which}` : which;
    this.#more.hidden = rows.length <= firstRows;
    this.#more.textContent = left ? `Show ${count(Math.min(left, furtherRows))} more` : "Show fewer";
  }

  #rows() {
    const { metric, matches } = this.#view;
    const column = this.#sort;
    /** @type {(a: Row, b: Row) => number} */
    const compare = (a, b) => {
      if (column === "name") return alphabet.compare(data.regions[a.region].name, data.regions[b.region].name);
      if (column === "place") {
        return alphabet.compare(shortPlaceOf(data.regions[a.region]), shortPlaceOf(data.regions[b.region]));
      }
      return a[column] - b[column];
    };
    const rows = metric.rows.filter((row) => matches?.(data.regions[row.region]) ?? true);
    return rows.sort(this.#descending ? (a, b) => compare(b, a) : compare);
  }

  /** @param {Column} column */
  #heading(column) {
    const button = make("button", "", headings[column][0]);
    button.title = headings[column][1];
    button.addEventListener("click", () => {
      this.#descending = column === this.#sort ? !this.#descending : column !== "name" && column !== "place";
      this.#sort = column;
      this.show(this.#view);
    });
    return make("th", column, button);
  }

  /** @param {Row} row */
  #line(row) {
    const line = make("tr", "");
    for (const column of this.#columns) this.#fill(line.appendChild(make("td", column)), column, row);
    return line;
  }

  /**
   * @param {HTMLElement} cell
   * @param {Column} column
   * @param {Row} row
   */
  #fill(cell, column, row) {
    const { unit, total } = this.#view.metric;
    const region = data.regions[row.region];
    switch (column) {
      case "name":
        cell.title = region.label ?? region.name;
        cell.append(region.excerpt ? this.#opener(row) : region.name);
        if (region.overlaps) {
          const tag = make("small", "tag", "overlaps");
          tag.title = "Also counted in other regions, so not in the total";
          cell.prepend(tag);
        }
        break;
      case "place":
        cell.append(sourceLink(region));
        break;
      case "imbalance":
        cell.append(percent(row.imbalance, 1));
        // Marked only where evening it out would shorten the run by a hundredth.
        cell.classList.toggle("uneven", row.imbalance >= 0.2 && row.max - row.mean >= total / data.ranks.length / 100);
        break;
      case "inclusiveImbalance":
        cell.append(percent(row.inclusiveImbalance, 1));
        break;
      default:
        cell.title = String(row[column]);
        cell.append(column === "calls" ? count(row.calls) : amount(row[column], unit));
    }
    if (column === "exclusive") {
      cell.append(make("small", "", percent(row.exclusive, total)));
      cell.style.setProperty("--share", percent(row.exclusive, total));
    }
  }

  /**
   * A region's name as a button that shows its source below its line.
   * @param {Row} row
   */
  #opener(row) {
    const region = data.regions[row.region];
    const button = make("button", "opener", region.name);
    const cell = make("td", "", ...sourceExcerpt(region));
    const opened = make("tr", "opened", cell);
    cell.colSpan = this.#columns.length;
    button.ariaExpanded = "false";
    button.addEventListener("click", () => {
      if (opened.isConnected) opened.remove();
      else button.closest("tr")?.after(opened);
      button.ariaExpanded = String(opened.isConnected);
    });
    return button;
  }
}
