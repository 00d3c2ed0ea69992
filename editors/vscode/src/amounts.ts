// A profile's numbers as people read them.

export function amount(value: number, unit: string): string {
  if (unit !== "seconds") return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  if (value >= 1000) return `${value.toLocaleString("en", { maximumFractionDigits: 0 })} s`;
  const threeDigits = (scaled: number): string => scaled.toLocaleString("en", { maximumSignificantDigits: 3 });
  if (value >= 1 || value === 0) return `${threeDigits(value)} s`;
  return value >= 1e-3 ? `${threeDigits(value * 1e3)} ms` : `${threeDigits(value * 1e6)} µs`;
}

/** An amount with its sign. */
export function change(value: number, unit: string): string {
  if (value < 0) return `−${amount(-value, unit)}`;
  return (value > 0 ? "+" : "") + amount(value, unit);
}

export function percent(part: number, whole: number): string {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}
