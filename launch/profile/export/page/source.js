// Where a region is in the source.
import { data } from "./data.js";
import { make } from "./dom.js";

/** @import { Region } from "./data.js" */

/** @param {Region} region */
export function placeOf({ file, line, library = "" }) {
  return file && line ? `${file}:${line}` : (file ?? library);
}

/** @param {string} path */
export function baseName(path) {
  return path.replace(/^.*[/\\]/, "");
}

/** @param {Region} region */
export function shortPlaceOf(region) {
  return baseName(placeOf(region));
}

/**
 * Marks the characters that would break a line of source, or show its parts in another order.
 * @param {string} text
 */
export function harmless(text) {
  return text.replace(/(?!\t)[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, "\ufffd");
}

/** @param {Region} region */
export function sourceLink(region) {
  const link = make(region.link ? "a" : "span", "", shortPlaceOf(region));
  link.title = placeOf(region);
  if (region.link) link.setAttribute("href", region.link);
  return link;
}

/** @type {((file: number, line?: number) => void) | undefined} */
let showPlace;

/**
 * Says what a click on a placeButton does.
 * @param {(file: number, line?: number) => void} show
 */
export function onPlace(show) {
  showPlace = show;
}

/** @param {string | undefined} file */
const listingOf = (file) => data.files.findIndex((listed) => listed.file === file);

/**
 * A place's name, as a button that leads to the annotated source if the page has that.
 * @param {string} file
 * @param {number | undefined} line
 */
export function placeButton(file, line, text = shortPlaceOf({ name: "", file, line })) {
  const listing = listingOf(file);
  const button = make(listing < 0 ? "span" : "button", listing < 0 ? "" : "jump", text);
  button.title = file;
  if (listing >= 0) button.addEventListener("click", () => showPlace?.(listing, line));
  return button;
}

/**
 * The lines around a region, and the way to all of its file, where the page has them.
 * @param {Region} region
 */
export function sourceExcerpt({ excerpt, file, line }) {
  const more = file && listingOf(file) >= 0 ? [placeButton(file, line, "Show its lines with their values")] : [];
  if (!excerpt) return more;
  const lines = excerpt.lines.map((text, i) => {
    const row = make("span", excerpt.first + i === line ? "here" : "", harmless(text));
    row.dataset.line = String(excerpt.first + i);
    return row;
  });
  return [make("pre", "excerpt", ...lines), ...more];
}
