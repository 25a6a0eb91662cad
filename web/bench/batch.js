// batch.js LIBRARY FILE...: many crashes of one group, then a library, which resolves them again, and a click and a search.

import { textOf } from "../tests/browser.js";
import { done, engineMemory, timed, visit } from "./visit.js";

await visit(async (page) => {
  const [library, ...logs] = process.argv.slice(2);
  const add = (files) =>
    timed(async () => {
      await (await page.$("#file-picker")).uploadFile(...files);
      await page.waitForSelector('main[data-state="working"]');
      await done(page);
    });
  const seconds = await add(logs);
  const doneSeconds = await add([library]);
  const text = await textOf(page);
  const untilShown = async (act) => {
    const before = await page.$("#groups > *");
    return timed(async () => {
      await act();
      await page.waitForFunction((old) => !old.isConnected, {}, before);
    });
  };
  const selectSeconds = await untilShown(() => page.select("#occurrence", "150"));
  const searchSeconds = await untilShown(async () => {
    await page.focus("#search");
    await page.keyboard.sendCharacter("nowhere");
  });
  return { seconds, doneSeconds, selectSeconds, searchSeconds, text, bytes: await engineMemory(page) };
});
