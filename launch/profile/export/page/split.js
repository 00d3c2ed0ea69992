// Computing, MPI and I/O, for the run and for its ranks; and who waits for whom.
import { data } from "./data.js";
import { find, make } from "./dom.js";
import { amount, percent } from "./format.js";
import { placeButton } from "./source.js";

/** @import { Imbalance, Split, View } from "./data.js" */

/** @type {(keyof Split)[]} */
const splitParts = ["computing", "mpi", "io", "unseen"];

/** @param {Split} split */
const sumOf = (split) => split.computing + split.mpi + split.io;
/** @param {Split} split */
const lengthOf = (split) => sumOf(split) + (split.unseen ?? 0);

/**
 * @param {string} label
 * @param {Split} split
 * @param {number} length How much of the row's width the bar takes, from 0 to 1.
 * @param {string} unit
 */
function splitRow(label, split, length, unit) {
  const { unseen = 0 } = split;
  const bar = make("span", "stacked");
  bar.style.width = percent(length, 1);
  for (const part of splitParts) {
    const piece = bar.appendChild(make("span", part));
    piece.style.width = percent(split[part] ?? 0, lengthOf(split));
    piece.title = amount(split[part] ?? 0, unit);
  }
  const shares = [split.computing, split.mpi, split.io].map((part) => percent(part, sumOf(split)));
  const values = [...shares, amount(sumOf(split), unit), unseen ? `+${amount(unseen, unit)}` : ""];
  return make("li", "", make("span", "who", label), bar, ...values.map((text) => make("span", "value", text)));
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
    const longest = Math.max(...rankGroups.map(lengthOf));
    const ranks = data.ranks.length > 1 ? rankGroups : [];
    find("#split", HTMLElement).replaceChildren(
      find("#split-head", HTMLElement),
      ...(split ? [splitRow("All", split, 1, unit)] : []),
      ...ranks.map((group) =>
        splitRow(`${group.count > 1 ? "Ranks" : "Rank"} ${group.label}`, group, lengthOf(group) / longest, unit),
      ),
    );
    find("#split-note", HTMLElement).textContent = ranks.some((group) => group.count > 1)
      ? "Ranks that are alike share a row, which shows their mean."
      : "";
    find("#split-section", HTMLElement).classList.toggle("all-seen", !split?.unseen);
    find("#waits-section", HTMLElement).hidden = imbalances.length === 0;
    find("#waits", HTMLElement).replaceChildren(...imbalances.map((found) => imbalanceRow(found, unit)));
  },
};
