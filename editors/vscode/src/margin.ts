// A profile's values by line, in the margin of the editors. The status bar says of which run, and hides them.
import { basename } from "node:path";
import { diffArrays } from "diff";
import * as vscode from "vscode";
import { amount, percent } from "./amounts";
import type { Params, Result, Service } from "./service";
import * as tell from "./tell";

type Query = Params<"profile/report">;
type Lines = Result<"profile/lines">;

/** A run, as its page has narrowed it, and what the service has said about it. */
interface Chosen {
  title: string;
  query: Query;
  /** By the path of a file. That of "" lists the files. One that could not be read is undefined. */
  answers: Map<string, Promise<Lines | undefined>>;
}

const barWidth = 5;
/** Files that differ in more lines than this are not compared. */
const maxEdits = 2000;

export class Margin implements vscode.Disposable {
  // Every line has it, so that the text stays aligned.
  private readonly decoration = vscode.window.createTextEditorDecorationType({
    before: { contentText: "\u00a0", width: `${barWidth + 8}ch` },
  });
  private readonly item = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);
  private readonly listening: vscode.Disposable[];
  /** The texts that runs have measured, by run and file. The service no longer has one once it is saved over. */
  private readonly measured = new Map<string, string[]>();
  private chosen?: Chosen;
  private hidden = false;

  constructor(private readonly service: Service) {
    this.item.command = "slipway.toggleMargin";
    this.listening = [
      vscode.window.onDidChangeVisibleTextEditors(() => this.redraw()),
      vscode.window.onDidChangeActiveTextEditor(() => this.redraw()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === "file" && this.redraw()),
    ];
  }

  /** Shows a run in place of the last. One without lines clears the margin. */
  choose(title: string, query: Query, hasLines: boolean): void {
    if (this.chosen?.query === query) return;
    this.chosen = hasLines ? { title, query, answers: new Map() } : undefined;
    // The answer may be long in coming, and the old values must not pass for the new run's meanwhile.
    for (const editor of vscode.window.visibleTextEditors) editor.setDecorations(this.decoration, []);
    this.redraw();
  }

  toggle(): void {
    if (!this.chosen) throw new Error("Open a profile that has values by line first, such as one by perf.");
    this.hidden = !this.hidden;
    this.redraw();
  }

  private redraw(): void {
    this.label();
    for (const editor of vscode.window.visibleTextEditors) void this.draw(editor);
  }

  private async draw(editor: vscode.TextEditor): Promise<void> {
    const { chosen } = this;
    const { document } = editor;
    const report = chosen && !this.hidden ? await this.linesOf(chosen, document.uri) : undefined;
    if (chosen !== this.chosen) return;
    if (!chosen || this.hidden || !report?.lines.length) {
      editor.setDecorations(this.decoration, []);
      return;
    }
    const key = JSON.stringify([chosen.query.id ?? chosen.query.path, document.uri.fsPath]);
    const { text, changed } = report.source ?? {};
    if (text && !changed) this.measured.set(key, text);
    const original = this.measured.get(key);
    const origins = original && originsOf(original, document.getText().split(/\r?\n/));
    editor.setDecorations(this.decoration, origins ? decorationsOf(report, origins, ranksOf(chosen.query)) : []);
    if (editor !== vscode.window.activeTextEditor) return;
    if (!origins) this.label(changed || original ? "file changed since the run" : "file cannot be read");
    else if (original.some((_, i) => origins[i] !== i + 1)) this.label("edited lines have no values");
  }

  /** Each answer takes a reading of the whole run, so only a file whose name is in the run is asked about. */
  private async linesOf(chosen: Chosen, uri: vscode.Uri): Promise<Lines | undefined> {
    if (uri.scheme !== "file") return undefined;
    const run = await this.ask(chosen, "");
    const isInRun = run?.files.some(({ file }) => basename(file) === basename(uri.fsPath));
    return isInRun ? this.ask(chosen, uri.fsPath) : undefined;
  }

  private ask({ query, answers }: Chosen, file: string): Promise<Lines | undefined> {
    const answer = answers.get(file) ?? tell.attempt(() => this.service.call("profile/lines", { ...query, file }));
    answers.set(file, answer);
    return answer;
  }

  private label(note?: string): void {
    if (!this.chosen) {
      this.item.hide();
      return;
    }
    const text = tell.inert(describe(this.chosen)) + (note ? `: ${note}` : "");
    this.item.text = `$(${this.hidden ? "eye-closed" : "dashboard"}) ${text}`;
    this.item.tooltip = `${this.hidden ? "Show" : "Hide"} this profile's values in the margin`;
    this.item.show();
  }

  dispose(): void {
    for (const part of [this.decoration, this.item, ...this.listening]) part.dispose();
  }
}

function describe({ title, query }: Chosen): string {
  const task = query.task !== undefined && `task ${query.task}`;
  return [`${title} ${query.id ?? ""}`.trim(), task, ranksOf(query), query.metric].filter(Boolean).join(", ");
}

function ranksOf({ rank }: Query): string {
  return rank === undefined ? "all ranks" : `rank ${rank}`;
}

/** For each line of a text, its number in the original, or undefined if it is new or edited. */
function originsOf(original: string[], text: string[]): (number | undefined)[] | undefined {
  let line = 0;
  return diffArrays(original, text, { maxEditLength: maxEdits })?.flatMap(({ added, removed, value }) => {
    const numbers = value.map(() => (added ? undefined : ++line));
    return removed ? [] : numbers;
  });
}

function decorationsOf(report: Lines, origins: (number | undefined)[], ranks: string): vscode.DecorationOptions[] {
  const { total, unit } = report;
  const byLine = new Map<number | undefined, Lines["lines"][number]>(report.lines.map((line) => [line.line, line]));
  const both = (value: number): string => `${amount(value, unit)}, ${percent(value, total)}`;
  return origins.map((origin, i) => {
    const range = new vscode.Range(i, 0, i, 0);
    const values = byLine.get(origin);
    if (!values) return { range };
    const { exclusive, inclusive, mpi } = values;
    const label = `${percent(inclusive, total).padStart(6)} ${bar(inclusive / total)}`;
    const color = new vscode.ThemeColor(mpi > inclusive / 2 ? "charts.blue" : "charts.yellow");
    // VS Code reads this as Markdown, so it holds no name.
    const hoverMessage = [
      `**In ${ranks}**`,
      `Exclusive: ${both(exclusive)}`,
      `Inclusive: ${both(inclusive)}`,
      `MPI: ${both(mpi)}`,
    ].join("\n\n");
    return { range, hoverMessage, renderOptions: { before: { contentText: label.replaceAll(" ", "\u00a0"), color } } };
  });
}

/** Draws a share from 0 to 1, in eighths of a character. */
function bar(share: number): string {
  const eighths = Math.round(Math.min(share, 1) * barWidth * 8);
  return "█".repeat(Math.floor(eighths / 8)) + " ▏▎▍▌▋▊▉".charAt(eighths % 8).trim();
}
