// A job that was submitted without Slipway.
import { act, activeTab, click, dialogButton, output, pageOf, rows } from "../editor.mjs";
import { addLaunch, job, shell } from "../project.mjs";

export default {
  async "tracks a job from the cluster's page, and cancels it"() {
    const code = "sbatch --hold --job-name=outsider --wrap=true";
    await act(await addLaunch("sbatch", ['manager = "forge"', ...shell(code)]), "Run Launch", output(/Submitted/));
    await click(rows("Clusters", "short-1.q"), activeTab("forge"));
    const system = await pageOf("system");
    await system.getByRole("row", { name: /outsider/ }).getByRole("button", { name: "Track" }).click();
    await act(job(/^outsider/, "held"), "Cancel Job", dialogButton("Cancel the Job"));
    await dialogButton("Cancel the Job").click();
    await job(/^outsider/, "cancelled").waitFor();
  },
};
