// Allocations, and the launches that run in them.
import { act, choose, command, dialogButton, listedNotice, page, quickInput, rows, shoot, type } from "../editor.mjs";

export default {
  async "allocates from a queue, runs and debugs there, and releases the nodes"() {
    await act(rows("Clusters", /^batch/), "Allocate Nodes…", quickInput.getByText("Allocate nodes on forge"));
    for (const [title, text] of Object.entries({ Nodes: "2", Walltime: "10m" })) {
      await choose(title);
      await type(title, text);
      await quickInput.locator(".monaco-list-row", { hasText: new RegExp(`^${title}\\s*${text}`) }).waitFor();
    }
    await shoot("allocate");
    await choose(/^Allocate$/);
    const timeLeft = page.locator(".statusbar").getByText(/forge: \d+m left/);
    await timeLeft.waitFor();
    await listedNotice("is near its walltime");

    const within = rows("Jobs", /^solve\s*completed · forge, in allocation/);
    await act(rows("Launches", "solve"), "Run Launch", within);
    await listedNotice(/solve on forge, in allocation \w+: completed/);
    await shoot("allocation");
    await command("Notifications: Clear All Notifications");
    await act(rows("Launches", "solve"), "Debug Launch", within.nth(1));
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });

    await timeLeft.click();
    await choose(/^Release$/);
    await dialogButton("Release").click();
    await timeLeft.waitFor({ state: "hidden" });
  },
};
