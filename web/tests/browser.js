// Drives the built page in a real browser, and fails a test whose page makes a request or throws.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const example = ["tombstone.txt", "libatlas.so"].map((name) => join(root, "static/example", name));

const scratchRoot = mkdtempSync(join(tmpdir(), "epitaph-test-"));
process.on("exit", () => rmSync(scratchRoot, { recursive: true, force: true }));

/** Returns a new empty folder, which is removed at exit. */
export const scratch = () => mkdtempSync(join(scratchRoot, "d"));

const locate = (setting, command) =>
  process.env[setting] ?? execFileSync("sh", ["-c", `command -v ${command}`], { encoding: "utf8" }).trim();

export function launch(name = "chromium", ...flags) {
  if (name === "firefox") {
    return puppeteer.launch({ browser: "firefox", executablePath: locate("FIREFOX", "firefox-esr") });
  }
  const args = ["--disable-gpu", "--disable-quic", "--disable-component-update", ...flags];
  if (process.getuid?.() === 0) args.push("--no-sandbox");
  return puppeteer.launch({ executablePath: locate("CHROMIUM", "chromium"), args });
}

/** Returns a function that gives one browser for the enclosing suite. */
export function sharedBrowser(name) {
  let browser;
  before(async () => {
    browser = await launch(name);
  });
  after(() => browser?.close());
  return () => browser;
}

/** The address of the offline file, copied alone into an empty folder. */
export function offlineCopy() {
  const copy = join(scratch(), "epitaph.html");
  copyFileSync(join(root, "dist/epitaph.html"), copy);
  return pathToFileURL(copy).href;
}

/** Starts bin/epitaph-server for the length of a test, and returns its address. */
export async function serve(t) {
  const server = spawn(join(root, "bin/epitaph-server"), ["-addr", "127.0.0.1:0"]);
  t.after(() => server.kill());
  const [line] = await once(server.stdout, "data");
  return String(line).match(/http:\S+/)[0];
}

/** Opens the page for the length of a test. `prepare` runs in the page ahead of its script. */
export async function openPage(t, browser, { url = offlineCopy(), prepare } = {}) {
  const page = await browser.newPage();
  const trouble = [];
  page.setDefaultTimeout(60_000);
  page.on("request", (request) => {
    if (request.url() !== url && !/^(blob|data):/.test(request.url())) trouble.push(`request for ${request.url()}`);
  });
  page.on("pageerror", (error) => trouble.push(String(error)));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && trouble.push(message.text()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(trouble, []);
  });
  await page.setViewport({ width: 1400, height: 900 });
  if (prepare) await page.evaluateOnNewDocument(prepare);
  await page.goto(url);
  await settled(page);
  return page;
}

/** Waits until the page is at rest, and returns its state. */
export async function settled(page) {
  await page.waitForSelector('main:not([data-state="loading"], [data-state="working"])');
  return page.$eval("main", (main) => main.dataset.state);
}

/** Picks files, and waits until they have been used. */
export async function add(page, ...paths) {
  const counted = await page.evaluateHandle(() => ({
    changed: new Promise((resolve) => addEventListener("change", () => resolve(), { once: true })),
  }));
  await (await page.$("#file-picker")).uploadFile(...paths);
  await counted.evaluate(({ changed }) => changed);
  assert.equal(await settled(page), "done");
}

/** Drops files or folders as a file manager would. Chromium only. */
export async function drop(page, ...paths) {
  const session = await page.createCDPSession();
  const data = { items: [], files: paths, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, x: 200, y: 500, data });
  }
  await page.waitForSelector('main:not([data-state="empty"])');
  assert.equal(await settled(page), "done");
}

export async function paste(page, text) {
  await page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, text);
  assert.equal(await settled(page), "done");
}

export const texts = (page, selector) =>
  page.$$eval(selector, (found) => found.map((element) => element.textContent.replace(/\s+/g, " ").trim()));

export const textOf = async (page, selector = "main") => (await texts(page, selector)).join(" ");

/** Each frame's source places, such as "ring.h:7", innermost first. */
export const shownPlaces = (page) =>
  page.$$eval(".frame > details > summary", (frames) =>
    frames.map((frame) => Array.from(frame.querySelectorAll(".place:not(.muted)"), (place) => place.textContent)),
  );

/** Fails if axe-core finds anything, in light or in dark. */
export async function assertAccessible(page) {
  await page.evaluate(readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8"));
  for (const value of ["light", "dark"]) {
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
    const { violations } = await page.evaluate(() => axe.run({ preload: false }));
    const found = violations.map(({ id, nodes }) => `${id} (${value}): ${nodes[0].html} ${nodes[0].failureSummary}`);
    assert.deepEqual(found, []);
  }
}
