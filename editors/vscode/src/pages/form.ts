// A launch's fields, with its mistakes marked, and its script beside them.
import type { Field, FormAction, FormState, Problem, Section } from "../messages";
import { type Child, connect, el, fill, notes } from "./dom";
import { syncs, type Table, textOf, valueAt, valueOf, withField, withValue } from "./draft";

let launch: Table = {};
/** What the fields were drawn from, and what the extension was last told. */
let drawnLayout = "";
let lastSent = "";
let typingTimer: number | undefined;

const name = el("input", { id: "name", oninput: () => change(launch) });
const status = el("span", { className: "quiet", role: "status" });
const fields = el("form", { onsubmit: (event) => event.preventDefault() });
const preview = el("aside", { ariaLabel: "Preview" });
const startButtons = (["run", "debug", "profile"] as const).map((type) =>
  el(
    "button",
    {
      className: type === "run" ? "" : "secondary",
      title: `Save the launch, and ${type} it`,
      onclick: ignoreDoubleClick(() => act(type)),
    },
    type.charAt(0).toUpperCase() + type.slice(1),
  ),
);
fill(
  document.body,
  el(
    "header",
    {},
    el("label", { htmlFor: "name" }, "Launch"),
    name,
    ...startButtons,
    el("button", { className: "secondary", onclick: () => act("save") }, "Save"),
    status,
  ),
  el("main", {}, fields, preview),
);

const send = connect<FormState, FormAction>((state) => {
  // A table's box and its fields change each other.
  const layout = JSON.stringify([state.sections, syncs(state.launch)]);
  // What the user has typed since wins, unless nothing is unsaved and the file has changed.
  const nothingUnsaved = state.saved && typingTimer === undefined && lastSent === "";
  const adopts = drawnLayout === "" || (nothingUnsaved && JSON.stringify(state.launch) !== JSON.stringify(launch));
  if (adopts) {
    launch = state.launch;
    name.value = state.name;
  }
  if (JSON.stringify([state.name, state.launch]) === lastSent) lastSent = "";
  if (adopts || layout !== drawnLayout) draw(state.sections, !adopts);
  drawnLayout = layout;
  showChecks(state);
});

/** A double click must not submit two jobs. */
function ignoreDoubleClick(click: () => void): (event: MouseEvent) => void {
  return (event) => {
    if (event.detail < 2) click();
  };
}

function act(type: FormAction["type"]): void {
  window.clearTimeout(typingTimer);
  typingTimer = undefined;
  lastSent = JSON.stringify([name.value.trim(), launch]);
  send({ type, name: name.value.trim(), launch });
}

function change(next: Table): void {
  launch = next;
  window.clearTimeout(typingTimer);
  typingTimer = window.setTimeout(() => act("change"), 150);
}

function draw(sections: Section[], keepsTyped: boolean): void {
  const opened = [...fields.querySelectorAll("details")].map((section) => section.open);
  const active = document.activeElement as HTMLInputElement | null;
  const [id, typed, from, to] = [active?.id, active?.value, active?.selectionStart, active?.selectionEnd];
  const isSet = (field: Field): boolean => valueAt(launch, field.path) !== undefined;
  fill(
    fields,
    ...sections.map((section, i) =>
      el(
        "details",
        { open: opened[i] ?? (section.open || section.fields.some(isSet)), hidden: section.fields.length === 0 },
        el("summary", {}, section.title),
        el("div", {}, ...section.fields.map(row)),
      ),
    ),
  );
  const again = document.getElementById(id ?? "");
  again?.focus({ preventScroll: true });
  if ((again instanceof HTMLInputElement || again instanceof HTMLTextAreaElement) && typeof from === "number") {
    // The launch does not hold a space or a line that has only been begun.
    if (keepsTyped) again.value = typed ?? "";
    again.setSelectionRange(from, to ?? from);
  }
}

function row(field: Field): HTMLElement {
  const id = `field.${field.path.join(".")}`;
  const input = Object.assign(control(field), { id });
  const isCheckbox = input instanceof HTMLInputElement && input.type === "checkbox";
  input.setAttribute("aria-describedby", `about.${id}`);
  const label = el("label", { htmlFor: id }, field.title);
  return el(
    "div",
    { className: `field ${field.kind}` },
    isCheckbox ? el("span", {}, input, label) : label,
    !isCheckbox && input,
    el(
      "span",
      { id: `about.${id}` },
      el("span", { className: "mistake", role: "alert" }),
      el("span", { className: "quiet" }, field.description),
    ),
  );
}

