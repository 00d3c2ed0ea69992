// Looking after a cluster: checking it, clearing old jobs away, and removing it.
import type * as vscode from "vscode";
import type { Jobs } from "./jobs";
import { showTable } from "./page";
import type { PruneItem } from "./protocol";
import type { Service } from "./service";
import * as tell from "./tell";
import { count, nameOf } from "./words";

export async function checkManager(context: vscode.ExtensionContext, service: Service, name: string): Promise<void> {
  const detail = "This runs tiny jobs there, to try each thing that Slipway can do. It takes some minutes.";
  if (!(await tell.confirm(`Check ${name}?`, detail, "Check"))) return;
  const { ok, checks } = await service.callWithProgress(`Checking ${name}`, "manager/check", { name });
  const failed = checks.filter(({ status }) => status === "failed");
  const others = checks.filter(({ status }) => status !== "failed");
  showTable(context, {
    title: `Check: ${name}`,
    summary: ok ? "no check failed" : `${count(failed.length, "check")} failed`,
    heads: ["Check", "Result", "Cause", "Jobs"],
    rows: [...failed, ...others].map(({ title, status, cause = "", jobs = [] }) => [
      title,
      status,
      cause,
      jobs.join(" "),
    ]),
  });
}

export async function prune(service: Service, manager: string): Promise<void> {
  const olderThan = await tell.ask({
    title: `Forget old jobs of ${manager}`,
    prompt: "Those that ended at least this long ago, such as 12h or 7d. 0s is all that have ended.",
    value: "30d",
  });
  if (!olderThan) return;
  const params = { manager, olderThan: olderThan.trim() };
  const plan = await service.callWithProgress(`Looking for old jobs of ${manager}`, "job/prune", {
    ...params,
    dryRun: true,
  });
  if (plan.removed.length === 0) {
    const reasons = [...(plan.warnings ?? []), ...reasonsOf(plan.kept)];
    tell.info([`There is nothing to forget on ${manager}.`, ...reasons].join(" "));
    return;
  }
  const detail = "Their records and their own folders are deleted, with any output and profiles there.";
  const asked = Date.now();
  if (!(await tell.confirm(`Forget ${amountOf(plan.removed)} on ${manager}?`, detail, "Forget"))) return;
  // A job that has become old enough while the dialog was open is not among those that the user has agreed to.
  params.olderThan += `${Math.max(Date.now() - asked, 0)}ms`;
  const done = await service.callWithProgress(`Forgetting old jobs of ${manager}`, "job/prune", params);
  for (const warning of done.warnings ?? []) tell.warning(warning);
  tell.info([`Forgot ${amountOf(done.removed)} on ${manager}.`, ...reasonsOf(done.kept)].join(" "));
}

/** Such as "3 jobs and 1 leftover file". */
function amountOf(items: PruneItem[]): string {
  const jobs = items.filter(({ kind }) => kind === "job").length;
  const others = items.length - jobs;
  return count(jobs, "job") + (others > 0 ? ` and ${count(others, "leftover file")}` : "");
}

/** Says why the first few jobs are kept. */
function reasonsOf(kept: PruneItem[]): string[] {
  const jobs = kept.filter(({ kind }) => kind === "job");
  const reasons = jobs
    .slice(0, 3)
    .map(({ id = "", advice, reason = "" }) => `Job ${id} stays: ${advice?.cause ?? reason}.`);
  return jobs.length > reasons.length ? [...reasons, `So do ${jobs.length - reasons.length} more.`] : reasons;
}

/** A cluster that is gone for good has live jobs that can be neither waited for nor cancelled. */
export async function removeManager(service: Service, jobs: Jobs, name: string): Promise<void> {
  const live = [...jobs.all.values()].filter((job) => job.manager === name && !job.final);
  const [first] = live;
  const detail = first
    ? `It has ${count(live.length, "live job")}, such as ${nameOf(first)}. Forgotten jobs go on there, ` +
      "and Slipway no longer shows or cancels them. To end them, cancel them first."
    : "Its finished jobs stay in the list, and nothing on the cluster is deleted.";
  if (!(await tell.confirm(`Remove ${name}?`, detail, first ? "Forget Live Jobs and Remove" : "Remove"))) return;
  await service.call("manager/remove", { name, force: first !== undefined });
}
