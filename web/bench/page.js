// page.js [--at-once] FILE...: from handing over files until the page is done.

import { shownPlaces, textOf } from "../tests/browser.js";
import { done, engineMemory, pause, visit } from "./visit.js";

const atOnce = process.argv[2] === "--at-once";

await visit(async (page) => {
  if (!atOnce) await pause();
  await (await page.$("#file-picker")).uploadFile(...process.argv.slice(atOnce ? 3 : 2));
  await done(page);
  const times = await page.evaluate(() => globalThis.times);
  return {
    listeningSeconds: times.listening / 1000,
    readySeconds: times.empty / 1000,
    seconds: (times.done - times.given) / 1000,
    bytes: await engineMemory(page),
    places: await shownPlaces(page),
    text: await textOf(page),
  };
});
