// What a submission shows: once, for an array, when it is refused, and again.
import assert from "node:assert/strict";
import {
  act,
  actFromMenu,
  buttonOf,
  choose,
  click,
  command,
  output,
  page,
  quickInput,
  rows,
  shoot,
} from "../editor.mjs";
import { addLaunch, job, openScript, shell } from "../project.mjs";

export default {
  async "submits once on a double click, and again on a later click"() {
    const launch = await addLaunch("twice", ['manager = "forge"', ...shell("echo ran >> runs; wc -l < runs")]);
    await buttonOf(launch, "Run Launch").evaluate((button) => [button.click(), button.click()]);
    await job(/^twice/, "completed").waitFor();
    assert.equal(await rows("Jobs", /^twice/).count(), 1);
    // Only time tells a second run from a double click.
    await page.waitForTimeout(600);
    await act(launch, "Run Launch", output(/^2\s*\[completed\]/));
  },

  async "shows what an ended job has used, and runs it again from its menu"() {
    await rows("Jobs", /^twice\s*completed/).nth(1).waitFor();
    await click(job(/^twice/, "completed"), rows("Jobs", /^twice/).and(page.locator(".focused")));
    await page.keyboard.press("Control+K");
    await page.keyboard.press("Control+I");
    await page.locator(".monaco-hover", { hasText: /twice[^]*ended[^]*time: \d/ }).waitFor();
    await shoot("usage");
    await page.keyboard.press("Escape");
    await actFromMenu(job(/^twice/, "completed"), "Run Again", output(/^3\s*\[completed\]/));
  },

  async "shows an array's output task after task, and runs its failed task again"() {
    const code = 'echo "part $SLIPWAY_TASK"; [ "$SLIPWAY_TASK" != 2 ] || ! mkdir tried';
    const launch = await addLaunch("sweep", ['manager = "forge"', 'array = "1-2"', ...shell(code)]);
    await act(launch, "Run Launch", output(/\[task\s1\]\s*part\s1\s*\[task\s2\]\s*part\s2\s*\[failed/));
    await shoot("array");
    await actFromMenu(job(/^sweep/, "failed"), "Follow One Task's Output…", quickInput.getByText("Which task?"));
    await choose(/^1$/);
    await output(/^part\s1\s*\[completed\]/).waitFor();
    await actFromMenu(job(/^sweep/, "failed"), "Run Failed Tasks Again", output(/^\[task\s2\][^]*\[completed/));
  },

  async "shows why the scheduler has refused a job"() {
    await openScript("refused.slurm", "#SBATCH --partition=absent\ntrue\n");
    await command("Slipway: Submit This Batch Script");
    await output(/\[failed[^]*invalid\spartition/i).waitFor();
    await shoot("refused");
  },
};
