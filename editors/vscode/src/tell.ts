// All that is said to the user, or asked, outside the views. VS Code reads links and icons into
// such text, and much of it comes from a cluster.
import * as vscode from "vscode";
import type { AdviceStep, ErrorData } from "./protocol";

/** Breaks up [text](command:...) and $(icon) with a space of no width. */
export function inert(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export type Actions = Record<string, () => unknown>;

function offer(shown: Thenable<string | undefined>, actions: Actions): void {
  void shown.then((chosen) => attempt(() => actions[chosen ?? ""]?.()));
}

export function info(text: string, actions: Actions = {}): void {
  offer(vscode.window.showInformationMessage(inert(text), ...Object.keys(actions)), actions);
}

export function warning(text: string, actions: Actions = {}): void {
  offer(vscode.window.showWarningMessage(inert(text), ...Object.keys(actions)), actions);
}

export function error(text: string, actions: Actions = {}): void {
  offer(vscode.window.showErrorMessage(inert(text), ...Object.keys(actions)), actions);
}

/** How a step that the service recommends is taken here. Most others are offered as buttons, or not at all. */
const steps: Partial<Record<AdviceStep, string>> = {
  addManager: "add it with the command Slipway: Add Cluster",
  forgetDamaged: "restore it from a backup, or set it aside with slipway forget",
  forgetLost: "Forget Job deletes it",
};

/** The service's own advice names methods and their params, which mean nothing to the user. */
export function messageOf(failure: unknown): string {
  const advice = (failure as { data?: ErrorData } | undefined)?.data?.advice;
  if (advice) return [advice.cause, steps[advice.step]].filter(Boolean).join("; ");
  return failure instanceof Error ? failure.message : String(failure);
}

const cancelled = -32800;

/** Runs something that the user has asked for, and shows its failure. */
export async function attempt<T>(action: () => T | Thenable<T>): Promise<T | undefined> {
  try {
    return await action();
  } catch (failure) {
    if ((failure as { code?: unknown }).code !== cancelled) error(messageOf(failure));
    return undefined;
  }
}

export async function confirm(question: string, detail: string, yes: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(inert(question), { modal: true, detail: inert(detail) }, yes)) === yes;
}

interface Question extends Pick<vscode.InputBoxOptions, "value" | "placeHolder" | "password"> {
  title: string;
  prompt: string;
  /** Says what is wrong with an answer, which then cannot be given. */
  check?: (text: string) => string | undefined | Promise<string | undefined>;
}

/** The box closes when the token is cancelled. */
export async function ask(options: Question, token?: vscode.CancellationToken): Promise<string | undefined> {
  const { title, prompt, check } = options;
  const validateInput = check && (async (text: string) => inert((await check(text)) ?? ""));
  return vscode.window.showInputBox(
    { ...options, title: inert(title), prompt: inert(prompt), validateInput, ignoreFocusOut: true },
    token,
  );
}

export interface Choice<T> {
  label: string;
  description?: string;
  /** A second line, in a list. */
  detail?: string;
  /** Whether it starts out ticked, where several can be picked. */
  picked?: boolean;
  value: T;
}

/** Asks in a dialog that has a button for each choice. */
export async function choose<T>(question: string, detail: string, choices: Choice<T>[]): Promise<T | undefined> {
  const items = choices.map(({ label, value }) => ({ title: inert(label), value }));
  return (await vscode.window.showWarningMessage(inert(question), { modal: true, detail: inert(detail) }, ...items))
    ?.value;
}

function itemsOf<T>(choices: Choice<T>[]): (vscode.QuickPickItem & { value: T })[] {
  return choices.map(({ label, description, detail, picked, value }) => ({
    label: inert(label),
    description: inert(description ?? ""),
    detail: detail && inert(detail),
    picked,
    value,
  }));
}

export async function pick<T>(title: string, choices: Choice<T>[]): Promise<T | undefined> {
  const options = { title: inert(title), matchOnDescription: true };
  return (await vscode.window.showQuickPick(itemsOf(choices), options))?.value;
}

export async function pickMany<T>(title: string, choices: Choice<T>[]): Promise<T[] | undefined> {
  const options = { title: inert(title), matchOnDescription: true, canPickMany: true } as const;
  return (await vscode.window.showQuickPick(itemsOf(choices), options))?.map(({ value }) => value);
}

/** VS Code drops a toast that follows three others within 800 ms, so brief progress could hide an outcome. */
const progressDelayMs = 1000;

/** Shows the progress of work that lasts, and lets the user cancel it. */
export async function progress<T>(
  title: string,
  work: (report: (text: string) => void, token: vscode.CancellationToken) => Promise<T>,
): Promise<T> {
  const cancelling = new vscode.CancellationTokenSource();
  let shown: vscode.Progress<{ message: string }> | undefined;
  let message = "";
  const working = work((text) => {
    message = inert(text);
    shown?.report({ message });
  }, cancelling.token);
  const options = { location: vscode.ProgressLocation.Notification, title: inert(title), cancellable: true };
  const timer = setTimeout(() => {
    void vscode.window.withProgress(options, (toast, token) => {
      shown = toast;
      toast.report({ message });
      token.onCancellationRequested(() => cancelling.cancel());
      return Promise.allSettled([working]);
    });
  }, progressDelayMs);
  try {
    return await working;
  } finally {
    clearTimeout(timer);
  }
}
