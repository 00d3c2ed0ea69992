// The form of one launch. The service checks each change, and renders the script beside it.
import type * as vscode from "vscode";
import { layOut, toolOf } from "./fields";
import type { Launches, Saved } from "./launches";
import type { Managers } from "./managers";
import type { FormAction, FormState, Section } from "./messages";
import { Page } from "./page";
import { detailsOf, type Service } from "./service";
import * as tell from "./tell";

export interface FormDependencies {
  context: vscode.ExtensionContext;
  service: Service;
  managers: Managers;
  launches: Launches;
  start(how: "run" | "debug" | "profile", saved: Saved): Promise<unknown>;
}

const open = new Set<Form>();

/** Shows the form of a saved launch, or of a new one. */
export async function showForm(parts: FormDependencies, folder: vscode.WorkspaceFolder, saved?: Saved): Promise<void> {
  const shown = [...open].find(
    (form) => form.stored?.folder.uri.fsPath === folder.uri.fsPath && form.stored.name === saved?.name,
  );
  if (shown && saved) {
    shown.page.reveal();
    return shown.reload();
  }
  if (saved) return new Form(parts, saved, saved).refresh();
  const manager = parts.managers.clusters[0];
  // On a cluster behind SSH, a project is of no use until it has been copied there.
  const launch = parts.managers.all.get(manager ?? "")?.host ? { manager, sync: {}, cwd: folder.name } : { manager };
  await showDraft(parts, { folder, name: "run", launch });
}

/** Shows the form of a launch that is not saved yet. Its name gets a number if the project has it already. */
export async function showDraft(parts: FormDependencies, draft: Saved): Promise<void> {
  const taken = (await parts.launches.of(draft.folder).catch(() => [])).map(({ name }) => name);
  let name = draft.name;
  for (let number = 2; taken.includes(name); number++) name = `${draft.name}${number}`;
  await new Form(parts, { ...draft, name }).refresh();
}

