// Submits launches and batch scripts, shows their output, and says how they ended.
import { randomUUID } from "node:crypto";
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { type Allocations, queueInstead } from "./allocations";
import { chooseRemedy } from "./conflict";
import { debugLaunch } from "./debug";
import type { Jobs } from "./jobs";
import type { Saved } from "./launches";
import type { Managers } from "./managers";
import type { Outputs } from "./output";
import type { Job, Launch, LaunchMode } from "./protocol";
import { detailsOf, type Service } from "./service";
import { Submissions } from "./submissions";
import * as tell from "./tell";
import { nameOf, placeOf, verdictOf } from "./words";

/** The kinds of error after which there is certainly no job, as when an allocation has ended since it was found. */
const refusals = ["invalid", "rejected"];

const newId = (): string => randomUUID().slice(0, 8);

export class Runner {
  private readonly submissions = new Submissions();

  constructor(
    private readonly service: Service,
    private readonly managers: Managers,
    private readonly jobs: Jobs,
    private readonly outputs: Outputs,
    private readonly allocations: Allocations,
  ) {}

  /** As on the command line, a launch runs with its checker or profiler. It does not wait for a debugger. */
  async run(saved: Saved): Promise<void> {
    const launch = await this.launchOf(saved, saved.launch.debug && "run");
    const directory = saved.folder.uri.fsPath;
    await (launch.allocation ? this.allocations.submit(launch, directory) : this.place(launch, directory));
  }

  debug(saved: Saved): Promise<void> {
    return this.submissions.once(saved.name, [saved.folder.uri.fsPath, saved.name], () => debugLaunch(saved));
  }

  async profile(saved: Saved): Promise<void> {
    const launch = await this.profiled(saved);
    if (launch) await this.place(launch, saved.folder.uri.fsPath);
  }

  /** Returns a launch as Profile starts it. If it names no profiler or checker, the user picks one. */
  async profiled(saved: Saved): Promise<Launch | undefined> {
    if (saved.launch.profile) return this.launchOf(saved, "profile");
    const { definitions } = await this.service.call("definition/list", { kind: "profiler" });
    const profile = await tell.pick(
      "Profile with",
      definitions.map(({ title, name }) => ({ label: title ?? name, description: name, value: { tool: name } })),
    );
    return profile && this.launchOf(saved, "profile", { profile });
  }

  /** Saves the open files first, so that what is synced and run is what the user sees. */
  private async launchOf({ folder, name }: Saved, mode?: LaunchMode, changes?: Launch): Promise<Launch> {
    await vscode.workspace.saveAll(false);
    const params = { saved: name, directory: folder.uri.fsPath, mode, launch: changes };
    return (await this.service.call("launch/get", params)).launch ?? {};
  }

  /** Submits the text as it is in the editor. It asks where to, unless only one place makes sense. */
  async submitScript(uri?: vscode.Uri): Promise<void> {
    const document = uri ? await vscode.workspace.openTextDocument(uri) : vscode.window.activeTextEditor?.document;
    // A job's output counts as the active editor while it has the focus.
    if (!document || document.uri.scheme === "output") throw new Error("Open a batch script, or click in it, first.");
    // The files beside the script are synced with it.
    await vscode.workspace.saveAll(false);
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
    const script = { manager, scriptText, imported: { file: basename(document.fileName) }, cwd };
    const directory = document.uri.scheme === "file" ? dirname(document.fileName) : undefined;
    await this.submissions.once(script.imported.file, [script, directory], async () => {
      const launch = await this.withFolder(script, directory);
      if (launch) await this.submit(launch, directory);
    });
  }

  /** Returns a script's launch with the folder to run in. The user names one if the script's own cannot be copied. */
  private async withFolder(launch: Launch, directory?: string): Promise<Launch | undefined> {
    try {
      return (await this.service.call("launch/get", { launch, directory })).launch;
    } catch (failure) {
      const problem = detailsOf(failure)?.problems?.find(({ key }) => key === "launch.cwd");
      if (!problem) throw failure;
      const title = `Folder on ${launch.manager ?? ""}`;
      const cwd = await tell.ask({ title, prompt: `A folder to run in ${problem.message}.`, value: "~" });
      return cwd ? { ...launch, cwd } : undefined;
    }
  }

  /** Submits a launch to an allocation that it fits, or else to the queue. */
  private place(launch: Launch, directory: string): Promise<void> {
    const name = launch.name ?? "";
    return this.submissions.once(name, [launch, directory], async () => {
      const found = await this.allocations.find(launch, directory);
      if (found.reason) this.allocations.sayWhyQueued(name, found.reason);
      await this.submit(launch, directory, found.launch);
    });
  }

