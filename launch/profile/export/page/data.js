// The shape of what the page is given. pagedata.go writes it.

/**
 * @typedef {object} Region
 * @property {string} name
 * @property {string} [label] The tool's full name for it.
 * @property {boolean} [overlaps] Its values are also in other regions, and not in the total.
 * @property {string} [file]
 * @property {number} [line]
 * @property {string} [library] The program or library that holds a region with no file.
 * @property {string} [link] The editor's URL for the file and line.
 * @property {{first: number, lines: string[]}} [excerpt]
 */

/**
 * @typedef {object} Row A region's sums, and the spread of its exclusive value over the ranks.
 * @property {number} region
 * @property {number} calls
 * @property {number} exclusive
 * @property {number} inclusive
 * @property {number} min
 * @property {number} mean
 * @property {number} max
 * @property {number} imbalance
 */

/**
 * @typedef {object} HeatRow
 * @property {number} region
 * @property {number} min
 * @property {number} max
 * @property {string} cells In base64, two little-endian bytes a rank: 0 is min, and 65535 is max.
 */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string[]} [aliases]
 * @property {string} unit
 * @property {number} total
 * @property {Row[]} rows
 * @property {[depth: number, region: number, value: number, own: number][]} frames
 *   Each before its callees, the widest first.
 * @property {string} [note] What to know about the frames.
 * @property {HeatRow[]} heat
 */

/**
 * @typedef {object} Data
 * @property {string} scope Which ranks and threads were summed, in words.
 * @property {number[]} ranks
 * @property {Region[]} regions
 * @property {Metric[]} metrics
 * @property {number} first The metric to show first.
 */

/**
 * @typedef {object} View What every part of the page draws.
 * @property {Metric} metric
 * @property {((region: Region) => boolean) | undefined} matches The search, if there is one.
 */

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
