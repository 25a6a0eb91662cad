// DecompressionStream works on the thread that calls it. So it gets workers of its own,
// and a library's sections inflate side by side while the engine goes on.

import type { ServeRequest } from "./protocol";

const maxWorkers = 2;

export class Inflaters {
  private readonly started: { worker: Worker; load: number }[] = [];

  constructor(private readonly startWorker: () => Worker) {}

  take(request: ServeRequest): void {
    if (this.started.length < maxWorkers) this.started.push({ worker: this.startWorker(), load: 0 });
    const idlest = this.started.reduce((a, b) => (b.load < a.load ? b : a));
    idlest.load += request.blob.size;
    idlest.worker.postMessage(request, [request.port]);
  }
}
