// The extension's commands, by the names that package.json gives them.
import * as vscode from "vscode";
import { addManager } from "./addManager";
import { askForAllocation } from "./allocate";
import type { Allocations } from "./allocations";
import { attach } from "./debug";
import { saveActivePage } from "./exported";
import { type FormDependencies, renameLaunch, restoreForms, showDraft, showForm } from "./form";
import { browseFiles } from "./jobFiles";
import type { Ability, Jobs, Unit } from "./jobs";
import { type Launches, pickFolder, runsSomething, type Saved } from "./launches";
import type { ManagerRow, Managers } from "./managers";
import type { Margin } from "./margin";
import type { Outputs } from "./output";
import type { Forward, Ports } from "./ports";
import type { Job } from "./protocol";
import type { Ranks, RankSubject } from "./ranks";
import { compareProfiles, openProfile, showProcesses, showProfile, showStacks } from "./reports";
import type { Runner } from "./runner";
import type { Service } from "./service";
import { Studies } from "./studies";
import type { Systems } from "./systems";
import * as tell from "./tell";
import type { Row } from "./tree";
import { checkManager, prune, removeManager } from "./upkeep";
import { nameOf } from "./words";

interface Parts {
  context: vscode.ExtensionContext;
  service: Service;
  managers: Managers;
  systems: Systems;
  jobs: Jobs;
  outputs: Outputs;
  launches: Launches;
  runner: Runner;
  allocations: Allocations;
  ports: Ports;
  margin: Margin;
  ranks: Ranks;
}

/** A command acts on the row that it was chosen from. From the palette, it asks. */
function on<T>(choose: () => Promise<T | undefined>, act: (subject: T) => unknown): (row?: Row<T>) => Promise<unknown> {
  return async (row) => {
    const subject = row?.subject ?? (await choose());
    return subject === undefined ? undefined : act(subject);
  };
}

