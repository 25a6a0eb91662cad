// The Share dialog, and the exchange between a customer and a vendor.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import {
  add,
  assertAccessible,
  openPage,
  root,
  scratch,
  settled,
  sharedBrowser,
  shownPlaces,
  textOf,
} from "./browser.js";
import { buildID, crashIn, tombstone, write } from "./fixtures.js";

const customers = sharedBrowser();
const vendors = sharedBrowser();

const { library, addresses, places } = crashIn();
const log = write(
  "hushlog.txt",
  tombstone({ addresses, id: buildID(library), thread: "hushname", message: "hushword" }),
);

const previewed = (page) => page.waitForSelector('#share-preview[aria-busy="false"]');

async function openShare(page) {
  await page.click("#share");
  await previewed(page);
}

async function tick(page, name, value = "on") {
  await page.click(`#share-form [name="${name}"][value="${value}"]`);
  await previewed(page);
}

/** Presses Save, and returns the path of what the browser downloaded. */
async function save(page) {
  const session = await page.browser().target().createCDPSession();
  const downloadPath = scratch();
  await session.send("Browser.setDownloadBehavior", { behavior: "allow", downloadPath, eventsEnabled: true });
  const saved = new Promise((resolve) =>
    session.on("Browser.downloadProgress", ({ state }) => state === "completed" && resolve()),
  );
  await page.click("#share-save");
  await saved;
  return join(downloadPath, await textOf(page, ".share-bar code"));
}

async function exportAs(page, format) {
  await openShare(page);
  await tick(page, "format", format);
  const path = await save(page);
  await page.keyboard.press("Escape");
  return path;
}

const payloadElement = /<meta name="epitaph-(\w+)" content="([^"]*)"[^>]*>/g;

/** What an HTML export carries, unpacked, and the file without it. */
function takeApart(path) {
  const html = readFileSync(path, "utf8");
  const parts = Array.from(html.matchAll(payloadElement), ([, part, packed]) => [
    part,
    String(gunzipSync(Buffer.from(packed, "base64"))),
  ]);
  return { ...Object.fromEntries(parts), rest: html.replace(payloadElement, "") };
}

const cleanPage = readFileSync(join(root, "dist/epitaph.html"), "utf8");
const openFile = (t, browser, path) => openPage(t, browser, { url: pathToFileURL(path).href });

test("a vendor answers a bundle, and the customer sees the lines", async (t) => {
  const customer = await openPage(t, customers());
  await add(customer, log);
  const question = await exportAs(customer, "bundle");
  const { report, rest } = takeApart(question);
  assert.ok(rest === cleanPage);
  assert.doesNotMatch(report, /hush|fernway|heron/);

  const vendor = await openFile(t, vendors(), question);
  await vendor.waitForSelector('main[data-state="done"]');
  await add(vendor, library);
  assert.deepEqual(await shownPlaces(vendor), places);
  const answer = await exportAs(vendor, "html");
  assert.doesNotMatch(readFileSync(answer, "utf8"), /<script/i);
  assert.ok(!takeApart(answer).report.includes(root), "the answer has the vendor's folders");

  await add(customer, answer);
  assert.deepEqual(await shownPlaces(customer), places);
  assert.match(await textOf(customer), /hushname.*from a report/);

  const reader = await vendors().newPage();
  await reader.goto(pathToFileURL(answer).href);
  assert.deepEqual(await shownPlaces(reader), places);
  await assertAccessible(reader);
});

test("a symbol bundle gives its library's lines, and none of it comes along in the next export", async (t) => {
  const vendor = await openPage(t, vendors());
  await add(vendor, library);
  const bundle = await exportAs(vendor, "symbol-bundle");

  const customer = await openFile(t, customers(), bundle);
  await customer.waitForSelector('main[data-state="done"]');
  assert.match(await textOf(customer), /symbols for libatlas\.so/);
  await add(customer, log);
  await customer.click('[data-action="clear"]');
  await settled(customer);
  await add(customer, log);
  assert.deepEqual(await shownPlaces(customer), places);

  const { report, symbols, rest } = takeApart(await exportAs(customer, "bundle"));
  assert.equal(JSON.parse(report).crashes.length, 1);
  assert.equal(symbols, undefined);
  assert.ok(rest === cleanPage);
});

test("the dialog saves what it shows, and works by keyboard in every format", async (t) => {
  const page = await openPage(t, customers());
  await add(page, log);
  await page.focus("#share");
  await page.keyboard.press("Enter");
  await previewed(page);
  const shown = () => page.$eval("#share-text", (text) => text.textContent);
  assert.doesNotMatch(await shown(), /hush|ring\.h/);

  await add(page, library);
  await previewed(page);
  assert.match(await shown(), /ring\.h/);
  assert.ok(await (await page.$('[name="answer"]')).isIntersectingViewport());

  const formats = [];
  for (let i = 0; i < 7; i++) {
    formats.push(await page.evaluate(() => document.activeElement.checked && document.activeElement.value));
    if (["text", "request", "symbol-bundle"].includes(formats[i])) await assertAccessible(page);
    await page.keyboard.press("ArrowRight");
    await previewed(page);
  }
  assert.deepEqual(formats, ["text", "markdown", "json", "html", "bundle", "request", "symbol-bundle"]);

  await tick(page, "keep", "message");
  assert.deepEqual([...new Set((await shown()).match(/hush\w+/g))], ["hushword"]);
  assert.match(await shown(), /ring\.h:\d+/);
  await tick(page, "names");
  assert.doesNotMatch(await shown(), /\.(h|cc):\d/);
  assert.equal(readFileSync(await save(page), "utf8"), await shown());

  await tick(page, "redact");
  assert.match(await shown(), /hushname/);
  await page.keyboard.press("Escape");
  assert.equal(await page.evaluate(() => document.activeElement.id), "share");
});
