// A new user's first hour, in real VS Code and on real Slurm. e2e/editors/vscode_test.go sets both up, and starts this.
import assert from "node:assert/strict";
import console from "node:console";
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import process from "node:process";
import {
  act,
  activeTab,
  atLine,
  browser,
  choose,
  click,
  command,
  dialogButton,
  leftEnd,
  marginOf,
  notice,
  open,
  openFile,
  output,
  page,
  pageOf,
  quickInput,
  rows,
  shoot,
  type,
  until,
} from "./editor.mjs";

const { PROJECT, CODE, STATE_HOME, CLUSTER_HOME } = process.env;
const main = `${PROJECT}/src/main.c`;
const source = readFileSync(main, "utf8");
const lineOf = (text) => source.slice(0, source.indexOf(text)).split("\n").length;
const markup = "<img src=x> [a](command:workbench.action.reloadWindow) $(zap)";
// Quick Open remembers the files that it has found once.
writeFileSync(`${PROJECT}/held.slurm`, "#!/bin/sh\n#SBATCH --hold\ncd heat\n./heat\n");
writeFileSync(
  `${PROJECT}/web.slurm`,
  "#!/bin/sh\n#SBATCH --time=20\ncd heat\nexec python3 -m http.server --bind 127.0.0.1 8888\n",
);

/** The editor may read the file at any moment, and must never find it half written. */
function editLaunch(from, to) {
  writeFileSync(`${PROJECT}/../edited`, readFileSync(`${PROJECT}/slipway.toml`, "utf8").replace(from, to));
  renameSync(`${PROJECT}/../edited`, `${PROJECT}/slipway.toml`);
}

function servicePids() {
  return readdirSync("/proc").filter((pid) => {
    try {
      return (
        readFileSync(`/proc/${pid}/cmdline`, "utf8").endsWith("\0serve\0") &&
        readFileSync(`/proc/${pid}/environ`, "utf8").includes(`XDG_STATE_HOME=${STATE_HOME}\0`)
      );
    } catch {
      return false;
    }
  });
}

const forge = rows("Clusters", /^forge/);
const job = (name, state) => rows("Jobs", name).filter({ hasText: state }).first();
const showViews = async () => {
  // A click on the tab that is selected would close the side bar.
  const tab = page.locator(".activitybar").getByRole("tab", { name: "Slipway" });
  if ((await tab.getAttribute("aria-selected")) !== "true") await tab.click();
};
const codePrompt = quickInput.getByText("Log in to forge");
async function iconIs(colour) {
  await until(`a ${colour} icon`, async () => {
    const [red, green, blue] =
      (
        await forge
          .locator(".codicon-circle-large-filled")
          .evaluate((icon) => icon.ownerDocument.defaultView.getComputedStyle(icon).color)
      ).match(/\d+/g) ?? [];
    return colour === "grey"
      ? red !== undefined && red === green && green === blue
      : green - red > 50 && green - blue > 30;
  });
}

