// The page in Chinese.

import assert from "node:assert/strict";
import { test } from "node:test";
import { add, example, openPage, settled, sharedBrowser, shownPlaces, textOf } from "./browser.js";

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
