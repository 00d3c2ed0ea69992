// Uses exported pages in Chromium. launch/profile/export/page_test.go makes them, and starts this.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Page } from "playwright-core" */

const { CHROMIUM, PAGES, MARKUP = "" } = process.env;
const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

/**
 * Any error, dialog, refusal by the policy or further request fails a scenario.
 * @param {string} title
 * @param {string} file
 * @param {(page: Page) => Promise<void>} steps
 */
function scenario(title, file, steps) {
  test(title, async () => {
    const page = await browser.newPage({ viewport: { width: 1200, height: 1400 } });
    page.setDefaultTimeout(120_000);
    const url = pathToFileURL(`${PAGES}/${file}.html`).href;
    /** @type {string[]} */
    const surprises = [];
    page.on("pageerror", (error) => surprises.push(String(error)));
    page.on("console", (message) => message.type() === "error" && surprises.push(message.text()));
    page.on("dialog", (dialog) => surprises.push(dialog.message()));
    page.on("request", (request) => request.url() === url || surprises.push(request.url()));
    await page.goto(url);
    assert.deepEqual(surprises, []);
    await steps(page);
    assert.deepEqual(surprises, []);
    await page.close();
  });
}

/** @type {(page: Page, selector: string) => Promise<string[]>} */
const texts = (page, selector) => page.locator(selector).allTextContents();
/** @type {(page: Page, selector: string) => Promise<string>} */
const text = async (page, selector) => (await texts(page, selector)).join("\n");
/** @type {(page: Page) => Promise<string[]>} */
const tip = (page) => texts(page, "#tip:visible > *");
/** @type {(page: Page, name: string) => import("playwright-core").Locator} */
const frame = (page, name) => page.locator(`.frame[aria-label^="${name},"]`).first();
/** @type {(page: Page, name: string) => Promise<number>} */
const share = async (page, name) => ((await frame(page, name).boundingBox())?.width ?? 0) / ((await page.locator("#flame").boundingBox())?.width ?? 0);
/** @type {(page: Page, ...keys: string[]) => Promise<void>} */
const press = async (page, ...keys) => {
  for (const key of keys) await page.keyboard.press(key);
};

/**
 * The brightness of the heat map along one of its rows.
 * @param {Page} page
 * @param {number} row
 */
function heatRow(page, row) {
  return page.locator("#heat-cells").evaluate((/** @type {HTMLCanvasElement} */ canvas, y) => {
    const pixels = canvas.getContext("2d")?.getImageData(0, y, canvas.width, 1).data ?? [];
    return Array.from({ length: canvas.width }, (_, x) => pixels[4 * x] + pixels[4 * x + 1] + pixels[4 * x + 2]);
  }, row * 20 + 10);
}

scenario("the table has the report's numbers, sorts and filters", "solver", async (page) => {
  assert.equal(await text(page, "#summary"), "25.4 s summed over 5 threads of 4 ranks");
  assert.deepEqual(await texts(page, "tbody tr:first-child td"), ["sweep", "my solver.c:20", "10", "16.0 s63.1%", "16.0 s", "2.00 s", "4.00 s", "8.00 s", "100.0%", "100.0%"]);
  await page.click("th.inclusive button");
  assert.deepEqual(await texts(page, "td.name"), ["main", "sweep", "exchange", "MPI_Wait", "pack"]);
  await page.click("th.name button");
  await press(page, "Enter");
  assert.deepEqual(await texts(page, "td.name"), ["sweep", "pack", "MPI_Wait", "main", "exchange"]);
  assert.equal(await text(page, "th[aria-sort=descending]"), "Region");
  await press(page, "/");
  await page.keyboard.type("mpi_");
  assert.deepEqual(await texts(page, "td.name"), ["MPI_Wait"]);
  assert.deepEqual(await texts(page, "#heat-names li"), ["MPI_Wait"]);
  await page.fill("#search", "(no such");
  assert.equal(await text(page, "#table-note"), "0 matching regions");
});

