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
 * @property {number} inclusiveImbalance
 */

/**
 * @typedef {object} HeatRow
 * @property {number} region
 * @property {number} min
 * @property {number} max
 * @property {string} cells In base64, two little-endian bytes a rank: 0 is min, and 65535 is max.
 */

/** @typedef {{computing: number, mpi: number, io: number, unseen?: number}} Split The unseen is beside the total. */

/**
 * @typedef {object} Imbalance As in profile/report.
 * @property {string} summary
 * @property {string} [file]
 * @property {number} [line]
 * @property {number} slow
 * @property {number} others
 * @property {{file?: string, line?: number, extra: number}} [wait]
 */

/**
 * @typedef {object} File A source file that has values by line.
 * @property {string} file
 * @property {string} [link] The editor's URL, to which a colon and a line are added.
 * @property {string[]} [text]
 * @property {boolean} [changed]
 * @property {string} [problem] Why the text is absent, or that it has changed since the run.
 */

/** @typedef {[file: number, line: number, exclusive: number, inclusive: number, mpi: number]} Line */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string[]} [aliases]
 * @property {string} unit
 * @property {number} total
 * @property {Split} [split]
 * @property {(Split & {label: string, count: number})[]} [rankGroups]
 * @property {Imbalance[]} [imbalances]
 * @property {Line[]} lines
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
 * @property {File[]} files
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
