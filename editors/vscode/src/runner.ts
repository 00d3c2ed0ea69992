// Submits launches and batch scripts, shows their output, and says how they ended.
import { randomUUID } from "node:crypto";
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { chooseRemedy } from "./conflict";
import type { Jobs } from "./jobs";
import type { Saved } from "./launches";
import type { Managers } from "./managers";
import type { Outputs } from "./output";
import { textOf, valueAt } from "./pages/draft";
import type { Job, Launch } from "./protocol";
import { detailsOf, type Service } from "./service";
import * as tell from "./tell";
import { isFinal, nameOf, stateOf } from "./words";

export class Runner {
  constructor(
    private readonly service: Service,
    private readonly managers: Managers,
    private readonly jobs: Jobs,
    private readonly outputs: Outputs,
  ) {}

  /** A launch that is saved for a debug session runs without the debugger, which would wait for one. */
  async run({ folder, name, launch }: Saved): Promise<void> {
    await vscode.workspace.saveAll(false);
    const waits = /^(session)?$/i.test(textOf(valueAt(launch, ["debug", "mode"])));
    await this.submit({ name, ...launch, debug: waits ? undefined : launch.debug }, folder.uri.fsPath);
  }

  async profile({ folder, name, launch }: Saved): Promise<void> {
    await vscode.workspace.saveAll(false);
    let profile = launch.profile;
    if (!profile) {
      const { definitions } = await this.service.call("definition/list", { kind: "profiler" });
      profile = await tell.pick(
        "Profile with",
        definitions.map((d) => ({ label: d.title ?? d.name, description: d.name, value: { tool: d.name } })),
      );
    }
    if (profile) await this.submit({ name, ...launch, profile, debug: undefined }, folder.uri.fsPath);
  }

  /** Submits the text as it is in the editor. It asks where to, unless only one place makes sense. */
  async submitScript(uri?: vscode.Uri): Promise<void> {
    const document = uri ? await vscode.workspace.openTextDocument(uri) : vscode.window.activeTextEditor?.document;
    // A job's output counts as the active editor while it has the focus.
    if (!document || document.uri.scheme === "output") throw new Error("Open a batch script, or click in it, first.");
    const scriptText = document.getText();
    const imported = (await this.service.call("launch/import", { text: scriptText })).launch;
    const { clusters } = this.managers;
    const isObvious = clusters.length === 1 && imported.manager === clusters[0];
    const manager = isObvious ? imported.manager : await this.managers.pick("Submit the script to", imported.manager);
    if (manager === undefined) return;
    const cwd = vscode.workspace.getConfiguration("slipway", document).get<Record<string, string>>("scriptFolders")?.[
      manager
    ];
    // A name would override the one that the scheduler takes from the script, or else from its file.
    await this.submit(
      { manager, scriptText, imported: { file: basename(document.fileName) }, cwd },
      document.uri.scheme === "file" ? dirname(document.fileName) : undefined,
    );
  }

  private async submit(launch: Launch, directory?: string): Promise<void> {
    const id = randomUUID().slice(0, 8);
    const name = launch.name ?? launch.imported?.file ?? id;
    // The build's output is shown while the request is still pending.
    const untilListed = this.jobs.onChanged((job) => {
      if (job.id !== id) return;
      untilListed.dispose();
      if (!job.tasks) this.outputs.follow({ id, name, interactive: launch.interactive });
    });
    let job;
    try {
      job = await this.service.callWithProgress(`Submitting ${name}`, "job/submit", { id, launch, directory });
    } catch (failure) {
      // Cancelling a request leaves its job, and the user meant the job.
      if (detailsOf(failure)?.kind === "cancelled") await this.service.call("job/cancel", { id });
      const conflict = detailsOf(failure)?.conflict;
      if (!conflict) throw failure;
      const sync = await chooseRemedy(name, tell.messageOf(failure), conflict);
      if (sync) await this.submit({ ...launch, sync }, directory);
      return;
    } finally {
      untilListed.dispose();
    }
    this.jobs.update(job);
    if (!isFinal(job)) for (const warning of job.warnings ?? []) tell.warning(`${name}: ${warning}`);
    void tell.attempt(async () => reportEnd(await this.jobs.ended(job)));
  }
}

async function reportEnd(job: Job): Promise<void> {
  const run = (command: string): Thenable<unknown> => vscode.commands.executeCommand(command, { subject: job });
  const text = `${nameOf(job)} on ${job.manager}: ${stateOf(job)}`;
  const actions = { "Show Output": () => run("slipway.followOutput") };
  if (job.reason === "build" && job.messages) {
    // The panel stays with the build's output, which VS Code may still be opening, and would put over any other view.
    tell.error(`${nameOf(job)} was not submitted, since its build failed.`, {
      "Show Problems": () => vscode.commands.executeCommand("workbench.panel.markers.view.focus"),
      ...actions,
    });
  } else if (job.state === "completed" && job.profiler !== undefined && job.started !== undefined && !job.tasks) {
    await run("slipway.showProfile");
  } else if (job.state === "completed") {
    tell.info(text, actions);
  } else if (job.state !== "cancelled") {
    tell.error(
      job.explanation ? `${text}. ${job.explanation}` : text,
      job.debug === "unattended" ? { ...actions, "Show Stacks": () => run("slipway.showStacks") } : actions,
    );
  }
}
