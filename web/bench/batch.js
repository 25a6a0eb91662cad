// batch.js FILE...: many crashes of one group, and then a click and a search among them.

import { textOf } from "../tests/browser.js";
import { done, engineMemory, timed, visit } from "./visit.js";

await visit(async (page) => {
  const seconds = await timed(async () => {
    await (await page.$("#file-picker")).uploadFile(...process.argv.slice(2));
    await done(page);
  });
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
  return { seconds, selectSeconds, searchSeconds, text, bytes: await engineMemory(page) };
});
