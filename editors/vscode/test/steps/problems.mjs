// What a job reports under Problems.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import {
  act,
  activeTab,
  choose,
  click,
  command,
  notice,
  output,
  page,
  problem,
  quickInput,
  rows,
  shoot,
} from "../editor.mjs";
import { addLaunch, job, lineOf, main, PROJECT, source } from "../project.mjs";

export default {
  async "shows build errors under Problems, and none of make's own"() {
    writeFileSync(main, source.replace("own += step", "onw += step"));
    await act(rows("Launches", "solve"), "Run Launch", notice("its build failed"));
    await output(/onw.*undeclared/).waitFor();
    await notice("its build failed").getByRole("button", { name: "Show Problems" }).click();
    const place = page.locator(".statusbar").getByText(`Ln ${lineOf("own += step")},`);
    await click(problem(/onw.*undeclared/).first(), place);
    assert.equal(await problem(/slipway\.toml|Makefile/).count(), 0);
    await shoot("problems");
    await job("solve", "failed (build").waitFor();
    writeFileSync(main, source);
  },

  async "shows what a checker has found, until a clean run"() {
    const lines = ["char *text = malloc(4);", "text[n + 3] = 0;", "free(text);"];
    const code = `#include <stdlib.h>\nint main(int n, char **v) {\n  ${lines.join("\n  ")}\n}\n`;
    writeFileSync(`${PROJECT}/spill.c`, code);
    const launch = await addLaunch("spill", [
      'manager = "forge"',
      'program = "./spill"',
      'cwd = "spill"',
      "sync = {}",
      'build = { command = "make spill" }',
    ]);
    const check = async (verdict) => {
      await command("Notifications: Clear All Notifications");
      await act(launch, "Profile Launch", quickInput.getByText("Profile with"));
      await quickInput.locator("input[type=text]").fill("asan");
      await choose(/AddressSanitizer/);
      await notice(verdict).waitFor();
    };
    await check("asan found 1 error");
    await notice("asan found").getByRole("button", { name: "Show Problems" }).click();
    await click(problem(/heap-buffer-overflow/), activeTab("spill.c"));
    await problem(/allocated in main/).waitFor();
    await job(/^spill/, "completed · asan found 1 error").waitFor();
    await shoot("checker");
    writeFileSync(`${PROJECT}/spill.c`, code.replace("n + 3", "n"));
    await check(/spill on forge: completed/);
    await page.locator(".statusbar").getByRole("button", { name: "No Problems" }).waitFor();
  },
};
