// The Ranks view of a debug session: what the ranks are doing, and expressions over all of them.
import * as vscode from "vscode";
import type { DebugEvents, DebugRequests, MergedValue, RankState, RankStates, StateGroup } from "./protocol";
import * as tell from "./tell";
import { icon, type Row, Tree } from "./tree";

/** A row stands for some ranks, or for an expression. */
export interface RankSubject {
  ranks?: string;
  expression?: string;
}

const icons: Record<RankState, vscode.ThemeIcon> = {
  crashed: icon("error", "errorForeground"),
  stopped: icon("debug-pause", "debugIcon.pauseForeground"),
  running: icon("debug-start", "debugIcon.startForeground"),
  ended: icon("debug-stop"),
};

async function request<R extends keyof DebugRequests>(
  session: vscode.DebugSession,
  command: R,
  given: DebugRequests[R][0],
): Promise<DebugRequests[R][1]> {
  return (await session.customRequest(command, given)) as DebugRequests[R][1];
}

function activeSession(): vscode.DebugSession | undefined {
  const session = vscode.debug.activeDebugSession;
  return session?.type === "slipway" ? session : undefined;
}

function groupRow({ ranks, count, state, summary, frame }: StateGroup): Row<RankSubject> {
  const line = (frame?.line ?? 1) - 1;
  const selection = new vscode.Range(line, 0, line, 0);
  const file = frame?.file;
  return {
    label: `${count === 1 ? "rank" : "ranks"} ${ranks}`,
    description: summary,
    tooltip: `${count} ${state}: ${summary}`,
    iconPath: icons[state],
    subject: { ranks },
    contextValue: state === "ended" ? undefined : "ranks",
    command: file
      ? { title: "Open", command: "vscode.open", arguments: [vscode.Uri.file(file), { selection }] }
      : undefined,
  };
}

function valueRow({ ranks, value, error }: MergedValue): Row<RankSubject> {
  return {
    label: error === undefined ? `${ranks}: ${value}` : `${ranks}:`,
    description: error,
    subject: { ranks },
    contextValue: "ranks",
  };
}

export class Ranks implements vscode.Disposable {
  private readonly tree = new Tree<RankSubject>("slipway.ranks", () => this.rows());
  /** The latest states of each session, by its id. */
  private readonly states = new Map<string, RankStates>();
  private readonly expressions = new Set<string>();
  private readonly listening = vscode.Disposable.from(
    this.tree.view,
    vscode.debug.onDidStartDebugSession((session) => {
      // A session that has ended meanwhile has nothing to show.
      if (session.type === "slipway") request(session, "slipway/watchRanks", {}).catch(() => undefined);
    }),
    vscode.debug.onDidReceiveDebugSessionCustomEvent(({ session, event, body }) => {
      if (event !== "slipway/ranks") return;
      this.states.set(session.id, body as DebugEvents[typeof event]);
      this.tree.redraw();
    }),
    vscode.debug.onDidTerminateDebugSession((session) => this.states.delete(session.id)),
    vscode.debug.onDidChangeActiveDebugSession(() => this.tree.redraw()),
    vscode.debug.onDidChangeActiveStackItem(() => this.tree.redraw()),
  );

  private async rows(): Promise<Row<RankSubject>[]> {
    const session = activeSession();
    const states = session && this.states.get(session.id);
    this.tree.view.description = states?.focus && `focus: ${states.focus}`;
    await vscode.commands.executeCommand("setContext", "slipway.hasFocus", Boolean(states?.focus));
    if (!session || !states) return [];
    const values = [...this.expressions].map((expression) => this.expressionRow(session, expression));
    return [...states.groups.map(groupRow), ...(await Promise.all(values))];
  }

  private async expressionRow(session: vscode.DebugSession, expression: string): Promise<Row<RankSubject>> {
    const chosen = vscode.debug.activeStackItem;
    const frameId = chosen instanceof vscode.DebugStackFrame ? chosen.frameId : undefined;
    // The request fails only when no rank is left, which the rows above say.
    const merged = await request(session, "slipway/values", { expression, frameId, ranks: "all" }).catch(
      () => undefined,
    );
    return {
      id: `expression ${expression}`,
      label: expression,
      iconPath: icon("symbol-variable"),
      subject: { expression },
      contextValue: "expression",
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
      children: merged?.values.map(valueRow),
    };
  }

  async compare(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const value = editor?.selection.isSingleLine ? editor.document.getText(editor.selection) : "";
    const typed = await tell.ask({ title: "Value in all ranks", prompt: "An expression", value });
    if (!typed?.trim()) return;
    this.expressions.add(typed.trim());
    this.tree.redraw();
    await vscode.commands.executeCommand("slipway.ranks.focus");
  }

  forget(row: Row<RankSubject>): void {
    this.expressions.delete(row.subject?.expression ?? "");
    this.tree.redraw();
  }

  /** VS Code cannot ask for one thread alone to go on, so the adapter keeps a choice of ranks. */
  async focus(given?: string): Promise<void> {
    const session = activeSession();
    if (!session) throw new Error("No Slipway debug session is active.");
    const value = this.states.get(session.id)?.focus ?? "all";
    const ranks =
      given ?? (await tell.ask({ title: "Ranks to continue, step and pause", prompt: "Such as 0,2-3", value }));
    if (ranks !== undefined) await request(session, "slipway/focus", { ranks });
  }

  dispose(): void {
    this.listening.dispose();
  }
}
