// What the benchmark's scripts share. Each visits the built page in a fresh Chromium, and prints what it took as JSON.

import { setTimeout } from "node:timers/promises";
import { launch, offlineCopy } from "../tests/browser.js";

/** A user's browser has finished starting before they open the page, and they take a moment to pick files. */
export const pause = () => setTimeout(1500);

/** Runs in the page, whose own clock leaves out the time that driving it takes. */
function recordTimes() {
  const times = {};
  globalThis.times = times;
  addEventListener("change", () => Object.assign(times, { given: performance.now() }), { capture: true });
  addEventListener("DOMContentLoaded", () => Object.assign(times, { listening: performance.now() }));
  new MutationObserver(() => {
    times[document.querySelector("main")?.dataset.state] ??= performance.now();
  }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
}

/** Opens the page until it is ready, and prints what measure then returns. */
export async function visit(measure, url = offlineCopy()) {
  const browser = await launch();
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(900_000);
    await page.evaluateOnNewDocument(recordTimes);
    await pause();
    await page.goto(url);
    await page.waitForSelector('main[data-state="empty"]');
    console.log(JSON.stringify(await measure(page)));
  } finally {
    await browser.close();
  }
}

/** Waits in steps, since the driver gives up on a call after three minutes. */
export async function done(page) {
  while (!(await page.$('main[data-state="done"]'))) {
    if (await page.$('main[data-state="failed"]')) throw new Error("the engine failed");
    await page.waitForSelector('main[data-state="done"]', { timeout: 30_000 }).catch(() => {});
  }
}

/** WebAssembly memory never shrinks, so its size is the engine's peak. */
export async function engineMemory(page) {
  const { client } = page.workers()[0];
  const { result: prototype } = await client.send("Runtime.evaluate", { expression: "WebAssembly.Memory.prototype" });
  const { objects } = await client.send("Runtime.queryObjects", { prototypeObjectId: prototype.objectId });
  const { result } = await client.send("Runtime.callFunctionOn", {
    objectId: objects.objectId,
    functionDeclaration: "function () { return Math.max(...this.map((memory) => memory.buffer.byteLength)); }",
  });
  return result.value;
}

/** Returns how many seconds some work takes. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}
