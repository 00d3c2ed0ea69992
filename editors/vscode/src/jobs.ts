// The user's jobs, as the service last told them, and their view.
import * as vscode from "vscode";
import type { Managers } from "./managers";
import type { Job } from "./protocol";
import { detailsOf, type Service } from "./service";
import * as tell from "./tell";
import { icon, type Row, Tree } from "./tree";
import { count, nameOf, nameOfUnit, placeOf, sizeOf, timeLeftOf } from "./words";

const icons: Record<Job["state"], vscode.ThemeIcon> = {
  submitting: icon("loading~spin"),
  queued: icon("history"),
  held: icon("debug-pause", "charts.yellow"),
  running: icon("play-circle", "charts.blue"),
  suspended: icon("debug-pause", "charts.yellow"),
  completed: icon("pass", "testing.iconPassed"),
  failed: icon("error", "testing.iconFailed"),
  cancelled: icon("circle-slash", "disabledForeground"),
  lost: icon("question", "list.warningForeground"),
};

/** How many jobs are shown. */
const maxLive = 1000;
const maxEnded = 200;

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** The scheduler does not know a job within an allocation. */
const nativeIdOf = (job: Job): string | undefined => (job.within === undefined ? job.nativeId : undefined);

const progressOf = (job: Job): string =>
  [job.summary, job.check?.summary, timeLeftOf(job)].filter(Boolean).join(" · ");

function tooltipOf(job: Job): string {
  const time = (what: string, when?: string): string | undefined => when && `${what} ${clock.format(new Date(when))}`;
  const nativeId = nativeIdOf(job);
  const lines = [
    nameOf(job),
    progressOf(job),
    `job ${job.id} on ${placeOf(job)}${nativeId ? `, there ${nativeId}` : ""}`,
    job.rerunOf && `rerun of job ${job.rerunOf}`,
    sizeOf(job),
    job.nodes?.slice(0, 20).join(", "),
    time("submitted", job.submitted),
    time("started", job.started),
    time("ended", job.ended),
    ...(job.usage?.lines ?? []).map(({ name, text }) => `${name}: ${text}`),
    job.explanation,
    ...(job.warnings ?? []),
  ];
  return lines.filter(Boolean).join("\n");
}

/** A job, or one task of an array. */
export interface Unit {
  id: string;
  task?: number;
}

export type Ability = NonNullable<Job["actions"]>[number] | "output" | "tasks";

function abilities(job: Job): Ability[] {
  return ["output", ...(job.tasks ? ["tasks" as const] : []), ...(job.actions ?? [])];
}

export class Jobs {
  private readonly known = new Map<string, Job>();
  private readonly changed = new vscode.EventEmitter<Job>();
  readonly onChanged = this.changed.event;
  private readonly removed = new vscode.EventEmitter<void>();
  /** Fires when jobs may have been forgotten. */
  readonly onRemoved = this.removed.event;
  readonly tree = new Tree<Job>("slipway.jobs", () => this.rows());
  /** For each load that is under way, the jobs of which there is later news. */
  private readonly newsDuringLoads = new Set<Set<string>>();

  constructor(
    private readonly service: Service,
    private readonly managers: Managers,
  ) {
    service.on("job/changed", (job) => {
      for (const ids of this.newsDuringLoads) ids.add(job.id);
      this.update(job);
    });
    service.on("job/forgotten", ({ id }) => {
      for (const ids of this.newsDuringLoads) ids.add(id);
      this.known.delete(id);
      this.tree.redraw();
      this.removed.fire();
    });
    service.onRunning((running) => {
      if (running) void tell.attempt(() => this.load());
      else this.markStale();
    });
  }

  /** Once the service has gone, nothing confirms the states of live jobs. */
  private markStale(): void {
    for (const job of this.known.values()) {
      if (!job.final && !job.stale) this.update({ ...job, stale: true, summary: `stale: was ${job.summary}` });
    }
  }

  async load(): Promise<void> {
    const gone = new Set(this.known.keys());
    const changedMeanwhile = new Set<string>();
    this.newsDuringLoads.add(changedMeanwhile);
    const lists = await Promise.all([
      this.service.call("job/list", { offline: true, live: true, limit: 10_000 }),
      this.service.call("job/list", { offline: true, limit: maxEnded }),
    ]).finally(() => this.newsDuringLoads.delete(changedMeanwhile));
    for (const job of lists.flatMap((list) => list.jobs)) {
      gone.delete(job.id);
      if (this.known.has(job.id) || !changedMeanwhile.has(job.id)) this.update(job);
    }
    for (const id of gone) if (!changedMeanwhile.has(id)) this.known.delete(id);
    this.tree.redraw();
    this.removed.fire();
  }

  get all(): ReadonlyMap<string, Job> {
    return this.known;
  }

  update(job: Job): void {
    const old = this.known.get(job.id);
    if (old?.submitted === job.submitted && old.revision > job.revision) return;
    this.known.set(job.id, job);
    this.tree.redraw();
    this.changed.fire(job);
  }

  /** Resolves when the job has ended, also if the service is restarted meanwhile. */
  ended(job: Job): Promise<Job> {
    return new Promise((resolve) => {
      const check = (now: Job): void => {
        if (now.id !== job.id || !now.final) return;
        listening.dispose();
        resolve(now);
      };
      const listening = this.onChanged(check);
      check(this.known.get(job.id) ?? job);
    });
  }

