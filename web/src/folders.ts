// Lists a dropped folder.

import type { Drop, ListedFile } from "./protocol";
import { say } from "./words";

// A browser may follow a folder's link to itself without end.
const maxDepth = 64;

/** Up to this many files are opened at once. A larger folder is read in turns. */
const fewFiles = 300;

/** A file or a folder, over either of the two browser interfaces. */
type Node = { name: string; open(): Promise<File> } | { name: string; list(): Promise<Node[]> };

type HandleItem = DataTransferItem & { getAsFileSystemHandle?(): Promise<FileSystemHandle> };

/** Returns nothing for an item that is no folder. */
export function readFolder(item: HandleItem, signal: AbortSignal): Promise<Drop> | undefined {
  const entry = item.webkitGetAsEntry();
  if (!entry?.isDirectory) return undefined;
  // Chromium refuses to list an entry for a page at file://. Elsewhere entries are better: handles hide some files.
  const handle = location.protocol === "file:" ? item.getAsFileSystemHandle?.() : undefined;
  const { name } = entry;
  const root = handle ? { name, list: async () => listHandle(await handle) } : fromEntry(entry);
  return walk(root, name, 0, signal).then((listed) => folderOf(name, listed));
}

export async function folderOf(name: string, listed: ListedFile[]): Promise<Drop> {
  if (listed.length > fewFiles) return { name, files: [], listed };
  return { name, files: await Promise.all(listed.map((file) => file.open())) };
}

/** Its name is read when it is opened, since the page may put the folder in another. */
export function listedFile(name: string, open: () => Promise<Blob>): ListedFile {
  const file: ListedFile = {
    name,
    open: () =>
      open().then(
        (blob) => ({ name: file.name, blob }),
        (error) => ({ name: file.name, problem: error instanceof Error ? error.message : String(error) }),
      ),
  };
  return file;
}

async function walk(node: Node, name: string, depth: number, signal: AbortSignal): Promise<ListedFile[]> {
  if (signal.aborted) return [];
  if ("open" in node) return [listedFile(name, node.open)];
  try {
    if (depth > maxDepth) throw new Error(say("script.too-deep", maxDepth));
    const children = (await node.list()).sort((a, b) => (a.name < b.name ? -1 : 1));
    return (await Promise.all(children.map((child) => walk(child, `${name}/${child.name}`, depth + 1, signal)))).flat();
  } catch (error) {
    return [listedFile(name, () => Promise.reject(error))];
  }
}

function fromEntry(entry: FileSystemEntry): Node {
  const { name } = entry;
  if (entry.isFile)
    return { name, open: () => new Promise((ok, fail) => (entry as FileSystemFileEntry).file(ok, fail)) };
  const list = async () => {
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const children: Node[] = [];
    // Chromium gives 100 entries a call, and an empty batch at the end.
    for (;;) {
      const batch = await new Promise<FileSystemEntry[]>((ok, fail) => reader.readEntries(ok, fail));
      if (batch.length === 0) return children;
      for (const child of batch) children.push(fromEntry(child));
    }
  };
  return { name, list };
}

async function listHandle(folder: FileSystemHandle): Promise<Node[]> {
  const children: Node[] = [];
  for await (const child of (folder as FileSystemDirectoryHandle).values()) {
    const { name } = child;
    children.push(
      child.kind === "file" ? { name, open: () => child.getFile() } : { name, list: () => listHandle(child) },
    );
  }
  return children;
}
