// The managers: their view, and starting and stopping them.
import * as vscode from "vscode";
import type { Manager, Queue } from "./protocol";
import type { Service } from "./service";
import * as tell from "./tell";
import { icon, type Row, Tree } from "./tree";

const icons: Record<Manager["state"], vscode.ThemeIcon> = {
  stopped: icon("circle-large-filled", "disabledForeground"),
  starting: icon("loading~spin"),
  running: icon("circle-large-filled", "testing.iconPassed"),
  error: icon("error", "testing.iconFailed"),
};

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** How often the logins are read again. Other processes open and end them, and nothing tells of that. */
const loginInterval = 20_000;

/** The row of a manager, or of one of its queues. */
export interface ManagerRow extends Row<string> {
  queue?: string;
}

export class Managers implements vscode.Disposable {
  private known = new Map<string, Manager>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChanged = this.changed.event;
  readonly tree = new Tree<string>("slipway.managers", () => this.rows());
  /** The managers that were running when the service ended. */
  private readonly toRestart = new Set<string>();
  /** Loads are numbered as they start, so that an answer never replaces a newer one. */
  private readonly loads = { started: 0, applied: 0 };
  private readonly timer = setInterval(() => {
    if (this.tree.view.visible) this.loadQuietly();
  }, loginInterval);
  /** The queues of a manager that is being watched. */
  queuesOf: (name: string) => Queue[] = () => [];

  constructor(private readonly service: Service) {
    service.onRunning((running) => {
      if (running) {
        void tell.attempt(() => this.resume());
        return;
      }
      for (const [name, { state }] of this.known) if (state === "running") this.toRestart.add(name);
      this.replace([]);
    });
    // manager/changed leaves out a login that this window does not use, and the list has it.
    service.on("manager/changed", () => this.loadQuietly());
    service.on("manager/removed", () => this.loadQuietly());
    this.tree.view.onDidChangeVisibility(({ visible }) => {
      if (visible) this.loadQuietly();
    });
  }

  /** Nobody waits for this, so it fails silently. */
  private loadQuietly(): void {
    this.load().catch(() => undefined);
  }

  async load(): Promise<void> {
    const number = ++this.loads.started;
    const { managers } = await this.service.call("manager/list", {});
    if (number < this.loads.applied) return;
    this.loads.applied = number;
    this.replace(managers);
  }

  private async resume(): Promise<void> {
    // A failure shows in the manager's row.
    for (const name of this.toRestart) this.service.call("manager/start", { name }).catch(() => undefined);
    this.toRestart.clear();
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
      const queues = this.queuesOf(name);
      const children = manager.state === "running" ? queues.map((queue) => queueRow(manager, queue)) : [];
      const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
      const withChildren = name === "local" ? Collapsed : Expanded;
      return {
        id: `${name} ${children.length > 0 ? "open" : ""}`,
        label: name,
        subject: name,
        children,
        iconPath: icons[manager.state],
        description: manager.error ?? summaryOf(manager),
        tooltip: [manager.host ?? "this machine", manager.error ?? manager.state, ...aboutLogin(manager)].join("\n"),
        contextValue: [
          "manager",
          manager.state !== "running" && "start",
          manager.state !== "stopped" && "stop",
          name !== "local" && "remove",
          manager.host && (manager.login ? "logOut" : "logIn"),
          allocates(manager) && "allocate",
        ]
          .filter(Boolean)
          .join(" "),
        collapsibleState: children.length === 0 ? None : withChildren,
      };
    });
    if (rows.length > 0 && this.clusters.length === 0) {
      rows.push({
        label: "Add a cluster…",
        iconPath: icon("add"),
        command: { title: "Add", command: "slipway.addManager" },
      });
    }
    return rows;
  }

  pick(title: string, first?: string, names = [...this.known.keys()]): Promise<string | undefined> {
    const choices = [...this.known]
      .filter(([name]) => names.includes(name))
      .map(([name, manager]) => ({ label: name, description: summaryOf(manager), value: name }));
    return tell.pick(
      title,
      choices.sort((a, b) => Number(b.value === first) - Number(a.value === first)),
    );
  }

  /** Picks among the managers that are behind SSH. */
  async pickRemote(title: string): Promise<string | undefined> {
    const names = this.clusters.filter((name) => this.known.get(name)?.host);
    if (names.length === 0) throw new Error("No cluster is reached over SSH, so none has a login.");
    return this.pick(title, undefined, names);
  }

  /** Picks among the managers whose scheduler can hold allocations. */
  async pickAllocating(title: string): Promise<string | undefined> {
    const names = [...this.known].filter(([, manager]) => allocates(manager)).map(([name]) => name);
    if (names.length === 0) throw new Error("No cluster can hold allocations.");
    return this.pick(title, this.clusters[0], names);
  }

  async start(name: string): Promise<void> {
    await this.service.callWithProgress(`Connecting to ${name}`, "manager/start", { name });
  }

  async stop(name: string): Promise<void> {
    await this.service.call("manager/stop", { name });
  }

  /** Ends the login for every Slipway process, after a question if others use it. */
  async logOut(name: string): Promise<void> {
    await this.load();
    const manager = this.known.get(name);
    const others = (manager?.login?.processes ?? 0) - (manager?.state === "running" ? 1 : 0);
    if (others > 0) {
      const detail =
        `Other windows and commands use this login too (${others}). ` +
        "All are disconnected, and their interactive jobs end. Other jobs go on.";
      if (!(await tell.confirm(`Log out of ${name}?`, detail, "Log Out"))) return;
    }
    await this.service.call("manager/logout", { name });
    await this.load();
  }

  dispose(): void {
    clearInterval(this.timer);
    this.tree.view.dispose();
  }
}

/** Such as "slurm · stopped · logged in until 10:42". */
function summaryOf({ name, definition, state, login }: Manager): string {
  const until = login?.until ? ` until ${clock.format(new Date(login.until))}` : "";
  return [definition === name ? "this machine" : definition, state, login && `logged in${until}`]
    .filter(Boolean)
    .join(" · ");
}

function aboutLogin({ host, login }: Manager): string[] {
  if (!login) return host ? ["not logged in"] : [];
  const lines = [`logged in since ${clock.format(new Date(login.since))}`];
  if (login.processes > 1) lines.push(`${login.processes} Slipway processes share this login`);
  return lines;
}

function allocates({ capabilities }: Manager): boolean {
  return capabilities?.includes("allocation") ?? false;
}

function queueRow(manager: Manager, queue: Queue): ManagerRow {
  const counts = [
    queue.state !== "open" && queue.state,
    queue.running !== undefined && `${queue.running} running`,
    queue.queued !== undefined && `${queue.queued} queued`,
  ];
  return {
    label: queue.name,
    subject: manager.name,
    queue: queue.name,
    contextValue: allocates(manager) ? "allocate" : undefined,
    description: counts.filter(Boolean).join(" · "),
    iconPath: icon("inbox"),
    command: { title: "Show", command: "slipway.showSystem", arguments: [{ subject: manager.name }] },
  };
}
