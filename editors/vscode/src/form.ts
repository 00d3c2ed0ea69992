// The form of one launch. The service checks each change, and renders the script beside it.
import type * as vscode from "vscode";
import { layOut, toolOf } from "./fields";
import type { Launches, Saved } from "./launches";
import type { Managers } from "./managers";
import type { FormAction, FormState, Section } from "./messages";
import { Page } from "./page";
import { detailsOf, type Service } from "./service";
import * as tell from "./tell";

export interface Surroundings {
  context: vscode.ExtensionContext;
  service: Service;
  managers: Managers;
  launches: Launches;
  start(how: "run" | "debug" | "profile", saved: Saved): Promise<unknown>;
}

const open = new Set<Form>();

/** Shows the form of a saved launch, or of a new one. */
export async function showForm(around: Surroundings, folder: vscode.WorkspaceFolder, saved?: Saved): Promise<void> {
  const shown = [...open].find((form) => form.stored?.folder.uri.fsPath === folder.uri.fsPath && form.stored.name === saved?.name);
  if (shown && saved) return shown.reload(saved);
  const taken = (await around.launches.of(folder).catch(() => [])).map(({ name }) => name);
  let name = "run";
  for (let number = 2; taken.includes(name); number++) name = `run${number}`;
  const manager = around.managers.clusters[0];
  // On a cluster behind SSH, a project is of no use until it has been copied there.
  const launch = around.managers.all.get(manager ?? "")?.host ? { manager, sync: {}, cwd: folder.name } : { manager };
  await new Form(around, saved ?? { folder, name, launch }, saved).refresh();
}

class Form {
  private readonly page: Page<FormState, FormAction>;
  /** Which tools the sections are for. */
  private layout = "";
  private sections: Section[] = [];
  private choices: Record<string, string[] | undefined> = {};
  private unlisted?: string;
  private revision = 0;

  constructor(private readonly around: Surroundings, private draft: Saved, public stored?: Saved) {
    this.page = new Page(around.context, "form", `Launch: ${draft.name}`, (action) => this.act(action));
    open.add(this);
    this.page.onClosed(() => open.delete(this));
  }

  private get isSaved(): boolean {
    return this.stored?.name === this.draft.name && JSON.stringify(this.stored.launch) === JSON.stringify(this.draft.launch);
  }

  /** Takes over what is in the file, unless that would lose the user's changes. */
  async reload(saved: Saved): Promise<void> {
    if (this.isSaved) this.draft = this.stored = saved;
    this.page.reveal();
    await this.refresh();
  }

  private async act({ type, name, launch }: FormAction): Promise<void> {
    this.draft = { ...this.draft, name, launch };
    const draft = this.draft;
    const saved = type !== "change" && (await this.save(draft));
    await this.refresh();
    if (saved && type !== "save") await this.around.start(type, draft);
  }

  private async save(draft: Saved): Promise<boolean> {
    const others = draft.name === this.stored?.name ? [] : await this.around.launches.of(draft.folder);
    if (others.some(({ name }) => name === draft.name) && !(await tell.confirm(`Replace the launch ${draft.name}?`, "slipway.toml has one of that name.", "Replace"))) return false;
    await this.around.launches.save(draft);
    this.stored = draft;
    return true;
  }

  async refresh(): Promise<void> {
    const revision = ++this.revision;
    const { service, managers } = this.around;
    const { folder, name, launch } = this.draft;
    const layout = JSON.stringify([launch.manager, launch.launcher, toolOf(launch.profile), toolOf(launch.debug), [...managers.all.keys()]]);
    const sections = layout === this.layout ? this.sections : await layOut(service, launch, [...managers.all.keys()]);
    const state: Pick<FormState, "problems" | "preview"> = { problems: [] };
    try {
      state.preview = await service.call("job/preview", { launch: { name, ...launch }, directory: folder.uri.fsPath });
    } catch (failure) {
      const problems = detailsOf(failure)?.problems ?? [{ key: "", message: tell.messageOf(failure) }];
      state.problems = problems.map(({ key, message }) => ({ key: key.replace(/^launch\./, ""), message }));
    }
    if (revision !== this.revision) return;
    if (layout !== this.layout) {
      [this.layout, this.sections] = [layout, sections];
      void this.list(layout);
    }
    const listed = sections.map((section) => ({ ...section, fields: section.fields.map((field) => ({ ...field, choices: this.choices[field.path.join(".")] ?? field.choices })) }));
    const notes = [...(state.preview?.warnings ?? []), ...(this.unlisted ? [this.unlisted] : [])];
    this.page.show({ ...state, name, launch, sections: listed, notes, saved: this.isSaved }, `Launch: ${name}`);
  }

  /** Asks the host for its queues and the like, which may take a login. */
  private async list(layout: string): Promise<void> {
    const { manager, profile } = this.draft.launch;
    const tools = [undefined, ...(toolOf(profile) ? [toolOf(profile)] : [])];
    const answers = await Promise.allSettled(tools.map((name) => this.around.service.call("definition/choices", { manager, name })));
    if (layout !== this.layout) return;
    this.choices = Object.fromEntries(answers.flatMap((answer) => (answer.status === "fulfilled" ? Object.entries(answer.value.choices) : [])));
    this.unlisted = answers[0]?.status === "rejected" ? `The queues cannot be listed: ${tell.messageOf(answers[0].reason)}` : undefined;
    await tell.attempt(() => this.refresh());
  }
}
