// Shows jobs' output as it is written: as plain text, or for an interactive job on a terminal.
import * as vscode from "vscode";
import type { Notifications } from "./protocol";
import { detailsOf, type Service } from "./service";
import * as tell from "./tell";

type Stream = Notifications["job/outputted"]["stream"];

export interface Followed {
  id: string;
  task?: number;
  name: string;
  interactive?: boolean;
}

interface Screen {
  write(text: string): void;
  show(): void;
  dispose(): void;
}

/** How much of an output that exists already is shown, and how many outputs are kept open. */
const tail = 1 << 20;
const mostScreens = 10;

class Follower {
  /** Where each stream that is not done goes on. */
  private readonly offsets = new Map<Stream, number>([["build", -tail]]);

  constructor(private readonly service: Service, private readonly unit: { id: string; task?: number }, readonly screen: Screen) {}

  resume(): void {
    for (const stream of this.offsets.keys()) void this.follow(stream);
  }

  private async follow(stream: Stream): Promise<void> {
    const asked = this.offsets.get(stream) ?? 0;
    try {
      const page = await this.service.call("job/output", { ...this.unit, stream, offset: asked, follow: true });
      if (asked < 0 && page.offset > 0) this.screen.write(`[the first ${page.offset.toLocaleString("en")} bytes of ${stream} are left out]\n`);
      this.take(stream, page);
    } catch (failure) {
      // Without details, it is the service that has gone; the next one resumes.
      if (detailsOf(failure)) this.take(stream, { text: "", next: 0, done: true, error: stream === "stdout" ? tell.messageOf(failure) : undefined });
    }
  }

  take(stream: Stream, page: { text: string; next: number; done: boolean; error?: string }): void {
    if (!this.offsets.has(stream)) return;
    this.screen.write(page.text + (page.error ? `[${page.error}]\n` : ""));
    this.offsets.set(stream, page.next);
    if (!page.done) return;
    this.offsets.delete(stream);
    if (stream !== "build") return;
    this.offsets.set("stdout", -tail).set("stderr", -tail);
    this.resume();
  }

  dispose(): void {
    this.offsets.clear();
    this.service.call("job/unfollow", this.unit).catch(() => undefined);
    this.screen.dispose();
  }
}

export class Outputs {
  private readonly followers = new Map<string, Follower>();

  constructor(private readonly service: Service) {
    service.on("job/outputted", (page) => this.followers.get(keyOf(page))?.take(page.stream, page));
    service.onRunning((running) => {
      if (running) for (const follower of this.followers.values()) follower.resume();
    });
  }

  follow(job: Followed): void {
    const key = keyOf(job);
    let follower = this.followers.get(key);
    if (!follower) {
      const title = `${job.name} (${key})`;
      follower = new Follower(this.service, { id: job.id, task: job.task }, job.interactive ? this.terminal(job.id, title) : channel(title));
      follower.resume();
    }
    // The order is that of their last use.
    this.followers.delete(key);
    this.followers.set(key, follower);
    follower.screen.show();
    for (const old of [...this.followers.keys()].slice(0, -mostScreens)) this.close(old);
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
    return { write: (text) => (early ? void early.push(text) : written.fire(text)), show: () => terminal.show(), dispose: () => terminal.dispose() };
  }
}

function keyOf({ id, task }: { id: string; task?: number }): string {
  return task === undefined ? id : `${id}@${task}`;
}

function channel(name: string): Screen {
  const output = vscode.window.createOutputChannel(`Slipway: ${name}`, "plaintext");
  return { write: (text) => output.append(text), show: () => output.show(true), dispose: () => output.dispose() };
}
