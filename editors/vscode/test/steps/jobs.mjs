// Batch scripts, and what can be done to a job.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import {
  act,
  actFromMenu,
  activeTab,
  click,
  command,
  dialogButton,
  listedNotice,
  notice,
  output,
  page,
  pageOf,
  rows,
  shoot,
  until,
} from "../editor.mjs";
import { buildOnCluster, CLUSTER_HOME, iconIs, job, markup, openScript, showViews, STATE_HOME } from "../project.mjs";

function servicePids() {
  return readdirSync("/proc").filter((pid) => {
    try {
      return (
        readFileSync(`/proc/${pid}/cmdline`, "utf8").endsWith("\0serve\0") &&
        readFileSync(`/proc/${pid}/environ`, "utf8").includes(`XDG_STATE_HOME=${STATE_HOME}\0`)
      );
    } catch {
      return false;
    }
  });
}

export default {
  async "submits a batch script, and holds, releases and follows jobs"() {
    await buildOnCluster();
    const script =
      `#SBATCH --nodes=2 --exclusive --time=20\ncd heat\n` +
      `mpicc -g -Iinclude -DGREETING='""' -o ../long src/main.c libheat.a -lstdc++ -lgfortran\n` +
      `echo 'began ${markup}'\nnice -n 19 mpiexec -n 2 --map-by node ../long 20000000 &\n`;
    await openScript("long.slurm", `${script}until [ -e ../go ]; do sleep 0.2; done\necho resumed\nwait\n`);
    await command("Slipway: Submit This Batch Script");
    await output(/began\s<img\ssrc=x>/).waitFor();
    await job("long.slurm", "running").waitFor();
    await openScript("next.slurm", `#SBATCH --job-name="${markup}"\nexit 3\n`);
    await command("Slipway: Submit This Batch Script");
    await act(job(markup, "queued"), "Hold Job", job(markup, "held"));

    await click(rows("Clusters", "short-1.q"), activeTab("forge"));
    const system = await pageOf("system");
    await system
      .getByRole("button", { name: /^n2: busy/ })
      .and(system.locator(".own"))
      .waitFor();
    await system.locator(".jobs", { hasText: "held" }).waitFor();
    assert.equal(await system.locator("img, a").count(), 0);
    await click(job("long.slurm", "running"), output(/began/));
    await command("Notifications: Clear All Notifications");
    await shoot("cluster");
    await act(job(markup, "held"), "Release Job", job(markup, "queued"));
  },

  async "shows the stacks of a running job"() {
    await act(job("long.slurm", "running"), "Show Stacks", activeTab("Stacks:"));
    const stacks = await pageOf("stacks");
    await stacks
      .getByRole("button", { name: /^main\.c/ })
      .or(stacks.getByText("main", { exact: true }))
      .first()
      .waitFor();
    assert.match(await stacks.locator("h2").first().innerText(), /^Ranks? 0/);
    await stacks.getByLabel("Variables").check();
    await stacks.getByRole("cell", { name: "sweeps", exact: true }).first().waitFor();
    await shoot("stacks");
  },

  async "lists a job's processes, attaches to them, and leaves them running"() {
    await actFromMenu(job("long.slurm", "running"), "Show Processes", activeTab("Processes:"));
    assert.match(await (await pageOf("table")).locator("tbody").innerText(), /^0\s+n1\s+\d+[^]*\n1\s+n2\s+\d+/);
    const paused = (rank) => rows("Call Stack", new RegExp(`^rank ${rank} on n\\d\\s*Paused`, "i"));
    await actFromMenu(job("long.slurm", "running"), "Attach Debugger to Job", paused(0));
    await shoot("attach");
    await command("Debug: Disconnect");
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
    await showViews();
    await job("long.slurm", "running").waitFor();
  },

  async "restarts a service that has died, and shows the same jobs"() {
    // Rows are not in the document in the order that they are shown in.
    const names = async () => (await rows("Jobs", /./).locator(".label-name").allInnerTexts()).sort().join();
    const before = await names();
    // For a moment, a child that the service starts looks like the service.
    let killed;
    await until("one service", () => (killed = servicePids()).length === 1);
    process.kill(Number(killed[0]), "SIGKILL");
    await until("another service", () => servicePids().some((pid) => pid !== killed[0]));
    // The login outlasts the service, so nothing is asked.
    writeFileSync(`${CLUSTER_HOME}/go`, "");
    await click(job("long.slurm", "running"), output(/^began[^]*resumed/));
    assert.equal((await output(/resumed/).innerText()).match(/began/g).length, 1);
    await iconIs("green");
    await job("long.slurm", /^long\.slurm\s*running/).waitFor();
    await until("the same jobs", async () => (await names()) === before);
  },

  async "cancels a job, and keeps its successor's name text"() {
    await act(job("long.slurm", "running"), "Cancel Job", dialogButton("Cancel the Job"));
    await dialogButton("Cancel the Job").click();
    await job("long.slurm", "cancelled").waitFor();
    await job(markup, "failed (exit code 3)").waitFor();
    await listedNotice("exit code 3");
    assert.equal(await notice("exit code 3").locator(".notification-list-item-message a").count(), 0);
    await command("Notifications: Clear All Notifications");
  },
};
