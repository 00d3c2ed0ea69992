// Scaling studies: one launch profiled on several numbers of ranks, and the page of their speed-up.
import type * as vscode from "vscode";
import { chooseRemedy } from "./conflict";
import { pageFrom, showExported } from "./exported";
import type { Jobs } from "./jobs";
import type { Saved } from "./launches";
import type { Job, Launch, StudyPlan } from "./protocol";
import type { Runner } from "./runner";
import { detailsOf, type Service } from "./service";
import * as tell from "./tell";
import { nameOf } from "./words";

export class Studies {
  constructor(
    private readonly service: Service,
    private readonly jobs: Jobs,
    private readonly runner: Runner,
  ) {}

  async start(saved: Saved): Promise<void> {
    const sizes = await askForSizes(saved.name, saved.launch.resources?.ranks);
    const launch = sizes && (await this.runner.profiled(saved));
    if (launch) await this.run(launch, saved.folder.uri.fsPath, sizes);
  }

  private async run(launch: Launch, directory: string, sizes: number[]): Promise<void> {
    const name = launch.name ?? "";
    const plan = await this.service.call("launch/scale", { launch, directory, sizes });
    for (const warning of plan.warnings ?? []) tell.warning(`${name}: ${warning}`);
    let ended;
    try {
      const title = `Scaling study of ${name}`;
      ended = await tell.progress(title, (report, token) => this.runAll(name, plan, report, token));
    } catch (failure) {
      const conflict = detailsOf(failure)?.conflict;
      if (!conflict) throw failure;
      const sync = await chooseRemedy(name, tell.messageOf(failure), conflict);
      if (sync) await this.run({ ...launch, sync }, directory, sizes);
      return;
    }
    if (ended) await this.show(ended);
  }

  /** Returns the jobs once all have ended, or nothing if the study was given up. Then none of them goes on. */
  private async runAll(
    name: string,
    plan: StudyPlan,
    report: (text: string) => void,
    token: vscode.CancellationToken,
  ): Promise<Job[] | undefined> {
    const submitted: Job[] = [];
    const cancelled = new Promise<void>((resolve) => token.onCancellationRequested(() => resolve()));
    try {
      for (const params of plan.jobs) {
        const submit = (): Promise<Job> => this.service.callReporting("job/submit", params, report, token);
        const job = await this.runner.send(params.id, name, submit);
        submitted.push(job);
        if (job.reason === "build") throw new Error(`The study of ${name} has ended, since its build failed.`);
        report(`${submitted.length} of ${plan.jobs.length} sizes are submitted`);
        if (!plan.chained) await Promise.race([this.jobs.ended(job), cancelled]);
        if (token.isCancellationRequested) return undefined;
      }
      for (const [done, job] of submitted.entries()) {
        report(`${done} of ${submitted.length} sizes have ended`);
        await Promise.race([this.jobs.ended(job), cancelled]);
      }
      return token.isCancellationRequested ? undefined : submitted;
    } finally {
      // From the last to the first, since the end of each would let the next one start.
      for (const { id } of submitted.toReversed()) {
        if (!this.jobs.all.get(id)?.final) await this.service.call("job/cancel", { id });
      }
    }
  }

  /** Asks for profiled jobs of several sizes, such as those of a study that has outlasted its window. */
  async pickAndShow(first?: Job): Promise<void> {
    const choices = this.jobs.choices("profile").map((each) => ({ ...each, picked: each.value.id === first?.id }));
    const picked = await tell.pickMany("Which runs of one problem, on different numbers of ranks?", choices);
    if (picked) await this.show(picked);
  }

  private async show(jobs: Job[]): Promise<void> {
    const ids = jobs.map(({ id }) => id);
    const html = await pageFrom((output) =>
      this.service.callWithProgress("Reading the profiles", "profile/scaling", { ids, output }),
    );
    showExported({ title: `Scaling: ${jobs[0] ? nameOf(jobs[0]) : ""}`, fileName: "scaling.html", html });
  }
}

/** It suggests the powers of two below the launch's own size, and that size. */
async function askForSizes(name: string, ranks = 4): Promise<number[] | undefined> {
  const suggested = [1];
  for (let size = 2; size < ranks; size *= 2) suggested.push(size);
  const text = await tell.ask({
    title: `Scaling study of ${name}`,
    prompt: "The numbers of ranks to run the same problem on",
    value: [...suggested, Math.max(ranks, 2)].join(", "),
    check: (typed) => (/^\s*\d+([\s,]+\d+)+\s*$/.test(typed) ? undefined : "Give two or more, such as 1, 2, 4, 8."),
  });
  return text?.match(/\d+/g)?.map(Number);
}
