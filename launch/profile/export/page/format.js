// Numbers as people read them.

const threeDigits = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en", {
  notation: "compact",
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});
const grouped = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** @param {number} value */
export function count(value) {
  if (value < 1e6) return grouped.format(value < 100 ? value : Math.round(value));
  // "B" for a billion would read as bytes.
  return compact.format(value).replace("B", "G").replace(/[A-Z]/, " $&");
}

/**
 * @param {number} value
 * @param {string} unit
 */
export function amount(value, unit) {
  if (unit !== "seconds") return count(value);
  if (value === 0) return "0";
  if (value >= 999.5) return `${grouped.format(Math.round(value))} s`;
  if (value >= 0.9995) return `${threeDigits.format(value)} s`;
  if (value >= 0.9995e-3) return `${threeDigits.format(value * 1e3)} ms`;
  return `${threeDigits.format(value * 1e6)} µs`;
}

/**
 * An amount that is known to only a few digits.
 * @param {number} value
 * @param {string} unit
 */
export function roughAmount(value, unit) {
  return amount(Number(value.toPrecision(3)), unit);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function several(n, noun) {
  return `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
}
