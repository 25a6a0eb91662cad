// threads.js LOG LIBRARY: the longest frame of the page's own thread, as the files are added and threads are opened.

import { add } from "../tests/browser.js";
import { pause, visit } from "./visit.js";

await visit(async (page) => {
  await page.evaluate(() => {
    globalThis.longest = 0;
    new PerformanceObserver((frames) => {
      globalThis.longest = Math.max(globalThis.longest, ...frames.getEntries().map(({ duration }) => duration));
    }).observe({ type: "long-animation-frame" });
  });
  for (const file of process.argv.slice(2)) await add(page, file);
  // Twice: the list of the other threads, and then one of them.
  for (let level = 0; level < 2; level++) {
    await page.$$eval("details:not([open]):has(> .pending) > summary", (closed) => {
      closed.findLast((summary) => /thread|worker/i.test(summary.textContent))?.click();
    });
    await pause();
  }
  return page.evaluate(() => ({ seconds: globalThis.longest / 1000, elements: document.querySelectorAll("*").length }));
});
