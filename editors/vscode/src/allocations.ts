// The user's allocations: making and releasing them, finding one for a launch, and saying what becomes of them.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Jobs } from "./jobs";
import type { Job, Launch } from "./protocol";
import { detailsOf, type Result, type Service } from "./service";
import { Submissions } from "./submissions";
import * as tell from "./tell";
import { count, nameOf, shortDuration, sizeOf, timeLeftOf } from "./words";

export const queueInstead = "Queue Instead";

export class Allocations {
  /** The live ones, as they were last seen. */
  private readonly known = new Map<string, Job>();
  /** The ends that the user was warned of. A service that is started again warns again. */
  private readonly warned = new Set<string>();
  private used = true;
  private readonly submissions = new Submissions();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChanged = this.changed.event;

  constructor(
    private readonly service: Service,
    private readonly jobs: Jobs,
  ) {
    jobs.onChanged((job) => {
      if (job.allocation) this.update(job);
    });
    jobs.onRemoved(() => {
      for (const id of this.known.keys()) if (!jobs.all.has(id)) this.known.delete(id);
      this.changed.fire();
    });
    service.on("allocation/expiring", (job) => this.warn(job));
  }

  get live(): Job[] {
    return [...this.known.values()];
  }

  /** Whether launches run in an allocation that they fit. */
  get areUsed(): boolean {
    return this.used;
  }

  private update(job: Job): void {
    const old = this.known.get(job.id);
    if (job.final) this.known.delete(job.id);
    else this.known.set(job.id, job);
    // Whoever gets a new allocation means to use it.
    if (!old && !job.final) this.used = true;
    this.changed.fire();
    if (old && old.state !== job.state) announce(job, old);
  }

  private warn(job: Job): void {
    const end = `${job.id} ${job.started ?? ""}`;
    if (this.warned.has(end)) return;
    this.warned.add(end);
    tell.warning(
      `${titleOf(job)} is near its walltime: ${timeLeftOf(job) ?? ""}. Jobs that are in it then are cut off.`,
      allocateAnother(job),
    );
  }

  submit(launch: Launch, directory?: string): Promise<void> {
    return this.submissions.once("The allocation", [launch, directory], () => this.request(launch, directory));
  }

  private async request(launch: Launch, directory?: string): Promise<void> {
    const id = randomUUID().slice(0, 8);
    const title = `Asking ${launch.manager ?? "local"} for an allocation`;
    let job;
    try {
      job = await this.service.callWithProgress(title, "job/submit", { id, launch, directory });
    } catch (failure) {
      // Cancelling a request leaves its job, which would hold nodes that nobody wants.
      if (detailsOf(failure)?.kind === "cancelled") await this.service.call("job/cancel", { id });
      throw failure;
    }
    this.jobs.update(job);
    for (const warning of job.warnings ?? []) tell.warning(`${titleOf(job)}: ${warning}`);
  }

  async release(job: Job): Promise<void> {
    const within = [...this.jobs.all.values()].filter((other) => other.within === job.id && !other.final);
    const detail =
      within.length > 0
        ? `This cuts off ${count(within.length, "job")} in it, such as ${nameOf(within[0] ?? job)}.`
        : "No job is in it. Launches will queue again.";
    if (!(await tell.confirm(`Release ${nameOf(job)} on ${job.manager}?`, detail, "Release"))) return;
    this.jobs.update(await this.service.call("job/cancel", { id: job.id }));
  }

  /** What a click in the status bar offers. */
  async showMenu(job: Job): Promise<void> {
    const use = (used: boolean): void => {
      this.used = used;
      this.changed.fire();
    };
    const choice = await tell.pick<() => unknown>(titleOf(job), [
      this.used
        ? { label: "Queue Launches Instead", description: "and keep the allocation", value: () => use(false) }
        : { label: "Use for Launches", description: "those that fit", value: () => use(true) },
      { label: "Release", description: "give its nodes back", value: () => this.release(job) },
      ...Object.entries(allocateAnother(job)).map(([label, value]) => ({ label: `${label}…`, value })),
    ]);
    await choice?.();
  }

  /** Asks the service for an allocation that a launch fits. */
  async find(launch: Launch, directory: string): Promise<Result<"allocation/find">> {
    if (!this.used) return {};
    // The submission reports what is wrong with the launch or its manager.
    return this.service.call("allocation/find", { launch, directory }).catch(() => ({}));
  }

  sayWithin(name: string, id: string, queue: () => unknown): void {
    const allocation = this.known.get(id);
    const left = allocation && timeLeftOf(allocation);
    tell.info(`${name} runs in allocation ${id}${left ? ` (${left})` : ""}.`, { [queueInstead]: queue });
  }

  sayWhyQueued(name: string, reason: string): void {
    tell.info(`${name} queues, since it does not fit ${reason}.`);
  }
}

export function titleOf(job: Job): string {
  return `Allocation ${job.id} on ${job.manager}`;
}

function allocateAnother({ manager, allocation }: Job): tell.Actions {
  const row = { subject: manager, queue: allocation?.queue };
  return { "Allocate Another": () => vscode.commands.executeCommand("slipway.allocate", row) };
}

/** Tells of an allocation's new state, unless the user has brought that about or the status bar says enough. */
function announce(job: Job, old: Job): void {
  const title = titleOf(job);
  if (job.state === "running" && old.state !== "suspended") {
    tell.info(`${title} has started, with ${sizeOf(job) ?? ""}. Run, Profile and F5 use it for launches that fit.`);
  } else if (job.state === "completed") {
    const idle = shortDuration(job.allocation?.idle ?? "");
    tell.info(`${title} was released after ${idle} without work.`, allocateAnother(job));
  } else if (job.state === "failed" && job.reason === "timeout") {
    tell.info(`${title} has reached its walltime.`, allocateAnother(job));
  } else if (job.state === "failed" && old.state === "submitting" && job.nativeId === undefined) {
    // The error of job/submit says why.
  } else if (job.state === "failed" || job.state === "lost") {
    tell.error(`${title}: ${job.summary}. ${job.explanation ?? ""}`, {
      "Show Output": () => vscode.commands.executeCommand("slipway.followOutput", { subject: job }),
    });
  }
}