scenario("the flame graph zooms, explains and searches", "solver", async (page) => {
  assert.ok(Math.abs((await share(page, "exchange")) - 8.75 / 25.375) < 0.002);
  await frame(page, "exchange").hover();
  assert.deepEqual((await tip(page)).slice(0, 3), ["exchange", "8.75 s, 34.5% of all", "1.25 s exclusive"]);
  await frame(page, "exchange").click();
  assert.equal(await frame(page, "sweep").count(), 0);
  assert.ok(Math.abs((await share(page, "MPI_Wait")) - 5 / 8.75) < 0.002);
  assert.equal(await text(page, "#flame-source .here"), "int line30; /* <b> */");
  await page.click("#flame-reset");
  await page.fill("#search", "A");
  // pack, exchange and MPI_Wait are inside main, and do not count again.
  assert.equal(await text(page, "#flame-note"), "The search matches 100.0%.");
  await page.fill("#search", "wait");
  assert.equal(await text(page, "#flame-note"), "The search matches 19.7%.");
  assert.equal(await page.locator(".frame.match").count(), 1);
});

scenario("the keyboard reaches everything", "solver", async (page) => {
  await press(page, "/", "Tab", "ArrowDown", "ArrowDown", "ArrowRight");
  assert.equal((await tip(page))[0], "exchange");
  await press(page, "Enter");
  assert.equal(await share(page, "exchange"), 1);
  await press(page, "Escape");
  assert.equal(await frame(page, "sweep").count(), 1);
  for (let stops = 0; (await page.locator(".opener:focus").count()) === 0; stops++) {
    assert.ok(stops < 12);
    await press(page, "Tab");
  }
  await press(page, "Enter");
  assert.equal(await text(page, ".opened .here"), "int line20; /* <b> */");
  await page.focus("#heat-scale");
  await press(page, "Tab", "End");
  assert.deepEqual(await tip(page), ["sweep", "rank 3: 8.00 s", "2.00 times the mean of 4.00 s"]);
  await press(page, "ArrowLeft", "ArrowDown");
  assert.deepEqual((await tip(page)).slice(0, 2), ["MPI_Wait", "rank 2: 2.00 s"]);
});

scenario("a metric changes every part", "solver", async (page) => {
  await page.selectOption("#metric", "misses");
  assert.equal((await texts(page, "td.exclusive"))[0], "270,00099.4%");
  assert.equal((await texts(page, "#heat-names li"))[0], "pack");
  assert.equal(await frame(page, "MPI_Wait").count(), 0);
});

scenario("it follows the colour scheme, and fits a phone", "solver", async (page) => {
  const light = await heatRow(page, 4);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 380, height: 700 });
  await page.waitForFunction(() => Number(document.getElementById("heat-cells")?.getAttribute("width")) < 380);
  assert.ok((await heatRow(page, 4))[5] < light[5] / 2);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
});

scenario("one rank, with estimated stacks and another editor", "estimated", async (page) => {
  assert.equal(await text(page, "#summary"), "54,321 in rank 3");
  assert.match(await text(page, "#flame-note"), /estimated/);
  assert.match((await page.locator("td.place a").first().getAttribute("href")) ?? "", /^zed:\/\/file\/.*\/my%20solver\.c:1$/);
  assert.ok(await page.isHidden("#heat-section"));
  assert.equal(await page.locator("th.imbalance").count(), 0);
});

