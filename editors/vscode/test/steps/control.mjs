// Signals and keys for a running job, on this machine, since only operators may suspend on Slurm.
import { act, actFromMenu, command, output, page, quickInput, type } from "../editor.mjs";
import { addLaunch, job, shell } from "../project.mjs";

export default {
  async "suspends, resumes and signals a job"() {
    const code = "trap 'echo saved; exit 0' USR1; echo ready; while :; do sleep 0.1; done";
    await act(await addLaunch("patient", shell(code)), "Run Launch", output(/ready/));
    await actFromMenu(job(/^patient/, "running"), "Suspend Job", job(/^patient/, "suspended"));
    await actFromMenu(job(/^patient/, "suspended"), "Resume Job", job(/^patient/, "running"));
    await actFromMenu(job(/^patient/, "running"), "Send a Signal…", quickInput.getByText("Send a signal to"));
    await type("Send a signal to patient", "USR1");
    await output(/saved/).waitFor();
    await job(/^patient/, "completed").waitFor();
  },

  async "types on an interactive job's terminal"() {
    const launch = await addLaunch("talk", ["interactive = true", ...shell('read -r word; echo "heard $word"')]);
    await act(launch, "Run Launch", page.locator(".xterm.focus"));
    await job(/^talk/, "running").waitFor();
    await page.keyboard.type("hello\n");
    await page.locator(".xterm-rows", { hasText: /heard\shello\s*\[completed\]/ }).waitFor();
    await command("Terminal: Kill All Terminals");
  },
};
