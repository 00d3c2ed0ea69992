// Profiles, on their page and in the margin.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import {
  act,
  activeTab,
  atLine,
  choose,
  command,
  frameWith,
  listedNotice,
  marginOf,
  notice,
  page,
  pageOf,
  quickInput,
  rows,
  saveAs,
  shoot,
  until,
} from "../editor.mjs";
import { editLaunch, lineOf, main, PROJECT, source } from "../project.mjs";

export default {
  async "profiles a launch, and shows its lines in the margin"() {
    // callgrind works wherever the tests run, which perf does not, but it is slow.
    editLaunch('program = "./heat"', 'program = "./heat"\nargs = ["300"]');
    await act(rows("Launches", "solve"), "Profile Launch", quickInput.getByText("Profile with"));
    await choose("callgrind");
    const profile = await pageOf("profile");
    assert.match(await profile.locator("header").innerText(), /callgrind · 4 ranks/);
    assert.match(await profile.locator(".split").innerText(), /Computing\s+MPI\s+I\/O[^]*All[^]*\n3\s/);
    assert.match(await profile.locator(".wait").first().innerText(), /relax .* rank/);
    assert.match(await profile.locator(".hottest").innerText(), /relax\.cpp:9[^]*rod\[i\] = /);
    await profile.getByLabel("Filter regions").fill("step");
    await profile.getByRole("button", { name: "step", exact: true }).click();
    await activeTab("main.c").waitFor();
    await page
      .locator(".statusbar")
      .getByText(new RegExp(`Ln (${lineOf("static double step")}|${lineOf("static double step") + 1}),`))
      .waitFor();
    await page.locator(".statusbar").getByRole("button", { name: "No Problems" }).waitFor();
    await command("Notifications: Clear All Notifications");

    const status = (text) => page.locator(".statusbar").getByText(text);
    const marginHas = (text, pattern) =>
      until(`${pattern} beside ${text}`, async () => pattern.test(await marginOf(text)));
    await marginHas("own += step", /\d\.\d%/);
    await profile.getByLabel("Rank", { exact: true }).fill("3");
    await profile.getByLabel("Rank", { exact: true }).press("Enter");
    await status(/solve \w+, rank 3/).waitFor();
    await marginHas("own += step", /\d\.\d%/);
    await profile.locator("header", { hasText: "· 1 rank ·" }).waitFor();
    await profile.getByRole("button", { name: `main.c:${lineOf("MPI_Init")}`, exact: true }).click();
    await atLine(lineOf("MPI_Init"));
    await command("Show or Focus Hover");
    await page.locator(".monaco-hover", { hasText: /rank\s3[^]*Exclusive[^]*Inclusive[^]*MPI/ }).waitFor();
    await shoot("profile");
    writeFileSync(main, `// New.\n${source.replace("MPI_Init(", "(void)MPI_Init(")}`);
    await status("edited lines have no values").waitFor();
    await marginHas("MPI_Init", /^[^%]*$/);
    await marginHas("own += step", /\d\.\d%/);
    writeFileSync(main, source);
    await marginHas("MPI_Init", /\d\.\d%/);
    await status(/solve \w+, rank 3/).click();
    await marginHas("own += step", /^[^%]*$/);
  },

  async "keeps a rank that does not exist out of the box"() {
    const profile = await pageOf("profile");
    const rank = profile.getByLabel("Rank", { exact: true });
    await rank.fill("9");
    await rank.press("Enter");
    await notice(/rank.*9|9.*rank/).first().waitFor();
    await until("rank 3 in the box", async () => (await rank.inputValue()) === "3");
    await command("Notifications: Clear All Notifications");
  },

  async "exports a page over another file, and opens it"() {
    writeFileSync(`${PROJECT}/profile.html`, "Mine.");
    await (await pageOf("profile")).getByRole("button", { name: "Export…" }).click();
    await saveAs("profile.html");
    await quickInput.getByText("already exists").waitFor();
    await quickInput.getByRole("button", { name: "OK" }).click();
    await (await listedNotice("The page is in")).getByRole("button", { name: "Open" }).click();
    assert.match(readFileSync(`${PROJECT}/profile.html`, "utf8"), /content="Slipway"/);
    const exported = await frameWith("nav[aria-label=View]");
    // Its script draws the regions.
    await exported.locator("#table tbody", { hasText: "relax" }).waitFor();
    await shoot("exported");
  },
};
