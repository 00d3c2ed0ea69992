// Runs the steps of the subjects that are named, or of all, in real VS Code and on real Slurm.
// Each subject is a file in steps/. It starts after reset(), needs no other subject, and leaves no job alive.
import console from "node:console";
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import process from "node:process";
import { URL } from "node:url";
import { browser, page, shoot } from "./editor.mjs";
import { reset } from "./project.mjs";

const all = readdirSync(new URL("steps", import.meta.url)).map((file) => basename(file, ".mjs"));
const wanted = process.argv.length > 2 ? process.argv.slice(2) : all;
const isLast = (subject) => Number(subject === "logout");
const subjects = wanted.filter((subject) => subject !== "login").sort((one, other) => isLast(one) - isLast(other));

async function run(subject) {
  const { default: steps } = await import(`./steps/${subject}.mjs`);
  for (const [name, step] of Object.entries(steps)) {
    const started = Date.now();
    console.log(`${subject}: ${name}`);
    await step();
    console.log(`  ${Math.round((Date.now() - started) / 1000)} s`);
  }
}

try {
  await run("login");
  for (const subject of subjects) {
    await reset();
    await run(subject);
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
