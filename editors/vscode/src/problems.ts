// Puts what the compilers said in the latest build under Problems.
import * as vscode from "vscode";
import type { Job } from "./protocol";
import type { Service } from "./service";

const severities: Record<string, vscode.DiagnosticSeverity | undefined> = {
  warning: vscode.DiagnosticSeverity.Warning,
  note: vscode.DiagnosticSeverity.Information,
};

export function showProblems(service: Service): vscode.Disposable {
  const collection = vscode.languages.createDiagnosticCollection("slipway");
  let latest = 0;
  service.on("job/changed", (job) => {
    if ((job.reason !== "build" && !job.messages) || Date.parse(job.submitted) < latest) return;
    latest = Date.parse(job.submitted);
    collection.clear();
    collection.set((job.messages ?? []).flatMap(entryOf));
  });
  return collection;
}

function entryOf(message: NonNullable<Job["messages"]>[number]): [vscode.Uri, vscode.Diagnostic[]][] {
  const project = vscode.workspace.workspaceFolders?.[0]?.uri;
  // A linker often names no file.
  const file = message.file ? vscode.Uri.file(message.file) : project && vscode.Uri.joinPath(project, "slipway.toml");
  const start = new vscode.Position(Math.max((message.line ?? 1) - 1, 0), Math.max((message.column ?? 1) - 1, 0));
  const range = new vscode.Range(start, message.column ? start : start.with({ character: 1000 }));
  const diagnostic = new vscode.Diagnostic(
    range,
    message.message,
    severities[message.severity ?? ""] ?? vscode.DiagnosticSeverity.Error,
  );
  diagnostic.source = "slipway";
  return file ? [[file, [diagnostic]]] : [];
}
