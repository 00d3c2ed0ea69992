// Follows jobs' output as it is written, also across a restart of the service.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { FollowedPage } from "./protocol";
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
/** In bytes. A page never starts within a character. */
const longestCharacter = 4;

const start = { build: -tailBytes, stdout: -tailBytes, stderr: -tailBytes, scheduler: 0 };

class Follower {
  /** Where each stream goes on. */
  private offsets = { ...start };
  /** Of a whole array, the task whose output has come last. */
  private task?: number;
  private atLineStart = true;
  private readonly cancellation = new vscode.CancellationTokenSource();
  private done = false;
  /** The id of the follow that is under way, if its process is still the service. */
  followId?: string;

  constructor(
    private readonly service: Service,
    private readonly unit: { id: string; task?: number },
    readonly screen: Screen,
  ) {}

  async resume(): Promise<void> {
    if (this.done || this.followId) return;
    const followId = randomUUID();
    this.followId = followId;
    // Offsets hold for every task, so an array cannot go on in the middle.
    if (this.task !== undefined) this.rewind();
    try {
      const params = { ...this.unit, followId, offsets: this.offsets };
      const job = await this.service.call("job/follow", params, this.cancellation.token);
      // A submission that was interrupted may yet turn out to have been made.
      if (this.followId === followId && job.final) {
        this.done = true;
        this.remark([job.summary, job.explanation].filter(Boolean).join(": "));
      }
    } catch (failure) {
      // Without details, it is the service that has gone; the next one resumes.
      if (detailsOf(failure) && !this.cancellation.token.isCancellationRequested) this.remark(tell.messageOf(failure));
    }
    if (this.followId === followId) this.followId = undefined;
  }

  private rewind(): void {
    this.screen.clear();
    this.offsets = { ...start };
    this.task = undefined;
    this.atLineStart = true;
  }

  update({ task, stream, offset, size, text, next }: FollowedPage): void {
    if (this.unit.task === undefined && task !== undefined && task !== this.task) {
      this.task = task;
      this.offsets = { ...start };
      this.remark(`task ${task}`);
    }
    // Tasks may share a file, and each then starts where the one before has ended.
    if (this.offsets[stream] < 0 && offset > 0 && size - offset >= tailBytes - longestCharacter) {
      this.remark(`the first ${offset.toLocaleString("en")} bytes of ${stream} are left out`);
    }
    this.write(text, stream === "stdout");
    this.offsets[stream] = next;
  }

  /** Writes a line that is not the job's. */
  private remark(text: string): void {
    this.write(`${this.atLineStart ? "" : "\n"}[${text}]\n`, false);
  }

  /** An interactive job's stdout has come through a terminal, and has its line ends. */
  private write(text: string, isStdout: boolean): void {
    if (text === "") return;
    this.screen.write(this.screen.isTerminal && !isStdout ? text.replace(/\r?\n/g, "\r\n") : text);
    this.atLineStart = text.endsWith("\n");
  }

  dispose(): void {
    this.cancellation.cancel();
    this.screen.dispose();
  }
}

export class Outputs {
  private readonly followers = new Map<string, Follower>();

  constructor(private readonly service: Service) {
    service.on("job/outputted", (page) => {
      for (const follower of this.followers.values()) if (follower.followId === page.followId) follower.update(page);
    });
    service.onRunning((running) => {
      for (const follower of this.followers.values()) {
        if (running) void follower.resume();
        else follower.followId = undefined;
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
