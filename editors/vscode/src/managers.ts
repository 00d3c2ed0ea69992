// The managers: their view, and adding, starting and stopping them.
import * as vscode from "vscode";
import type { Manager, Queue } from "./protocol";
import { detailsOf, type Params, type Service } from "./service";
import * as tell from "./tell";
import { icon, type Row, Tree } from "./tree";

const icons: Record<Manager["state"], vscode.ThemeIcon> = {
  stopped: icon("circle-large-filled", "disabledForeground"),
  starting: icon("loading~spin"),
  running: icon("circle-large-filled", "testing.iconPassed"),
  error: icon("error", "testing.iconFailed"),
};

export class Managers {
  private known = new Map<string, Manager>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChanged = this.changed.event;
  readonly tree = new Tree<string>("slipway.managers", () => this.rows());
  /** Those that ran when the service ended. */
  private readonly cutOff = new Set<string>();
  /** For each load that is under way, the changes that its answer may lack. */
  private readonly meanwhile = new Set<Manager[]>();
  /** The queues of a manager that is being watched. */
  queuesOf: (name: string) => Queue[] = () => [];

  constructor(private readonly service: Service) {
    service.onRunning((running) => {
      if (running) return void tell.attempt(() => this.resume());
      for (const [name, { state }] of this.known) if (state === "running") this.cutOff.add(name);
      this.replace([]);
    });
    service.on("manager/changed", (manager) => {
      for (const changes of this.meanwhile) changes.push(manager);
      this.replace(updated(this.known, [manager]));
    });
  }

  async load(): Promise<void> {
    const changes: Manager[] = [];
    this.meanwhile.add(changes);
    const { managers } = await this.service.call("manager/list", {}).finally(() => this.meanwhile.delete(changes));
    this.replace(updated(new Map(managers.map((manager) => [manager.name ?? "", manager])), changes));
  }

  private async resume(): Promise<void> {
    // A failure shows in the manager's row.
    for (const name of this.cutOff) this.service.call("manager/start", { name }).catch(() => undefined);
    this.cutOff.clear();
    await this.load();
  }

  private replace(managers: Manager[]): void {
    this.known = new Map(managers.map((manager) => [manager.name ?? "", manager]));
    this.tree.redraw();
    this.changed.fire();
  }

  get all(): ReadonlyMap<string, Manager> {
    return this.known;
  }

  /** The names of those that the user has added. */
  get clusters(): string[] {
    return [...this.known.keys()].filter((name) => name !== "local");
  }

  private rows(): Row<string>[] {
    const rows: Row<string>[] = [...this.known].map(([name, manager]) => {
      const children = manager.state === "running" ? this.queuesOf(name).map((queue) => queueRow(name, queue)) : [];
      const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
      return {
        id: `${name} ${children.length > 0 ? "open" : ""}`, label: name, subject: name, children, iconPath: icons[manager.state],
        description: manager.error ?? [manager.definition === name ? "this machine" : manager.definition, manager.state].join(" · "),
        tooltip: [manager.host ?? "this machine", manager.error ?? manager.state].join("\n"),
        contextValue: [manager.state !== "running" && "start", manager.state !== "stopped" && "stop", name !== "local" && "remove"].filter(Boolean).join(" "),
        collapsibleState: children.length === 0 ? None : name === "local" ? Collapsed : Expanded,
      };
    });
    if (rows.length > 0 && this.clusters.length === 0) {
      rows.push({ label: "Add a cluster…", iconPath: icon("add"), command: { title: "Add", command: "slipway.addManager" } });
    }
    return rows;
  }

  pick(title: string, first?: string): Promise<string | undefined> {
    const choices = [...this.known].map(([name, manager]) => ({ label: name, description: `${manager.definition ?? ""} · ${manager.state}`, value: name }));
    return tell.pick(title, choices.sort((a, b) => Number(b.value === first) - Number(a.value === first)));
  }

  /** Returns the name of the manager, once it runs. */
  async add(): Promise<string | undefined> {
    const sshConfig = vscode.workspace.getConfiguration("slipway").get<string>("sshConfig") || undefined;
    const { hosts } = await this.service.call("host/list", { sshConfig });
    const other = Symbol();
    const chosen = await tell.pick<string | typeof other>("Add a cluster: where is its login node?", [
      ...hosts.map((host) => ({ label: host.name, description: [host.user, host.hostName].filter(Boolean).join("@"), value: host.name })),
      { label: "Another host…", description: "user@host", value: other },
      { label: "This machine", description: "if it is a login node", value: "" },
    ]);
    const host = chosen === other ? await tell.ask({ title: "Add a cluster", prompt: "Its login node, as you would give it to ssh: user@host" }) : chosen;
    if (host === undefined) return undefined;
    const name = await this.register(host ? { host, sshConfig, name: /([^@,:]*)(:\d+)?$/.exec(host)?.[1] } : { name: "cluster" });
    if (name === undefined) return undefined;
    await this.load();
    await this.start(name);
    return name;
  }

  /** Asks for whatever the service cannot take or find out. */
  private async register(params: Params<"manager/add">): Promise<string | undefined> {
    try {
      return (await this.service.work(`Adding ${params.name ?? ""}`, "manager/add", params)).name;
    } catch (failure) {
      const details = detailsOf(failure);
      const key = details?.kind === "conflict" ? "name" : details?.problems?.[0]?.key;
      let value;
      if (key === "name") {
        value = await tell.ask({ title: "Name the cluster", prompt: tell.messageOf(failure), value: params.name });
      } else if (key === "definition") {
        const { definitions } = await this.service.call("definition/list", { kind: "scheduler" });
        value = await tell.pick("No scheduler was recognised. Which is it?", definitions.map((d) => ({ label: d.title ?? d.name, description: d.name, value: d.name })));
      } else {
        throw failure;
      }
      return value === undefined ? undefined : this.register({ ...params, [key]: value });
    }
  }

  async start(name: string): Promise<void> {
    await this.service.work(`Connecting to ${name}`, "manager/start", { name });
  }

  async stop(name: string): Promise<void> {
    await this.service.call("manager/stop", { name });
  }

  async remove(name: string): Promise<void> {
    if (!(await tell.confirm(`Remove ${name}?`, "Its finished jobs stay in the list, and nothing on the cluster is deleted.", "Remove"))) return;
    await this.service.call("manager/remove", { name });
    await this.load();
  }
}

/** Leaves out a manager that is not known, such as one that manager/add is only trying out. */
function updated(known: ReadonlyMap<string, Manager>, changes: Manager[]): Manager[] {
  return [...known].map(([name, manager]) => changes.filter((change) => change.name === name).reduce((old, change) => ({ ...old, ...change, error: change.error }), manager));
}

function queueRow(manager: string, queue: Queue): Row<string> {
  const counts = [queue.state !== "open" && queue.state, queue.running !== undefined && `${queue.running} running`, queue.queued !== undefined && `${queue.queued} queued`];
  return {
    label: queue.name, description: counts.filter(Boolean).join(" · "), iconPath: icon("inbox"),
    command: { title: "Show", command: "slipway.showSystem", arguments: [{ subject: manager }] },
  };
}
