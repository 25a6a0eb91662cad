// The page's handle on one engine: its worker, and the inflaters that serve it.

import { readEngine } from "./assets";
import { closeStreams } from "./bytes";
import { Inflaters } from "./inflaters";
import type { Calls, Progress, Reply, Request } from "./protocol";
import { serve } from "./remote";

declare const WORKER_SOURCE: string;

const workerURL = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));

export interface EngineEvents {
  ready(): void;
  progress(progress: Progress): void;
  fault(message: string): void;
}

export class Engine {
  private readonly workers: Worker[] = [];
  private readonly worker = this.startWorker();
  private readonly inflaters = new Inflaters(() => this.startWorker());
  private readonly waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private lastID = 0;

  constructor(private readonly events: EngineEvents) {
    readEngine((part) => this.send({ engine: part }));
  }

  /** A call that is cancelled by its signal still settles. None does if the engine is stopped first. */
  call<Name extends keyof Calls>(call: Name, args: Calls[Name][0], signal?: AbortSignal): Promise<Calls[Name][1]> {
    return new Promise((resolve, reject) => {
      const id = ++this.lastID;
      this.waiting.set(id, { resolve, reject });
      this.send({ id, call, args });
      if (signal?.aborted) this.send({ cancel: id });
      signal?.addEventListener("abort", () => this.send({ cancel: id }));
    });
  }

  stop(): void {
    for (const worker of this.workers) {
      worker.onmessage = worker.onerror = null;
      worker.terminate();
    }
  }

  private startWorker(): Worker {
    const worker = new Worker(workerURL);
    worker.onmessage = ({ data }: MessageEvent<Reply>) => this.receive(data);
    worker.onerror = (event) => this.events.fault(event.message || "the worker could not start");
    this.workers.push(worker);
    return worker;
  }

  private send(request: Request): void {
    this.worker.postMessage(request);
  }

  private receive(reply: Reply): void {
    if (reply.kind === "ready") this.events.ready();
    else if (reply.kind === "progress") this.events.progress(reply.progress);
    else if (reply.kind === "serve" && reply.onPage) serve(reply);
    else if (reply.kind === "serve") this.inflaters.take(reply);
    else if (reply.kind === "fault") this.events.fault(reply.message);
    else {
      const caller = this.waiting.get(reply.id);
      this.waiting.delete(reply.id);
      closeStreams();
      if (reply.kind === "result") caller?.resolve(reply.result);
      else caller?.reject(new Error(reply.message));
    }
  }
}
