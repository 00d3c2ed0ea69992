// An item in the status bar for each live allocation: its time left, or its state while it waits.
import * as vscode from "vscode";
import { type Allocations, titleOf } from "./allocations";
import type { Jobs } from "./jobs";
import type { Job } from "./protocol";
import * as tell from "./tell";
import { remaining, shortDuration, sizeOf, timeLeftOf } from "./words";

/** As long before the walltime as the service warns. */
const nearTheEnd = 10 * 60_000;
const tickInterval = 5_000;

export class AllocationBar implements vscode.Disposable {
  private readonly items = new Map<string, vscode.StatusBarItem>();
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly allocations: Allocations,
    jobs: Jobs,
  ) {
    allocations.onChanged(() => this.draw());
    this.timer = setInterval(() => {
      if (this.items.size === 0) return;
      this.draw();
      jobs.tree.redraw();
    }, tickInterval);
  }

  private draw(): void {
    // One that cannot be asked about, and whose time is up, has certainly ended.
    const shown = this.allocations.live.filter((job) => !job.stale || (remaining(job) ?? 1) > 0);
    for (const [id, item] of this.items) {
      if (shown.some((job) => job.id === id)) continue;
      item.dispose();
      this.items.delete(id);
    }
    for (const job of shown) {
      const item = this.items.get(job.id) ?? vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);
      this.items.set(job.id, item);
      fill(item, job, this.allocations.areUsed);
      item.show();
    }
  }

  dispose(): void {
    clearInterval(this.timer);
    for (const item of this.items.values()) item.dispose();
  }
}

function iconOf(job: Job): string {
  if (job.stale) return "warning";
  return job.state === "running" ? "server-process" : "history";
}

function fill(item: vscode.StatusBarItem, job: Job, isUsed: boolean): void {
  const left = timeLeftOf(job);
  const state = job.state === "running" && left ? left : job.state;
  const words = `${job.manager}: ${state}${job.stale ? " (stale)" : ""}${isUsed ? "" : ", not used"}`;
  const lines = [
    titleOf(job),
    [job.summary, left].filter(Boolean).join(" · "),
    sizeOf(job),
    `It is released after ${shortDuration(job.allocation?.idle ?? "")} without work.`,
    isUsed ? "Run, Profile and F5 use it for launches that fit." : "Launches queue instead.",
  ];
  item.name = "Slipway Allocation";
  item.text = `$(${iconOf(job)}) ${tell.inert(words)}`;
  item.tooltip = tell.inert(lines.join("\n"));
  item.accessibilityInformation = { label: `Allocation on ${words}`, role: "button" };
  const isNearTheEnd = (remaining(job) ?? Infinity) <= nearTheEnd;
  item.backgroundColor = isNearTheEnd ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  // The menu needs only what never changes, and a command that is replaced loses a click that is on its way.
  item.command ??= { title: "Show", command: "slipway.showAllocation", arguments: [{ subject: job }] };
}
