// Lays out a launch's form from the service's own schemas.
import type { Field, Section } from "./messages";
import { valueAt } from "./pages/draft";
import type { Launch } from "./protocol";
import type { Service } from "./service";

interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  enum?: (string | number)[];
  properties?: Record<string, Schema>;
}

function kindOf({ type, properties }: Schema): Field["kind"] {
  const types = [type].flat();
  if (types.includes("array")) return types.includes("string") ? "lines" : "list";
  if (types.includes("object")) return properties ? "table" : "map";
  if (types.includes("boolean")) return "boolean";
  return types.includes("integer") || types.includes("number") ? "number" : "text";
}

function fieldOf(path: string[], schema: Schema, title?: string): Field {
  const key = (path.at(-1) ?? "").replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return {
    path,
    kind: kindOf(schema),
    description: schema.description,
    default: schema.default,
    choices: schema.enum,
    title: title ?? schema.title ?? key.charAt(0).toUpperCase() + key.slice(1).replace(/^pus$/, "PUs"),
  };
}

function fieldsOf(table: string, form: Schema | undefined, defaults: Record<string, unknown> = {}): Field[] {
  return Object.entries(form?.properties ?? {}).map(([key, schema]) =>
    fieldOf([table, key], { ...schema, default: defaults[key] ?? schema.default }),
  );
}

export function toolOf(table?: Record<string, unknown>): string | undefined {
  const tool = valueAt(table ?? {}, ["tool"]);
  return typeof tool === "string" ? tool : undefined;
}

/** Returns a function that gives the field for a dotted key of a launch. */
export async function launchFields(service: Service) {
  const protocol = await service.call("rpc.discover", {});
  const launchSchema = (protocol.components as { schemas: { Launch: Schema } }).schemas.Launch;
  return (key: string, title?: string, more?: Partial<Field>): Field => {
    const path = key.split(".");
    const schema = path.reduce<Schema | undefined>((outer, name) => outer?.properties?.[name], launchSchema);
    return { ...fieldOf(path, schema ?? {}, title), ...more };
  };
}

/** Contacts no host. The fields of a tool that cannot be described are left out, since the preview says why. */
export async function layOut(service: Service, launch: Launch, managers: string[]): Promise<Section[]> {
  const describe = async (name?: string) =>
    name === undefined ? undefined : service.call("definition/describe", { name }).catch(() => undefined);
  const [field, { definitions }, tools] = await Promise.all([
    launchFields(service),
    service.call("definition/list", {}),
    service
      .call("launch/tools", { launch: { manager: launch.manager, launcher: launch.launcher } })
      .catch(() => undefined),
  ]);
  const [scheduler, launcher, profiler, debug] = await Promise.all(
    [tools?.scheduler, tools?.launcher, toolOf(launch.profile), toolOf(launch.debug)].map(describe),
  );
  const namesOfKind = (kind: string): string[] => definitions.filter((d) => d.kind === kind).map((d) => d.name);
  const tool = (table: string, kind: string, title: string): Field =>
    field(`${table}.tool`, title, { kind: "tool", choices: namesOfKind(kind) });
  const cluster = field("manager", "Cluster", { choices: managers, default: "local", description: undefined });
  const resources = { title: "Resources", open: true, fields: fieldsOf("resources", scheduler?.resourcesForm) };
  const options = {
    title: `Options of ${scheduler?.title ?? "the scheduler"}`,
    open: false,
    fields: fieldsOf("attributes", scheduler?.form, tools?.defaults),
  };
  if (launch.allocation) {
    return [
      { title: "Allocation", open: true, fields: [cluster, field("allocation.idle", "Release when idle for")] },
      resources,
      options,
      { title: "Job", open: false, fields: [field("name", "Job name"), field("hold")] },
    ];
  }
  return [
    {
      title: "Program",
      open: true,
      fields: [cluster, field("program"), field("args", "Arguments"), field("cwd", "Folder")],
    },
    {
      title: "Sync and build",
      open: true,
      fields: [
        field("sync", "Sync the project"),
        field("build.command", "Build command"),
        field("modules"),
        field("sync.isolate", "Run in a copy of the folder"),
        field("sync.overwrite", "Overwrite in a conflict"),
      ],
    },
    resources,
    {
      title: "MPI launcher",
      open: false,
      fields: [
        field("launcher", undefined, {
          choices: [...namesOfKind("launcher"), "none"],
          default: launch.launcher ? undefined : tools?.launcher,
        }),
        ...fieldsOf("attributes", launcher?.form, tools?.defaults),
      ],
    },
    options,
    {
      title: "Environment and files",
      open: false,
      fields: [
        field("env", "Variables"),
        field("setup"),
        field("wrapper"),
        field("stdin", "Input"),
        field("stdout", "Output"),
        field("stderr", "Error output"),
        field("mergeOutput"),
        field("labelOutput"),
        field("sync.exclude", "Do not sync"),
        field("sync.from", "Sync from"),
        field("sourceMap"),
        field("build.flags", "Compiler options"),
        field("build.only", "Only build"),
        field("script", "Batch script"),
        field("scriptText", "Text of a batch script", { kind: "lines" }),
      ],
    },
    {
      title: "Job",
      open: false,
      fields: [field("name", "Job name"), field("array"), field("hold"), field("interactive"), field("within")],
    },
    {
      title: "Profiler or debugger",
      open: false,
      fields: [
        tool("profile", "profiler", "Profiler"),
        ...fieldsOf("profile", profiler?.form),
        tool("debug", "debugger", "Debugger"),
        ...fieldsOf("debug", debug?.form),
      ],
    },
  ];
}
