// The worker: starts the engine and passes it the page's calls, one at a time.
// Inflaters (inflaters.ts) run this script too, and start no engine.

import { BlobBytes, type Bytes, closeStreams } from "./bytes";
import { fromDenseText } from "./encoding";
import type { Progress, Reply, Request, ServeRequest } from "./protocol";
import { RemoteBytes, serve } from "./remote";

/** From Go's wasm_exec.js, which the build puts ahead of this file. */
declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

type EngineCall = (name: string, args: unknown, signal: AbortSignal) => Promise<unknown>;

const reply = (message: Reply): void => postMessage(message);
const fault = (cause: unknown): void => reply({ kind: "fault", message: String(cause) });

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

async function start(packed: string, ready: (call: EngineCall) => void): Promise<void> {
  const onPage = !(await readsBlobs());
  const host = {
    ready,
    open: (blob: Blob) => (onPage ? remote(blob, undefined, true) : new BlobBytes(blob)),
    inflate: (format: CompressionFormat, blob: Blob) => remote(blob, format, onPage),
    read,
    progress: (progress: Progress) => reply({ kind: "progress", progress }),
  };
  Object.assign(globalThis, { host });
  const code = new Response(fromDenseText(packed)).body?.pipeThrough(new DecompressionStream("gzip"));
  const response = new Response(code, { headers: { "Content-Type": "application/wasm" } });
  const go = new Go();
  const { instance } = await WebAssembly.instantiateStreaming(response, go.importObject);
  await go.run(instance);
  throw new Error("the engine exited");
}

let queue: Promise<EngineCall>;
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
    queue = new Promise((ready) => start(data.engine, ready).catch(fault));
    queue.then(() => reply({ kind: "ready" }));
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
