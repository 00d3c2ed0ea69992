// Puts the parts together.
import * as vscode from "vscode";
import { AllocationBar } from "./allocationBar";
import { Allocations } from "./allocations";
import { registerCommands } from "./commands";
import { registerDebugger } from "./debug";
import { registerOpenedFiles } from "./jobFiles";
import { Jobs } from "./jobs";
import { Launches } from "./launches";
import { answerPrompt } from "./login";
import { Managers } from "./managers";
import { Margin } from "./margin";
import { Outputs } from "./output";
import { Ports } from "./ports";
import { Findings, showProblems } from "./problems";
import { Ranks } from "./ranks";
import { Runner } from "./runner";
import { Service } from "./service";
import { Systems } from "./systems";

export function activate(context: vscode.ExtensionContext): void {
  const service = new Service(context, answerPrompt);
  const managers = new Managers(service);
  const systems = new Systems(context, service, managers);
  const jobs = new Jobs(service, managers);
  const outputs = new Outputs(service);
  const launches = new Launches(service);
  const allocations = new Allocations(service, jobs);
  const ports = new Ports(service, jobs);
  const margin = new Margin(service);
  const ranks = new Ranks();
  const runner = new Runner(service, managers, jobs, outputs, allocations);
  const parts = { context, service, managers, systems, jobs, outputs, launches, runner, allocations, ports, margin };
  context.subscriptions.push(
    service,
    showProblems(service),
    new Findings(service, jobs, managers),
    managers,
    margin,
    ranks,
    new AllocationBar(allocations, jobs),
    ports.tree.view,
    jobs.tree.view,
    launches.tree.view,
    launches.watcher,
    registerOpenedFiles(context, service),
    ...registerDebugger(service, launches, allocations),
    ...registerCommands({ ...parts, ranks }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("slipway.path")) service.start();
    }),
  );
  service.start();
}
