// Lets the user pick a file, a folder or a module on a manager's host, for a field of a launch's form.
import type { FolderEntry, FolderPage, FormBrowse, FormEdit, Launch } from "./protocol";
import { detailsOf, type Service } from "./service";
import * as tell from "./tell";

type Picked = Pick<FormEdit, "picked" | "start">;

/** Which modules there are depends on those that the launch loads. */
export async function browse(
  service: Service,
  title: string,
  { kind, manager, start }: FormBrowse,
  { modules, setup }: Launch,
): Promise<Picked | undefined> {
  if (kind !== "module") return pickPath(service, `${title} on ${manager}`, { kind, manager, start });
  const found = await service.callWithProgress("Listing modules", "host/modules", { manager, modules, setup });
  if (found.modules.length === 0) throw new Error(`${manager} has no environment modules.`);
  return tell.pick(
    `Add a module of ${manager}`,
    found.modules.map((name) => ({ label: name, value: { picked: name } })),
  );
}

/** What a row of the list does. */
type Step = { pick: string } | { list: string; cursor?: string };

async function pickPath(service: Service, title: string, what: FormBrowse): Promise<Picked | undefined> {
  const list = (path?: string, cursor?: string): Promise<FolderPage> =>
    service.call("host/files", { manager: what.manager, path, cursor });
  const first = await list(what.start).catch((failure: unknown) => {
    // A launch's folder is made by its first sync.
    if (detailsOf(failure)?.kind !== "notFound") throw failure;
    return undefined;
  });
  let page = first ?? (await list("~"));
  for (;;) {
    const step = await tell.pick(`${title}: ${page.path}`, stepsIn(page, what.kind === "folder"));
    if (step === undefined) return undefined;
    if ("pick" in step) return { picked: step.pick, start: first?.path };
    const next = await tell.attempt(() => list(step.list, step.cursor));
    if (next) page = step.cursor === undefined ? next : { ...next, entries: [...page.entries, ...next.entries] };
  }
}

function stepsIn({ path, parent, entries, next }: FolderPage, wantsFolder: boolean): tell.Choice<Step>[] {
  const rowOf = (entry: FolderEntry): tell.Choice<Step>[] => {
    if (entry.path === undefined) return [];
    if (entry.kind === "folder") return [{ label: `${entry.name}/`, value: { list: entry.path } }];
    return wantsFolder ? [] : [{ label: entry.name, value: { pick: entry.path } }];
  };
  return [
    ...(wantsFolder ? [{ label: "Use This Folder", description: path, value: { pick: path } }] : []),
    ...(parent === undefined ? [] : [{ label: "..", value: { list: parent } }]),
    ...entries.flatMap(rowOf),
    ...(next === undefined ? [] : [{ label: "More…", value: { list: path, cursor: next } }]),
  ];
}
