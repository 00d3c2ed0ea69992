// Shows jobs' output as it is written: as plain text, or for an interactive job on a terminal.
import * as vscode from "vscode";
import type { Notifications } from "./protocol";
import { detailsOf, type Service } from "./service";
import * as tell from "./tell";
import { isFinal } from "./words";

export interface Followed {
  id: string;
  task?: number;
  name: string;
  interactive?: boolean;
}

interface Screen {
  /** A terminal stays until the user closes it, and takes lines as a job's terminal ends them. */
  isTerminal?: boolean;
  write(text: string): void;
  show(): void;
  dispose(): void;
}

/** How much of an output that exists already is shown, and how many outputs are kept open. */
const tail = 1 << 20;
const mostScreens = 10;

class Follower {
  /** Where each stream goes on. */
  private readonly offsets = { build: -tail, stdout: -tail, stderr: -tail, scheduler: 0 };
  private readonly wanted = new vscode.CancellationTokenSource();
  private done = false;
  /** The request that is under way, if its process is still the service. */
  pending?: object;

  constructor(private readonly service: Service, private readonly unit: { id: string; task?: number }, readonly screen: Screen) {}

  async resume(): Promise<void> {
    if (this.done || this.pending) return;
    const request = (this.pending = {});
    try {
      // A submission that was interrupted may yet turn out to have been made.
      const job = await this.service.call("job/follow", { ...this.unit, offsets: this.offsets }, this.wanted.token);
      if (this.pending === request) this.done = isFinal(job);
    } catch (failure) {
      // Without details, it is the service that has gone; the next one resumes.
      if (detailsOf(failure) && !this.wanted.token.isCancellationRequested) this.writeLines(`[${tell.messageOf(failure)}]\n`);
    }
    if (this.pending === request) this.pending = undefined;
  }

  take({ stream, offset, text, next }: Notifications["job/outputted"]): void {
    if (this.offsets[stream] < 0 && offset > 0) this.writeLines(`[the first ${offset.toLocaleString("en")} bytes of ${stream} are left out]\n`);
    if (stream === "stdout") this.screen.write(text);
    else this.writeLines(text);
    this.offsets[stream] = next;
  }

  private writeLines(text: string): void {
    this.screen.write(this.screen.isTerminal ? text.replace(/\r?\n/g, "\r\n") : text);
  }

  dispose(): void {
    this.wanted.cancel();
    this.screen.dispose();
  }
}

export class Outputs {
  private readonly followers = new Map<string, Follower>();

  constructor(private readonly service: Service) {
    service.on("job/outputted", (page) => this.followers.get(keyOf(page))?.take(page));
    service.onRunning((running) => {
      for (const follower of this.followers.values()) {
        if (running) void follower.resume();
        else follower.pending = undefined;
      }
    });
  }

  follow(job: Followed): void {
    const key = keyOf(job);
    let follower = this.followers.get(key);
    if (!follower) {
      const title = `${job.name} (${key})`;
      follower = new Follower(this.service, { id: job.id, task: job.task }, job.interactive ? this.terminal(job.id, title) : channel(title));
    }
    void follower.resume();
    // The order is that of their last use.
    this.followers.delete(key);
    this.followers.set(key, follower);
    follower.screen.show();
    for (const [old, { screen }] of [...this.followers].slice(0, -mostScreens)) if (!screen.isTerminal) this.close(old);
  }

  close(key: string): void {
    const follower = this.followers.get(key);
    this.followers.delete(key);
    follower?.dispose();
  }

  private terminal(id: string, name: string): Screen {
    const written = new vscode.EventEmitter<string>();
    let early: string[] | undefined = [];
    const input = (params: { text?: string; rows?: number; columns?: number }): void => {
      // Keys after the job's end go nowhere.
      this.service.call("job/input", { id, ...params }).catch(() => undefined);
    };
    const pty: vscode.Pseudoterminal = {
      onDidWrite: written.event,
      open: (size) => {
        written.fire(early?.join("") ?? "");
        early = undefined;
        if (size) input({ rows: size.rows, columns: size.columns });
      },
      close: () => this.close(id),
      handleInput: (text) => input({ text }),
      setDimensions: ({ rows, columns }) => input({ rows, columns }),
    };
    const terminal = vscode.window.createTerminal({ name: tell.inert(name), pty });
    return { isTerminal: true, write: (text) => (early ? void early.push(text) : written.fire(text)), show: () => terminal.show(), dispose: () => terminal.dispose() };
  }
}

function keyOf({ id, task }: { id: string; task?: number }): string {
  return task === undefined ? id : `${id}@${task}`;
}

function channel(name: string): Screen {
  const output = vscode.window.createOutputChannel(`Slipway: ${tell.inert(name)}`, "plaintext");
  return { write: (text) => output.append(text), show: () => output.show(true), dispose: () => output.dispose() };
}
