// The form for one launch. The service lays it out, applies each edit, and renders the script beside it.
import * as vscode from "vscode";
import { browse } from "./browse";
import { type Launches, type Saved, saveProjectFile } from "./launches";
import type { Managers } from "./managers";
import type { FormAction, FormState, KeptForm } from "./messages";
import { Page } from "./page";
import type { FormEdit, FormField, FormLookup, LaunchDraft, LaunchForm, LaunchMode } from "./protocol";
import { detailsOf, type Service } from "./service";
import * as tell from "./tell";

export interface FormDependencies {
  context: vscode.ExtensionContext;
  service: Service;
  managers: Managers;
  launches: Launches;
  start(how: LaunchMode, saved: Saved): Promise<unknown>;
}

const open = new Set<Form>();

function formOf({ folder, name }: Saved): Form | undefined {
  return [...open].find((form) => form.shows(folder, name));
}

/** Shows the form of a saved launch, or of a new one. */
export async function showForm(parts: FormDependencies, folder: vscode.WorkspaceFolder, saved?: Saved): Promise<void> {
  const shown = saved && formOf(saved);
  if (shown) {
    shown.page.reveal();
    return shown.refresh();
  }
  const form = await parts.service.call("launch/form", { directory: folder.uri.fsPath, saved: saved?.name });
  await new Form(parts, folder, form.draft).refresh();
}

/** Shows the form of a launch that is not saved yet, and has no name. */
export async function showDraft(parts: FormDependencies, { folder, launch }: Omit<Saved, "name">): Promise<void> {
  const draft = { name: "", launch };
  const form = await parts.service.call("launch/form", { directory: folder.uri.fsPath, draft });
  await new Form(parts, folder, form.draft).refresh();
}

/** Brings back the forms that were open before the window was reloaded, with what was not saved. */
export function restoreForms(parts: FormDependencies): vscode.Disposable {
  return vscode.window.registerWebviewPanelSerializer("slipway.form", {
    async deserializeWebviewPanel(panel, kept: KeptForm | undefined) {
      const folder = vscode.workspace.workspaceFolders?.find(({ uri }) => uri.fsPath === kept?.directory);
      if (kept && folder) await new Form(parts, folder, kept.draft, panel).refresh();
      else panel.dispose();
    },
  });
}

export async function renameLaunch({ launches }: FormDependencies, saved: Saved): Promise<void> {
  const typed = await tell.ask({ title: "Rename Launch", prompt: "Its new name in slipway.toml.", value: saved.name });
  const newName = typed?.trim();
  if (newName !== undefined) await (formOf(saved) ?? launches).rename(saved, newName);
}

class Form {
  readonly page: Page<FormState, FormAction>;
  /** The service's last reply. */
  private form?: LaunchForm;
  /** What the service has yet to apply to the draft, and the number of the page's last action. */
  private edits: FormEdit[] = [];
  private received = 0;
  /** The name in the page's box, which the user may change while a request is under way. */
  private name: string;
  private edited: boolean;
  /** Each request starts from the draft of the one before. */
  private turn: Promise<unknown> = Promise.resolve();
  private refreshing?: Promise<void>;
  private choices: Record<string, string[] | undefined> = {};
  private lookups: FormLookup[] = [];
  /** Why the choices could not be loaded. */
  private choicesError?: string;

  constructor(
    private readonly parts: FormDependencies,
    private readonly folder: vscode.WorkspaceFolder,
    private draft: LaunchDraft,
    restored?: vscode.WebviewPanel,
  ) {
    this.name = draft.name;
    this.edited = restored !== undefined;
    this.page = new Page(parts.context, "form", `Launch: ${draft.name}`, (action) => this.act(action), restored);
    open.add(this);
    const listening = [
      parts.launches.onChanged(() => void this.refresh()),
      parts.managers.onChanged(() => {
        // A login that failed or was cancelled has since succeeded.
        if (this.choicesError && parts.managers.all.get(this.lookups[0]?.manager ?? "")?.state === "running") {
          this.lookups = [];
        }
        void this.refresh();
      }),
    ];
    this.page.onClosed(() => {
      open.delete(this);
      for (const listener of listening) listener.dispose();
      void this.offerToReopen();
    });
  }

  shows(folder: vscode.WorkspaceFolder, name: string): boolean {
    return this.folder.uri.fsPath === folder.uri.fsPath && this.draft.base?.name === name;
  }

  /** VS Code cannot ask before it closes a page. */
  private async offerToReopen(): Promise<void> {
    await this.turn;
    // The service has not seen what was typed while it was down.
    const isUnsaved = this.edits.length > 0 || this.name !== this.draft.name || this.form?.unsaved;
    if (!this.edited || !isUnsaved) return;
    tell.warning(`The launch ${this.name} was closed with changes that are not saved.`, {
      Reopen: () => new Form(this.parts, this.folder, { ...this.draft, name: this.name }).edit(...this.edits),
    });
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.turn.then(work);
    this.turn = done.catch(() => undefined);
    return done;
  }

