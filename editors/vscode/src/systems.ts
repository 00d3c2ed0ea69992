// Keeps the queues, nodes and jobs of managers up to date, for as long as something shows them.
import type * as vscode from "vscode";
import type { Managers } from "./managers";
import type { SystemAction, SystemState } from "./messages";
import { Page } from "./page";
import type { SystemUpdate } from "./protocol";
import type { Service } from "./service";
import * as tell from "./tell";

class System {
  latest?: SystemUpdate;
  /** Why this is not up to date. */
  staleReason?: string = "Asking the scheduler…";

  apply(update: SystemUpdate): void {
    this.latest = update;
    this.staleReason = update.stale ? `This is the last that is known. ${update.error ?? ""}` : undefined;
  }
}

export class Systems {
  private readonly watched = new Map<string, System>();
  private readonly pages = new Map<string, Page<SystemState, SystemAction>>();
  private readonly opened = new Map<string, SystemState["opened"]>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly service: Service,
    private readonly managers: Managers,
  ) {
    managers.queuesOf = (name) => this.watched.get(name)?.latest?.queues ?? [];
    managers.onChanged(() => this.reconcile());
    managers.tree.view.onDidChangeVisibility(() => this.reconcile());
    service.on("manager/updated", (update) => {
      this.watched.get(update.name)?.apply(update);
      this.draw(update.name);
    });
  }

  /** Watching costs the scheduler queries, so it ends when nobody looks. */
  private reconcile(): void {
    for (const name of new Set([...this.managers.all.keys(), ...this.watched.keys(), ...this.pages.keys()])) {
      const state = this.managers.all.get(name)?.state;
      const shown = this.managers.tree.view.visible || this.pages.has(name);
      if (shown && state === "running" && !this.watched.has(name)) {
        void this.watch(name);
      } else if ((!shown || state === undefined || state === "stopped") && this.watched.delete(name)) {
        // It may have ended with the manager or the service.
        this.service.call("manager/unwatch", { name }).catch(() => undefined);
      }
      this.draw(name);
    }
  }

  private async watch(name: string): Promise<void> {
    const system = new System();
    this.watched.set(name, system);
    try {
      system.apply(await this.service.call("manager/watch", { name, whole: true }));
    } catch (failure) {
      system.staleReason = tell.messageOf(failure);
      setTimeout(() => {
        if (this.watched.get(name) === system && this.watched.delete(name)) this.reconcile();
      }, 30_000);
    }
    this.draw(name);
  }

  private draw(name: string): void {
    this.managers.tree.redraw();
    const system = this.watched.get(name);
    const manager = this.managers.all.get(name);
    this.pages.get(name)?.show({
      name,
      system: system?.latest,
      opened: this.opened.get(name),
      staleReason: manager?.error ?? (system ? system.staleReason : "Not connected."),
      connected: manager?.state === "running" || manager?.state === "starting",
    });
  }

  private async track(manager: string, nativeId: string): Promise<void> {
    const { id } = await this.service.callWithProgress(`Looking for job ${nativeId}`, "job/adopt", {
      manager,
      nativeId,
    });
    // The next update may be a poll interval away.
    for (const job of this.watched.get(manager)?.latest?.jobs ?? []) if (job.nativeId === nativeId) job.id = id;
  }

  private async openDetails(name: string, key: string): Promise<void> {
    const title = `Asking about job ${key}`;
    const { details } = await this.service.callWithProgress(title, "manager/jobDetails", { name, job: key });
    this.opened.set(name, { key, details });
  }

  private async act(name: string, action: SystemAction): Promise<void> {
    switch (action.type) {
      case "connect":
        await this.managers.start(name);
        break;
      case "track":
        await this.track(name, action.nativeId);
        break;
      case "details":
        await this.openDetails(name, action.key);
        break;
      case "closeDetails":
        this.opened.delete(name);
    }
    this.draw(name);
  }

  show(name: string): void {
    if (!this.pages.has(name)) {
      const act = (action: SystemAction): Promise<void> => this.act(name, action);
      const page = new Page<SystemState, SystemAction>(this.context, "system", name, act);
      this.pages.set(name, page);
      page.onClosed(() => {
        this.pages.delete(name);
        this.opened.delete(name);
        this.reconcile();
      });
    }
    this.pages.get(name)?.reveal();
    this.reconcile();
  }
}
