// Gathers what is dropped, picked or pasted.

import { folderOf, listedFile, readFolder } from "./folders";
import type { Drop } from "./protocol";
import { say } from "./words";

export function fromText(name: string, text: string): Drop {
  return { name, files: [{ name, blob: new Blob([text]) }] };
}

export function fromFiles(files: Iterable<File>): Drop[] {
  return Array.from(files, (blob) => ({ name: blob.name, files: [{ name: blob.name, blob }] }));
}

/** Files from a picker. Those of a picked folder make one drop. */
export async function fromPicker(files: File[]): Promise<Drop[]> {
  const [folder] = files[0]?.webkitRelativePath.split("/") ?? [];
  if (!folder) return fromFiles(files);
  const listed = files.map((file) => listedFile(file.webkitRelativePath, async () => file));
  return [await folderOf(folder, listed)];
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