const steps = {
  async "opens the editor"() {
    await open();
    await showViews();
  },

  async "adds a manager from the SSH aliases, and logs in"() {
    await click(rows("Clusters", "Add a cluster"), quickInput.getByText("where is its login node"));
    await choose("forge");
    for (const hop of ["gw1", "forge"]) {
      await page.locator(".monaco-dialog-box .dialog-message-detail", { hasText: hop }).waitFor();
      await dialogButton("Trust").click();
    }
    await codePrompt.waitFor();
    await quickInput.locator("input[type=password]").fill(CODE);
    await quickInput.locator("input[type=password]").press("Enter");
    await forge.filter({ hasText: "slurm · running · logged in" }).waitFor();
    await iconIs("green");
    const local = rows("Clusters", /^local/).first();
    assert.match(await local.innerText(), /stopped/);
  },

  async "sees queues and nodes"() {
    await rows("Clusters", "short-1.q").waitFor();
    const system = await pageOf("system");
    await system.getByRole("button", { name: /^n2: idle.*2 GPUs/ }).waitFor();
    assert.match(await system.locator(".queues").innerText(), /batch default\s+open[^]*short-1\.q\s+open\s+10m/);
  },

  async "fills in a launch, saves it and runs it"() {
    await page.getByRole("button", { name: "New Launch", exact: true }).click();
    const form = await pageOf("form");
    const field = (label) => form.getByLabel(label, { exact: true });
    // The fields are drawn anew when the queues arrive and when the sync is switched, which would lose a click.
    await field("Queue").and(form.locator("select")).waitFor();
    const switchSync = async () => {
      const box = await field("Sync the project").elementHandle();
      await box.click();
      await box.waitForElementState("hidden");
    };
    await field("Launch").fill("solve");
    await field("Program").fill("./heat");
    await field("Build command").fill("make");
    // Isolation applies to a build alone too, so it leaves the sync switched off.
    const isolation = form.locator("aside", { hasText: "the job gets a copy of cwd" });
    await switchSync();
    await field("Run in a copy of the folder").check();
    await isolation.waitFor();
    assert.equal(await field("Sync the project").isChecked(), false);
    await switchSync();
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
    assert.match(readFileSync(`${PROJECT}/slipway.toml`, "utf8"), /\[launch\.solve\][^]*walltime = "9m"/);
  },

  async "shows an edit of slipway.toml in the open form"() {
    editLaunch('"9m"', '"8m"');
    const form = await pageOf("form");
    // A click on the launch reads it again, should the watcher be slow.
    await click(rows("Launches", "solve"), form.locator("aside > pre", { hasText: "--time=00:08:00" }));
    assert.equal(await form.getByLabel("Walltime", { exact: true }).inputValue(), "8m");
  },

  async "submits a batch script, and holds, releases and follows jobs"() {
    const script =
      `#!/bin/sh\n#SBATCH --nodes=2 --exclusive --time=20\ncd heat\n` +
      `mpicc -g -Iinclude -DGREETING='""' -o ../long src/main.c libheat.a -lstdc++ -lgfortran\n` +
      `echo 'began ${markup}'\nnice -n 19 mpiexec -n 2 --map-by node ../long 20000000 &\n`;
    writeFileSync(`${PROJECT}/long.slurm`, `${script}until [ -e ../go ]; do sleep 0.2; done\necho resumed\nwait\n`);
    writeFileSync(`${PROJECT}/next.slurm`, `#!/bin/sh\n#SBATCH --job-name="${markup}"\nexit 3\n`);
    await openFile("long.slurm");
    await command("Slipway: Submit This Batch Script");
    await output(/began\s<img\ssrc=x>/).waitFor();
    await job("long.slurm", "running").waitFor();
    await openFile("next.slurm");
    await command("Slipway: Submit This Batch Script");
    await act(job(markup, "queued"), "Hold Job", job(markup, "held"));

    await click(rows("Clusters", "short-1.q"), activeTab("forge"));
    const system = await pageOf("system");
    await system
      .getByRole("button", { name: /^n2: busy/ })
      .and(system.locator(".own"))
      .waitFor();
    await system.locator(".jobs", { hasText: "held" }).waitFor();
    assert.equal(await system.locator("img, a").count(), 0);
    await click(job("long.slurm", "running"), output(/began/));
    await command("Notifications: Clear All Notifications");
    await shoot("cluster");
    await act(job(markup, "held"), "Release Job", job(markup, "queued"));
  },

  async "shows the stacks of a running job"() {
    await act(job("long.slurm", "running"), "Show Stacks", activeTab("Stacks:"));
    const stacks = await pageOf("stacks");
    await stacks
      .getByRole("button", { name: /^main\.c/ })
      .or(stacks.getByText("main", { exact: true }))
      .first()
      .waitFor();
    assert.match(await stacks.locator("h2").first().innerText(), /^Ranks? 0/);
    await stacks.getByLabel("Variables").check();
    await stacks.getByRole("cell", { name: "sweeps", exact: true }).first().waitFor();
    await shoot("stacks");
  },

  async "restarts a service that has died, and shows the same jobs"() {
    // Rows are not in the document in the order that they are shown in.
    const names = async () => (await rows("Jobs", /./).locator(".label-name").allInnerTexts()).sort().join();
    // For a moment, a child that the service starts looks like the service.
    let killed;
    await until("one service", () => (killed = servicePids()).length === 1);
    process.kill(Number(killed[0]), "SIGKILL");
    await until("another service", () => servicePids().some((pid) => pid !== killed[0]));
    // The login outlasts the service, so nothing is asked.
    writeFileSync(`${CLUSTER_HOME}/go`, "");
    await click(job("long.slurm", "running"), output(/^began[^]*resumed/));
    assert.equal((await output(/resumed/).innerText()).match(/began/g).length, 1);
    await iconIs("green");
    await job("long.slurm", /^long\.slurm\s*running/).waitFor();
    await until("the same jobs", async () => (await names()) === [markup, "long.slurm", "solve"].join());
  },

  async "cancels a job, and keeps its successor's name text"() {
    await act(job("long.slurm", "running"), "Cancel Job", dialogButton("Cancel the Job"));
    await dialogButton("Cancel the Job").click();
    await job("long.slurm", "cancelled").waitFor();
    await job(markup, "failed (exit code 3)").waitFor();
    await command("Notifications: Show Notifications");
    await notice("exit code 3").last().waitFor();
    assert.equal(await notice("exit code 3").locator(".notification-list-item-message a").count(), 0);
    await command("Notifications: Clear All Notifications");
  },

  async "stops at a breakpoint in every rank on F5"() {
    await command("View: Close All Editors");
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
    await shoot("debug");
    await page.keyboard.press("F5");
    await page.locator(".repl .monaco-list-row", { hasText: "[0] warm 1" }).waitFor();
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  },

  async "shows build errors under Problems"() {
    writeFileSync(main, source.replace("own += step", "onw += step"));
    await showViews();
    const problem = page.locator(".markers-panel .monaco-list-row", { hasText: /onw.*undeclared/ }).first();
    await act(rows("Launches", "solve"), "Run Launch", notice("its build failed"));
    await output(/onw.*undeclared/).waitFor();
    await notice("its build failed").getByRole("button", { name: "Show Problems" }).click();
    await click(problem, page.locator(".statusbar").getByText(`Ln ${lineOf("own += step")},`));
    await job("solve", "failed (build").waitFor();
    writeFileSync(main, source);
  },

  async "profiles a launch, and shows its lines in the margin"() {
    await command("View: Close All Editors");
    // callgrind works wherever the tests run, which perf does not, but it is slow.
    const fewerSweeps = 'program = "./heat"\nargs = ["300"]';
    editLaunch('program = "./heat"', fewerSweeps);
    await act(rows("Launches", "solve"), "Profile Launch", quickInput.getByText("Profile with"));
    await choose("callgrind");
    const profile = await pageOf("profile");
    editLaunch(fewerSweeps, 'program = "./heat"');
    assert.match(await profile.locator("header").innerText(), /callgrind · 4 ranks/);
    assert.match(await profile.locator(".split").innerText(), /Computing\s+MPI\s+I\/O[^]*All[^]*\n3\s/);
    assert.match(await profile.locator(".wait").first().innerText(), /relax .* rank/);
    assert.match(await profile.locator(".hottest").innerText(), /relax\.cpp:9[^]*rod\[i\] = /);
    await profile.getByLabel("Filter regions").fill("step");
    await profile.getByRole("button", { name: "step", exact: true }).click();
    await activeTab("main.c").waitFor();
    await page
      .locator(".statusbar")
      .getByText(new RegExp(`Ln (${lineOf("static double step")}|${lineOf("static double step") + 1}),`))
      .waitFor();
    await page.locator(".statusbar").getByRole("button", { name: "No Problems" }).waitFor();
    await command("Notifications: Clear All Notifications");

    const status = (text) => page.locator(".statusbar").getByText(text);
    const marginHas = (text, pattern) =>
      until(`${pattern} beside ${text}`, async () => pattern.test(await marginOf(text)));
    await marginHas("own += step", /\d\.\d%/);
    await profile.getByLabel("Rank", { exact: true }).fill("3");
    await profile.getByLabel("Rank", { exact: true }).press("Enter");
    await status(/solve \w+, rank 3/).waitFor();
    await marginHas("own += step", /\d\.\d%/);
    await profile.locator("header", { hasText: "· 1 rank ·" }).waitFor();
    await profile.getByRole("button", { name: `main.c:${lineOf("MPI_Init")}`, exact: true }).click();
    await atLine(lineOf("MPI_Init"));
    await command("Show or Focus Hover");
    await page.locator(".monaco-hover", { hasText: /rank\s3[^]*Exclusive[^]*Inclusive[^]*MPI/ }).waitFor();
    await shoot("profile");
    writeFileSync(main, `// New.\n${source.replace("MPI_Init(", "(void)MPI_Init(")}`);
    await status("edited lines have no values").waitFor();
    await marginHas("MPI_Init", /^[^%]*$/);
    await marginHas("own += step", /\d\.\d%/);
    writeFileSync(main, source);
    await marginHas("MPI_Init", /\d\.\d%/);
    await status(/solve \w+, rank 3/).click();
    await marginHas("own += step", /^[^%]*$/);
  },

  async "offers a copy of the folder while a job waits, to run and to debug"() {
    await command("View: Close All Editors");
    await openFile("held.slurm");
    await command("Slipway: Submit This Batch Script");
    await job("held.slurm", "held").waitFor();
    writeFileSync(main, source.replace("GREETING", '"cosy"'));
    const offer = page.locator(".monaco-dialog-box .dialog-message-detail", { hasText: /src\/main\.c.*waiting job/ });
    await act(rows("Launches", "solve"), "Run Launch", offer);
    await shoot("conflict");
    await dialogButton("Run in a Copy").click();
    await output(/cosy\s1/).waitFor();
    assert.equal(readFileSync(`${CLUSTER_HOME}/heat/src/main.c`, "utf8"), source);

    await command("Remove All Breakpoints");
    await act(rows("Launches", "solve"), "Debug Launch", offer);
    await dialogButton("Overwrite").click();
    await page.locator(".repl .monaco-list-row", { hasText: "[0] cosy 1" }).waitFor();
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
    assert.match(readFileSync(`${CLUSTER_HOME}/heat/src/main.c`, "utf8"), /cosy/);
    await showViews();
    await act(job("held.slurm", "held"), "Cancel Job", dialogButton("Cancel the Job"));
    await dialogButton("Cancel the Job").click();
    await job("held.slurm", "cancelled").waitFor();
  },

  async "allocates from a queue, runs and debugs there, and releases the nodes"() {
    // A launch fits only while the allocation has more than its walltime left.
    editLaunch(/^.*walltime = "8m"\n/m, "");
    await command("Notifications: Clear All Notifications");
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
    // Unlike a toast, the list of notifications does not go away by itself.
    await command("Notifications: Show Notifications");
    await notice("is near its walltime").last().waitFor();

    const within = rows("Jobs", /^solve\s*completed · forge, in allocation/);
    await act(rows("Launches", "solve"), "Run Launch", within);
    await command("Notifications: Show Notifications");
    await notice(/solve on forge, in allocation \w+: completed/).last().waitFor();
    await shoot("allocation");
    await command("Notifications: Clear All Notifications");
    await act(rows("Launches", "solve"), "Debug Launch", within.nth(1));
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });

    await timeLeft.click();
    await choose(/^Release$/);
    await dialogButton("Release").click();
    await timeLeft.waitFor({ state: "hidden" });
  },

  async "forwards a port of a job"() {
    await openFile("web.slurm");
    await command("Slipway: Submit This Batch Script");
    await job("web.slurm", "running").waitFor();
    await command("Slipway: Forward a Port of a Job");
    await choose("web.slurm");
    await type("Forward a port of web.slurm", "8888");
    const port = rows("Forwarded Ports", /open · 127/);
    const [address] = (await port.innerText()).match(/127\.0\.0\.1:\d+/);
    assert.match(await (await page.request.get(`http://${address}/src/main.c`)).text(), /cosy/);
    await shoot("port");
    await command("Slipway: Stop Forwarding a Port");
    await port.waitFor({ state: "hidden" });
    await act(job("web.slurm", "running"), "Cancel Job", dialogButton("Cancel the Job"));
    await dialogButton("Cancel the Job").click();
    await job("web.slurm", "cancelled").waitFor();
  },

  async "disconnects, logs out, and gives up a login"() {
    await act(forge, "Disconnect", forge.filter({ hasText: "stopped · logged in until" }));
    await iconIs("grey");
    await command("Slipway: Log Out");
    await choose(/^forge$/);
    await forge.filter({ hasNotText: "logged in" }).waitFor();
    await command("Notifications: Clear All Notifications");
    await act(forge, "Connect", codePrompt);
    await notice("Connecting to forge").getByRole("button", { name: "Cancel" }).click();
    await codePrompt.waitFor({ state: "hidden" });
  },
};

try {
  for (const [name, step] of Object.entries(steps)) {
    const started = Date.now();
    console.log(name);
    await step();
    console.log(`  ${Math.round((Date.now() - started) / 1000)} s`);
  }
} catch (failure) {
  await shoot("failure");
  console.log(
    await page.locator(".part.sidebar, .part.panel, .notifications-toasts").filter({ visible: true }).allInnerTexts(),
  );
  throw failure;
} finally {
  await browser.close();
}