export function registerCommands(parts: Parts): vscode.Disposable[] {
  const { context, service, managers, systems, jobs, outputs, launches, runner, allocations, ports, margin } = parts;
  const studies = new Studies(service, jobs, runner);
  const forForms: FormDependencies = {
    context,
    service,
    managers,
    launches,
    start: (how, saved) => runner[how](saved),
  };

  const onManager = (act: (name: string) => unknown) => on(() => managers.pick("Which cluster?"), act);
  const onRemote = (act: (name: string) => unknown) => on(() => managers.pickRemote("Which cluster?"), act);
  const onForward = (act: (forward: Forward) => unknown) => on(() => ports.pick(), act);
  const onLaunch = (act: (saved: Saved) => unknown, isWanted: (saved: Saved) => boolean = () => true) =>
    on(
      () => launches.pick(isWanted),
      async (saved) => act(await launches.current(saved)),
    );
  const onJob = (ability: Ability, act: (job: Job) => unknown) => on(() => jobs.pick(ability), act);
  const onUnit = (ability: Ability, act: (unit: Unit, name: string, job: Job) => unknown) =>
    onJob(ability, async (job) => {
      const unit = await jobs.unit(job);
      return unit && act(unit, nameOf(job), job);
    });
  const onUnitOrAll = (ability: Ability, act: (unit: Unit, job: Job) => unknown) =>
    onJob(ability, async (job) => {
      const unit = await jobs.unit(job, { orAll: true });
      return unit && act(unit, job);
    });
  const allocate = async (row?: ManagerRow): Promise<void> => {
    const manager = row?.subject ?? (await managers.pickAllocating("Which cluster?"));
    if (manager === undefined) return;
    const answer = await askForAllocation({ service, managers, memory: context.globalState }, manager, row?.queue);
    if (!answer) return;
    if (answer.next === "submit") return allocations.submit(answer.launch);
    const folder = await pickFolder();
    if (folder) await showDraft(forForms, { folder, launch: answer.launch });
  };
  const commands: Record<string, (argument: never) => unknown> = {
    // A button in a view's title is given the row that has the focus, which means nothing here.
    addManager: async () => {
      const name = await addManager(service, managers);
      if (name !== undefined) systems.show(name);
    },
    startManager: onManager((name) => managers.start(name)),
    stopManager: onManager((name) => managers.stop(name)),
    logIn: onRemote((name) => managers.start(name)),
    logOut: onRemote((name) => managers.logOut(name)),
    removeManager: onManager((name) => removeManager(service, jobs, name)),
    checkManager: onManager((name) => checkManager(context, service, name)),
    pruneJobs: onManager((name) => prune(service, name)),
    showSystem: onManager((name) => systems.show(name)),
    allocate,
    showAllocation: onJob("deallocate", (job) => allocations.showMenu(job)),
    releaseAllocation: onJob("deallocate", (job) => allocations.release(job)),
    newLaunch: async () => {
      const folder = await pickFolder();
      return folder && showForm(forForms, folder);
    },
    editLaunch: onLaunch((saved) => showForm(forForms, saved.folder, saved)),
    renameLaunch: onLaunch((saved) => renameLaunch(forForms, saved)),
    deleteLaunch: onLaunch((saved) => launches.remove(saved)),
    runLaunch: onLaunch((saved) => runner.run(saved)),
    debugLaunch: onLaunch((saved) => runner.debug(saved), runsSomething),
    profileLaunch: onLaunch((saved) => runner.profile(saved), runsSomething),
    studyScaling: onLaunch((saved) => studies.start(saved), runsSomething),
    submitScript: (uri: unknown) => runner.submitScript(uri instanceof vscode.Uri ? uri : undefined),
    followOutput: onJob("output", (job) =>
      outputs.follow({ id: job.id, name: nameOf(job), interactive: job.interactive }),
    ),
    followTask: onUnit("tasks", (unit, name) => outputs.follow({ ...unit, name })),
    browseFiles: onJob("output", (job) => browseFiles(service, job)),
    cancelJob: onUnitOrAll("cancel", (unit, job) => jobs.cancel(job, unit)),
    holdJob: onUnitOrAll("hold", (unit) => jobs.control("job/hold", unit)),
    releaseJob: onUnitOrAll("release", (unit) => jobs.control("job/release", unit)),
    suspendJob: onUnitOrAll("suspend", (unit) => jobs.control("job/suspend", unit)),
    resumeJob: onUnitOrAll("resume", (unit) => jobs.control("job/resume", unit)),
    signalJob: onUnitOrAll("signal", (unit, job) => jobs.signal(job, unit)),
    rerunJob: onJob("rerun", (job) => runner.rerun(job)),
    rerunFailedTasks: onJob("rerunFailed", (job) => runner.rerun(job, "failed")),
    forgetJob: onJob("forget", (job) => jobs.forget(job)),
    showStacks: onUnit("stacks", (unit, name) => showStacks(context, service, unit, name)),
    showProfile: onUnit("profile", (unit, name) => showProfile(context, service, margin, unit, name)),
    showProcesses: onUnit("attach", (unit, name) => showProcesses(context, service, unit, name)),
    openProfile: () => openProfile(context, service, margin),
    compareProfiles: onUnit("profile", (unit, name) => compareProfiles(context, service, jobs, unit, name)),
    showScaling: (row?: Row<Job>) => studies.pickAndShow(row?.subject),
    savePage: saveActivePage,
    toggleMargin: () => margin.toggle(),
    attachJob: onUnit("attach", attach),
    forwardPort: onUnit("forward", (unit, _, job) => ports.askAndForward(unit, job)),
    openPort: onForward((forward) => ports.open(forward)),
    copyPort: onForward((forward) => ports.copy(forward)),
    stopPort: onForward((forward) => ports.stop(forward)),
    pickRunningJob: async () => (await jobs.pick("attach"))?.id,
    focusRanks: () => parts.ranks.focus(),
    focusTheseRanks: (row: Row<RankSubject>) => parts.ranks.focus(row.subject?.ranks),
    focusAllRanks: () => parts.ranks.focus("all"),
    compareRanks: () => parts.ranks.compare(),
    removeComparison: (row: Row<RankSubject>) => parts.ranks.forget(row),
    refresh: () => Promise.all([managers.load(), jobs.load()]),
    restartService: () => service.start(),
  };
  const registered = Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`slipway.${name}`, (argument: never) => tell.attempt(() => run(argument))),
  );
  return [...registered, restoreForms(forForms)];
}
