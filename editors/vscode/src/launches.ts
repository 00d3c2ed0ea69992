// The saved launches of the workspace's projects, and their view.
import * as vscode from "vscode";
import type { Launch, LaunchDraft } from "./protocol";
import type { Service } from "./service";
import * as tell from "./tell";
import { icon, type Row, Tree } from "./tree";
import { count } from "./words";

export interface Saved {
  folder: vscode.WorkspaceFolder;
  name: string;
  launch: Launch;
}

/** Only such a launch can be debugged or profiled. */
export function runsSomething({ launch }: Saved): boolean {
  return !launch.allocation;
}

export class Launches {
  readonly tree = new Tree<Saved>("slipway.launches", () => this.rows());
  readonly watcher = vscode.workspace.createFileSystemWatcher("**/slipway.toml");
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when a file may have changed. */
  readonly onChanged = this.changed.event;

  constructor(private readonly service: Service) {
    const events: vscode.Event<unknown>[] = [
      this.watcher.onDidChange,
      this.watcher.onDidCreate,
      this.watcher.onDidDelete,
      vscode.workspace.onDidChangeWorkspaceFolders,
      service.onRunning,
    ];
    for (const event of events) event(() => this.changed.fire());
    this.onChanged(() => this.tree.redraw());
  }

  async of(folder: vscode.WorkspaceFolder): Promise<Saved[]> {
    const { launches } = await this.service.call("launch/list", { directory: folder.uri.fsPath });
    return Object.entries(launches).map(([name, launch]) => ({ folder, name, launch }));
  }

  /** Reads a launch again, since its file may have been edited, and not yet saved. */
  async current({ folder, name }: Saved): Promise<Saved> {
    await saveProjectFile(folder);
    const { launches } = await this.service.call("launch/list", { directory: folder.uri.fsPath, name });
    return { folder, name, launch: launches[name] ?? {} };
  }

  async save(folder: vscode.WorkspaceFolder, draft: LaunchDraft, overwrite = false): Promise<void> {
    await this.service.call("launch/save", { directory: folder.uri.fsPath, ...draft, overwrite });
    this.changed.fire();
  }

  async rename({ folder, name }: Saved, newName: string): Promise<void> {
    await this.service.call("launch/rename", { directory: folder.uri.fsPath, name, newName });
    this.changed.fire();
  }

  async remove({ folder, name }: Saved): Promise<void> {
    const detail = "It is taken out of slipway.toml. Its jobs stay.";
    if (!(await tell.confirm(`Delete the launch ${name}?`, detail, "Delete"))) return;
    await this.service.call("launch/remove", { directory: folder.uri.fsPath, name });
    this.changed.fire();
  }

  private async rows(): Promise<Row<Saved>[]> {
    if (!this.service.running) {
      return [{ label: "The service is not running.", iconPath: icon("warning", "list.warningForeground") }];
    }
    const folders = vscode.workspace.workspaceFolders ?? [];
    const lists = folders.map(async (folder): Promise<Row<Saved>[]> => {
      try {
        return (await this.of(folder)).map((saved) => ({
          id: `${folder.uri.toString()} ${saved.name}`,
          label: saved.name,
          description: describe(saved, folders.length > 1),
          subject: saved,
          contextValue: saved.launch.allocation ? "launch" : "launch program",
          iconPath: icon(saved.launch.allocation ? "server" : "rocket"),
          command: { title: "Edit", command: "slipway.editLaunch", arguments: [{ subject: saved }] },
        }));
      } catch (failure) {
        const message = tell.messageOf(failure);
        const command = {
          title: "Open",
          command: "vscode.open",
          arguments: [vscode.Uri.joinPath(folder.uri, "slipway.toml")],
        };
        return [
          {
            label: "slipway.toml",
            description: message,
            tooltip: message,
            iconPath: icon("warning", "list.warningForeground"),
            command,
          },
        ];
      }
    });
    return (await Promise.all(lists)).flat();
  }

  /** Returns the only such launch, or the one that the user picks. With none, it offers to make one. */
  async pick(
    isWanted: (saved: Saved) => boolean,
    folders = vscode.workspace.workspaceFolders ?? [],
  ): Promise<Saved | undefined> {
    const all = (await Promise.all(folders.map((folder) => this.of(folder)))).flat().filter(isWanted);
    if (all.length === 0) {
      tell.info("This project has no launch yet.", {
        "New Launch": () => vscode.commands.executeCommand("slipway.newLaunch"),
      });
    }
    if (all.length < 2) return all[0];
    return tell.pick(
      "Which launch?",
      all.map((saved) => ({ label: saved.name, description: describe(saved, folders.length > 1), value: saved })),
    );
  }
}

export async function saveProjectFile(folder: vscode.WorkspaceFolder): Promise<void> {
  const file = vscode.Uri.joinPath(folder.uri, "slipway.toml").toString().toLowerCase();
  for (const document of vscode.workspace.textDocuments) {
    if (document.isDirty && document.uri.toString().toLowerCase() === file) await document.save();
  }
}

function describe({ folder, launch }: Saved, withFolder: boolean): string {
  const ranks = launch.resources?.ranks;
  return [
    withFolder && folder.name,
    launch.allocation ? "allocation" : (launch.program ?? launch.script),
    ranks !== undefined && count(ranks, "rank"),
    launch.manager ?? "local",
  ]
    .filter(Boolean)
    .join(" · ");
}

export async function pickFolder(): Promise<vscode.WorkspaceFolder | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Error("Open a project's folder first: launches are kept in its slipway.toml.");
  return folders.length === 1 ? folders[0] : vscode.window.showWorkspaceFolderPick();
}
