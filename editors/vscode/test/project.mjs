// The user's project and cluster, as the steps use them. e2e/editors/vscode_test.go sets both up.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import process from "node:process";
import { act, command, leftEnd, openFile, output, page, quickInput, rows, until } from "./editor.mjs";

export const { PROJECT, CODE, CONFIG_HOME, STATE_HOME, CLUSTER_HOME, PYTHON } = process.env;
export const main = `${PROJECT}/src/main.c`;
export const source = readFileSync(main, "utf8");
export const lineOf = (text) => source.slice(0, source.indexOf(text)).split("\n").length;
export const markup = "<img src=x> [a](command:workbench.action.reloadWindow) $(zap)";

const solve = `[launch.solve]
manager = "forge"
program = "./heat"
cwd = "heat"
sync = {}
build = { command = "make" }
resources = { ranks = 4, nodes = 2, queue = "batch" }
`;

/** The editor may read the file at any moment, and must never find it half written. */
export function writeLaunches(text) {
  writeFileSync(`${PROJECT}/../edited`, text);
  renameSync(`${PROJECT}/../edited`, `${PROJECT}/slipway.toml`);
}

/** Adds a launch to slipway.toml, and returns its row. */
export async function addLaunch(name, keys) {
  writeLaunches(`${readFileSync(`${PROJECT}/slipway.toml`, "utf8")}\n[launch.${name}]\n${keys.join("\n")}\n`);
  const row = rows("Launches", new RegExp(`^${name}`));
  await row.waitFor();
  return row;
}

/** The keys of a launch that runs shell code. */
export const shell = (code) => ['program = "sh"', `args = ["-c", ${JSON.stringify(code)}]`];

export const editLaunch = (from, to) =>
  writeLaunches(readFileSync(`${PROJECT}/slipway.toml`, "utf8").replace(from, to));

/**
 * Writes a batch script that runs in the cluster's home folder into the project, and opens it.
 * Quick Open may not know a new file, but takes any path.
 */
export async function openScript(name, text) {
  writeFileSync(`${PROJECT}/${name}`, `#!/bin/sh\n#SBATCH --chdir="${CLUSTER_HOME}"\n${text}`);
  await openFile(`${PROJECT}/${name}`);
}

export const forge = rows("Clusters", /^forge/);
export const job = (name, state) => rows("Jobs", name).filter({ hasText: state }).first();
export const codePrompt = quickInput.getByText("Log in to forge");

export async function showViews(name = "Slipway") {
  // A click on the tab that is selected would close the side bar.
  const tab = page.locator(".activitybar").getByRole("tab", { name });
  if ((await tab.getAttribute("aria-selected")) !== "true") await tab.click();
}

/** A view that is shown again scrolls to its selected row, and only the rows in sight are in the document. */
async function showNewestJobs() {
  const view = page.locator(".pane", { has: page.locator(".pane-header", { hasText: "Jobs" }) });
  await until("the top of the jobs", async () => {
    const tops = await view.locator(".monaco-list-rows").evaluateAll((lists) => lists.map((list) => list.offsetTop));
    if (tops.every((top) => top === 0)) return true;
    await view.locator(".pane-body").hover(leftEnd);
    await page.mouse.wheel(0, -1000);
    return false;
  });
}

export async function iconIs(colour) {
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

/** Leaves the project as it came, with the one launch solve, and the window with nothing open. Jobs stay listed. */
export async function reset() {
  await command("View: Close All Editors");
  await command("Notifications: Clear All Notifications");
  await showViews();
  if (readFileSync(main, "utf8") !== source) writeFileSync(main, source);
  writeLaunches(solve);
  await until("the launch solve alone", async () =>
    /^solve\s*\.\/heat · 4 ranks · forge$/.test((await rows("Launches", /./).allInnerTexts()).join().trim()),
  );
  await showNewestJobs();
}

/** Sees to it that the project is in the folder heat of the cluster, and has been built there. */
export async function buildOnCluster() {
  if (existsSync(`${CLUSTER_HOME}/heat/heat`)) return;
  await act(rows("Launches", "solve"), "Run Launch", output(/warm\s1/));
  await job("solve", "completed").waitFor();
}
