// A sync that would change what a waiting job runs.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { act, command, dialogButton, output, page, rows, shoot } from "../editor.mjs";
import { buildOnCluster, CLUSTER_HOME, job, main, openScript, source } from "../project.mjs";

export default {
  async "offers a copy of the folder while a job waits, to run and to debug"() {
    await buildOnCluster();
    await openScript("held.slurm", "#SBATCH --hold\ncd heat\n./heat\n");
    await command("Slipway: Submit This Batch Script");
    await job("held.slurm", "held").waitFor();
    writeFileSync(main, source.replace("GREETING", '"cosy"'));
    const offer = page.locator(".monaco-dialog-box .dialog-message-detail", { hasText: /src\/main\.c.*waiting job/ });
    await act(rows("Launches", "solve"), "Run Launch", offer);
    await shoot("conflict");
    await dialogButton("Run in a Copy").click();
    await output(/cosy\s1/).waitFor();
    assert.equal(readFileSync(`${CLUSTER_HOME}/heat/src/main.c`, "utf8"), source);

    await act(rows("Launches", "solve"), "Debug Launch", offer);
    await dialogButton("Overwrite").click();
    await page.locator(".repl .monaco-list-row", { hasText: "[0] cosy 1" }).waitFor();
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
    assert.match(readFileSync(`${CLUSTER_HOME}/heat/src/main.c`, "utf8"), /cosy/);
    await act(job("held.slurm", "held"), "Cancel Job", dialogButton("Cancel the Job"));
    await dialogButton("Cancel the Job").click();
    await job("held.slurm", "cancelled").waitFor();
  },
};
