// How jobs are put into words, in the views and in the pages.
import type { Job } from "./protocol";

/** An allocation's name includes its id, by which its jobs refer to it. */
export function nameOf(job: Job): string {
  return job.allocation ? `${job.name ?? "allocation"} ${job.id}` : (job.name ?? job.id);
}

/** Such as "task 3 of sweep", or the job's name. */
export function nameOfUnit(job: Job, { task }: { task?: number }): string {
  return task === undefined ? nameOf(job) : `task ${task} of ${nameOf(job)}`;
}

/** What a checker says of a job that has ended, such as "asan found 2 errors". */
export function verdictOf({ check }: Job): string {
  return check?.summary ?? check?.notes?.[0] ?? "The checker's reports have not been read";
}

/** Such as "forge" or "forge, in allocation x7k2". */
export function placeOf(job: Job): string {
  return job.within === undefined ? job.manager : `${job.manager}, in allocation ${job.within}`;
}

/** The milliseconds until an allocation's walltime, if it runs and has one. */
export function remaining(job: Job, now = Date.now()): number | undefined {
  const ends = job.allocation?.ends;
  return ends === undefined ? undefined : Date.parse(ends) - now;
}

/** Such as "1h 42m left". It never says more than there is. */
export function timeLeftOf(job: Job, now = Date.now()): string | undefined {
  const left = remaining(job, now);
  if (left === undefined) return undefined;
  const minutes = Math.floor(left / 60_000);
  if (minutes < 1) return left > 0 ? "under 1m left" : "time is up";
  return minutes < 60 ? `${minutes}m left` : `${Math.floor(minutes / 60)}h ${minutes % 60}m left`;
}

/** What an allocation holds, such as "2 nodes, 8 cores". Until it starts, that is what it has asked for. */
export function sizeOf({ allocation }: Job): string | undefined {
  if (!allocation) return undefined;
  const { nodes, cores, ranks, gpus, exclusive } = allocation;
  const parts = [
    nodes && count(nodes, exclusive ? "whole node" : "node"),
    cores ? count(cores, "core") : !(nodes && exclusive) && count(ranks, "rank"),
    gpus && `${count(gpus, "GPU")} on each node`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** Shortens a duration as the service spells it, such as 2h0m0s to 2h. */
export function shortDuration(duration: string): string {
  return duration.replace(/(?<=[hm])(0m)?0s$/, "");
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}
