// The ports that are forwarded to jobs, and their view.
import * as vscode from "vscode";
import type { Jobs } from "./jobs";
import type { Job, Notifications } from "./protocol";
import type { Params, Service } from "./service";
import * as tell from "./tell";
import { icon, type Row, Tree } from "./tree";
import { nameOf } from "./words";

export type Forward = Notifications["forward/changed"];

const icons: Record<string, vscode.ThemeIcon | undefined> = {
  waiting: icon("history"),
  open: icon("plug", "testing.iconPassed"),
  reconnecting: icon("warning", "list.warningForeground"),
};

export class Ports {
  /** By their addresses, as forward/changed has last told them. */
  private readonly known = new Map<string, Forward>();
  /** The addresses that the user has asked for, and is told of once a server listens there. */
  private readonly awaited = new Set<string>();
  /** Those that ended with the service. */
  private readonly toRestore: Forward[] = [];
  readonly tree = new Tree<Forward>("slipway.ports", () => [...this.known.values()].map((f) => this.row(f)));

  constructor(
    private readonly service: Service,
    private readonly jobs: Jobs,
  ) {
    service.on("forward/changed", (forward) => this.update(forward));
    service.onRunning((running) => {
      if (running) {
        for (const forward of this.toRestore.splice(0)) void tell.attempt(() => this.restore(forward));
        return;
      }
      this.toRestore.push(...this.known.values());
      this.known.clear();
      this.redraw();
    });
  }

  private update(forward: Forward): void {
    const { address, state, message } = forward;
    if (state !== "closed") {
      this.known.set(address, forward);
      this.announce(address);
    } else if (this.known.delete(address)) {
      this.awaited.delete(address);
      tell.info(`${this.titleOf(forward)} is no longer forwarded: ${message ?? "closed"}.`);
    }
    this.redraw();
  }

  private redraw(): void {
    void vscode.commands.executeCommand("setContext", "slipway.hasPorts", this.known.size > 0);
    this.tree.redraw();
  }

  private announce(address: string): void {
    const forward = this.known.get(address);
    if (forward?.state !== "open" || !this.awaited.delete(address)) return;
    // With a remote extension host, the address is one of that machine.
    const where = vscode.env.remoteName === undefined ? `is at ${address}` : "is forwarded";
    tell.info(`${this.titleOf(forward)} ${where}.`, {
      "Open in Browser": () => this.open(forward),
      "Copy Address": () => this.copy(forward),
    });
  }

  /** Gets the same address again, so that a page that is open in a browser goes on. */
  private async restore(forward: Forward): Promise<void> {
    const job = this.jobs.all.get(forward.id);
    if (job && !job.final) await this.request(portsOf(forward));
  }

  private request(ports: Params<"job/forward">): Promise<Forward> {
    return this.service.callWithProgress(`Forwarding port ${ports.port}`, "job/forward", ports);
  }

  async askAndForward(unit: { id: string; task?: number }, job: Job): Promise<void> {
    const title = `Forward a port of ${nameOf(job)}`;
    const prompt = "The port that the job's server listens on, such as 8888 for Jupyter.";
    const port = await askForNumber({ title, prompt }, 1, 65535);
    if (port === undefined) return;
    let rank;
    if ((job.nodes?.length ?? 0) > 1) {
      rank = await askForNumber({ title, prompt: "The rank on whose node the server runs.", value: "0" }, 0, 1e8);
      if (rank === undefined) return;
    }
    // Without a rank the port is that of the job's first node, which a batch script without ranks has too.
    const { address } = await this.request({ ...unit, port, rank: rank === 0 ? undefined : rank });
    this.awaited.add(address);
    this.announce(address);
  }

  /** openExternal itself leads a loopback address from a remote extension host to the user's machine. */
  async open({ address }: Forward): Promise<void> {
    await vscode.env.openExternal(vscode.Uri.parse(`http://${address}`));
  }

  /** Copies the address by which the user's own machine reaches the port. */
  async copy({ address }: Forward): Promise<void> {
    const external = await vscode.env.asExternalUri(vscode.Uri.parse(`http://${address}`));
    await vscode.env.clipboard.writeText(external.toString(true));
  }

  async stop(forward: Forward): Promise<void> {
    this.known.delete(forward.address);
    this.awaited.delete(forward.address);
    this.redraw();
    await this.service.call("job/unforward", portsOf(forward));
  }

  async pick(): Promise<Forward | undefined> {
    const all = [...this.known.values()];
    if (all.length === 0) throw new Error("No port is forwarded.");
    const choices = all.map((f) => ({ label: this.titleOf(f), description: f.address, value: f }));
    return all.length === 1 ? all[0] : tell.pick("Which port?", choices);
  }

  private titleOf({ id, task, port }: Forward): string {
    const job = this.jobs.all.get(id);
    return `Port ${port} of ${job ? nameOf(job) : id}${task === undefined ? "" : `, task ${task}`}`;
  }

  private row(forward: Forward): Row<Forward> {
    const { address, state, node, port, message } = forward;
    return {
      id: address,
      subject: forward,
      label: this.titleOf(forward),
      description: [state, message ?? address].join(" · "),
      tooltip: [`${address} leads to port ${port} on ${node}`, message ?? state].join("\n"),
      iconPath: icons[state],
    };
  }
}

function portsOf({ id, task, port, rank, address }: Forward): Params<"job/unforward"> {
  return { id, task, port, rank, localPort: Number(address.split(":").at(-1)) };
}

async function askForNumber(
  question: { title: string; prompt: string; value?: string },
  least: number,
  most: number,
): Promise<number | undefined> {
  const fits = (text: string): boolean => /^\s*\d+\s*$/.test(text) && Number(text) >= least && Number(text) <= most;
  const text = await tell.ask({
    ...question,
    check: (typed) => (fits(typed) ? undefined : `Give a number from ${least} to ${most.toLocaleString("en")}.`),
  });
  return text === undefined ? undefined : Number(text);
}
