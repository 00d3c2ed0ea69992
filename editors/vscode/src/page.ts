// A panel that shows one of the pages in src/pages. It gets its state as data, never as markup.
import * as vscode from "vscode";
import type { OpenSource, TableState } from "./messages";
import * as tell from "./tell";

export class Page<State, Action> {
  private readonly panel: vscode.WebviewPanel;
  readonly onClosed: vscode.Event<void>;
  private state?: State;
  private closed = false;

  /** restored is the panel of a page that was open before the window was reloaded. */
  constructor(
    context: vscode.ExtensionContext,
    name: string,
    title: string,
    act: (action: Action) => unknown,
    restored?: vscode.WebviewPanel,
  ) {
    const own = (path: string): vscode.Uri => vscode.Uri.joinPath(context.extensionUri, path);
    const options = { enableFindWidget: true, retainContextWhenHidden: true };
    this.panel =
      restored ?? vscode.window.createWebviewPanel(`slipway.${name}`, title, vscode.ViewColumn.Active, options);
    const { webview } = this.panel;
    // The extension's folder changes with its version.
    webview.options = { enableScripts: true, localResourceRoots: [own("dist"), own("media")] };
    const address = (path: string): string => webview.asWebviewUri(own(path)).toString();
    const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}`;
    webview.html = `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <link rel="stylesheet" href="${address("media/pages.css")}"></head>
      <body id="${name}"><script src="${address(`dist/${name}.js`)}"></script></body></html>`;
    // A page is loaded anew when it is moved to another window.
    webview.onDidReceiveMessage((message: Action | "ready") => {
      if (message !== "ready") void tell.attempt(() => act(message));
      else if (this.state !== undefined) this.show(this.state);
    });
    this.onClosed = this.panel.onDidDispose;
    this.onClosed(() => (this.closed = true));
  }

  show(state: State, title?: string): void {
    this.state = state;
    if (this.closed) return;
    void this.panel.webview.postMessage(state);
    if (title !== undefined) this.panel.title = title;
  }

  /** If the next state cannot be had, the page's controls go back to what its figures are of. */
  async showOrRestore(next: Promise<State>): Promise<void> {
    try {
      this.state = await next;
    } finally {
      if (this.state !== undefined) this.show(this.state);
    }
  }

  reveal(): void {
    this.panel.reveal();
  }
}

export function showTable(context: vscode.ExtensionContext, state: TableState): void {
  const act = ({ file, line }: OpenSource): Promise<void> => openSource(file, line);
  new Page<TableState, OpenSource>(context, "table", state.title, act).show(state);
}

/** Opens a source line beside the page that names it. */
export async function openSource(file: string, line = 1): Promise<void> {
  const uri = vscode.Uri.file(file);
  try {
    await vscode.workspace.fs.stat(uri);
  } catch (failure) {
    throw new Error(`${file} is not on this machine. A launch's sync or sourceMap says where the sources are.`, {
      cause: failure,
    });
  }
  const at = new vscode.Position(Math.max(line - 1, 0), 0);
  await vscode.window.showTextDocument(uri, {
    viewColumn: vscode.ViewColumn.Beside,
    selection: new vscode.Range(at, at),
  });
}
