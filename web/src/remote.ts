// Bytes that another thread holds.

import { BlobBytes, type Bytes } from "./bytes";
import { InflatedBytes } from "./inflated";
import type { ServeRequest } from "./protocol";

type Read = { id: number; offset: number; length: number };
type Answer = { id: number; bytes: Uint8Array<ArrayBuffer> } | { id: number; name: string; message: string };

export function serve({ format, blob, port }: ServeRequest): void {
  const source = format ? new InflatedBytes(format, blob) : new BlobBytes(blob);
  port.onmessage = ({ data: { id, offset, length } }: MessageEvent<Read>) =>
    source.read(offset, length).then(
      (bytes) => port.postMessage({ id, bytes } satisfies Answer, [bytes.buffer]),
      ({ name, message }: Error) => port.postMessage({ id, name, message } satisfies Answer),
    );
}

export class RemoteBytes implements Bytes {
  private readonly waiting = new Map<number, (answer: Answer) => void>();
  private lastID = 0;

  constructor(private readonly port: MessagePort) {
    port.onmessage = ({ data }: MessageEvent<Answer>) => {
      this.waiting.get(data.id)?.(data);
      this.waiting.delete(data.id);
    };
  }

  read(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    return new Promise((resolve, reject) => {
      const id = ++this.lastID;
      this.waiting.set(id, (answer) => ("bytes" in answer ? resolve(answer.bytes) : reject(answer)));
      this.port.postMessage({ id, offset, length } satisfies Read);
    });
  }

  /** Lets the other thread free the bytes. */
  close(): void {
    this.port.close();
  }
}
