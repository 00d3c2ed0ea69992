// Profile data that is no job's.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { URL } from "node:url";
import { choose, command, frameWith, pageOf, quickInput, until } from "../editor.mjs";
import { PROJECT } from "../project.mjs";

export default {
  async "opens a folder of profile data, and its flame graph"() {
    cpSync(new URL("../../../../testdata/profiles/callgrind", import.meta.url), `${PROJECT}/measured`, {
      recursive: true,
    });
    await command("Slipway: Open Profile Data");
    await choose("measured");
    const path = quickInput.locator("input[type=text]");
    await until("the folder", async () => (await path.inputValue()).endsWith("/measured/"));
    await quickInput.locator(".monaco-list-row", { hasText: "measured" }).waitFor({ state: "hidden" });
    await quickInput.getByRole("button", { name: "OK" }).click();
    const profile = await pageOf("profile");
    assert.match(await profile.locator("header").innerText(), /^measured\s*callgrind/);
    await profile.getByRole("button", { name: "Flame Graph" }).click();
    await frameWith("#flame > :first-child");
  },
};
