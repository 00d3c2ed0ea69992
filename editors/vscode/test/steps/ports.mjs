// Forwarded ports.
import assert from "node:assert/strict";
import { act, choose, command, dialogButton, page, rows, shoot, type } from "../editor.mjs";
import { buildOnCluster, job, openScript } from "../project.mjs";

export default {
  async "forwards a port of a job"() {
    await buildOnCluster();
    await openScript("web.slurm", "#SBATCH --time=20\ncd heat\nexec python3 -m http.server --bind 127.0.0.1 8888\n");
    await command("Slipway: Submit This Batch Script");
    await job("web.slurm", "running").waitFor();
    await command("Slipway: Forward a Port of a Job");
    await choose("web.slurm");
    await type("Forward a port of web.slurm", "8888");
    const port = rows("Forwarded Ports", /open · 127/);
    const [address] = (await port.innerText()).match(/127\.0\.0\.1:\d+/);
    assert.match(await (await page.request.get(`http://${address}/src/main.c`)).text(), /MPI_Init/);
    await shoot("port");
    await command("Slipway: Stop Forwarding a Port");
    await port.waitFor({ state: "hidden" });
    await act(job("web.slurm", "running"), "Cancel Job", dialogButton("Cancel the Job"));
    await dialogButton("Cancel the Job").click();
    await job("web.slurm", "cancelled").waitFor();
  },
};
