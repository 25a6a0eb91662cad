// A folder that is large enough to be read in turns.

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { add, drop, openPage, scratch, serve, settled, sharedBrowser, shownPlaces, textOf } from "./browser.js";
import { crashIn, write } from "./fixtures.js";

const browser = sharedBrowser("chromium");
const { library, log, places } = crashIn();

function buildFolder(libraryName) {
  const folder = join(scratch(), "build");
  mkdirSync(join(folder, "z"), { recursive: true });
  for (let n = 0; n < 320; n++) write(`a${n}.d`, "a.o: a.c\n", folder);
  copyFileSync(library, join(folder, "z", libraryName));
  return folder;
}

/** Runs in the page. It holds back each turn that is not of likely files, until `release` is called. */
function holdLaterTurns() {
  const { postMessage } = Worker.prototype;
  const held = [];
  Worker.prototype.postMessage = function (request, ...rest) {
    const send = () => postMessage.call(this, request, ...rest);
    const isLater = request.call === "takeTurn" && !request.args.likely;
    if (isLater) window.isHeld = true;
    if (window.release && (isLater || "cancel" in request)) held.push(send);
    else send();
  };
  window.release = () => {
    window.release = undefined;
    for (const send of held) send();
  };
}

test("its lines show before the rest is read, and cancelling keeps them", async (t) => {
  const page = await openPage(t, browser(), { prepare: holdLaterTurns });
  await add(page, log);
  await (await page.$("#folder-picker")).uploadFile(buildFolder("libatlas.so"));
  await page.waitForFunction(() => window.isHeld);
  assert.deepEqual(await shownPlaces(page), places);
  assert.match(await textOf(page, "#files"), /1 file, 1 used · 320 files not read yet/);
  assert.equal(await page.$eval("main", (main) => main.dataset.state), "working");

  await page.$eval("#cancel", (cancel) => cancel.click());
  await page.evaluate(() => window.release());
  assert.equal(await settled(page), "done");
  assert.match(await textOf(page, "#notice"), /Stopped before the end/);
  assert.match(await textOf(page, "#files"), /not read yet/);
  assert.deepEqual(await shownPlaces(page), places);

  await page.click("[data-action=language]");
  assert.match(await textOf(page, "#notice"), /目录尚未读完/);
  await page.click("[data-action=language]");
  await page.click("#retry");
  assert.equal(await settled(page), "done");
  assert.match(await textOf(page, "#files"), /321 files, 1 used(?! ·)/);
});

test("a library of an unlikely name is found among the rest", async (t) => {
  const folder = buildFolder("renamed.bin");
  copyFileSync(log, join(folder, "z/notes"));
  const page = await openPage(t, browser(), { url: await serve(t) });
  await drop(page, folder);
  assert.deepEqual(await shownPlaces(page), places);
});
