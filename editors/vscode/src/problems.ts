// Puts under Problems what the compilers said in the latest build, and what each checker found in its latest run.
import * as vscode from "vscode";
import type { Jobs } from "./jobs";
import type { Managers } from "./managers";
import type { Job } from "./protocol";
import type { Service } from "./service";
import * as tell from "./tell";
import { nameOf } from "./words";

type Message = NonNullable<Job["messages"]>[number];
type Frame = NonNullable<Message["stack"]>[number];

export function showProblems(service: Service): vscode.Disposable {
  const collection = vscode.languages.createDiagnosticCollection("slipway");
  let latest = 0;
  service.on("job/changed", (job) => {
    const messages = (job.messages ?? []).filter(({ ranks }) => ranks === undefined);
    if ((job.reason !== "build" && messages.length === 0) || Date.parse(job.submitted) < latest) return;
    latest = Date.parse(job.submitted);
    show(collection, messages, "slipway");
  });
  return collection;
}

/** Each checker has its own list, so that a clean run of one does not clear what another has found. */
export class Findings {
  private readonly lists = new Map<string, { job: Job; collection: vscode.DiagnosticCollection }>();
  /** The jobs whose reports the service has been asked to read. */
  private readonly asked = new Set<string>();

  constructor(
    private readonly service: Service,
    private readonly jobs: Jobs,
    private readonly managers: Managers,
  ) {
    jobs.onChanged((job) => this.note(job));
    jobs.onRemoved(() => this.dropForgotten());
    managers.onChanged(() => this.lists.forEach(({ job }) => this.note(job)));
  }

  dispose(): void {
    for (const { collection } of this.lists.values()) collection.dispose();
  }

  private note(job: Job): void {
    const { check } = job;
    if (!check || !job.final) return;
    const list = this.lists.get(check.tool) ?? {
      job,
      collection: vscode.languages.createDiagnosticCollection(`slipway.${check.tool}`),
    };
    if (Date.parse(job.submitted) < Date.parse(list.job.submitted)) return;
    this.lists.set(check.tool, { ...list, job });
    if (check.state === "pending") {
      this.askFor(job);
      return;
    }
    const findings = (job.messages ?? []).filter(({ ranks }) => ranks !== undefined);
    // Without these, an empty list would pass for a clean run.
    const notes = (check.notes ?? []).map((note): Message => ({
      file: "",
      severity: check.state === "incomplete" ? "warning" : "note",
      message: `${nameOf(job)}: ${note}`,
    }));
    show(list.collection, [...findings, ...notes], check.tool);
  }

  /** It waits for the manager to run, since nobody has asked for a login. */
  private askFor(job: Job): void {
    const manager = this.managers.all.get(job.manager);
    if (!manager || (manager.host !== undefined && manager.state !== "running") || this.asked.has(job.id)) return;
    this.asked.add(job.id);
    void tell.attempt(async () => {
      this.jobs.update(await this.service.call("job/get", { id: job.id }));
      this.asked.delete(job.id);
    });
  }

  private dropForgotten(): void {
    for (const [tool, { job, collection }] of this.lists) {
      if (this.jobs.all.has(job.id)) continue;
      collection.dispose();
      this.lists.delete(tool);
    }
  }
}

function show(collection: vscode.DiagnosticCollection, messages: Message[], source: string): void {
  collection.clear();
  collection.set(messages.flatMap((message) => entryOf(message, source)));
}

function entryOf(message: Message, source: string): [vscode.Uri, vscode.Diagnostic[]][] {
  const project = vscode.workspace.workspaceFolders?.[0]?.uri;
  // A linker often names no file.
  const file = message.file ? vscode.Uri.file(message.file) : project && vscode.Uri.joinPath(project, "slipway.toml");
  if (!file) return [];
  const severities: Record<string, vscode.DiagnosticSeverity | undefined> = {
    warning: vscode.DiagnosticSeverity.Warning,
    note: vscode.DiagnosticSeverity.Information,
  };
  const { ranks } = message;
  const diagnostic = new vscode.Diagnostic(
    rangeOf(message),
    ranks === undefined ? message.message : `${message.message} (${/[,-]/.test(ranks) ? "ranks" : "rank"} ${ranks})`,
    severities[message.severity ?? ""] ?? vscode.DiagnosticSeverity.Error,
  );
  diagnostic.source = source;
  diagnostic.relatedInformation = [
    ...linksTo(message.stack ?? [], "in"),
    ...(message.related ?? []).flatMap(({ message, stack }) => linksTo(stack, `${message} in`)),
  ];
  return [[file, [diagnostic]]];
}

/** A library's frames have no place to lead to. */
function linksTo(stack: Frame[], first: string): vscode.DiagnosticRelatedInformation[] {
  return stack
    .flatMap(({ file, ...frame }) => (file === undefined ? [] : [{ file, ...frame }]))
    .map((frame, index) => ({
      location: { uri: vscode.Uri.file(frame.file), range: rangeOf(frame) },
      message: `${index === 0 ? first : "called from"} ${frame.function ?? "?"}`,
    }));
}

function rangeOf({ line, column }: { line?: number; column?: number }): vscode.Range {
  const [row, start] = [Math.max((line ?? 1) - 1, 0), Math.max((column ?? 1) - 1, 0)];
  return new vscode.Range(row, start, row, column ? start : 1000);
}
