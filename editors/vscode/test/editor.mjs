// VS Code in a browser, as the steps use it.
import assert from "node:assert/strict";
import process from "node:process";
import { URLSearchParams } from "node:url";
import { chromium } from "playwright-core";

const { CHROMIUM, EDITOR_URL, EDITOR_PASSWORD, PROJECT, SCREENSHOTS, PATIENCE = "180000" } = process.env;

export const browser = await chromium.launch({
  executablePath: CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
export const page = await browser.newPage({ viewport: { width: 1400, height: 860 } });
page.setDefaultTimeout(Number(PATIENCE));

export async function open() {
  await page.goto(EDITOR_URL);
  await page.locator("input[type=password]").fill(EDITOR_PASSWORD);
  await Promise.all([page.waitForURL((url) => !url.pathname.includes("login")), page.keyboard.press("Enter")]);
  await page.goto(`${EDITOR_URL}/?${new URLSearchParams({ folder: PROJECT })}`);
}

export const shoot = (name) => page.screenshot({ path: `${SCREENSHOTS}/${name}.png` });

/** For what no element shows. */
export async function until(what, holds) {
  for (const deadline = Date.now() + Number(PATIENCE); !(await holds()); await page.waitForTimeout(100)) {
    assert.ok(Date.now() < deadline, `still waiting for ${what}`);
  }
}

export const quickInput = page.locator(".quick-input-widget");

export async function choose(text) {
  await quickInput.locator(".monaco-list-row", { has: page.locator(".label-name", { hasText: text }) }).first().click();
}

async function quickOpen(typed, text) {
  // A key goes nowhere while a page has the focus and is still loading.
  await page.locator(".command-center-center").click();
  await quickInput.locator("input[type=text]").fill(typed);
  await choose(text);
}

export const command = (title) => quickOpen(`>${title}`, title);

export async function openFile(name, line = 1) {
  await quickOpen(`${name}:${line}`, name);
  await page.locator(".tab.active", { hasText: name }).first().waitFor();
  await atLine(line);
}

export const atLine = (line) => page.locator(".statusbar").getByText(`Ln ${line},`).waitFor();

export const dialogButton = (name) => page.locator(".monaco-dialog-box").getByRole("button", { name, exact: true });

/** The rows of a view that have a text. */
export const rows = (view, hasText) => page.locator(".pane", { has: page.locator(".pane-header", { hasText: view }) }).locator(".monaco-list-row", { hasText });

/** Clicks a row's button, which shows only while the pointer is on the row. A row that is drawn anew loses it. */
export async function act(row, name) {
  await until(`the button ${name}`, async () => {
    await row.hover();
    return row.getByRole("button", { name }).click({ timeout: 5000 }).then(() => true, () => false);
  });
}

/** The frame of one of the extension's pages. */
export async function pageOf(name) {
  let found;
  await until(`the page ${name}`, async () => {
    for (const frame of page.frames()) {
      if (await frame.locator(`body#${name} header`).isVisible().catch(() => false)) found = frame;
    }
    return found;
  });
  return found;
}

/** Editors draw a space as one that does not break. */
export const outputHas = (text) => page.locator(".part.panel .view-lines", { hasText: text }).waitFor();
export const notice = (hasText) => page.locator(".notification-list-item", { hasText });
