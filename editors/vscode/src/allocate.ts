// Asks the user what to allocate, in a list of the resources that the manager's scheduler knows.
import type * as vscode from "vscode";
import { layOut } from "./fields";
import type { Managers } from "./managers";
import type { Field } from "./messages";
import { textOf, valueAt, valueOf, withValue } from "./pages/draft";
import type { Launch } from "./protocol";
import { detailsOf, type Service } from "./service";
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
  const fields = (await layOut(service, { manager, allocation: {} }, []))
    .flatMap((section) => section.fields)
    .filter(({ path }) => path[0] === "resources" || path[0] === "allocation")
    .sort((a, b) => rankOf(a) - rankOf(b));
  // Without the host's choices, a name can still be typed.
  const choices = service.call("definition/choices", { manager }).then(
    (answer) => answer.choices,
    (): Record<string, string[]> => ({}),
  );
  let launch = memory.get<Launch>(memoryKey(manager, queue)) ?? firstProposal(parts, fields, manager, queue);
  for (;;) {
    const problems = await problemsOf(service, launch);
    const chosen = await tell.pick<Field | Answer["next"]>(`Allocate nodes on ${manager}`, [
      { label: "Allocate", detail: problems[0]?.message, value: "submit" },
      ...fields.map((field) => ({
        label: field.title,
        description: shown(valueAt(launch, field.path) ?? field.default),
        value: field,
      })),
      { label: "More Options…", description: "in a form, saved as a launch", value: "form" },
    ]);
    if (chosen === undefined) return undefined;
    if (typeof chosen !== "string") {
      launch = await edit(service, launch, chosen, choices);
    } else if (chosen === "form" || problems.length === 0) {
      for (const key of [undefined, launch.resources?.queue]) await memory.update(memoryKey(manager, key), launch);
      return { launch, next: chosen };
    }
  }
}

function memoryKey(manager: string, queue?: string): string {
  return `allocation ${JSON.stringify([manager, queue ?? ""])}`;
}

/** What decides the price comes first, and the rest stay in their order. */
function rankOf({ path }: Field): number {
  const first = ["queue", "nodes", "walltime"];
  const index = first.indexOf(path[1] ?? "");
  return index < 0 ? first.length : index;
}

/** One node for an hour, or for as long as the queue allows, on the account that was last used there. */
function firstProposal({ managers, memory }: Parts, fields: Field[], manager: string, queue?: string): Launch {
  const queues = managers.queuesOf(manager);
  const limit = queues.find((known) => (queue === undefined ? known.default : known.name === queue))?.maxWalltime;
  const proposed = {
    queue,
    nodes: 1,
    // The service spells a duration of an hour or more with h.
    walltime: limit === undefined || limit.includes("h") ? "1h" : shortDuration(limit),
    account: memory.get<Launch>(memoryKey(manager))?.resources?.account,
  };
  const known = Object.entries(proposed).filter(
    ([key, value]) => value !== undefined && fields.some(({ path }) => path[1] === key),
  );
  return { manager, allocation: { idle: "30m" }, resources: Object.fromEntries(known) };
}

function shown(value: unknown): string {
  return value === true ? "yes" : textOf(value === false ? undefined : value);
}

/** What the service finds wrong with a launch. Any other failure is left for the submission to report. */
async function problemsOf(service: Service, launch: Launch): Promise<{ key: string; message: string }[]> {
  try {
    await service.call("job/preview", { launch });
    return [];
  } catch (failure) {
    return (detailsOf(failure)?.problems ?? []).map(({ key, message }) => ({
      key: key.replace(/^launch\./, ""),
      message: `${key.split(".").at(-1) ?? ""}: ${message}`,
    }));
  }
}

/** Returns the launch with a new value for a field, or as it was if the user gives none. */
async function edit(
  service: Service,
  launch: Launch,
  field: Field,
  choices: Promise<Record<string, string[]>>,
): Promise<Launch> {
  const [key, old] = [field.path.join("."), valueAt(launch, field.path)];
  if (field.kind === "boolean") return withValue(launch, field.path, old ? undefined : true);
  const withText = (text: string): Launch => withValue(launch, field.path, valueOf(field, text));
  const names = field.kind === "text" ? ((await choices)[key] ?? []) : [];
  let text;
  if (names.length > 0) {
    const named = names.map((name) => ({ label: name, value: name }));
    text = await tell.pick(field.title, [...named, { label: "default", value: "" }]);
  } else {
    text = await tell.ask({
      title: field.title,
      prompt: key === "resources.nodes" ? "Whole nodes, unless you also give ranks." : (field.description ?? ""),
      value: textOf(old),
      placeHolder: textOf(field.default),
      check: async (typed) =>
        (await problemsOf(service, withText(typed))).find((problem) => problem.key === key)?.message,
    });
  }
  return text === undefined ? launch : withText(text);
}
