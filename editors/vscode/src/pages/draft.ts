// Reads and changes a launch by the paths of its fields.
import type { Field } from "../messages";

export type Table = Record<string, unknown>;

/** A definition's keys come as slipway.toml spells them, which may be in any case. */
function keyIn(table: Table, key: string): string {
  return Object.keys(table).find((known) => known.toLowerCase() === key.toLowerCase()) ?? key;
}

export function valueAt(launch: Table, path: string[]): unknown {
  return path.reduce<unknown>(
    (value, key) => (typeof value === "object" && value ? (value as Table)[keyIn(value as Table, key)] : undefined),
    launch,
  );
}

/** These mean something even when they are empty. */
const switches = ["sync", "debug", "allocation"];

/** Returns the launch with a value set, or with undefined removed. */
export function withValue(launch: Table, [first, ...rest]: string[], value: unknown): Table {
  if (first === undefined) return launch;
  const key = keyIn(launch, first);
  if (rest.length > 0 && (value !== undefined || launch[key] !== undefined)) {
    const inner = withValue((launch[key] ?? {}) as Table, rest, value);
    value = Object.keys(inner).length > 0 || switches.includes(key) ? inner : undefined;
  }
  return Object.fromEntries(Object.entries({ ...launch, [key]: value }).filter(([, kept]) => kept !== undefined));
}

export function syncs(launch: Table): boolean {
  return launch.sync !== undefined && valueAt(launch, ["sync", "copy"]) !== false;
}

/** These keys of sync also apply to a build alone, so they do not switch the copying on or off. */
const aboutConflicts = ["isolate", "overwrite"];

/** withValue for a field of the form. */
export function withField(launch: Table, path: string[], value: unknown): Table {
  const [table, key] = path;
  if (table !== "sync") return withValue(launch, path, value);
  const changed = key === undefined ? { ...launch, sync: launch.sync ?? {} } : withValue(launch, path, value);
  const switchesOn = value !== undefined && !aboutConflicts.includes(key ?? "");
  if (switchesOn || (key !== undefined && syncs(launch))) return withValue(changed, ["sync", "copy"], undefined);
  const kept = aboutConflicts.filter((name) => valueAt(changed, ["sync", name]) === true);
  return withValue(
    launch,
    ["sync"],
    kept.length > 0 ? { ...Object.fromEntries(kept.map((name) => [name, true])), copy: false } : undefined,
  );
}

export function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join("\n");
  if (typeof value === "object" && value !== null) {
    return Object.entries(value)
      .map(([name, text]) => `${name}=${textOf(text)}`)
      .join("\n");
  }
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean" ? String(value) : "";
}

/** What does not fit the field's kind is passed on as it is, for the service to say what is wrong. */
export function valueOf(field: Field, text: string): unknown {
  if (text.trim() === "") return undefined;
  const lines = text.split("\n").filter((line) => line !== "");
  switch (field.kind) {
    case "number":
      return /^\s*-?\d+(\.\d+)?\s*$/.test(text) ? Number(text) : text;
    case "list":
      return lines;
    case "map":
      return Object.fromEntries(lines.map((line) => /^([^=]*)=?(.*)$/.exec(line)?.slice(1) ?? []));
    case "lines":
      return text;
    default:
      return text.trim();
  }
}
