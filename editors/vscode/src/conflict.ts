// Offers the ways past a sync or a build that would lose work, or change what a waiting job will run.
import type { ErrorData, Launch } from "./protocol";
import * as tell from "./tell";

export type Conflict = NonNullable<ErrorData["conflict"]>;

const labels: Record<string, string | undefined> = { isolate: "Run in a Copy", overwrite: "Overwrite" };

/** Returns the sync to submit the launch again with, or undefined if the user gives up. */
export async function chooseRemedy(name: string, message: string, conflict: Conflict): Promise<Launch["sync"]> {
  const choices = conflict.remedies.map((remedy) => ({
    label: labels[remedy.name] ?? remedy.name,
    value: remedy.sync,
  }));
  return tell.choose(`${name} was not submitted.`, message, choices);
}