scenario("names stay text", "odd", async (page) => {
  await page.locator(".frame").nth(2).click();
  await page.locator(".frame").nth(2).hover();
  for (const selector of ["dt", "dd", ".warnings li", "#metric option", "td.name", "#heat-names li", "#flame-source b", "#tip b"]) {
    assert.ok((await texts(page, selector)).includes(MARKUP), selector);
  }
  assert.equal(await text(page, "h1"), `</title>${MARKUP}`);
  assert.equal(await page.locator("img, a:not([href^='vscode://file/'])").count(), 0);
  assert.equal(await page.locator("script").count(), 2);
  assert.ok((await texts(page, "td.place")).includes("javascript:alert(1):30"));
  assert.match((await page.getAttribute("meta[http-equiv=Content-Security-Policy]", "content")) ?? "", /^default-src 'none'; script-src 'sha256-[^ ]+; /);
});

scenario("a profile of zeros says so", "idle", async (page) => {
  assert.match(await text(page, ".warnings"), /is 0 in every region/);
  await page.focus("#heat");
  await press(page, "Enter", "ArrowDown");
  assert.doesNotMatch(await page.innerText("body"), /NaN|Infinity|undefined/);
});

scenario("one slow rank among 4,096 can be seen and found", "crowd", async (page) => {
  assert.equal((await texts(page, "#heat-names li")).length, 200);
  const row = await heatRow(page, 7);
  const darkest = row.indexOf(Math.min(...row));
  assert.ok(Math.abs(darkest / row.length - 1234 / 4096) < 0.005);
  await page.hover("#heat", { position: { x: darkest + 1, y: 7 * 20 + 10 } });
  assert.deepEqual((await tip(page)).slice(0, 2), ["region_7", "rank 1234: 20.0 s"]);
  await page.mouse.down();
  await page.mouse.up();
  await press(page, "Enter");
  assert.equal(await text(page, "#heat-note"), "Ranks 1202–1265.");
  assert.equal((await tip(page))[1], "rank 1234: 20.0 s");
  await press(page, "Escape");
  assert.match(await text(page, "#heat-note"), /^Ranks 0–4095\./);
  await page.click("#table-more");
  assert.equal((await texts(page, "td.name")).length, 200);
});

scenario("it opens with the split, the waits and the hottest lines", "sampled", async (page) => {
  assert.deepEqual((await texts(page, "h2:visible")).slice(0, 4), ["Where it goes", "Who waits for whom", "Hottest lines", "Source"]);
  assert.deepEqual(await texts(page, "#split .who"), ["All", "Rank 0", "Rank 1", "Rank 2", "Rank 3"]);
  assert.deepEqual(await texts(page, "#split li:nth-child(2) .value"), ["55.0%", "30.0%", "15.0%", "40.0 s", "+250 ms"]);
  assert.deepEqual(await texts(page, "#split li:last-child .value"), ["85.0%", "0.0%", "15.0%", "10.0 s", ""]);
  assert.match(await text(page, "#waits b"), /^grid .* rank 3 .* MPI_Barrier/);
  assert.deepEqual(await texts(page, "#hottest .jump"), ["grid.c:250", "main.c:120", "edited.c:7", "gone.c:8"]);
  assert.deepEqual(await texts(page, "#hottest i"), ["changed since the run"]);
  await page.setViewportSize({ width: 380, height: 700 });
  await page.waitForFunction(() => document.documentElement.scrollWidth === 380);
});

scenario("a wait, a line and a region lead to the annotated source", "sampled", async (page) => {
  const here = () => texts(page, "#listing .here > *");
  const rest = " /* </script><b>\ufffd\ufffd */";
  assert.deepEqual(await here(), ["50.0%", "50.0%", "", "", "250", `\tgrid(250);${rest}`]);
  await page.locator("#waits").getByRole("button", { name: "main.c:120" }).click();
  assert.deepEqual(await here(), ["30.0%", "30.0%", "30.0%", "", "120", `\tmain(120);${rest}`]);
  const [line, frame] = [await page.locator("#listing .here").boundingBox(), await page.locator("#listing").boundingBox()];
  assert.ok(line && frame && line.y > frame.y && line.y < frame.y + frame.height);
  assert.match((await page.getAttribute("#listing .here a", "href")) ?? "", /^vscode:\/\/file\/.*\/main\.c:120$/);
  assert.equal((await texts(page, "#listing code"))[0], `\tmain(1);${rest}`);
  assert.ok(await page.isHidden("#listing-problem"));

  await page.locator("#hottest").getByRole("button", { name: "edited.c:7" }).click();
  assert.match(await text(page, "#listing-problem:visible"), /edited\.c has changed since the run/);
  await page.selectOption("#listing-file", "gone.c");
  assert.match(await text(page, "#listing-problem:visible"), /gone\.c is not on this machine/);
  assert.deepEqual(await here(), ["5.0%", "5.0%", "", "", "8", ""]);

  await page.locator(".opener", { hasText: "grid" }).click();
  await page.click(".opened .jump");
  assert.equal((await here())[5], `\tgrid(100);${rest}`);
  assert.equal(await page.locator("#listing b").count(), 0);
});

scenario("the split of 4,096 ranks shows the slow one", "many", async (page) => {
  assert.deepEqual(await texts(page, "#split .who"), ["All", "Rank 4095", "Ranks 0-4094 (4095)"]);
});
