// The hottest lines, and the source of one file beside its values.
import { data } from "./data.js";
import { find, make } from "./dom.js";
import { amount, percent } from "./format.js";
import { baseName, harmless, onPlace, placeButton } from "./source.js";

/** @import { Line, View } from "./data.js" */

const hottestRows = 8;

export class Listing {
  #choice = find("#listing-file", HTMLSelectElement);
  #window = find("#listing", HTMLElement);
  #view;

  /** @param {View} view */
  constructor(view) {
    this.#view = view;
    const names = data.files.map(({ file }) => baseName(file));
    const isUnique = (/** @type {string} */ name) => names.indexOf(name) === names.lastIndexOf(name);
    this.#choice.append(...names.map((name, i) => new Option(isUnique(name) ? name : data.files[i].file)));
    this.#choice.addEventListener("change", () => this.#open(this.#choice.selectedIndex));
    onPlace((file, line) => {
      this.#open(file, line);
      this.#window.focus({ preventScroll: true });
      this.#window.scrollIntoView({ block: "nearest" });
    });
  }

  /** @param {View} view */
  show(view) {
    const isNew = view.metric !== this.#view.metric || this.#window.childElementCount === 1;
    this.#view = view;
    const isWanted = data.files.map(({ file }) => view.matches?.({ name: "", file }) ?? true);
    const hottest = this.#hottest().filter(([file]) => isWanted[file]);
    find("#lines-section", HTMLElement).hidden = data.files.length === 0;
    find("#lines-note", HTMLElement).textContent = view.metric.lines.length ? "" : "This metric has no values by line.";
    find("#hottest", HTMLElement).replaceChildren(...hottest.slice(0, hottestRows).map((line) => this.#hotRow(line)));
    if (isNew && data.files.length > 0) this.#open(this.#hottest()[0]?.[0] ?? this.#choice.selectedIndex);
  }

  #hottest() {
    return this.#view.metric.lines.filter(([, , exclusive]) => exclusive > 0).sort((a, b) => b[2] - a[2]);
  }

  /** @param {Line} line */
  #hotRow([file, line, exclusive, , mpi]) {
    const { total, unit } = this.#view.metric;
    const { text, changed } = data.files[file];
    return make(
      "li",
      "",
      placeButton(data.files[file].file, line),
      this.#bar(exclusive, Math.min(mpi, exclusive)),
      make("span", "value", percent(exclusive, total)),
      make("span", "value", amount(exclusive, unit)),
      changed ? make("i", "", "changed since the run") : make("code", "", harmless(text?.[line - 1]?.trim() ?? "")),
    );
  }

  /**
   * @param {number} value
   * @param {number} mpi The part of it that is in MPI.
   */
  #bar(value, mpi) {
    const parts = [make("span", "computing"), make("span", "mpi")];
    parts[0].style.width = percent(value - mpi, this.#view.metric.total);
    parts[1].style.width = percent(mpi, this.#view.metric.total);
    return make("span", "stacked", ...parts);
  }

  /**
   * Shows a file at a line, or else at its hottest.
   * @param {number} file
   * @param {number} [wanted]
   */
  #open(file, wanted = this.#hottest().find(([other]) => other === file)?.[1]) {
    const { text = [], problem = "" } = data.files[file];
    const values = new Map(this.#view.metric.lines.filter(([other]) => other === file).map((line) => [line[1], line]));
    const numbers = new Set([...text.map((_, i) => i + 1), ...[...values.keys()].sort((a, b) => a - b)]);
    this.#choice.selectedIndex = file;
    this.#choice.title = data.files[file].file;
    const warning = find("#listing-problem", HTMLElement);
    warning.textContent = problem;
    warning.hidden = !problem;
    const rows = document.createDocumentFragment();
    for (const number of numbers) {
      rows.appendChild(this.#row(file, number, values.get(number))).classList.toggle("here", number === wanted);
    }
    this.#window.replaceChildren(find("#listing-head", HTMLElement), rows);
    const here = this.#window.querySelector(".here");
    this.#window.scrollTop = here instanceof HTMLElement ? here.offsetTop - this.#window.clientHeight / 2 : 0;
  }

  /**
   * @param {number} file
   * @param {number} number
   * @param {Line | undefined} values
   */
  #row(file, number, values) {
    const { total, unit } = this.#view.metric;
    const { text, link } = data.files[file];
    const [, , exclusive = 0, inclusive = 0, mpi = 0] = values ?? [];
    const cells = [exclusive, inclusive, mpi].map((value) => {
      const cell = make("span", "value", value > 0 ? percent(value, total) : "");
      if (value > 0) cell.title = amount(value, unit);
      return cell;
    });
    const label = make(link ? "a" : "span", "value", String(number));
    if (link) Object.assign(label, { href: `${link}:${number}`, tabIndex: -1 });
    const code = make("code", "", harmless(text?.[number - 1] ?? ""));
    return make("div", "", ...cells, values ? this.#bar(inclusive, mpi) : make("span", ""), label, code);
  }
}
