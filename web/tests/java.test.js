// Java frames and their mapping.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { add, assertAccessible, openPage, root, sharedBrowser, shownPlaces, textOf } from "./browser.js";

const browser = sharedBrowser("chromium");
const sample = (name) => join(root, "internal/retrace/testdata", `${name}.txt`);

test("an obfuscated exception asks for its mapping, and is retraced with it", async (t) => {
  const page = await openPage(t, browser());
  await add(page, sample("logcat"));
  assert.match(await textOf(page), /look obfuscated/);

  await add(page, sample("mapping"));
  assert.match(await textOf(page), /Caused by org\.fernway\.atlas\.TileException/);
  assert.ok((await shownPlaces(page)).some((places) => places.join() === "Tile.kt:41,Tiles.kt:17"));
  await assertAccessible(page);
});
