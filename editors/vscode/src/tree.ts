import * as vscode from "vscode";

/** A row of a view, with what its commands act on. */
export interface Row<T> extends vscode.TreeItem {
  subject?: T;
  children?: Row<T>[];
}

export function icon(name: string, colour?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, colour === undefined ? undefined : new vscode.ThemeColor(colour));
}

/** A view that draws its rows anew when told to, at most ten times a second. */
export class Tree<T> implements vscode.TreeDataProvider<Row<T>> {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Row<T>>;
  private due?: NodeJS.Timeout;

  constructor(id: string, private readonly rows: () => Row<T>[] | Promise<Row<T>[]>) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
  }

  redraw(): void {
    this.due ??= setTimeout(() => {
      this.due = undefined;
      this.changed.fire(undefined);
    }, 100);
  }

  getTreeItem(row: Row<T>): vscode.TreeItem {
    return row;
  }

  getChildren(row?: Row<T>): Row<T>[] | Promise<Row<T>[]> {
    return row ? (row.children ?? []) : this.rows();
  }
}
