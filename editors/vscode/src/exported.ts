// The pages that the service writes for browsers: showing one in the editor, and saving it.
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import * as tell from "./tell";

export interface Exported {
  title: string;
  /** The name that saving suggests. */
  fileName: string;
  html: string;
}

const shown = new Map<vscode.WebviewPanel, Exported>();

/** Returns the page that write puts at the path that it is given. */
export async function pageFrom(write: (output: string) => Promise<unknown>): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "slipway-"));
  try {
    await write(join(folder, "page.html"));
    return await readFile(join(folder, "page.html"), "utf8");
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** A browser cannot open a file of a remote window. The page's own policy lets only its own script run. */
export function showExported(page: Exported): void {
  const panel = vscode.window.createWebviewPanel("slipway.exported", page.title, vscode.ViewColumn.Active, {
    enableScripts: true,
    enableFindWidget: true,
    retainContextWhenHidden: true,
    localResourceRoots: [],
  });
  panel.webview.html = page.html;
  shown.set(panel, page);
  panel.onDidDispose(() => shown.delete(panel));
}

/** The dialog asks before it replaces a file. */
export async function saveExported(page: Exported): Promise<void> {
  const project = vscode.workspace.workspaceFolders?.[0]?.uri;
  const file = await vscode.window.showSaveDialog({
    defaultUri: project && vscode.Uri.joinPath(project, page.fileName),
    filters: { Page: ["html"] },
  });
  if (!file) return;
  await vscode.workspace.fs.writeFile(file, new TextEncoder().encode(page.html));
  tell.info(`The page is in ${file.fsPath}.`, { Open: () => showExported(page) });
}

export async function saveActivePage(): Promise<void> {
  for (const [panel, page] of shown) if (panel.active) return saveExported(page);
}
