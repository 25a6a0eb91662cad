// Safari's engine, in which a worker of a page at file:// cannot read a blob.

import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { offlineCopy, root, serve, shownPlaces, textOf } from "./browser.js";
import { compile, crashIn, run } from "./fixtures.js";
import { sharedWebKit } from "./webkit.js";

const page = sharedWebKit();
const { library, log, places } = crashIn(compile("-gz=zlib", "-Wl,-z,max-page-size=0x100000,-z,separate-code"));
const folder = dirname(library);

for (const [origin, address] of Object.entries({ "a file": offlineCopy, "the server": serve })) {
  test(`from ${origin}, the example works and a compressed library gives llvm-symbolizer's lines`, async (t) => {
    await page.open(await address(t));
    await page.click('[data-action="example"]');
    await page.waitFor('main[data-state="done"]');
    assert.match(await textOf(page, ".cause"), /null.*\.(cc|h):\d+/);
    await page.click('[data-action="clear"]');
    await page.waitFor('main[data-state="empty"]');

    await page.add(log);
    await page.add(library);
    assert.deepEqual(await shownPlaces(page), places);
  });
}

test("a bundle opens from a file, and is answered from a zip", async () => {
  run(folder, join(root, "bin/epitaph"), log, "--redact", "--format", "bundle", "-o", "question.html");
  run(folder, "zip", "-q9", "symbols.zip", "libatlas.so");
  await page.open(pathToFileURL(join(folder, "question.html")).href);
  await page.waitFor(".frame");
  await page.add(join(folder, "symbols.zip"));
  assert.deepEqual(await shownPlaces(page), places);

  await page.click("#share");
  await page.waitFor('#share-preview[aria-busy="false"]');
  assert.ok((await textOf(page, "#share-text")).includes(places[0][0]));
});
