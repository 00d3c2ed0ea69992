// The pages about one job: its profile, and its stacks.
import * as vscode from "vscode";
import type { Margin } from "./margin";
import type { ProfileAction, ProfileState, StacksAction, StacksDetail, StacksState } from "./messages";
import { openSource, Page } from "./page";
import type { Params, Service } from "./service";
import * as tell from "./tell";

interface Unit {
  id: string;
  task?: number;
}

export async function showProfile(
  context: vscode.ExtensionContext,
  service: Service,
  margin: Margin,
  unit: Unit,
  title: string,
): Promise<void> {
  let query: Params<"profile/report"> = unit;
  let hasLines = false;
  const read = async (wanted: typeof query): Promise<ProfileState> => {
    const report = await service.callWithProgress(`Reading the profile of ${title}`, "profile/report", wanted);
    query = wanted;
    hasLines = report.hottest !== undefined;
    margin.choose(title, query, hasLines);
    return { title, report, rank: query.rank };
  };
  const first = await read(query);
  const page = new Page<ProfileState, ProfileAction>(context, "profile", `Profile: ${title}`, async (action) => {
    switch (action.type) {
      case "open":
        // Another run's page may have been opened since.
        margin.choose(title, query, hasLines);
        await openSource(action.file, action.line);
        break;
      case "narrow":
        page.show(await read({ ...unit, metric: action.metric, rank: action.rank }));
        break;
      case "export":
        await exportPage(service, query);
    }
  });
  page.show(first);
}

async function exportPage(service: Service, query: Params<"profile/report">): Promise<void> {
  const project = vscode.workspace.workspaceFolders?.[0]?.uri;
  const file = await vscode.window.showSaveDialog({
    defaultUri: project && vscode.Uri.joinPath(project, "profile.html"),
    filters: { Page: ["html"] },
  });
  if (!file) return;
  const { output } = await service.callWithProgress("Writing the page", "profile/export", {
    ...query,
    format: "html",
    output: file.fsPath,
    editor: vscode.env.uriScheme,
  });
  tell.info(`The profile is in ${output}.`, { Open: () => vscode.env.openExternal(file) });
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
    else page.show(await read(action.detail));
  });
  page.show(first);
}
