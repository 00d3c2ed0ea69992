// The pages about jobs: a profile, two profiles compared, the stacks, and the ranks' processes.
import { basename } from "node:path";
import * as vscode from "vscode";
import { amount, change } from "./amounts";
import { type Exported, pageFrom, saveExported, showExported } from "./exported";
import type { Jobs, Unit } from "./jobs";
import type { Margin } from "./margin";
import type { ProfileAction, ProfileState, StacksAction, StacksDetail, StacksState } from "./messages";
import { openSource, Page, showTable } from "./page";
import type { ProfileSource } from "./protocol";
import type { Params, Service } from "./service";
import * as tell from "./tell";
import { count } from "./words";

/** How many regions a comparison lists. */
const maxChanges = 300;

export async function showProfile(
  context: vscode.ExtensionContext,
  service: Service,
  margin: Margin,
  source: ProfileSource,
  title: string,
): Promise<void> {
  let query: Params<"profile/report"> = source;
  let hasLines = false;
  const read = async (wanted: typeof query): Promise<ProfileState> => {
    const report = await service.callWithProgress(`Reading the profile of ${title}`, "profile/report", wanted);
    query = wanted;
    hasLines = report.hottest !== undefined;
    margin.choose(title, query, hasLines);
    return { title, report, rank: query.rank };
  };
  const exported = async (): Promise<Exported> => ({
    title: `Flame graph: ${title}`,
    fileName: "profile.html",
    html: await pageFrom((output) =>
      service.callWithProgress("Writing the page", "profile/export", {
        ...query,
        format: "html",
        output,
        editor: vscode.env.uriScheme,
      }),
    ),
  });
  const first = await read(query);
  const page = new Page<ProfileState, ProfileAction>(context, "profile", `Profile: ${title}`, async (action) => {
    switch (action.type) {
      case "open":
        // Another run's page may have been opened since.
        margin.choose(title, query, hasLines);
        await openSource(action.file, action.line);
        break;
      case "narrow":
        await page.showOrRestore(read({ ...source, metric: action.metric, rank: action.rank }));
        break;
      case "flame":
        showExported(await exported());
        break;
      case "export":
        await saveExported(await exported());
    }
  });
  page.show(first);
}

/** Shows what a profiler has written without Slipway, such as a folder of TAU's. */
export async function openProfile(context: vscode.ExtensionContext, service: Service, margin: Margin): Promise<void> {
  const [folder] =
    (await vscode.window.showOpenDialog({
      title: "A folder of profile data",
      defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
      canSelectFiles: false,
      canSelectFolders: true,
    })) ?? [];
  if (folder) await showProfile(context, service, margin, { path: folder.fsPath }, basename(folder.fsPath));
}

/** Asks for another profiled job, and shows what has changed from that one to this. */
export async function compareProfiles(
  context: vscode.ExtensionContext,
  service: Service,
  jobs: Jobs,
  after: Unit,
  title: string,
): Promise<void> {
  const others = jobs.choices("profile").filter(({ value }) => value.id !== after.id || value.tasks);
  if (others.length === 0) throw new Error("No other job has a profile to compare with.");
  const earlier = await tell.pick(`Compare ${title} with`, others);
  const before = earlier && (await jobs.unit(earlier));
  if (!before) return;
  const found = await service.callWithProgress("Comparing the profiles", "profile/compare", { before, after });
  const { metric, unit, regions } = found;
  showTable(context, {
    title: `Changes: ${title}`,
    summary:
      `${metric}: ${amount(found.before, unit)} in job ${before.id}, ` +
      `and ${amount(found.after, unit)} in job ${after.id}`,
    notes: [
      ...(found.warnings ?? []),
      ...(regions.length > maxChanges ? [`${maxChanges} of ${count(regions.length, "region")} are listed.`] : []),
    ],
    heads: ["Region", "Before", "After", "Change", "Ratio"],
    rows: regions.slice(0, maxChanges).map((region) => [
      region.file ? { text: region.name, file: region.file, line: region.line } : region.name,
      amount(region.before, unit),
      amount(region.after, unit),
      change(region.change, unit),
      region.ratio === undefined ? region.status : `${region.ratio.toFixed(2)}×`,
    ]),
  });
}

export async function showStacks(
  context: vscode.ExtensionContext,
  service: Service,
  unit: Unit,
  title: string,
): Promise<void> {
  const read = async (detail: StacksDetail): Promise<StacksState> => ({
    title,
    detail,
    stacks: await service.callWithProgress(`Taking the stacks of ${title}`, "debug/stacks", { ...unit, ...detail }),
  });
  const first = await read({ full: false, variables: false });
  const page = new Page<StacksState, StacksAction>(context, "stacks", `Stacks: ${title}`, async (action) => {
    if (action.type === "open") await openSource(action.file, action.line);
    else await page.showOrRestore(read(action.detail));
  });
  page.show(first);
}

export async function showProcesses(
  context: vscode.ExtensionContext,
  service: Service,
  unit: Unit,
  title: string,
): Promise<void> {
  const found = await service.callWithProgress(`Finding the ranks of ${title}`, "job/processes", unit);
  showTable(context, {
    title: `Processes: ${title}`,
    summary: count(found.processes.length, "rank"),
    notes: [
      ...(found.missing ? [`These ranks were not found: ${found.missing}`] : []),
      ...(found.unsearched ?? []).map(({ host, reason }) => `${host} was not searched: ${reason}`),
      ...(found.warnings ?? []),
    ],
    heads: ["Rank", "Node", "Process id", "Program"],
    rows: found.processes.map(({ rank, host, pid, program = "" }) => [String(rank), host, String(pid), program]),
  });
}