class Form {
  readonly page: Page<FormState, FormAction>;
  /** Which tools the sections are for. */
  private layout = "";
  private sections: Section[] = [];
  private choices: Record<string, string[] | undefined> = {};
  /** The manager and profiler whose choices they are. */
  private choicesKey?: string;
  /** Why the choices could not be loaded. */
  private choicesError?: string;
  private revision = 0;
  /** The stored launch as the service spells it, by which an edit of the file is noticed. */
  private inFile?: string;
  private edited = false;
  /** Reads and writes of the file take turns, so that the form's own write is not taken for an edit. */
  private fileAccess: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly parts: FormDependencies,
    private draft: Saved,
    public stored?: Saved,
  ) {
    this.inFile = stored && JSON.stringify(stored.launch);
    this.page = new Page(parts.context, "form", `Launch: ${draft.name}`, (action) => this.act(action));
    open.add(this);
    const listening = [
      parts.launches.onChanged(() => void tell.attempt(() => this.reload())),
      parts.managers.onChanged(() => {
        // A login that failed or was cancelled has since succeeded.
        const running = parts.managers.all.get(this.draft.launch.manager ?? "local")?.state === "running";
        if (this.choicesError && running) void this.loadChoices();
        else if (parts.managers.all.size > 0 && this.layoutKey() !== this.layout) {
          void tell.attempt(() => this.refresh());
        }
      }),
    ];
    this.page.onClosed(() => {
      open.delete(this);
      for (const listener of listening) listener.dispose();
      // VS Code cannot ask before it closes a page.
      if (this.edited && !this.isSaved) {
        tell.warning(`The launch ${this.draft.name} was closed with changes that are not saved.`, {
          Reopen: () => this.reopen(),
        });
      }
    });
  }

  private reopen(): Promise<void> {
    const form = new Form(this.parts, this.draft, this.stored);
    form.inFile = this.inFile;
    form.edited = true;
    return form.reload();
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.fileAccess.then(work);
    this.fileAccess = done.catch(() => undefined);
    return done;
  }

  private get isSaved(): boolean {
    return (
      this.stored?.name === this.draft.name && JSON.stringify(this.stored.launch) === JSON.stringify(this.draft.launch)
    );
  }

  /** Takes over what is in the file, unless that would lose the user's changes. */
  async reload(): Promise<void> {
    await this.inTurn(async () => {
      if (!this.stored) return;
      const now = await this.parts.launches.read(this.stored).catch((failure: unknown) => {
        if (detailsOf(failure)?.kind === "notFound") this.stored = undefined;
      });
      if (!now || JSON.stringify(now.launch) === this.inFile || !this.isSaved) return;
      this.draft = this.stored = now;
      this.inFile = JSON.stringify(now.launch);
    });
    await this.refresh();
  }

  private async act({ type, name, launch }: FormAction): Promise<void> {
    const draft = { ...this.draft, name, launch };
    this.draft = draft;
    this.edited = true;
    const saved = type !== "change" && (await tell.attempt(() => this.inTurn(() => this.save(draft))));
    await this.refresh();
    if (saved && type !== "save") await this.parts.start(type, draft);
  }

  private async save(draft: Saved): Promise<boolean> {
    const { launches } = this.parts;
    const own = draft.name === this.stored?.name;
    const inFile = draft.name === "" ? undefined : await this.readAsText(draft);
    const asLastRead = own && inFile === this.inFile;
    if (inFile !== undefined && !asLastRead) {
      const why = own
        ? "It has been changed in slipway.toml since this form read it."
        : "slipway.toml has one of that name.";
      if (!(await tell.confirm(`Replace the launch ${draft.name}?`, why, "Replace"))) return false;
    }
    // The file may spell the same launch in its own way.
    if (asLastRead && JSON.stringify(draft.launch) === JSON.stringify(this.stored?.launch)) return true;
    await launches.save(draft);
    this.inFile = JSON.stringify((await launches.read(draft)).launch);
    this.stored = draft;
    return true;
  }

  /** Returns the launch of that name as the file now has it, if it has one. */
  private async readAsText(saved: Saved): Promise<string | undefined> {
    try {
      return JSON.stringify((await this.parts.launches.current(saved)).launch);
    } catch (failure) {
      if (detailsOf(failure)?.kind !== "notFound") throw failure;
      return undefined;
    }
  }

  private layoutKey(): string {
    const { launch } = this.draft;
    return JSON.stringify([
      launch.manager,
      launch.launcher,
      launch.allocation !== undefined,
      toolOf(launch.profile),
      toolOf(launch.debug),
      [...this.parts.managers.all.keys()],
    ]);
  }

  async refresh(): Promise<void> {
    const revision = ++this.revision;
    const { service, managers } = this.parts;
    const { folder, name, launch } = this.draft;
    const layout = this.layoutKey();
    // Without a service the fields stay as they are, and the preview says why.
    const keepsLayout = layout === this.layout || (!service.running && this.layout !== "");
    const sections = keepsLayout ? this.sections : await layOut(service, launch, [...managers.all.keys()]);
    const state: Pick<FormState, "problems" | "preview"> = { problems: [] };
    try {
      state.preview = await service.call("job/preview", { launch: { name, ...launch }, directory: folder.uri.fsPath });
    } catch (failure) {
      const problems = detailsOf(failure)?.problems ?? [{ key: "", message: tell.messageOf(failure) }];
      state.problems = problems.map(({ key, message }) => ({ key: key.replace(/^launch\./, ""), message }));
    }
    if (revision !== this.revision) return;
    if (name === "") state.problems.unshift({ key: "", message: "The launch needs a name." });
    if (!keepsLayout) {
      this.layout = layout;
      this.sections = sections;
    }
    const choicesKey = JSON.stringify([launch.manager, toolOf(launch.profile)]);
    if (choicesKey !== this.choicesKey) {
      this.choicesKey = choicesKey;
      this.choices = {};
      void this.loadChoices();
    }
    const listed = sections.map((section) => ({
      ...section,
      fields: section.fields.map((field) => ({
        ...field,
        choices: this.choices[field.path.join(".")] ?? field.choices,
      })),
    }));
    const notes = [...(state.preview?.warnings ?? []), ...(this.choicesError ? [this.choicesError] : [])];
    this.page.show({ ...state, name, launch, sections: listed, notes, saved: this.isSaved }, `Launch: ${name}`);
  }

  /** Asks the host for its queues and the like, which may take a login. */
  private async loadChoices(): Promise<void> {
    const choicesKey = this.choicesKey;
    this.choicesError = undefined;
    const { manager, profile } = this.draft.launch;
    const tools = [undefined, ...(toolOf(profile) ? [toolOf(profile)] : [])];
    const answers = await Promise.allSettled(
      tools.map((name) => this.parts.service.call("definition/choices", { manager, name })),
    );
    if (choicesKey !== this.choicesKey) return;
    this.choices = Object.fromEntries(
      answers.flatMap((answer) => (answer.status === "fulfilled" ? Object.entries(answer.value.choices) : [])),
    );
    this.choicesError =
      answers[0]?.status === "rejected"
        ? `The queues cannot be listed: ${tell.messageOf(answers[0].reason)}`
        : undefined;
    await tell.attempt(() => this.refresh());
  }
}
