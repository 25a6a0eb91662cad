// What the page, the worker and the engine (wasm/calls.go) say to each other.

/** One file or folder that the user added. Its name is unique on the page. */
export interface Drop {
  name: string;
  files: DroppedFile[];
  /** A large folder has these in place of files. The engine says which to open, a turn at a time. */
  listed?: ListedFile[];
}

export interface ListedFile {
  name: string;
  open(): Promise<DroppedFile>;
}

export interface Turn {
  folder: string;
  indexes: number[];
  likely: boolean;
}

/** A file, or why the browser would not hand it over. */
export interface DroppedFile {
  name: string;
  blob?: Blob;
  problem?: string;
}

/** What the page shows for the files that were added. */
export interface Results {
  html: string;
  /** A sentence for a screen reader. */
  summary: string;
  shareable: boolean;
  hasNewProblems: boolean;
  /** The user's choices, to hand to another engine if this one faults. */
  choices: string;
  /** The drops that a cancelled update left out. */
  unread: string[];
}

/** The parts of the results that change when another crash is shown. */
export interface Selection {
  groups: string;
  crash: string;
  summary: string;
}

export interface Progress {
  text: string;
  done: number;
  total: number;
}

/** The ids of the parts that the user has open, which the engine renders in place. It holds back the others' content. */
interface Open {
  open: string[];
}

export interface Update extends Open {
  /** The names of listed files come as one text, with a NUL between them. */
  added: { name: string; files: DroppedFile[]; listed?: string | undefined }[];
  removed: string[];
  choices?: string | undefined;
}

export interface ShareInput {
  name: string;
  value: string;
  checked: boolean;
}

/** Each call's arguments and result. */
export interface Calls {
  update: [Update, Results];
  language: [Open & { language: string }, Results | null];
  nextTurn: [Record<string, never>, Turn | null];
  takeTurn: [Open & Turn & { files: DroppedFile[] }, Results | null];
  warmUp: [Update, null];
  choose: [Open & { kind: string; library: string; value: string }, Results];
  select: [Open & { crash: number }, Selection | null];
  search: [Open & { query: string }, Selection | null];
  part: [{ id: string }, string];
  crashText: [Record<string, never>, string];
  openShare: [{ assets: string }, string];
  shareOptions: [{ changed: ShareInput | undefined }, string];
  previewShare: [
    { whole: boolean },
    { html: string; summary: string; name?: string; content?: Uint8Array<ArrayBuffer>[] },
  ];
}

/** The engine asks that a blob's bytes, or with a format what they inflate to, be served on the port (remote.ts). */
export interface ServeRequest {
  kind: "serve";
  format: CompressionFormat | undefined;
  blob: Blob;
  port: MessagePort;
  /** Set where only the page's own thread can read a blob. */
  onPage: boolean;
}

/** The engine comes in parts, which end with null. */
export type Request = { engine: string | null } | { id: number; call: keyof Calls; args: unknown } | { cancel: number };

export type Reply =
  | ServeRequest
  | { kind: "ready" }
  | { kind: "progress"; progress: Progress }
  | { kind: "result"; id: number; result: unknown }
  | { kind: "refusal"; id: number; message: string }
  | { kind: "fault"; message: string };
