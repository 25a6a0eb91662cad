// A change of mind: choices, cancelling, typing, double clicks, and what stays in place meanwhile.

import assert from "node:assert/strict";
import { appendFileSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  add,
  assertAccessible,
  openPage,
  root,
  settled,
  sharedBrowser,
  shownPlaces,
  textOf,
  texts,
} from "./browser.js";
import { buildID, compile, crashIn, expectedPlaces, tombstone, write } from "./fixtures.js";

const browser = sharedBrowser("chromium");
const { library, addresses, log, places } = crashIn();
const names = (page) => texts(page, "#files > li > div > .code");
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.id);

async function press(page, selector, options) {
  await page.click(selector, options);
  return settled(page);
}

test("a refused file is used and undone in place, and an open frame stays open", async (t) => {
  const other = compile("-O1");
  const page = await openPage(t, browser());
  await add(page, log, other);
  assert.match(await textOf(page, ".candidate"), /^libatlas\.so.*arm64.*has lines.*Another build\.\s?Use it anyway$/);
  assert.doesNotMatch(await textOf(page), /--use/);

  await page.focus(".candidate button");
  await page.keyboard.press("Enter");
  await page.waitForSelector(".chosen");
  assert.deepEqual(await shownPlaces(page), expectedPlaces(other, addresses));
  assert.equal(await focused(page), "Undo: libatlas.so");
  await assertAccessible(page);

  await add(page, library);
  await press(page, ".chosen button");
  assert.deepEqual(await shownPlaces(page), places);
  assert.equal(await page.$(".problems, .chosen"), null);

  await page.click(".frame summary");
  await page.waitForSelector(".frame-details .hint");
  const copyNames = await page.$$eval('[data-action="copy"]', (buttons) => buttons.map((button) => button.ariaLabel));
  assert.ok(copyNames.length > 1 && copyNames.every((name) => /^Copy ./.test(name)), copyNames);
  await add(page, ...["tiles.cc", "ring.h"].map((name) => join(root, "static/example/src", name)));
  assert.notEqual(await page.$(".frame > details[open] .listing"), null);
});

test("Cancel stops the reading of a large log, and keeps what was done", async (t) => {
  const growing = write("logcat.txt", readFileSync(log));
  const second = write("second.txt", tombstone({ addresses: addresses.slice(1), id: buildID(library), pid: 9 }));
  // Most of it is a hole in the file, which takes no disk.
  const large = write("large.txt", "I/tag: nothing happened\n".repeat(100_000));
  truncateSync(large, 8e9);
  const page = await openPage(t, browser());
  await add(page, growing, library);
  await add(page, second);
  appendFileSync(growing, "more\n");
  const [engine] = page.workers();

  await (await page.$("#file-picker")).uploadFile(large, write("small.txt", readFileSync(second)));
  await page.waitForFunction(() => document.getElementById("progress-bar").value > 0);
  await page.waitForFunction(() => document.getAnimations().length === 0);
  assert.equal(await press(page, "#cancel"), "done");
  assert.equal(await textOf(page, "#notice-text"), "Cancelled. Set aside unread: large.txt.");
  assert.deepEqual(await names(page), ["logcat.txt", "libatlas.so", "second.txt", "small.txt"]);
  assert.deepEqual(await shownPlaces(page), places.slice(1));
  assert.equal((await texts(page, "#groups .count")).length, 2);
  assert.ok(page.workers().includes(engine));

  await page.type("#search", "second");
  await page.waitForFunction(() => document.querySelectorAll("#groups button").length === 1);
  assert.equal(await press(page, '[data-action="clear"]'), "empty");
  assert.equal(await page.$eval("#notice", (notice) => notice.hidden), true);
  await add(page, log, second);
  assert.equal(await page.$eval("#search", (box) => box.value), "");
});

test("typing, double clicks and bad files", async (t) => {
  const page = await openPage(t, browser());
  await page.type("#paste", "#00 pc 00001234  /system/lib/libfoo.so");
  await page.waitForSelector(".frame");
  await page.keyboard.type("\n#01 pc 00005678  /system/lib/libbar.so");
  await page.waitForFunction(() => document.querySelectorAll(".frame").length === 2);
  await assertAccessible(page);
  await press(page, '[data-action="typed"]');
  await page.click("#type-another");
  await page.keyboard.type("#00 pc 00009abc  /system/lib/libbaz.so");
  await press(page, '[data-action="typed"]');
  assert.deepEqual(await names(page), ["Typed text", "(2)/Typed text"]);

  await page.click(".remove");
  await page.waitForFunction(() => document.querySelectorAll(".remove").length === 1);
  await press(page, '[data-action="clear"]');
  await press(page, '[data-action="example"]', { count: 2 });
  await page.$eval('[data-action="example"]', (button) => button.click());
  await settled(page);
  assert.deepEqual(await names(page), ["tombstone.txt", "libatlas.so"]);

  // The second click comes after the next file has moved under the pointer.
  await page.hover(".remove");
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await settled(page);
    if (clickCount === 1) await page.hover(".remove");
  }
  assert.deepEqual(await names(page), ["libatlas.so"]);

  await add(page, log);
  await page.setViewport({ width: 400, height: 500 });
  await page.evaluate(() => scrollTo(0, 1e6));
  await add(page, write("empty.txt", ""));
  assert.ok(await (await page.$(".problems p")).isIntersectingViewport({ threshold: 0.9 }));
});

test("a log that is still being written is told what works", async (t) => {
  const growing = write("logcat.txt", readFileSync(log));
  const page = await openPage(t, browser());
  // The page is handed the file only after it has grown.
  await page.evaluate(() => addEventListener("change", (e) => e.stopPropagation(), { capture: true, once: true }));
  const picker = await page.$("#file-picker");
  await picker.uploadFile(growing);
  await picker.evaluate(({ files }) => files[0].text());
  appendFileSync(growing, "more\n");
  await picker.evaluate((picker) => picker.dispatchEvent(new Event("change", { bubbles: true })));
  await settled(page);
  const problem = await textOf(page, ".problems");
  assert.match(problem, /^logcat\.txt changed.*add a copy of it or paste its text/);
  assert.doesNotMatch(problem, /\.\./);
});
