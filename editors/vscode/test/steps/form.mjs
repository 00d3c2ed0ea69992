// The form of a launch, and slipway.toml.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import {
  choose,
  click,
  command,
  dialogButton,
  openFile,
  output,
  page,
  pageOf,
  quickInput,
  rows,
  shoot,
  type,
} from "../editor.mjs";
import { CLUSTER_HOME, editLaunch, job, PROJECT, writeLaunches } from "../project.mjs";

const projectFile = () => readFileSync(`${PROJECT}/slipway.toml`, "utf8");

/** A list draws only the rows that fit, so it is narrowed first. */
async function chooseIn(title, label) {
  await quickInput.locator(".quick-input-title", { hasText: title }).waitFor();
  await quickInput.locator("input[type=text]").fill(label);
  await choose(new RegExp(`^${label.replaceAll(".", "\\.")}$`), page.locator(".highlight"));
}

async function openForm() {
  const form = await pageOf("form");
  return {
    form,
    field: (label) => form.getByLabel(label, { exact: true }),
    button: (name) => form.getByRole("button", { name, exact: true }),
    script: (hasText) => form.locator("aside > pre", { hasText }),
  };
}

export default {
  async "fills in a launch, saves it and runs it"() {
    // VS Code's watcher says nothing of a file that is removed just after it was put in place, as by reset().
    const newLaunch = page.getByRole("button", { name: "New Launch", exact: true });
    writeLaunches("");
    await newLaunch.waitFor();
    rmSync(`${PROJECT}/slipway.toml`);
    await newLaunch.click();
    const { form, field } = await openForm();
    // The box becomes a list when the queues arrive.
    await field("Queue").and(form.locator("select")).waitFor();
    const syncIs = (checked) => form.getByRole("checkbox", { name: "Sync the project", checked }).waitFor();
    // The project is copied only to another machine.
    await field("Cluster").selectOption("local");
    await syncIs(false);
    assert.equal(await field("Folder").inputValue(), "");
    await field("Cluster").selectOption("forge");
    await syncIs(true);
    await field("Queue").and(form.locator("select")).waitFor();
    await field("Launch").fill("solve");
    await field("Program").fill("./heat");
    await field("Build command").fill("make");
    // Isolation applies to a build alone too, so it leaves the sync switched off.
    const isolation = form.locator("aside", { hasText: "the job gets a copy of cwd" });
    await field("Sync the project").uncheck();
    await field("Run in a copy of the folder").check();
    await isolation.waitFor();
    assert.equal(await field("Sync the project").isChecked(), false);
    await field("Sync the project").check();
    await field("Run in a copy of the folder").uncheck();
    await isolation.waitFor({ state: "hidden" });
    await field("Ranks").fill("4");
    await field("Nodes").fill("2");
    await field("Queue").selectOption("batch");
    assert.deepEqual(await field("Queue").locator("option").allInnerTexts(), ["default", "batch", "short-1.q"]);
    await field("Walltime").fill("1:30");
    await form
      .locator(".field", { has: form.locator("[aria-invalid=true]") })
      .filter({ hasText: "Walltime" })
      .getByText("different things")
      .waitFor();
    assert.ok(await form.getByRole("button", { name: "Run", exact: true }).isDisabled());
    await shoot("mistake");
    await field("Walltime").fill("9m");
    await form
      .locator("aside > pre", { hasText: /--partition=batch/ })
      .filter({ hasText: "--time=00:09:00" })
      .waitFor();
    await shoot("form");
    await form.getByRole("button", { name: "Run", exact: true }).click();
    await output(/warm\s1/).waitFor();
    await job("solve", "completed").waitFor();
    await rows("Launches", "solve").filter({ hasText: "4 ranks · forge" }).waitFor();
    assert.match(projectFile(), /\[launch\.solve\][^]*walltime = "9m"/);
  },

  async "shows an edit of slipway.toml in the open form"() {
    editLaunch('"9m"', '"8m"');
    const form = await pageOf("form");
    // A click on the launch reads it again, should the watcher be slow.
    await click(rows("Launches", "solve"), form.locator("aside > pre", { hasText: "--time=00:08:00" }));
    assert.equal(await form.getByLabel("Walltime", { exact: true }).inputValue(), "8m");
  },

  async "picks a program and a module on the cluster"() {
    mkdirSync(`${CLUSTER_HOME}/modules/fftw`, { recursive: true });
    writeFileSync(`${CLUSTER_HOME}/modules/fftw/3.lua`, "");
    const { form, field, button, script } = await openForm();
    await field("Program").fill("other");
    await script("other").waitFor();
    await button("Browse for Program").click();
    await chooseIn(/\/heat$/, "..");
    await chooseIn(/^Program on forge: (?!.*\/heat$)/, "heat/");
    await chooseIn(/\/heat$/, "heat");
    await script("./heat").waitFor();
    assert.equal(await field("Program").inputValue(), "./heat");

    await form.getByText("Environment and files").click();
    await field("Setup").pressSequentially(". /etc/profile.d/lmod.sh\nmodule use ~/modules");
    await script("module use ~/modules").waitFor();
    await button("Browse for Modules").click();
    await chooseIn(/Add a module/, "fftw/3");
    await script("module load fftw/3").waitFor();
    assert.equal(await field("Modules").inputValue(), "fftw/3");
  },

  async "keeps what is not saved over a reload, and the file's comments over a save"() {
    await Promise.all([page.waitForEvent("load"), command("Developer: Reload Window")]);
    editLaunch("program =", 'args = [\n  "1", # steps\n]\nprogram =');
    const { form, field, button, script } = await openForm();
    await script("module load fftw/3").waitFor();
    await click(rows("Launches", "solve"), script(/heat'? 1/));
    await field("Arguments").fill("2\n3");
    await button("Save").click();
    await form.getByText("Saved in slipway.toml").waitFor();
    assert.match(projectFile(), /args = \[\n {2}"2", # steps\n {2}"3",\n\][^]*modules = \["fftw\/3"\]/);
  },

  async "renames and deletes a launch"() {
    const { form, field } = await openForm();
    await command("Slipway: Rename Launch");
    await type("Rename Launch", "coarse grid");
    await rows("Launches", "coarse grid").waitFor();
    await page.locator(".tab", { hasText: "Launch: coarse grid" }).waitFor();
    await field("Launch").fill("fine");
    await form.getByRole("button", { name: "Save", exact: true }).click();
    await rows("Launches", "fine").waitFor();
    await form.getByText("Saved in slipway.toml").waitFor();
    assert.deepEqual(projectFile().match(/^\[.*/gm), ["[launch.fine]"]);
    await command("Slipway: Delete Launch");
    await dialogButton("Delete").click();
    await form.getByText("Not saved").waitFor();
    assert.equal(projectFile(), "");
    // The open form is the way back.
    await form.getByRole("button", { name: "Save", exact: true }).click();
    await rows("Launches", "fine").waitFor();
  },

  async "runs a batch script among its own files"() {
    mkdirSync(`${PROJECT}/case`);
    writeFileSync(`${PROJECT}/case/input`, "mesh of 7 cells\n");
    writeFileSync(`${PROJECT}/case/beside.slurm`, "#!/bin/sh\n#SBATCH --time=1\ncat input\n");
    await openFile(`${PROJECT}/case/beside.slurm`);
    await command("Slipway: Submit This Batch Script");
    await output(/mesh\sof\s7\scells/).waitFor();
    await job("beside.slurm", "completed").waitFor();

    truncateSync(`${PROJECT}/case/input`, 101 << 20);
    await openFile(`${PROJECT}/case/beside.slurm`);
    await command("Slipway: Submit This Batch Script");
    await quickInput.getByText("100 MB").waitFor();
    rmSync(`${PROJECT}/case/input`);
    writeFileSync(`${CLUSTER_HOME}/input`, "mesh at home\n");
    await type("Folder on forge", "~");
    await output(/mesh\sat\shome/).waitFor();
  },
};
