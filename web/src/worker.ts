// The worker: starts the engine and passes it the page's calls, one at a time.
// Inflaters (inflaters.ts) run this script too, and start no engine.

import { BlobBytes, type Bytes, closeStreams } from "./bytes";
import { fromDenseText } from "./encoding";
import type { Progress, Reply, Request, ServeRequest } from "./protocol";
import { RemoteBytes, serve } from "./remote";

/** From Go's wasm_exec.js, which the build puts ahead of this file. */
declare class Go {
  env: Record<string, string>;
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

type EngineCall = (name: string, args: unknown, signal: AbortSignal) => Promise<unknown>;

const reply = (message: Reply): void => postMessage(message);
const fault = (cause: unknown): void => reply({ kind: "fault", message: lastWords || String(cause) });

/** In WebKit, a worker of a page at file:// cannot read a blob by any method, though the page's own thread can. */
const readsBlobs = (): Promise<boolean> =>
  new Blob(["x"]).text().then(
    () => true,
    () => false,
  );

function remote(blob: Blob, format: CompressionFormat | undefined, onPage: boolean): RemoteBytes {
  const { port1, port2: port } = new MessageChannel();
  postMessage({ kind: "serve", format, blob, port, onPage } satisfies Reply, { transfer: [port] });
  return new RemoteBytes(port1);
}

type FinishRead = (id: number, succeeded: boolean, outcome: unknown) => void;

function read(bytes: Bytes, offset: number, length: number, id: number, finish: FinishRead): void {
  bytes.read(offset, length).then(
    (result) => finish(id, true, result),
    (error) => finish(id, false, error),
  );
}

/** Go's runtime prints why it gives up, which is all that tells a lack of memory from a fault of ours. */
let lastWords = "";
const log = console.log;
console.log = (line: unknown) => {
  lastWords ||= /^(?:fatal error|panic): (.*)/.exec(String(line))?.[1] ?? "";
  log(line);
};

async function start(code: ReadableStream<Uint8Array>, ready: (call: EngineCall) => void): Promise<void> {
  const response = new Response(code, { headers: { "Content-Type": "application/wasm" } });
  const go = new Go();
  // WebAssembly has one thread and no preemption. A concurrent collection can stay unfinished for as
  // long as the engine computes, and the heap then grows by all that it allocates.
  go.env = { GODEBUG: "gcstoptheworld=2" };
  const [{ instance }, canRead] = await Promise.all([
    WebAssembly.instantiateStreaming(response, go.importObject),
    readsBlobs(),
  ]);
  const host = {
    ready,
    open: (blob: Blob) => (canRead ? new BlobBytes(blob) : remote(blob, undefined, true)),
    inflate: (format: CompressionFormat, blob: Blob) => remote(blob, format, !canRead),
    read,
    progress: (progress: Progress) => reply({ kind: "progress", progress }),
  };
  Object.assign(globalThis, { host });
  await go.run(instance);
  throw new Error("the engine exited");
}

let parts: WritableStreamDefaultWriter<BufferSource> | undefined;
let started: (call: EngineCall) => void;
let queue = new Promise<EngineCall>((resolve) => {
  started = resolve;
});
queue.then(() => reply({ kind: "ready" }));

function takePart(part: string | null): void {
  if (!parts) {
    const { readable, writable } = new DecompressionStream("gzip");
    parts = writable.getWriter();
    start(readable, started).catch(fault);
  }
  if (part === null) parts.close();
  else parts.write(fromDenseText(part));
}

const unfinished = new Map<number, AbortController>();

addEventListener("message", ({ data }: MessageEvent<Request | ServeRequest>) => {
  if ("port" in data) {
    serve(data);
    return;
  }
  if ("cancel" in data) {
    unfinished.get(data.cancel)?.abort();
    return;
  }
  if ("engine" in data) {
    takePart(data.engine);
    return;
  }
  const work = new AbortController();
  unfinished.set(data.id, work);
  queue = queue.then(async (call) => {
    await call(data.call, data.args, work.signal).then(
      (result) => reply({ kind: "result", id: data.id, result }),
      ({ message }: Error) => reply({ kind: "refusal", id: data.id, message }),
    );
    unfinished.delete(data.id);
    closeStreams();
    return call;
  });
});

// A stack overflow in the engine surfaces in whichever callback resumed it.
addEventListener("unhandledrejection", (event) => fault(event.reason));
