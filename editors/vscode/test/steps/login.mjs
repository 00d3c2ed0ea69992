// Adding a cluster behind a gateway, with a one-time code. Every run begins with this.
import assert from "node:assert/strict";
import { choose, click, dialogButton, open, page, pageOf, quickInput, rows } from "../editor.mjs";
import { CODE, codePrompt, forge, iconIs, showViews } from "../project.mjs";

export default {
  async "opens the editor"() {
    await open();
    await showViews();
  },

  async "adds a manager from the SSH aliases, and logs in"() {
    await click(rows("Clusters", "Add a cluster"), quickInput.getByText("where is its login node"));
    await choose("forge");
    for (const hop of ["gw1", "forge"]) {
      await page.locator(".monaco-dialog-box .dialog-message-detail", { hasText: hop }).waitFor();
      await dialogButton("Trust").click();
    }
    await codePrompt.waitFor();
    await quickInput.locator("input[type=password]").fill(CODE);
    await quickInput.locator("input[type=password]").press("Enter");
    await forge.filter({ hasText: "slurm · running · logged in" }).waitFor();
    await iconIs("green");
    await pageOf("system");
    const local = rows("Clusters", /^local/).first();
    assert.match(await local.innerText(), /stopped/);
  },
};
