// How jobs are put into words, in the views and in the pages.
import type { Job } from "./protocol";

export function isFinal(job: Job): boolean {
  return ["completed", "failed", "cancelled", "lost"].includes(job.state);
}

export function nameOf(job: Job): string {
  return job.name ?? job.id;
}

/** Such as "failed (timeout, signal TERM)". A state that could not be confirmed says so first. */
export function stateOf(job: Job): string {
  const details = [
    job.reason,
    job.signal && `signal ${job.signal}`,
    job.exitCode ? `exit code ${job.exitCode}` : undefined,
    ...Object.entries(job.tasks ?? {}).map(([state, count]) => `${count} ${state}`),
  ].filter(Boolean);
  return (job.stale ? "stale: was " : "") + job.state + (details.length > 0 ? ` (${details.join(", ")})` : "");
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}
