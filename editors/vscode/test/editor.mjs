// VS Code in a browser, as the steps use it.
import assert from "node:assert/strict";
import { basename } from "node:path";
import process from "node:process";
import { URLSearchParams } from "node:url";
import { chromium } from "playwright-core";

const { CHROMIUM, EDITOR_URL, EDITOR_PASSWORD, PROJECT, SCREENSHOTS, TIMEOUT_MS = "180000" } = process.env;

export const browser = await chromium.launch({
  executablePath: CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
export const page = await browser.newPage({ viewport: { width: 1400, height: 860 } });
page.setDefaultTimeout(Number(TIMEOUT_MS));

export async function open() {
  await page.goto(EDITOR_URL);
  await page.locator("input[type=password]").fill(EDITOR_PASSWORD);
  await Promise.all([page.waitForURL((url) => !url.pathname.includes("login")), page.keyboard.press("Enter")]);
  await page.goto(`${EDITOR_URL}/?${new URLSearchParams({ folder: PROJECT })}`);
}

export const shoot = (name) => page.screenshot({ path: `${SCREENSHOTS}/${name}.png` });

/** For what no element shows. */
export async function until(what, holds) {
  for (const deadline = Date.now() + Number(TIMEOUT_MS); !(await holds()); await page.waitForTimeout(100)) {
    assert.ok(Date.now() < deadline, `still waiting for ${what}`);
  }
}

export const quickInput = page.locator(".quick-input-widget");

export async function choose(text, has) {
  await quickInput
    .locator(".monaco-list-row", { has: page.locator(".label-name", { hasText: text, has }) })
    .first()
    .click();
}

/** Answers the input box that has a title. */
export async function type(title, text) {
  await quickInput.locator(".quick-input-title").getByText(title, { exact: true }).waitFor();
  await quickInput.locator("input[type=text]").fill(text);
  await quickInput.locator("input[type=text]").press("Enter");
}

/** Accepts the name that the dialog for saving suggests. */
export async function saveAs(name) {
  const path = quickInput.locator("input[type=text]");
  await until(`the name ${name}`, async () => (await path.isVisible()) && (await path.inputValue()).endsWith(name));
  await quickInput.locator(".monaco-progress-container.active").waitFor({ state: "hidden" });
  await path.press("Enter");
}

async function quickOpen(typed, text) {
  // A key goes nowhere while a page has the focus and is still loading.
  await page.locator(".command-center-center").click();
  await quickInput.locator("input[type=text]").fill(typed);
  // A row without a highlight is from before the typing, and about to be replaced.
  await choose(text, page.locator(".highlight"));
}

export const command = (title) => quickOpen(`>${title}`, title);

export async function openFile(path, line = 1) {
  const name = basename(path);
  await quickOpen(`${path}:${line}`, name);
  // Its tab is there before its editor.
  await page.locator(`.part.editor .monaco-editor.focused[data-uri$="/${name}"]`).waitFor();
  await atLine(line);
}

export const atLine = (line) => page.locator(".statusbar").getByText(`Ln ${line},`).waitFor();

/** What an extension has put before the line that has a text. It is in the style sheet, and not in the document. */
export const marginOf = (text) =>
  page
    .locator(".part.editor .view-line", { hasText: text })
    .locator("span")
    .evaluateAll((spans) =>
      spans.map((span) => span.ownerDocument.defaultView.getComputedStyle(span, "::before").content).join(),
    );

export const dialogButton = (name) => page.locator(".monaco-dialog-box").getByRole("button", { name, exact: true });

/** The rows of a view that have a text. */
export const rows = (view, hasText) =>
  page
    .locator(".pane", { has: page.locator(".pane-header", { hasText: view }) })
    .locator(".monaco-list-row", { hasText });

/** Where no notification covers a row of the panel, and no button a row of a view. */
export const leftEnd = { position: { x: 70, y: 8 } };

/** Gives a row's command until the outcome shows. One that comes while its row is drawn anew has none, and asks. */
async function give(name, trigger, outcome) {
  const asking = quickInput.getByText(/^Which (job|cluster|launch)\?$/).filter({ visible: true });
  await until(`the outcome of ${name}`, async () => {
    await trigger();
    await outcome.or(asking).first().waitFor();
    if (!(await asking.isVisible())) return true;
    await quickInput.locator("input[type=text]").press("Escape");
    await asking.waitFor({ state: "hidden" });
    return false;
  });
}

/** It is visible only while the pointer is on the row, which a row that is drawn anew forgets. */
export const buttonOf = (row, name) => row.getByRole("button", { name, includeHidden: true });

/** Clicks a row's button. */
export const act = (row, name, outcome) => give(name, () => buttonOf(row, name).dispatchEvent("click"), outcome);

/** Chooses from a row's context menu. */
export async function actFromMenu(row, name, outcome) {
  const item = page.locator(".monaco-menu").getByRole("menuitem", { name });
  const chooseItem = async () => {
    await until(`a menu with ${name}`, async () => {
      // By the time that a real click lands, the row's element may show another row.
      await row.dispatchEvent("contextmenu", { clientX: 200, clientY: 100 });
      if (await shows(item)) return true;
      await page.keyboard.press("Escape");
      return false;
    });
    // A menu ignores a click in its first moments.
    await item.hover();
    await item.and(page.locator(".focused > *")).waitFor();
    await page.keyboard.press("Enter");
  };
  await give(name, chooseItem, outcome);
}

/** Clicks a row until the outcome shows, since VS Code loses a click on one that it is drawing anew. */
export async function click(row, outcome) {
  await until("the outcome of a click", async () => {
    await row.click(leftEnd);
    return shows(outcome);
  });
}

/** Waits only so long that a click which VS Code has lost can be repeated. */
function shows(outcome) {
  return outcome
    .first()
    .waitFor({ timeout: 10_000 })
    .then(
      () => true,
      () => false,
    );
}

export const activeTab = (hasText) => page.locator(".tab.active", { hasText });

/** The frame of one of the extension's pages. */
export const pageOf = (name) => frameWith(`body#${name} header`);

export async function frameWith(selector) {
  let found;
  await until(`a page with ${selector}`, async () => {
    for (const frame of page.frames()) {
      const hasIt = await frame
        .locator(selector)
        .isVisible()
        .catch(() => false);
      if (hasIt) found = frame;
    }
    return found;
  });
  return found;
}

/** Editors draw a space as one that does not break. */
export const output = (hasText) => page.locator(".part.panel .view-lines", { hasText }).first();
export const notice = (hasText) => page.locator(".notification-list-item", { hasText });

/** VS Code shows no toast for a notification that closely follows three others, but lists it. */
export async function listedNotice(hasText) {
  // The palette would cancel a question that is about to be accepted.
  await quickInput.waitFor({ state: "hidden" });
  await command("Notifications: Show Notifications");
  await notice(hasText).last().waitFor();
  return notice(hasText).last();
}

export const problem = (hasText) => page.locator(".markers-panel .monaco-list-row", { hasText });
export const dialog = (hasText) => page.locator(".monaco-dialog-box", { hasText });
