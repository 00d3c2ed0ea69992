import * as vscode from "vscode";

/** A row of a view, with what its commands act on. */
export interface Row<T> extends vscode.TreeItem {
  subject?: T;
  children?: Row<T>[];
  /** Instead of tooltip, where that takes a request. It is called when the pointer rests on the row. */
  findTooltip?: () => Promise<string>;
}

export function icon(name: string, colour?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, colour === undefined ? undefined : new vscode.ThemeColor(colour));
}

/** What can be seen of rows. */
function looksOf(rows: Row<unknown>[]): string {
  return JSON.stringify(rows, (key, value: unknown) => (key === "subject" ? undefined : value));
}

/** A view that draws its rows anew when they have changed, at most ten times a second. */
export class Tree<T> implements vscode.TreeDataProvider<Row<T>> {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Row<T>>;
  private due?: NodeJS.Timeout;
  private shown: Row<T>[] = [];
  private turn = 0;

  constructor(
    id: string,
    private readonly rows: () => Row<T>[] | Promise<Row<T>[]>,
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
  }

  redraw(): void {
    this.due ??= setTimeout(() => {
      this.due = undefined;
      void this.draw();
    }, 100);
  }

  private async draw(): Promise<void> {
    const turn = ++this.turn;
    const rows = await this.rows();
    // VS Code loses a click on a row that it is drawing anew.
    if (turn !== this.turn || looksOf(rows) === looksOf(this.shown)) return;
    this.shown = rows;
    this.changed.fire(undefined);
  }

  getTreeItem(row: Row<T>): vscode.TreeItem {
    return row;
  }

  async resolveTreeItem(item: vscode.TreeItem, row: Row<T>): Promise<vscode.TreeItem> {
    return row.findTooltip ? { tooltip: await row.findTooltip() } : item;
  }

  getChildren(row?: Row<T>): Row<T>[] {
    return row ? (row.children ?? []) : this.shown;
  }
}
