// Follows jobs' output as it is written, also across a restart of the service.
import * as vscode from "vscode";
import type { Notifications } from "./protocol";
import { type Input, openChannel, openTerminal, type Screen } from "./screens";
import { detailsOf, type Service } from "./service";
import * as tell from "./tell";

export interface Followed {
  id: string;
  task?: number;
  name: string;
  interactive?: boolean;
}

/** How much of an output that exists already is shown, and how many outputs are kept open. */
const tailBytes = 1 << 20;
const maxScreens = 10;

class Follower {
  /** Where each stream goes on. */
  private readonly offsets = { build: -tailBytes, stdout: -tailBytes, stderr: -tailBytes, scheduler: 0 };
  private readonly cancellation = new vscode.CancellationTokenSource();
  private done = false;
  /** The request that is under way, if its process is still the service. */
  pending?: object;

  constructor(
    private readonly service: Service,
    private readonly unit: { id: string; task?: number },
    readonly screen: Screen,
  ) {}

  async resume(): Promise<void> {
    if (this.done || this.pending) return;
    const request = {};
    this.pending = request;
    try {
      // A submission that was interrupted may yet turn out to have been made.
      const job = await this.service.call(
        "job/follow",
        { ...this.unit, offsets: this.offsets },
        this.cancellation.token,
      );
      if (this.pending === request) this.done = job.final ?? false;
    } catch (failure) {
      // Without details, it is the service that has gone; the next one resumes.
      if (detailsOf(failure) && !this.cancellation.token.isCancellationRequested) {
        this.writeLines(`[${tell.messageOf(failure)}]\n`);
      }
    }
    if (this.pending === request) this.pending = undefined;
  }

  update({ stream, offset, text, next }: Notifications["job/outputted"]): void {
    if (this.offsets[stream] < 0 && offset > 0) {
      this.writeLines(`[the first ${offset.toLocaleString("en")} bytes of ${stream} are left out]\n`);
    }
    if (stream === "stdout") this.screen.write(text);
    else this.writeLines(text);
    this.offsets[stream] = next;
  }

  private writeLines(text: string): void {
    this.screen.write(this.screen.isTerminal ? text.replace(/\r?\n/g, "\r\n") : text);
  }

  dispose(): void {
    this.cancellation.cancel();
    this.screen.dispose();
  }
}

export class Outputs {
  private readonly followers = new Map<string, Follower>();

  constructor(private readonly service: Service) {
    service.on("job/outputted", (page) => this.followers.get(keyOf(page))?.update(page));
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
      const screen = job.interactive ? this.terminal(job.id, title) : openChannel(title);
      follower = new Follower(this.service, { id: job.id, task: job.task }, screen);
    }
    void follower.resume();
    // The order is that of their last use.
    this.followers.delete(key);
    this.followers.set(key, follower);
    follower.screen.show();
    for (const [old, { screen }] of [...this.followers].slice(0, -maxScreens)) if (!screen.isTerminal) this.close(old);
  }

  close(key: string): void {
    const follower = this.followers.get(key);
    this.followers.delete(key);
    follower?.dispose();
  }

  private terminal(id: string, name: string): Screen {
    const input = (typed: Input): void => {
      // Keys after the job's end go nowhere.
      this.service.call("job/input", { id, ...typed }).catch(() => undefined);
    };
    return openTerminal(name, input, () => this.close(id));
  }
}

function keyOf({ id, task }: { id: string; task?: number }): string {
  return task === undefined ? id : `${id}@${task}`;
}