  /** moved is the same launch within an allocation. It is submitted instead, and the queue stays on offer. */
  private async submit(launch: Launch, directory?: string, moved?: Launch): Promise<void> {
    const toQueue: tell.Actions = moved ? { [queueInstead]: () => this.submit(launch, directory) } : {};
    const id = newId();
    const name = launch.name ?? launch.imported?.file ?? id;
    let job;
    try {
      const title = moved ? `Submitting ${name} to allocation ${moved.within ?? ""}` : `Submitting ${name}`;
      job = await this.send(id, name, () =>
        this.service.callWithProgress(title, "job/submit", { id, launch: moved ?? launch, directory }),
      );
    } catch (failure) {
      const details = detailsOf(failure);
      if (details?.conflict) {
        const sync = await chooseRemedy(name, tell.messageOf(failure), details.conflict);
        if (sync) await this.submit({ ...launch, sync }, directory, moved && { ...moved, sync });
      } else if (details && refusals.includes(details.kind)) {
        tell.error(tell.messageOf(failure), toQueue);
      } else {
        throw failure;
      }
      return;
    }
    if (moved && !job.final) {
      this.allocations.sayWithin(name, moved.within ?? "", async () => {
        await this.cancel(job);
        await this.submit(launch, directory);
      });
    }
    this.reportOnceEnded(job, toQueue);
  }

  /** Submits a job's launch again, or the tasks of it that did not complete. */
  rerun(earlier: Job, tasks?: "failed"): Promise<void> {
    return this.submissions.once(nameOf(earlier), [earlier.id, tasks], () => this.submitAgain(earlier, tasks));
  }

  /** sync is the user's way past a conflict. */
  private async submitAgain(earlier: Job, tasks?: "failed", sync?: Launch["sync"]): Promise<void> {
    await vscode.workspace.saveAll(false);
    const name = nameOf(earlier);
    const params = { id: earlier.id, newId: newId(), tasks, isolate: sync?.isolate, overwrite: sync?.overwrite };
    try {
      const job = await this.send(params.newId, name, () =>
        this.service.callWithProgress(`Submitting ${name} again`, "job/rerun", params),
      );
      this.reportOnceEnded(job, {});
    } catch (failure) {
      const conflict = detailsOf(failure)?.conflict;
      if (!conflict) throw failure;
      const chosen = await chooseRemedy(name, tell.messageOf(failure), conflict);
      if (chosen) await this.submitAgain(earlier, tasks, chosen);
    }
  }

  /** Makes the request for the job of that id, and shows the job's output and warnings. */
  async send(id: string, name: string, request: () => Promise<Job>): Promise<Job> {
    // The build's output is shown while the request is still pending.
    const untilListed = this.jobs.onChanged((job) => {
      if (job.id !== id) return;
      untilListed.dispose();
      this.outputs.follow({ id, name, interactive: job.interactive });
    });
    let job;
    try {
      job = await request();
    } catch (failure) {
      // Cancelling a request leaves its job, and the user meant the job.
      if (detailsOf(failure)?.kind === "cancelled") await this.service.call("job/cancel", { id });
      throw failure;
    } finally {
      untilListed.dispose();
    }
    this.jobs.update(job);
    if (!job.final) for (const warning of job.warnings ?? []) tell.warning(`${name}: ${warning}`);
    return job;
  }

  private reportOnceEnded(job: Job, toQueue: tell.Actions): void {
    void tell.attempt(async () => {
      const ended = await this.jobs.ended(job);
      // job/get reads a checker's reports.
      await reportEnd(ended.check ? await this.service.call("job/get", { id: job.id }) : ended, toQueue);
    });
  }

  /** Returns once the job has ended, so that its successor has the folder to itself. */
  private async cancel(job: Job): Promise<void> {
    if ((this.jobs.all.get(job.id) ?? job).final) return;
    this.jobs.update(await this.service.call("job/cancel", { id: job.id }));
    await this.jobs.ended(job);
  }
}

/** toQueue is offered if the job's allocation has cut it off. */
async function reportEnd(job: Job, toQueue: tell.Actions): Promise<void> {
  const run = (command: string): Thenable<unknown> => vscode.commands.executeCommand(command, { subject: job });
  const text = `${nameOf(job)} on ${placeOf(job)}: ${job.summary}`;
  const actions = { "Show Output": () => run("slipway.followOutput") };
  const withProblems = {
    "Show Problems": () => vscode.commands.executeCommand("workbench.panel.markers.view.focus"),
    ...actions,
  };
  if (job.reason === "build" && job.messages) {
    // The panel stays with the build's output, which VS Code may still be opening, and would put over any other view.
    tell.error(`${nameOf(job)} was not submitted, since its build failed.`, withProblems);
  } else if (job.check?.state === "clean") {
    tell.info(`${text}. ${verdictOf(job)}.`, actions);
  } else if (job.check && (job.state === "completed" || job.check.state === "errors")) {
    tell.error(`${text}. ${verdictOf(job)}.`, withProblems);
  } else if (job.state === "completed" && job.profiler !== undefined && job.started !== undefined && !job.tasks) {
    await run("slipway.showProfile");
  } else if (job.state === "completed") {
    tell.info(text, actions);
  } else if (job.reason === "allocationEnded") {
    tell.error(`${nameOf(job)}: ${job.explanation ?? job.summary}`, { ...actions, ...toQueue });
  } else if (job.state !== "cancelled") {
    tell.error(
      job.explanation ? `${text}. ${job.explanation}` : text,
      job.debug === "unattended" ? { ...actions, "Show Stacks": () => run("slipway.showStacks") } : actions,
    );
  }
}
