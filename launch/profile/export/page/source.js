// Where a region is in the source.
import { make } from "./dom.js";

/** @import { Region } from "./data.js" */

/** @param {Region} region */
export function placeOf({ file, line, library = "" }) {
  return file && line ? `${file}:${line}` : (file ?? library);
}

/** @param {Region} region */
export function shortPlaceOf(region) {
  return placeOf(region).replace(/^.*[/\\]/, "");
}

/** @param {Region} region */
export function sourceLink(region) {
  const link = make(region.link ? "a" : "span", "", shortPlaceOf(region));
  link.title = placeOf(region);
  if (region.link) link.setAttribute("href", region.link);
  return link;
}

/**
 * The lines around a region, as one element or none.
 * @param {Region} region
 */
export function sourceExcerpt({ excerpt, line }) {
  if (!excerpt) return [];
  const lines = excerpt.lines.map((text, i) => {
    const row = make("span", excerpt.first + i === line ? "here" : "", text);
    row.dataset.line = String(excerpt.first + i);
    return row;
  });
  return [make("pre", "excerpt", ...lines)];
}
