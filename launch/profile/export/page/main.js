// The controls that all parts of the page share.
import { darkScheme } from "./colours.js";
import { data } from "./data.js";
import { find } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { amount } from "./format.js";
import { HeatMap } from "./heat.js";
import { Listing } from "./listing.js";
import { placeOf } from "./source.js";
import { overview } from "./split.js";
import { RegionTable } from "./table.js";
import { hideTip } from "./tip.js";

/** @import { View } from "./data.js" */

const metricChoice = find("#metric", HTMLSelectElement);
const search = find("#search", HTMLInputElement);

/** @returns {View} */
function currentView() {
  const wanted = search.value.trim().toLowerCase();
  return {
    metric: data.metrics[metricChoice.selectedIndex],
    matches: wanted ? (region) => `${region.name}\n${placeOf(region)}`.toLowerCase().includes(wanted) : undefined,
  };
}

/** @param {{show(view: View): void}[]} parts */
function refresh(parts) {
  const view = currentView();
  hideTip();
  find("#summary", HTMLElement).textContent = `${amount(view.metric.total, view.metric.unit)} ${data.scope}`;
  for (const part of parts) part.show(view);
}

metricChoice.append(...data.metrics.map(({ name, aliases }) => new Option(aliases ? `${name} (${aliases[0]})` : name)));
metricChoice.selectedIndex = data.first;
find("#heat-section", HTMLElement).hidden = data.ranks.length < 2;

const pictures = [new FlameGraph(currentView()), new HeatMap(currentView())];
const everything = [overview, new Listing(currentView()), new RegionTable(currentView()), ...pictures];
metricChoice.addEventListener("change", () => refresh(everything));
search.addEventListener("input", () => refresh(everything));
darkScheme.addEventListener("change", () => refresh(pictures));
addEventListener("resize", () => refresh(pictures));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  search.focus();
  search.select();
});
refresh(everything);
