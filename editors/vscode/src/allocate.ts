// Asks the user what to allocate, in a list of the resources that the manager's scheduler knows.
import type * as vscode from "vscode";
import type { Managers } from "./managers";
import type { FormEdit, FormField, Launch, LaunchForm } from "./protocol";
import type { Service } from "./service";
import * as tell from "./tell";
import { shortDuration } from "./words";

interface Parts {
  service: Service;
  managers: Managers;
  /** Keeps what was last asked of each manager, and of each of its queues. */
  memory: vscode.Memento;
}

export interface Answer {
  launch: Launch;
  /** The launch's form has the scheduler's own options too. */
  next: "submit" | "form";
}

export async function askForAllocation(parts: Parts, manager: string, queue?: string): Promise<Answer | undefined> {
  const { service, managers, memory } = parts;
  // A login's question would otherwise close the list.
  if (managers.all.get(manager)?.state !== "running") await managers.start(manager);
  // Without the host's choices, a name can still be typed.
  const choices = service.call("definition/choices", { manager }).then(
    (answer) => answer.choices,
    (): Record<string, string[]> => ({}),
  );
  const remembered = memory.get<Launch>(memoryKey(manager, queue));
  let form = await (remembered ? formOf(service, remembered) : firstProposal(parts, manager, queue));
  for (;;) {
    // Any failure that is about no key is left for the submission to report.
    const problem = form.problems.find(({ key }) => key !== "");
    const chosen = await tell.pick<FormField | Answer["next"]>(`Allocate nodes on ${manager}`, [
      { label: "Allocate", detail: problem && `${problem.key}: ${problem.message}`, value: "submit" },
      ...fieldsOf(form).map((field) => ({ label: field.title, description: shown(field), value: field })),
      { label: "More Options…", description: "in a form, saved as a launch", value: "form" },
    ]);
    const launch: Launch = form.draft.launch;
    if (chosen === undefined) return undefined;
    if (typeof chosen !== "string") {
      const text = await askFor(service, launch, chosen, choices);
      if (text !== undefined) form = await formOf(service, launch, { key: chosen.key, text });
    } else if (chosen === "form" || !problem) {
      for (const key of [undefined, launch.resources?.queue]) await memory.update(memoryKey(manager, key), launch);
      return { launch, next: chosen };
    }
  }
}

function formOf(service: Service, launch: Launch, ...edits: FormEdit[]): Promise<LaunchForm> {
  return service.call("launch/form", { draft: { name: "allocation", launch }, edits });
}

function memoryKey(manager: string, queue?: string): string {
  return `allocation ${JSON.stringify([manager, queue ?? ""])}`;
}

/** What decides the price comes first, and the rest stay in their order. */
function fieldsOf(form: LaunchForm): FormField[] {
  const first = ["resources.queue", "resources.nodes", "resources.walltime"];
  const rankOf = ({ key }: FormField): number => (first.includes(key) ? first.indexOf(key) : first.length);
  return form.sections
    .flatMap((section) => section.fields)
    .filter(({ key }) => /^(resources|allocation)\./.test(key))
    .sort((a, b) => rankOf(a) - rankOf(b));
}

/** One node for an hour, or for as long as the queue allows, on the account that was last used there. */
async function firstProposal(parts: Parts, manager: string, queue?: string): Promise<LaunchForm> {
  const { service, managers, memory } = parts;
  const queues = managers.queuesOf(manager);
  const limit = queues.find((known) => (queue === undefined ? known.default : known.name === queue))?.maxWalltime;
  const proposed: Record<string, string | undefined> = {
    "resources.queue": queue,
    "resources.nodes": "1",
    // The service spells a duration of an hour or more with h.
    "resources.walltime": limit === undefined || limit.includes("h") ? "1h" : shortDuration(limit),
    "resources.account": memory.get<Launch>(memoryKey(manager))?.resources?.account,
  };
  const bare = { manager, allocation: { idle: "30m" } };
  const known = fieldsOf(await formOf(service, bare)).filter(({ key }) => proposed[key] !== undefined);
  return formOf(service, bare, ...known.map(({ key }) => ({ key, text: proposed[key] })));
}

function shown({ widget, text, placeholder = "" }: FormField): string {
  if (widget === "checkbox") return text === "true" ? "yes" : "";
  return text || placeholder;
}

/** Returns a field's new text, if the user gives one. */
async function askFor(
  service: Service,
  launch: Launch,
  { key, title, description = "", widget, text, placeholder }: FormField,
  choices: Promise<Record<string, string[]>>,
): Promise<string | undefined> {
  if (widget === "checkbox") return String(text !== "true");
  const names = (await choices)[key] ?? [];
  if (names.length > 0) {
    return tell.pick(title, [...names.map((name) => ({ label: name, value: name })), { label: "default", value: "" }]);
  }
  return tell.ask({
    title,
    prompt: key === "resources.nodes" ? "Whole nodes, unless you also give ranks." : description,
    value: text,
    placeHolder: placeholder,
    check: async (typed) =>
      (await formOf(service, launch, { key, text: typed })).problems.find(({ field }) => field === key)?.message,
  });
}
