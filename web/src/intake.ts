// Gathers what is dropped, picked or pasted.

import { readFolder } from "./folders";
import type { Drop } from "./protocol";
import { say } from "./words";

export function fromText(name: string, text: string): Drop {
  return { name, files: [{ name, blob: new Blob([text]) }] };
}

/** Files from a picker. Those of a picked folder make one drop. */
export function fromFiles(files: Iterable<File>): Drop[] {
  const drops: Drop[] = [];
  for (const file of files) {
    const name = file.webkitRelativePath || file.name;
    const top = name.split("/")[0] ?? name;
    const last = drops.at(-1);
    if (top !== name && last?.name === top) last.files.push({ name, blob: file });
    else drops.push({ name: top, files: [{ name, blob: file }] });
  }
  return drops;
}

/** Must be called during the event: a DataTransfer is emptied when its handler returns. */
export async function fromTransfer(transfer: DataTransfer, signal: AbortSignal): Promise<Drop[]> {
  const drops: (Drop | Promise<Drop>)[] = [];
  for (const item of transfer.items) {
    const folder = readFolder(item, signal);
    const file = item.getAsFile();
    if (folder) drops.push(folder);
    else if (file) drops.push(...fromFiles([file]));
  }
  const text = drops.length === 0 ? transfer.getData("text/plain") : "";
  return text.trim() ? [fromText(say("script.pasted"), text)] : Promise.all(drops);
}