function control(field: Field): HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement {
  const value = valueAt(launch, field.path);
  const set = (next: unknown): void => change(withField(launch, field.path, next));
  if (field.kind === "boolean" || field.kind === "table") {
    const box = el("input", {
      type: "checkbox",
      checked: field.path.join() === "sync" ? syncs(launch) : Boolean(value ?? field.default),
    });
    box.onchange = () => {
      if (box.checked === Boolean(field.default)) set(undefined);
      else set(field.kind === "table" ? {} : box.checked);
    };
    return box;
  }
  const [text, preset] = [textOf(value), textOf(field.default)];
  if (field.choices && field.kind !== "list") {
    const choices = [...new Set(["", ...field.choices.map(String), text])];
    const withoutPreset = field.kind === "tool" ? "none" : "default";
    const unset = preset ? `default: ${preset}` : withoutPreset;
    const select = el(
      "select",
      {},
      ...choices.map((choice) => el("option", { value: choice, selected: choice === text }, choice || unset)),
    );
    select.onchange = () => {
      if (field.kind !== "tool") set(valueOf(field, select.value));
      // Another tool's settings would mean nothing.
      else change(withValue(launch, field.path.slice(0, 1), select.value ? { tool: select.value } : undefined));
    };
    return select;
  }
  const hints: Partial<Record<Field["kind"], string>> = {
    list: "one on each line",
    map: "NAME=value, one on each line",
    lines: "",
  };
  const hint = hints[field.kind];
  const input =
    hint === undefined
      ? el("input", { value: text, placeholder: preset })
      : el("textarea", { value: text, placeholder: preset || hint, rows: 1 });
  input.spellcheck = false;
  input.oninput = () => set(valueOf(field, input.value));
  return input;
}

/** Returns the input of the field that holds a key, such as args for args[2]. */
function inputFor(key: string): HTMLElement | null {
  const shorter = key.replace(/(\.[^.[]*|\[\d+\])$/, "");
  return document.getElementById(`field.${key}`) ?? (shorter === key ? null : inputFor(shorter));
}

function showChecks({ problems, preview: rendered, notes: warnings, saved }: FormState): void {
  for (const input of fields.querySelectorAll<HTMLElement>("input, select, textarea")) {
    const own = problems.filter(({ key }) => inputFor(key) === input);
    const [section, place] = [input.closest("details"), input.closest(".field")?.querySelector(".mistake")];
    if (section && own.length > 0 && input.ariaInvalid !== "true") section.open = true;
    input.ariaInvalid = String(own.length > 0);
    if (place) place.textContent = own.map(({ message }) => message).join("\n");
  }
  for (const button of startButtons) button.disabled = problems.length > 0;
  // An allocation has no program to debug or profile.
  for (const button of startButtons.slice(1)) button.hidden = launch.allocation !== undefined;
  status.textContent = saved ? "Saved in slipway.toml" : "Not saved";
  const script =
    rendered &&
    el(
      "pre",
      {},
      ...rendered.outline
        .split(/(?<=\n)/)
        .map((line) => el("span", { className: line.startsWith("#") ? "directive" : "" }, line)),
    );
  fill(
    preview,
    el("h2", {}, "Batch script"),
    ...problems.map(problemNote),
    ...notes(warnings),
    script,
    rendered &&
      el(
        "details",
        {},
        el("summary", {}, "The rest, and the submit command"),
        el("pre", {}, `${rendered.command.join(" ")}\n${rendered.script.slice(rendered.outline.length)}`),
      ),
  );
}

/** A key that has no field, such as one of another scheduler, can be removed here. */
function problemNote({ key, message }: Problem): Child {
  const [input, path] = [inputFor(key), key.split(".")];
  const removable = !input && key !== "" && valueAt(launch, path) !== undefined;
  return el(
    "p",
    { className: "note error" },
    input ? el("button", { className: "link", onclick: () => input.focus() }, key) : key,
    key && ": ",
    message,
    " ",
    removable &&
      el("button", { className: "link", onclick: () => change(withValue(launch, path, undefined)) }, "Remove it"),
  );
}
