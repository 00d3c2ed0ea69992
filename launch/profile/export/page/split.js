// Computing, MPI and I/O, for the run and for its ranks; and who waits for whom.
import { data } from "./data.js";
import { find, make } from "./dom.js";
import { amount, percent } from "./format.js";
import { placeButton } from "./source.js";

/** @import { Imbalance, Split, View } from "./data.js" */

/** @type {[part: keyof Split, title: string][]} */
const splitParts = [["computing", "computing"], ["mpi", "MPI"], ["io", "I/O"]];

/** @param {Split} split */
const sumOf = (split) => split.computing + split.mpi + split.io;

/**
 * @param {string} label
 * @param {Split} split
 * @param {number} length How much of the row's width the bar takes, from 0 to 1.
 * @param {string} unit
 */
function splitRow(label, split, length, unit) {
  const total = sumOf(split);
  const bar = make("div", "stacked");
  bar.style.width = percent(length, 1);
  for (const [part, title] of splitParts.filter(([part]) => split[part] > 0)) {
    const piece = bar.appendChild(make("span", part, make("span", "", `${percent(split[part], total)} ${title}`)));
    piece.style.width = percent(split[part], total);
    piece.title = `${title}: ${amount(split[part], unit)}, ${percent(split[part], total)}`;
  }
  return make("li", "", make("span", "who", label), make("div", "", bar), make("span", "sum", amount(total, unit)));
}

/**
 * @param {Imbalance} found
 * @param {string} unit
 */
function imbalanceRow({ summary, slow, others, file, line, wait }, unit) {
  const detail = make("div", "", `${amount(slow, unit)} against ${amount(others, unit)} for each rank`);
  if (file) detail.append(", at ", placeButton(file, line));
  if (wait) detail.append(`; the others wait ${amount(wait.extra, unit)} longer`);
  if (wait?.file) detail.append(", at ", placeButton(wait.file, wait.line));
  return make("li", "", make("b", "", summary), detail);
}

export const overview = {
  /** @param {View} view */
  show({ metric: { split, rankGroups = [], imbalances = [], unit } }) {
    find("#split-section", HTMLElement).hidden = !split;
    const longest = Math.max(...rankGroups.map(sumOf));
    const ranks = data.ranks.length > 1 ? rankGroups : [];
    find("#split", HTMLElement).replaceChildren(
      ...(split ? [splitRow("All", split, 1, unit)] : []),
      ...ranks.map((group) =>
        splitRow(`${group.count > 1 ? "Ranks" : "Rank"} ${group.label}`, group, sumOf(group) / longest, unit),
      ),
    );
    find("#split-note", HTMLElement).textContent = ranks.some((group) => group.count > 1)
      ? "Ranks that are alike share a row, which shows their mean."
      : "";
    find("#waits-section", HTMLElement).hidden = imbalances.length === 0;
    find("#waits", HTMLElement).replaceChildren(...imbalances.map((found) => imbalanceRow(found, unit)));
  },
};