  /** The newest first. */
  private sorted(): Job[] {
    return [...this.known.values()]
      .map((job) => ({ job, time: Date.parse(job.submitted) }))
      .sort((a, b) => b.time - a.time)
      .map(({ job }) => job);
  }

  private rows(): Row<Job>[] {
    const all = this.sorted();
    const live = all.filter((job) => !job.final);
    this.tree.view.badge = { value: live.length, tooltip: count(live.length, "live job") };
    this.tree.view.message =
      live.length > maxLive
        ? `The newest ${count(maxLive, "live job")} are listed. The palette's commands offer all.`
        : undefined;
    const ended = all.filter((job) => job.final);
    return [...live.slice(0, maxLive), ...ended.slice(0, maxEnded)].map((job) => this.row(job));
  }

  /** Adds what an ended job has used. A hover is no reason to log in, so a stopped manager is not asked. */
  private async withUsage(job: Job): Promise<Job> {
    const manager = this.managers.all.get(job.manager);
    const known = this.known.get(job.id) ?? job;
    if (!manager || (manager.host !== undefined && manager.state !== "running")) return known;
    return this.service.call("job/get", { id: job.id, usage: true }).catch(() => known);
  }

  private row(job: Job): Row<Job> {
    const state = progressOf(job);
    const isSuspect = job.state === "completed" && job.check !== undefined && job.check.state !== "clean";
    const uncertain = job.stale || isSuspect || (job.state === "submitting" && job.reason === "interrupted");
    return {
      id: job.id,
      subject: job,
      label: nameOf(job),
      description: `${state} · ${placeOf(job)} ${nativeIdOf(job) ?? ""}`,
      tooltip: job.final ? undefined : tooltipOf(job),
      findTooltip: job.final ? async () => tooltipOf(await this.withUsage(job)) : undefined,
      contextValue: abilities(job).join(" "),
      accessibilityInformation: { label: `${nameOf(job)}, ${state}` },
      iconPath: uncertain ? icon("warning", "list.warningForeground") : icons[job.state],
      command: { title: "Follow Output", command: "slipway.followOutput", arguments: [{ subject: job }] },
    };
  }

  /** The jobs that something can be done with, the newest first. */
  choices(ability: Ability): tell.Choice<Job>[] {
    const able = this.sorted().filter((job) => abilities(job).includes(ability));
    if (able.length === 0) throw new Error("No job is in a state for that.");
    return able.map((job) => ({
      label: nameOf(job),
      description: [job.summary, job.profiler, job.manager, job.id].filter(Boolean).join(" · "),
      value: job,
    }));
  }

  async pick(ability: Ability): Promise<Job | undefined> {
    return tell.pick("Which job?", this.choices(ability));
  }

  /** Names a job, or for an array the task that the user picks. With orAll, that may be the whole array. */
  async unit(job: Job, { orAll = false } = {}): Promise<Unit | undefined> {
    const { id } = job;
    if (!job.tasks) return { id };
    const { tasks } = await this.service.call("job/tasks", { id, limit: 10_000 });
    return tell.pick<Unit>("Which task?", [
      ...(orAll ? [{ label: "All tasks", value: { id } }] : []),
      ...tasks.map(({ task, state }) => ({ label: String(task), description: state, value: { id, task } })),
    ]);
  }

  async control(method: "job/hold" | "job/release" | "job/suspend" | "job/resume", unit: Unit): Promise<void> {
    await this.service.call(method, unit);
  }

  async cancel(job: Job, unit: Unit): Promise<void> {
    const detail = `The job is ${job.summary} on ${placeOf(job)}.`;
    const button = unit.task === undefined ? "Cancel the Job" : "Cancel the Task";
    if (await tell.confirm(`Cancel ${nameOfUnit(job, unit)}?`, detail, button)) {
      await this.service.call("job/cancel", unit);
    }
  }

  async signal(job: Job, unit: Unit): Promise<void> {
    const name = nameOfUnit(job, unit);
    const signal = await tell.ask({
      title: `Send a signal to ${name}`,
      prompt: "Its name, such as USR1. A program that does not handle it usually ends.",
    });
    if (!signal) return;
    await this.service.call("job/signal", { ...unit, signal: signal.trim() });
    tell.info(`${name} was sent ${signal.trim()}.`);
  }

  async forget(job: Job): Promise<void> {
    const detail = "Its record and its own folder are deleted, with any output and profile there.";
    if (!(await tell.confirm(`Forget ${nameOf(job)}?`, detail, "Forget"))) return;
    try {
      await this.erase(job, { force: false });
    } catch (failure) {
      if (detailsOf(failure)?.advice?.step !== "forgetLater") throw failure;
      const question = `Forget ${nameOf(job)}, and leave its folder on ${job.manager}?`;
      if (await tell.confirm(question, tell.messageOf(failure), "Forget")) await this.erase(job, { force: true });
    }
  }

  /** With force, a folder that is out of reach stays. */
  private async erase(job: Job, { force }: { force: boolean }): Promise<void> {
    const name = nameOf(job);
    const { warnings } = await this.service.callWithProgress(`Forgetting ${name}`, "job/forget", { id: job.id, force });
    for (const warning of warnings ?? []) tell.warning(`${name}: ${warning}`);
  }
}
