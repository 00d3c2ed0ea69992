// Debug sessions. The service itself is the adapter, on the login that it already has.
import * as vscode from "vscode";
import type { Launches, Saved } from "./launches";
import type { Service } from "./service";
import * as tell from "./tell";

function configurationOf({ name }: Saved): vscode.DebugConfiguration {
  return { type: "slipway", request: "launch", name, launch: name };
}

export async function debugLaunch(saved: Saved): Promise<void> {
  await vscode.debug.startDebugging(saved.folder, configurationOf(saved));
}

export async function attach(unit: { id: string; task?: number }, name: string): Promise<void> {
  await vscode.debug.startDebugging(vscode.workspace.workspaceFolders?.[0], { type: "slipway", request: "attach", name: tell.inert(name), job: unit.id, task: unit.task });
  // VS Code opens it by itself only for a frame that has a source.
  await vscode.commands.executeCommand("workbench.view.debug");
}

export function registerDebugger(service: Service, launches: Launches): vscode.Disposable[] {
  const provideDebugConfigurations = async (folder?: vscode.WorkspaceFolder): Promise<vscode.DebugConfiguration[]> => [
    ...(folder ? await launches.of(folder) : []).map(configurationOf),
    { type: "slipway", request: "attach", name: "Attach to a job", job: "${command:pickJob}" },
  ];
  const resolveDebugConfiguration = async (folder: vscode.WorkspaceFolder | undefined, given: vscode.DebugConfiguration) => {
    // F5 without a launch.json gives an empty one.
    const saved = given.type ? undefined : await tell.attempt(() => launches.pick(folder && [folder]));
    if (!given.type && !saved) return undefined;
    return { directory: (saved?.folder ?? folder)?.uri.fsPath, internalConsoleOptions: "openOnSessionStart", ...given, ...(saved && configurationOf(saved)) };
  };
  return [
    vscode.debug.registerDebugConfigurationProvider("slipway", { provideDebugConfigurations, resolveDebugConfiguration }),
    vscode.debug.registerDebugConfigurationProvider("slipway", { provideDebugConfigurations }, vscode.DebugConfigurationProviderTriggerKind.Dynamic),
    vscode.debug.registerDebugAdapterDescriptorFactory("slipway", {
      createDebugAdapterDescriptor: async () => new vscode.DebugAdapterNamedPipeServer((await service.call("debug/open", {})).address),
    }),
  ];
}

/** VS Code cannot ask for one thread alone to go on, so the adapter keeps a choice of ranks. */
export async function focusRanks(): Promise<void> {
  const session = vscode.debug.activeDebugSession;
  if (session?.type !== "slipway") throw new Error("No Slipway debug session is active.");
  const ranks = await tell.ask({ title: "Ranks to continue, step and pause", prompt: "Such as 0,2-3", value: "all" });
  if (ranks === undefined) return;
  const chosen = (await session.customRequest("slipway/focus", { ranks })) as { ranks: string };
  vscode.debug.activeDebugConsole.appendLine(`Ranks in focus: ${chosen.ranks}`);
}
