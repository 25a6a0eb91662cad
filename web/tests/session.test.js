// An engine that hangs or faults, many crashes, the keyboard and accessibility.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  add,
  assertAccessible,
  example,
  launch,
  openPage,
  scratch,
  settled,
  sharedBrowser,
  shownPlaces,
  textOf,
  texts,
} from "./browser.js";
import { buildID, compile, crashIn, tombstone, write } from "./fixtures.js";

const browser = sharedBrowser("chromium");
const { library, addresses, log, places } = crashIn();

/** Runs in the page. While `trap` is set, a call that adds that file is lost, or makes the worker throw. */
function trapWorkerCalls() {
  const { postMessage } = Worker.prototype;
  Worker.prototype.postMessage = function (request) {
    const { trap } = window;
    if (!trap?.times || !request.args?.added?.some(({ name }) => name === trap.file)) postMessage.call(this, request);
    else if (trap.times-- && trap.fault) postMessage.call(this, "not a request");
  };
}

async function trapped(t, trap) {
  const page = await openPage(t, browser(), { prepare: trapWorkerCalls });
  page.removeAllListeners("pageerror");
  await add(page, log);
  await page.evaluate((trap) => Object.assign(window, { trap }) && null, trap);
  await (await page.$("#file-picker")).uploadFile(library);
  return page;
}

test("work that does not stop when cancelled is ended, and can be taken up again", async (t) => {
  const page = await trapped(t, { file: "libatlas.so", times: 1 });
  await page.waitForSelector("#progress", { visible: true });
  await page.waitForFunction(() => document.getAnimations().length === 0);
  await assertAccessible(page);
  await page.click("#cancel");
  assert.match(await textOf(page, "#cancel"), /Restart the engine/);
  await page.click("#cancel");
  assert.equal(await settled(page), "done");
  assert.match(await textOf(page, "#notice"), /Cancelled.*libatlas\.so/);
  assert.equal((await shownPlaces(page)).length, places.length);

  await page.click("#retry");
  await settled(page);
  assert.deepEqual(await shownPlaces(page), places);
});

test("after a fault the engine is restarted with the user's files", async (t) => {
  const page = await trapped(t, { file: "libatlas.so", times: 1, fault: true });
  await page.waitForSelector("#notice", { visible: true });
  assert.equal(await settled(page), "done");
  assert.match(await textOf(page, "#notice"), /stopped.*restarted/);
  assert.deepEqual(await shownPlaces(page), places);
});

test("a file that faults the engine twice is set aside", async (t) => {
  const page = await trapped(t, { file: "libatlas.so", times: 9, fault: true });
  await page.waitForSelector('main[data-state="failed"]');
  assert.match(await textOf(page, "#notice"), /Set aside unread: libatlas\.so/);
  assert.equal((await shownPlaces(page)).length, places.length);
  await assertAccessible(page);
});

test("an engine that runs out of memory says so, and the earlier files are kept", async (t) => {
  const small = await launch("chromium", "--js-flags=--wasm-max-mem-pages=2400"); // 150 MB
  const page = await openPage(t, small);
  t.after(() => small.close());
  await add(page, log);
  const report = { schema: 1, crashes: [{ dialect: "tombstone", stacks: [{ frames: Array(500_000).fill({}) }] }] };
  await (await page.$("#file-picker")).uploadFile(write("vast.json", JSON.stringify(report)));
  await page.waitForSelector('main[data-state="failed"]');
  assert.match(await textOf(page, "#notice"), /no memory left.*Set aside unread: vast\.json/);
  assert.equal((await shownPlaces(page)).length, places.length);
});

test("many crashes are grouped, searched and selected from the keyboard", async (t) => {
  const folder = scratch();
  const id = buildID(library);
  const logs = [0, 0, 0, 1, 1, 2].map((bug, n) =>
    write(`tombstone_0${n}`, tombstone({ addresses: [addresses[bug]], id, pid: 100 + n }), folder),
  );
  const page = await openPage(t, browser());
  await add(page, ...logs, logs[0], library);
  assert.deepEqual(await texts(page, "#groups .count"), ["3×", "2×", "1×"]);
  assert.deepEqual(await shownPlaces(page), [places[0]]);
  await assertAccessible(page);

  await page.type("#search", (await texts(page, "#groups .code"))[1]);
  await page.waitForFunction(() => document.querySelectorAll("#groups button").length === 1);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.waitForSelector('#groups [aria-current="true"]:focus');
  assert.deepEqual(await shownPlaces(page), [places[1]]);
  assert.match(await textOf(page, "#announcer"), /^6 crashes/);
});

test("the stack is copied as text", async (t) => {
  const prepare = () => {
    navigator.clipboard.writeText = async (text) => void Object.assign(window, { copied: text });
  };
  const page = await openPage(t, browser(), { prepare });
  await add(page, log, library);
  await page.click("#copy-crash");
  const copied = await (await page.waitForFunction(() => window.copied)).jsonValue();
  for (const place of places.flat()) assert.ok(copied.includes(place), place);
});

test("axe-core finds nothing, and nothing overflows at 400 px", async (t) => {
  const page = await openPage(t, browser());
  await assertAccessible(page);
  await page.click('[aria-label="Help"]');
  await assertAccessible(page);
  await page.keyboard.press("Escape");

  await add(page, write("empty.txt", ""), compile("-O1"));
  await assertAccessible(page);
  await add(page, ...example);
  await page.$$eval("main details", (all) => all.map((details) => details.setAttribute("open", "")));
  await page.waitForFunction(() => !document.querySelector("[open] > .pending"));
  await assertAccessible(page);
  await page.setViewport({ width: 400, height: 800 });
  await assertAccessible(page);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
});
