// folder.js bare|page dropped|picked FOLDER [LOG]: from giving a folder until a bare page has its files, or ours shows lines.

import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { add, textOf } from "../tests/browser.js";
import { write } from "../tests/fixtures.js";
import { done, engineMemory, pause, timed, visit } from "./visit.js";

const [who, way, folder, log] = process.argv.slice(2);

async function give(page) {
  if (way === "picked") return (await page.$("#folder-picker")).uploadFile(folder);
  const session = await page.createCDPSession();
  const data = { items: [], files: [resolve(folder)], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, x: 200, y: 500, data });
  }
}

/** Runs in the bare page. */
function listFolders() {
  const finish = () => Object.assign(document.querySelector("main").dataset, { state: "done" });
  const list = async (handle) =>
    handle.kind === "file" ? handle.getFile() : Promise.all((await Array.fromAsync(handle.values())).map(list));
  addEventListener("change", finish);
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    event.dataTransfer.items[0].getAsFileSystemHandle().then(list).then(finish);
  });
}

if (who === "bare") {
  const html = `<main data-state="empty"></main><input id="folder-picker" type="file" webkitdirectory><script>(${listFolders})()</script>`;
  const measure = async (page) => ({ seconds: await timed(() => give(page).then(() => done(page))) });
  await visit(measure, pathToFileURL(write("bare.html", html)).href);
} else {
  await visit(async (page) => {
    await add(page, log);
    await pause();
    const seconds = await timed(() => give(page).then(() => page.waitForSelector(".frame .place:not(.muted)")));
    const doneSeconds = seconds + (await timed(() => done(page)));
    return { seconds, doneSeconds, bytes: await engineMemory(page), text: await textOf(page) };
  });
}
