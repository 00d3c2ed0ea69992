// Debugging Python, on this machine, whose environment with debugpy the cluster's user may not read.
import { writeFileSync } from "node:fs";
import { command, openFile, page, rows, shoot } from "../editor.mjs";
import { PROJECT, PYTHON, showViews, writeLaunches } from "../project.mjs";

export default {
  async "stops at a breakpoint in Python on F5"() {
    writeFileSync(`${PROJECT}/train.py`, 'rate = 6 * 7\nprint("rate", rate)\n');
    writeLaunches(`[launch.train]\nprogram = "${PYTHON}"\nargs = ["train.py"]\n`);
    await showViews("Run and Debug");
    await openFile(`${PROJECT}/train.py`, 2);
    await page.keyboard.press("F9");
    await page.locator(".codicon-debug-breakpoint").first().waitFor();
    await page.keyboard.press("F5");
    await rows("Variables", /rate\s*=\s*42/).waitFor();
    await shoot("python");
    await page.keyboard.press("F5");
    await page.locator(".repl .monaco-list-row", { hasText: "rate 42" }).waitFor();
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
    await command("Remove All Breakpoints");
  },
};
