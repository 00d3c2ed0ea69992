// Debug sessions.
import { act, command, leftEnd, openFile, page, rows, shoot, type } from "../editor.mjs";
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
    await command("Show a Value in All Ranks");
    await type("Value in all ranks", "rank % 2");
    await rows("Ranks", /^ranks 0-3\s*breakpoint, main at main\.c:\d+/).waitFor();
    await rows("Ranks", "0,2: 0").waitFor();
    await shoot("debug");
    const focus = page.locator(".pane-header", { hasText: "focus: 1,3" });
    await act(rows("Ranks", "1,3: 1"), "Step Only These Ranks", focus);
    await command("Step All Ranks");
    await focus.waitFor({ state: "hidden" });
    // Closed, as it is at first, the view leaves room for all ranks in Call Stack.
    await page.locator(".pane-header", { hasText: "Ranks" }).click(leftEnd);
    await page.keyboard.press("F5");
    await page.locator(".repl .monaco-list-row", { hasText: "[0] warm 1" }).waitFor();
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
    await command("Remove All Breakpoints");
  },
};
