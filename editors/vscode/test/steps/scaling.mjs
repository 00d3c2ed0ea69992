// Several profiles of one launch: a scaling study, and a comparison.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  actFromMenu,
  activeTab,
  choose,
  command,
  frameWith,
  notice,
  page,
  pageOf,
  quickInput,
  rows,
  saveAs,
  shoot,
  type,
} from "../editor.mjs";
import { PROJECT } from "../project.mjs";

const lastSize = rows("Jobs", /^solve\s*completed/).and(page.locator("[data-index='0']"));

async function sizesOnPage() {
  const study = await frameWith("#runs");
  return study.locator("#runs tbody td:first-child").allInnerTexts();
}

export default {
  async "runs a scaling study, and saves its page"() {
    await actFromMenu(rows("Launches", "solve"), "Study Scaling…", quickInput.getByText("Scaling study of solve"));
    assert.equal(await quickInput.locator("input[type=text]").inputValue(), "1, 2, 4");
    await type("Scaling study of solve", "1 2");
    await choose(/gprof/);
    assert.deepEqual(await sizesOnPage(), ["1", "2"]);
    await shoot("scaling");
    await command("Slipway: Save Page As");
    await saveAs("scaling.html");
    await notice("The page is in").waitFor();
    assert.match(readFileSync(`${PROJECT}/scaling.html`, "utf8"), /Speed-up/);
  },

  async "shows the study again from its jobs"() {
    await command("View: Close All Editors");
    await activeTab("Scaling").waitFor({ state: "hidden" });
    await actFromMenu(lastSize, "Show Scaling…", quickInput.getByText("Which runs"));
    await quickInput.locator(".monaco-list-row", { hasText: /gprof.*-2/ }).click();
    await quickInput.getByRole("button", { name: "OK" }).click();
    await activeTab("Scaling").waitFor();
    assert.deepEqual(await sizesOnPage(), ["1", "2"]);
  },

  async "compares two profiles"() {
    const question = quickInput.getByText("Compare solve with");
    await actFromMenu(lastSize, "Compare with an Earlier Profile…", question);
    await choose("solve");
    const changes = await pageOf("table");
    assert.match(await changes.locator("header").innerText(), /in job \w+-2, and .* in job \w+-1/);
    await shoot("comparison");
    await changes.getByRole("button", { name: "step", exact: true }).click();
    await activeTab("main.c").waitFor();
  },
};
