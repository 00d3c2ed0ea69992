// A cluster's queues, nodes and jobs, and the files of a job there.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import {
  act,
  activeTab,
  choose,
  click,
  command,
  dialogButton,
  listedNotice,
  output,
  page,
  pageOf,
  quickInput,
  rows,
  shoot,
  until,
} from "../editor.mjs";
import { CLUSTER_HOME, job, PROJECT, writeLaunches } from "../project.mjs";

const titled = (text) => quickInput.locator(".quick-input-title", { hasText: text }).waitFor();

async function pickResult(way) {
  await command("Slipway: Browse Files");
  await titled("Which job?");
  await choose("surveyor");
  await titled(/^forge: /);
  await quickInput.locator("input[type=text]").fill("survey-out/");
  await choose("survey-out/", page.locator(".highlight"));
  await titled(/survey-out$/);
  await choose("a [1]?.txt");
  await titled(/^a \[1\]\?\.txt, \d+ bytes$/);
  await choose(way);
}

async function downloadResult() {
  await pickResult("Download");
  await titled("Download to");
  await until("the dialog to show the project", async () =>
    (await quickInput.locator("input[type=text]").inputValue()).startsWith(PROJECT),
  );
  await quickInput.getByRole("button", { name: "Download Here" }).click();
}

export default {
  async "sees queues and nodes"() {
    await click(rows("Clusters", "short-1.q"), activeTab("forge"));
    const system = await pageOf("system");
    await system.getByRole("button", { name: /^n2: idle.*2 GPUs.*memory 3\.9 GiB/ }).waitFor();
    assert.match(await system.locator(".queues").innerText(), /batch default\s+open[^]*short-1\.q\s+open\s+10m/);
  },

  async "sees a job's limit, its cores on a node, and its details"() {
    const code =
      "mkdir survey-out; echo first >'survey-out/a [1]?.txt'; " +
      "echo surveying; until [ -e surveyed ]; do sleep 0.2; done";
    writeLaunches(`[launch.surveyor]
manager = "forge"
program = "sh"
args = ["-c", "${code}"]
resources = { threads = 3, walltime = "9m", queue = "short-1.q" }
`);
    await act(rows("Launches", "surveyor"), "Run Launch", output(/surveying/));
    const system = await pageOf("system");
    const node = system.getByRole("button", { name: /^n2: mixed.*jobs \d+ \(\w+, 3 cores\)/ });
    const row = system.locator(".jobs tr", { hasText: /surveyor.*running/ });
    await node.hover();
    await row.waitFor();
    assert.match(await row.innerText(), /short-1\.q\s+(\w+ \d+, \d+:\d\d\s\w\w\s+){2}9m\s+3\s+n2/);

    await system.getByLabel("Filter the jobs").fill("n1");
    await row.waitFor({ state: "hidden" });
    await system.getByLabel("Filter the jobs").fill("n2 SURV");
    await row.getByRole("button").click();
    await system.locator(".job-details tr", { hasText: /^TimeLimit00:09:00$/ }).waitFor();
    await shoot("job-details");
    await system.getByRole("button", { name: "Close" }).click();
    await system.locator(".job-details").waitFor({ state: "hidden" });
    await shoot("system");
    writeFileSync(`${CLUSTER_HOME}/surveyed`, "");
    await job("surveyor", "completed").waitFor();
  },

  async "opens a job's file, and downloads it without overwriting unasked"() {
    const [here, there] = [PROJECT, CLUSTER_HOME].map((folder) => `${folder}/survey-out/a [1]?.txt`);
    const editor = (hasText) => page.locator(".part.editor .view-lines", { hasText });
    await pickResult("Open");
    await editor("first").waitFor();
    await downloadResult();
    await listedNotice(/Downloaded .*survey-out/);
    assert.equal(readFileSync(here, "utf8"), "first\n");
    await command("Notifications: Clear All Notifications");

    writeFileSync(there, "second\n");
    await pickResult("Open");
    await editor("second").waitFor();
    await downloadResult();
    await dialogButton("Cancel").click();
    await titled(/survey-out$/);
    await shoot("files");
    await quickInput.locator("input[type=text]").press("Escape");
    assert.equal(readFileSync(here, "utf8"), "first\n");

    await downloadResult();
    await dialogButton("Replace").click();
    await listedNotice(/Downloaded .*survey-out/);
    assert.equal(readFileSync(here, "utf8"), "second\n");
    rmSync(`${PROJECT}/survey-out`, { recursive: true });
  },
};
