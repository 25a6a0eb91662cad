// The examples of the empty page. internal/workspace checks each of their lines.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { add, assertAccessible, openPage, root, settled, sharedBrowser, textOf, texts } from "./browser.js";
import { write } from "./fixtures.js";

const browser = sharedBrowser("chromium");
const names = (page) => texts(page, "#files > li > div > .code");

async function pick(page, row, example) {
  await page.click(`${row} button[value="${example}"]`);
  assert.equal(await settled(page), "done");
}

/** The place that an example's source marks as its crash's innermost. */
function markedPlace(example, source, mark) {
  const lines = readFileSync(join(root, "static/more-examples", example, source), "utf8").split("\n");
  return `${basename(source)}:${lines.findIndex((line) => line.includes(`// ${mark} 1`)) + 1}`;
}

test("each example takes the place of the one before", async (t) => {
  const page = await openPage(t, browser());
  await page.setOfflineMode(true);
  let row = ".welcome";
  for (const [example, source, heading, mark = "crash"] of [
    ["linux", "src/mixer.cc", /Use after free/],
    ["apple", "src/outline.cc", /Stack overflow/],
    ["windows", "src/grid.cc", /Division by zero/],
    ["java", "src/Stop.java", /Java exception/, "cause"],
  ]) {
    await pick(page, row, example);
    row = "#examples";
    assert.match(await textOf(page, ".crash-head h2"), heading);
    assert.ok((await texts(page, ".frame .place")).includes(markedPlace(example, source, mark)), example);
    assert.equal((await names(page)).length, 3);
    assert.equal(await page.$eval('#examples [aria-current="true"]', (button) => button.value), example);
  }
  await assertAccessible(page);
  await pick(page, row, "android");
  assert.deepEqual(await names(page), ["tombstone.txt", "libatlas.so"]);

  await page.click('[data-action="clear"]');
  assert.equal(await settled(page), "empty");
  assert.ok(await page.$eval("#examples", (examples) => examples.hidden));
});

test("an example leaves the user's own files, even one of the same name", async (t) => {
  const page = await openPage(t, browser());
  await add(page, write("mapping.txt", "org.fernway.Dial -> a.a:\n    1:1:void turn():7:7 -> a\n"));
  await pick(page, ".welcome", "java");
  assert.ok((await texts(page, ".frame .place")).includes(markedPlace("java", "src/Stop.java", "cause")));
  await pick(page, "#examples", "android");
  assert.deepEqual(await names(page), ["mapping.txt", "tombstone.txt", "libatlas.so"]);
});
