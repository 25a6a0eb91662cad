// The page in Chinese.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { add, example, offlineCopy, openPage, settled, sharedBrowser, shownPlaces, textOf } from "./browser.js";

const browser = sharedBrowser("chromium");

test("the page follows the browser's language, and the switch keeps the work on screen", async (t) => {
  const prepare = () => Object.defineProperty(navigator, "languages", { value: ["de", "zh-CN", "en"] });
  const page = await openPage(t, browser(), { prepare });
  assert.match(await textOf(page), /试试示例/);
  await add(page, ...example);
  assert.match(await textOf(page), /空指针解引用/);
  const places = await shownPlaces(page);

  await page.click('[data-action="language"]');
  await settled(page);
  assert.match(await textOf(page, "body > header, #results"), /Add files.*Null pointer dereference/);
  assert.doesNotMatch(await textOf(page, "#results"), /\p{Script=Han}/u);
  assert.deepEqual(await shownPlaces(page), places);
});

test("before the engine runs, the shell has the language that x/text's matcher gives", async (t) => {
  const expected = JSON.parse(readFileSync(new URL("languages.json", import.meta.url), "utf8"));
  const page = await browser().newPage();
  t.after(() => page.close());
  await page.evaluateOnNewDocument(() => {
    Object.defineProperty(navigator, "languages", { value: location.search.slice(1).split(",") });
    Worker.prototype.postMessage = () => {};
  });
  const url = offlineCopy();
  const shown = {};
  for (const list of Object.keys(expected)) {
    await page.goto(`${url}?${list}`);
    assert.equal(await page.$eval("main", (main) => main.dataset.state), "loading");
    shown[list] = { "Try an example": "en", 试试示例: "zh" }[await textOf(page, '[data-action="example"]')];
  }
  assert.deepEqual(shown, expected);
});