  private async act(action: FormAction): Promise<void> {
    switch (action.type) {
      case "edit":
        this.received = action.number;
        return this.edit(action.edit);
      case "name":
        this.received = action.number;
        this.name = action.name;
        return this.edit();
      case "settled":
        await this.refresh();
        return this.loadChoices(this.form?.choices ?? []);
      case "browse":
        return this.pickFor(action.field);
      default: {
        const saved = await this.inTurn(() => this.save()).finally(() => this.refresh());
        if (saved && action.type !== "save") await this.parts.start(action.type, saved);
      }
    }
  }

  private edit(...edits: FormEdit[]): Promise<void> {
    this.edits.push(...edits);
    this.edited = true;
    return this.refresh();
  }

  private async pickFor({ key, title, browse: what }: FormField): Promise<void> {
    await this.turn;
    const picked = what && (await browse(this.parts.service, title, what, this.draft.launch));
    if (picked === undefined) return;
    await this.edit({ key, ...picked });
    await this.loadChoices(this.form?.choices ?? []);
  }

  /** Shows the form as it now is. Calls that come before the request is sent share it. */
  refresh(): Promise<void> {
    return (this.refreshing ??= this.inTurn(async () => {
      this.refreshing = undefined;
      const received = this.received;
      try {
        this.show(await this.applyEdits(), received);
      } catch (failure) {
        // Without a service the fields stay as they are, and their edits wait for it.
        const problems = [{ key: "", message: tell.messageOf(failure) }];
        if (this.form) this.show({ ...this.form, problems, preview: undefined }, -1);
      }
    }));
  }

  private async applyEdits(): Promise<LaunchForm> {
    const edits = [...this.edits];
    const draft = { ...this.draft, name: this.name };
    this.form = await this.parts.service.call("launch/form", { directory: this.folder.uri.fsPath, draft, edits });
    this.edits.splice(0, edits.length);
    this.draft = this.form.draft;
    return this.form;
  }

  private show(form: LaunchForm, applied: number): void {
    // While the user types, the host is asked again only about another manager or tool.
    const toolsOf = (lookups: FormLookup[]): string => JSON.stringify(lookups.map((l) => [l.manager, l.name]));
    if (toolsOf(form.choices) !== toolsOf(this.lookups)) {
      this.choices = {};
      void this.loadChoices(form.choices);
    }
    const sections = form.sections.map((section) => ({
      ...section,
      fields: section.fields.map((field) => withChoices(field, this.choices[field.key])),
    }));
    const notes = [...(form.preview?.warnings ?? []), ...(this.choicesError ? [this.choicesError] : [])];
    const directory = this.folder.uri.fsPath;
    this.page.show({ ...form, sections, notes, applied, directory }, `Launch: ${form.draft.name}`);
  }

  /** Returns the launch once slipway.toml has it, or undefined if the user keeps what is there. */
  private async save(): Promise<Saved | undefined> {
    const { service, launches } = this.parts;
    await saveProjectFile(this.folder);
    const { draft, unsaved } = await this.applyEdits();
    if (unsaved) {
      try {
        await launches.save(this.folder, draft);
      } catch (failure) {
        if (detailsOf(failure)?.kind !== "conflict") throw failure;
        const question = `Replace the launch ${draft.name}?`;
        if (!(await tell.confirm(question, tell.messageOf(failure), "Replace"))) return undefined;
        await launches.save(this.folder, draft, true);
      }
      this.draft = (await service.call("launch/form", { directory: this.folder.uri.fsPath, saved: draft.name })).draft;
    }
    return { folder: this.folder, name: draft.name, launch: this.draft.launch };
  }

  /** Renames the saved launch, and keeps the form's changes to it. */
  async rename(saved: Saved, newName: string): Promise<void> {
    await this.inTurn(async () => {
      await this.parts.launches.rename(saved, newName);
      this.name = newName;
      this.draft = { ...this.draft, base: { ...this.draft.base, name: newName } };
    });
    await this.refresh();
  }

  /** Asks the host for its queues and the like, which may take a login, unless it has been asked just that. */
  private async loadChoices(lookups: FormLookup[]): Promise<void> {
    if (JSON.stringify(lookups) === JSON.stringify(this.lookups)) return;
    this.lookups = lookups;
    this.choicesError = undefined;
    const answers = await Promise.allSettled(lookups.map((l) => this.parts.service.call("definition/choices", l)));
    if (lookups !== this.lookups) return;
    this.choices = Object.fromEntries(
      answers.flatMap((answer) => (answer.status === "fulfilled" ? Object.entries(answer.value.choices) : [])),
    );
    if (answers[0]?.status === "rejected") {
      this.choicesError = `The queues cannot be listed: ${tell.messageOf(answers[0].reason)}`;
    }
    await this.refresh();
  }
}

/** A field becomes a list once the host has named its values. */
function withChoices(field: FormField, names: string[] = []): FormField {
  if (field.widget !== "text" || names.length === 0) return field;
  const placeholder = field.placeholder ? `default: ${field.placeholder}` : "default";
  return { ...field, widget: "choice", placeholder, choices: [...new Set(["", ...names, field.text])] };
}
