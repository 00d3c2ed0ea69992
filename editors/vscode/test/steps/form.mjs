// The form of a launch, and slipway.toml.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { click, output, page, pageOf, rows, shoot } from "../editor.mjs";
import { editLaunch, job, PROJECT } from "../project.mjs";

export default {
  async "fills in a launch, saves it and runs it"() {
    rmSync(`${PROJECT}/slipway.toml`);
    await page.getByRole("button", { name: "New Launch", exact: true }).click();
    const form = await pageOf("form");
    const field = (label) => form.getByLabel(label, { exact: true });
    // The fields are drawn anew when the queues arrive and when the sync is switched, which would lose a click.
    await field("Queue").and(form.locator("select")).waitFor();
    const switchSync = async () => {
      const box = await field("Sync the project").elementHandle();
      await box.click();
      await box.waitForElementState("hidden");
    };
    await field("Launch").fill("solve");
    await field("Program").fill("./heat");
    await field("Build command").fill("make");
    // Isolation applies to a build alone too, so it leaves the sync switched off.
    const isolation = form.locator("aside", { hasText: "the job gets a copy of cwd" });
    await switchSync();
    await field("Run in a copy of the folder").check();
    await isolation.waitFor();
    assert.equal(await field("Sync the project").isChecked(), false);
    await switchSync();
    await field("Run in a copy of the folder").uncheck();
    await isolation.waitFor({ state: "hidden" });
    await field("Ranks").fill("4");
    await field("Nodes").fill("2");
    await field("Queue").selectOption("batch");
    assert.deepEqual(await field("Queue").locator("option").allInnerTexts(), ["default", "batch", "short-1.q"]);
    await field("Walltime").fill("1:30");
    await form
      .locator(".field", { has: form.locator("[aria-invalid=true]") })
      .filter({ hasText: "Walltime" })
      .getByText("different things")
      .waitFor();
    assert.ok(await form.getByRole("button", { name: "Run", exact: true }).isDisabled());
    await shoot("mistake");
    await field("Walltime").fill("9m");
    await form
      .locator("aside > pre", { hasText: /--partition=batch/ })
      .filter({ hasText: "--time=00:09:00" })
      .waitFor();
    await shoot("form");
    await form.getByRole("button", { name: "Run", exact: true }).click();
    await output(/warm\s1/).waitFor();
    await job("solve", "completed").waitFor();
    await rows("Launches", "solve").filter({ hasText: "4 ranks · forge" }).waitFor();
    assert.match(readFileSync(`${PROJECT}/slipway.toml`, "utf8"), /\[launch\.solve\][^]*walltime = "9m"/);
  },

  async "shows an edit of slipway.toml in the open form"() {
    editLaunch('"9m"', '"8m"');
    const form = await pageOf("form");
    // A click on the launch reads it again, should the watcher be slow.
    await click(rows("Launches", "solve"), form.locator("aside > pre", { hasText: "--time=00:08:00" }));
    assert.equal(await form.getByLabel("Walltime", { exact: true }).inputValue(), "8m");
  },
};
