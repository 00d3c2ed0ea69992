// A launch's fields, with its mistakes marked, and its script beside them.
import type { FormAction, FormState, KeptForm } from "../messages";
import type { FormField, FormProblem, FormSection } from "../protocol";
import { type Child, connect, el, fill, keep, notes } from "./dom";

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

interface Row {
  element: HTMLElement;
  control: Control;
  field: FormField;
}

const rows = new Map<string, Row>();
const sections = new Map<string, HTMLDetailsElement>();
/** The number of the last action, and of the last one in each control that the service has yet to answer. */
let sent = 0;
const unanswered = new Map<Control, number>();
/** What the service last said that each control holds. */
const known = new WeakMap<Control, string>();

const name: HTMLInputElement = el("input", {
  id: "name",
  oninput: () => send({ type: "name", name: name.value.trim(), number: numberFor(name) }),
});
const status = el("span", { className: "quiet", role: "status" });
const fields = el("form", { onsubmit: (event) => event.preventDefault(), onchange: () => send({ type: "settled" }) });
const preview = el("aside", { ariaLabel: "Preview" });
const startButtons = (["run", "debug", "profile"] as const).map((mode) => ({
  mode,
  button: el(
    "button",
    {
      className: mode === "run" ? "" : "secondary",
      title: `Save the launch, and ${mode} it`,
      onclick: ignoreDoubleClick(() => send({ type: mode })),
    },
    mode.charAt(0).toUpperCase() + mode.slice(1),
  ),
}));
fill(
  document.body,
  el(
    "header",
    {},
    el("label", { htmlFor: "name" }, "Launch"),
    name,
    ...startButtons.map(({ button }) => button),
    el("button", { className: "secondary", onclick: () => send({ type: "save" }) }, "Save"),
    status,
  ),
  el("main", {}, fields, preview),
);

const send = connect<FormState, FormAction>((state) => {
  keep({ directory: state.directory, draft: state.draft } satisfies KeptForm);
  // A page that is loaded anew goes on counting.
  sent = Math.max(sent, state.applied);
  showText(name, state.draft.name, state.applied);
  arrange(
    fields,
    state.sections.map((section) => drawSection(section, state.applied)),
  );
  showChecks(state);
});

/** A double click must not submit two jobs. */
function ignoreDoubleClick(click: () => void): (event: MouseEvent) => void {
  return (event) => {
    if (event.detail < 2) click();
  };
}

function numberFor(control: Control): number {
  unanswered.set(control, ++sent);
  return sent;
}

function isCheckbox(control: Control): control is HTMLInputElement {
  return control.type === "checkbox";
}

/** What the user has typed stays, such as a line that has only been begun, until its value changes in another way. */
function showText(control: Control, text: string, applied: number): void {
  const typed = unanswered.get(control);
  if (typed !== undefined && typed > applied) return;
  unanswered.delete(control);
  if (isCheckbox(control)) control.checked = text === "true";
  else if (typed === undefined && known.get(control) !== text) control.value = text;
  known.set(control, text);
}

/** Gives an element its children. Those that it has already are not moved, and so keep the focus. */
function arrange(parent: Element, children: Element[]): void {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, i) => {
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
  });
}

function drawSection({ id, title, open, fields: own }: FormSection, applied: number): HTMLElement {
  const section = sections.get(id) ?? el("details", { open }, el("summary"), el("div"));
  sections.set(id, section);
  const [summary, body] = section.children;
  if (summary && summary.textContent !== title) summary.textContent = title;
  const drawn = own.map((field) => drawRow(field, applied));
  if (body) arrange(body, drawn);
  return section;
}

function drawRow(field: FormField, applied: number): HTMLElement {
  const shapeOf = (f: FormField): string => JSON.stringify([f.widget, f.title, f.description, f.choices]);
  const old = rows.get(field.key);
  // A box is not replaced under the hands of the user, as when the queues arrive.
  const isTypedIn = old?.field.widget === "text" && old.control === document.activeElement;
  const row = old && (isTypedIn || shapeOf(old.field) === shapeOf(field)) ? old : newRow(field);
  if (row.field.widget === field.widget) row.field = field;
  rows.set(field.key, row);
  const { control } = row;
  if (control instanceof HTMLSelectElement) control.options[0]?.replaceChildren(field.placeholder ?? "");
  else control.placeholder = row.field.placeholder ?? "";
  showText(control, field.text, applied);
  return row.element;
}

function newRow(field: FormField): Row {
  const id = `field.${field.key}`;
  const control = Object.assign(newControl(field), { id, spellcheck: false });
  control.setAttribute("aria-describedby", `about.${id}`);
  control.oninput = () => {
    const text = isCheckbox(control) ? String(control.checked) : control.value;
    send({ type: "edit", edit: { key: field.key, text }, number: numberFor(control) });
  };
  const label = el("label", { htmlFor: id }, field.title);
  const pick = (): void => send({ type: "browse", field: row.field });
  const about = `Browse for ${field.title}`;
  const button =
    field.browse &&
    el("button", { type: "button", className: "secondary", title: about, ariaLabel: about, onclick: pick }, "…");
  const element = el(
    "div",
    { className: field.key === "sync" ? "field wide" : "field" },
    isCheckbox(control) ? el("span", {}, control, label) : label,
    !isCheckbox(control) && el("span", { className: "control" }, control, button),
    el(
      "span",
      { id: `about.${id}` },
      el("span", { className: "mistake", role: "alert" }),
      el("span", { className: "quiet" }, field.description),
    ),
  );
  const row = { element, control, field };
  return row;
}

function newControl({ widget, choices = [] }: FormField): Control {
  switch (widget) {
    case "checkbox":
      return el("input", { type: "checkbox" });
    case "choice":
      return el("select", {}, ...choices.map((choice) => el("option", { value: choice }, choice)));
    case "lines":
      return el("textarea", { rows: 1 });
    case "text":
      return el("input");
  }
}

let drawnPreview = "";

function showChecks({ problems, preview: rendered, notes: warnings, unsaved, modes }: FormState): void {
  for (const [key, { element, control }] of rows) {
    const own = problems.filter(({ field }) => field === key);
    const [section, place] = [element.closest("details"), element.querySelector(".mistake")];
    if (section && own.length > 0 && control.ariaInvalid !== "true") section.open = true;
    control.ariaInvalid = String(own.length > 0);
    if (place) place.textContent = own.map(({ message }) => message).join("\n");
  }
  for (const { mode, button } of startButtons) {
    button.disabled = problems.length > 0;
    button.hidden = !modes.includes(mode);
  }
  status.textContent = unsaved ? "Not saved" : "Saved in slipway.toml";
  // To draw the same again would lose a click, a selection, or what the user has unfolded.
  const content = JSON.stringify([problems, rendered, warnings]);
  if (content === drawnPreview) return;
  drawnPreview = content;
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
function problemNote({ key, message, field, removable }: FormProblem): Child {
  const remove = (): void => send({ type: "edit", edit: { key }, number: ++sent });
  return el(
    "p",
    { className: "note error" },
    field ? el("button", { className: "link", onclick: () => rows.get(field)?.control.focus() }, key) : key,
    key && ": ",
    message,
    " ",
    removable && el("button", { className: "link", onclick: remove }, "Remove it"),
  );
}
