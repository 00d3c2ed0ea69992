// Looking after a cluster. It is a second one, on this machine, so that the other subjects keep forge and its jobs.
import { renameSync, rmSync, writeFileSync } from "node:fs";
import {
  act,
  actFromMenu,
  dialog,
  dialogButton,
  listedNotice,
  output,
  quickInput,
  rows,
  shoot,
  type,
} from "../editor.mjs";
import { addLaunch, CONFIG_HOME, job, PROJECT, shell } from "../project.mjs";

const spare = rows("Clusters", /^spare/);

export default {
  async "sees a cluster that another program has added, and forgets its old jobs"() {
    writeFileSync(`${CONFIG_HOME}/spare`, 'definition = "local"\n');
    renameSync(`${CONFIG_HOME}/spare`, `${CONFIG_HOME}/slipway/managers/spare.toml`);
    await spare.waitFor();
    await act(await addLaunch("old", ['manager = "spare"', ...shell("true")]), "Run Launch", job(/^old/, "completed"));
    const forgetOlderThan = async (age) => {
      await actFromMenu(spare, "Forget Old Jobs…", quickInput.getByText("Forget old jobs of spare"));
      await type("Forget old jobs of spare", age);
    };
    await forgetOlderThan("30d");
    await listedNotice("nothing to forget");
    await forgetOlderThan("0s");
    await dialog(/Forget 1 job/).waitFor();
    await dialogButton("Forget").click();
    await job(/^old/, "completed").waitFor({ state: "hidden" });
  },

  async "removes a cluster that has a live job"() {
    // Once forgotten, the job is ended by nothing but the removal of this file.
    writeFileSync(`${PROJECT}/stay`, "");
    const code = `echo waiting; while [ -e '${PROJECT}/stay' ]; do sleep 0.1; done`;
    await act(await addLaunch("stuck", ['manager = "spare"', ...shell(code)]), "Run Launch", output(/waiting/));
    await job(/^stuck/, "running").waitFor();
    await actFromMenu(spare, "Remove Cluster", dialog(/1 live job, such as stuck/));
    await shoot("remove");
    await dialogButton("Forget Live Jobs and Remove").click();
    await spare.waitFor({ state: "hidden" });
    await job(/^stuck/, "running").waitFor({ state: "hidden" });
    rmSync(`${PROJECT}/stay`);
  },
};
