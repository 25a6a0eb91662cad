// Lists a dropped folder.

import type { Drop, DroppedFile } from "./protocol";
import { say } from "./words";

// A browser may follow a folder's link to itself without end.
const maxDepth = 64;

/** A file or a folder, over either of the two browser interfaces. */
interface Node {
  name: string;
  open(): Promise<File | Node[]>;
}

type HandleItem = DataTransferItem & { getAsFileSystemHandle?(): Promise<FileSystemHandle> };

/** Returns nothing for an item that is no folder. */
export function readFolder(item: HandleItem, signal: AbortSignal): Promise<Drop> | undefined {
  const entry = item.webkitGetAsEntry();
  if (!entry?.isDirectory) return undefined;
  // Chromium refuses to list an entry for a page at file://. Elsewhere entries are better: handles hide some files.
  const handle = location.protocol === "file:" ? item.getAsFileSystemHandle?.() : undefined;
  const { name } = entry;
  const root = handle ? { name, open: async () => fromHandle(await handle).open() } : fromEntry(entry);
  return walk(root, name, 0, signal).then((files) => ({ name, files }));
}

async function walk(node: Node, name: string, depth: number, signal: AbortSignal): Promise<DroppedFile[]> {
  if (signal.aborted) return [];
  if (depth > maxDepth) return [{ name, problem: say("script.too-deep", maxDepth) }];
  try {
    const content = await node.open();
    if (!Array.isArray(content)) return [{ name, blob: content }];
    content.sort((a, b) => (a.name < b.name ? -1 : 1));
    return (await Promise.all(content.map((child) => walk(child, `${name}/${child.name}`, depth + 1, signal)))).flat();
  } catch (error) {
    return [{ name, problem: error instanceof Error ? error.message : String(error) }];
  }
}

function fromEntry(entry: FileSystemEntry): Node {
  const open = async () => {
    if (entry.isFile) return new Promise<File>((ok, fail) => (entry as FileSystemFileEntry).file(ok, fail));
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const children: Node[] = [];
    // Chromium gives 100 entries a call, and an empty batch at the end.
    for (;;) {
      const batch = await new Promise<FileSystemEntry[]>((ok, fail) => reader.readEntries(ok, fail));
      if (batch.length === 0) return children;
      for (const child of batch) children.push(fromEntry(child));
    }
  };
  return { name: entry.name, open };
}

function fromHandle(handle: FileSystemHandle): Node {
  const open = async () => {
    if (handle.kind === "file") return (handle as FileSystemFileHandle).getFile();
    const children: Node[] = [];
    for await (const child of (handle as FileSystemDirectoryHandle).values()) children.push(fromHandle(child));
    return children;
  };
  return { name: handle.name, open };
}
