// Debug sessions. The service itself is the adapter, on the login that it already has.
import * as vscode from "vscode";
import type { Allocations } from "./allocations";
import { chooseRemedy, type Conflict } from "./conflict";
import { type Launches, runsSomething, type Saved } from "./launches";
import type { DebugEvents } from "./protocol";
import type { Service } from "./service";
import * as tell from "./tell";

function configurationOf({ name }: Saved): vscode.DebugConfiguration {
  return { type: "slipway", request: "launch", name, launch: name };
}

export async function debugLaunch(saved: Saved): Promise<void> {
  await vscode.debug.startDebugging(saved.folder, configurationOf(saved));
}

export async function attach(unit: { id: string; task?: number }, name: string): Promise<void> {
  await vscode.debug.startDebugging(vscode.workspace.workspaceFolders?.[0], {
    type: "slipway",
    request: "attach",
    name: tell.inert(name),
    job: unit.id,
    task: unit.task,
  });
  // VS Code opens it by itself only for a frame that has a source.
  await vscode.commands.executeCommand("workbench.view.debug");
}

/** The part of the adapter's answer to a launch or a restart that tells of a conflict. */
interface Refusal {
  message?: string;
  body?: { conflict?: Conflict; error?: { showUser?: boolean } };
}

/** Starts a session anew, in the way that the user chooses, if its sync or build is a conflict. */
function offerRemedies(session: vscode.DebugSession): vscode.DebugAdapterTracker {
  const offer = async (message: string, conflict: Conflict): Promise<void> => {
    const sync = await chooseRemedy(session.name, message, conflict);
    if (!sync) return;
    // After a restart that was refused, the old ranks are still there.
    if (vscode.debug.activeDebugSession?.id === session.id) await vscode.debug.stopDebugging(session);
    await vscode.debug.startDebugging(session.workspaceFolder, { ...session.configuration, sync });
  };
  return {
    onDidSendMessage: ({ message, body }: Refusal) => {
      const conflict = body?.conflict;
      if (!conflict) return;
      // The offer takes the place of VS Code's own dialog.
      if (body.error) body.error.showUser = false;
      void tell.attempt(() => offer(message ?? "", conflict));
    },
  };
}

/** The part of the adapter's event slipway/allocation that says where a launch has gone. */
interface Placement {
  event?: string;
  body?: DebugEvents["slipway/allocation"];
}

/** Says which allocation a session runs in, and offers the queue instead; or says why it fits none. */
function reportPlacement(session: vscode.DebugSession, allocations: Allocations): vscode.DebugAdapterTracker {
  let isLive = true;
  const queue = async (): Promise<void> => {
    if (isLive) await vscode.debug.stopDebugging(session);
    await vscode.debug.startDebugging(session.workspaceFolder, { ...session.configuration, useAllocation: false });
  };
  return {
    onWillStopSession: () => (isLive = false),
    onDidSendMessage: ({ event, body }: Placement) => {
      if (event !== "slipway/allocation") return;
      if (body?.id) allocations.sayWithin(session.name, body.id, queue);
      else allocations.sayWhyQueued(session.name, body?.reason ?? "");
    },
  };
}

export function registerDebugger(service: Service, launches: Launches, allocations: Allocations): vscode.Disposable[] {
  const provideDebugConfigurations = async (folder?: vscode.WorkspaceFolder): Promise<vscode.DebugConfiguration[]> => [
    ...(folder ? await launches.of(folder) : []).filter(runsSomething).map(configurationOf),
    { type: "slipway", request: "attach", name: "Attach to a job", job: "${command:pickJob}" },
  ];
  const resolveDebugConfiguration = async (
    folder: vscode.WorkspaceFolder | undefined,
    given: vscode.DebugConfiguration,
  ) => {
    // F5 without a launch.json gives an empty one.
    const saved = given.type ? undefined : await tell.attempt(() => launches.pick(runsSomething, folder && [folder]));
    if (!given.type && !saved) return undefined;
    return {
      directory: (saved?.folder ?? folder)?.uri.fsPath,
      internalConsoleOptions: "openOnSessionStart",
      ...(given.request !== "attach" && { useAllocation: allocations.areUsed }),
      ...given,
      ...(saved && configurationOf(saved)),
    };
  };
  return [
    vscode.debug.registerDebugConfigurationProvider("slipway", {
      provideDebugConfigurations,
      resolveDebugConfiguration,
    }),
    vscode.debug.registerDebugConfigurationProvider(
      "slipway",
      { provideDebugConfigurations },
      vscode.DebugConfigurationProviderTriggerKind.Dynamic,
    ),
    vscode.debug.registerDebugAdapterTrackerFactory("slipway", { createDebugAdapterTracker: offerRemedies }),
    vscode.debug.registerDebugAdapterTrackerFactory("slipway", {
      createDebugAdapterTracker: (session) => reportPlacement(session, allocations),
    }),
    vscode.debug.registerDebugAdapterDescriptorFactory("slipway", {
      createDebugAdapterDescriptor: async () =>
        new vscode.DebugAdapterNamedPipeServer((await service.call("debug/open", {})).address),
    }),
  ];
}
