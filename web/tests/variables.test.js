// The bad pointer's name, and the variables of a frame.

import assert from "node:assert/strict";
import { test } from "node:test";
import { add, assertAccessible, example, openPage, sharedBrowser, textOf, texts } from "./browser.js";

const browser = sharedBrowser("chromium");

test("the example names its pointer, and lists its top frame's variables once that is opened", async (t) => {
  const page = await openPage(t, browser());
  await add(page, ...example);
  assert.match(await textOf(page), /this->slots_ was null/);
  assert.deepEqual(await texts(page, ".variables"), []);

  await page.click(".frame summary");
  await page.waitForSelector(".variables");
  const rows = (await texts(page, ".variables tr")).join("\n");
  assert.match(rows, /this.*Ring<long, 8> \*.*slots_ = 0x0, head_ = 0/s);
  assert.match(rows, /index.*optimized out/s);
  await assertAccessible(page);
});
