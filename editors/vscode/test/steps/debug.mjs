// Debug sessions.
import { command, leftEnd, openFile, page, rows, shoot } from "../editor.mjs";
import { lineOf, showViews } from "../project.mjs";

export default {
  async "stops at a breakpoint in every rank on F5"() {
    await showViews("Run and Debug");
    await openFile("main.c", lineOf("MPI_Reduce"));
    await page.keyboard.press("F9");
    await page.locator(".codicon-debug-breakpoint").first().waitFor();
    await page.keyboard.press("F5");
    for (const rank of [0, 1, 2, 3]) {
      await rows("Call Stack", new RegExp(`^rank ${rank} on n\\d\\s*Paused on breakpoint`, "i")).waitFor();
    }
    await page.locator(".debug-top-stack-frame-line").first().waitFor();
    await rows("Variables", /sweeps\s*=\s*4000/).waitFor();
    await page.locator(".repl-input-wrapper .monaco-editor").click(leftEnd);
    await page.locator(".repl-input-wrapper .monaco-editor.focused").waitFor();
    await page.keyboard.insertText("rank < 3");
    await page.keyboard.press("Enter");
    await page.locator(".repl .monaco-list-row", { hasText: /0-2: 1\s+3: 0/ }).waitFor();
    await shoot("debug");
    await page.keyboard.press("F5");
    await page.locator(".repl .monaco-list-row", { hasText: "[0] warm 1" }).waitFor();
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
    await command("Remove All Breakpoints");
  },
};
