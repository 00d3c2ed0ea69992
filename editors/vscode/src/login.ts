// Answers the questions of a login. Answers go to the service and nowhere else.
import type * as vscode from "vscode";
import type { Params, Result } from "./service";
import * as tell from "./tell";

let earlier: Promise<unknown> = Promise.resolve();

/** Asks one question at a time, since a second box would dismiss the first. */
export function answerPrompt(
  question: Params<"auth/prompt">,
  token: vscode.CancellationToken,
): Promise<Result<"auth/prompt">> {
  const answered = earlier.then(async () => ({
    answer: token.isCancellationRequested ? undefined : await ask(question, token),
  }));
  earlier = answered.catch(() => undefined);
  return answered;
}

async function ask(
  { manager, kind, message, echo }: Params<"auth/prompt">,
  token: vscode.CancellationToken,
): Promise<string | undefined> {
  if (kind === "hostKey") {
    return (await tell.confirm(`Trust this host on the way to ${manager}?`, message, "Trust")) ? "yes" : undefined;
  }
  return tell.ask({ title: `Log in to ${manager}`, prompt: message, password: !echo }, token);
}
