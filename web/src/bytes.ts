// Random access to a dropped file. In Chromium each slice is a round trip to another process, which
// costs as much as streaming half a megabyte. So reads that move forwards in short steps share a stream.

export interface Bytes {
  /** Resolves to fewer bytes than asked for only at the end. */
  read(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>>;
}

/** Reading all of such a file costs less than slicing it, and a build folder has thousands. */
const smallFile = 64 << 10;
const shortStep = 384 << 10;
const stepsBeforeStreaming = 4;
/** An open stream has read this far ahead anyway. */
const streamedStep = 1536 << 10;
const maxRuns = 8;

const maxSmallFiles = 1024;

const inUse = new Set<BlobBytes>();
/** A file is read once to tell what it is, and again for its content. */
const smallFiles = new Map<Blob, Promise<ArrayBuffer>>();

/** An open stream keeps its file open, and Windows would not let a build replace it. */
export function closeStreams(): void {
  for (const bytes of inUse) bytes.keepRuns(0);
  inUse.clear();
  smallFiles.clear();
}

export class BlobBytes implements Bytes {
  private runs: Run[] = []; // the last used first

  constructor(private readonly blob: Blob) {}

  read(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    if (this.blob.size <= smallFile) {
      const whole = smallFiles.get(this.blob) ?? this.blob.arrayBuffer();
      if (smallFiles.size < maxSmallFiles) smallFiles.set(this.blob, whole);
      return whole.then((bytes) => new Uint8Array(bytes.slice(offset, offset + length)));
    }
    const run = this.runs.find((run) => run.reaches(offset)) ?? new Run(this.blob);
    this.runs = [run, ...this.runs.filter((other) => other !== run)];
    this.keepRuns(maxRuns);
    inUse.add(this);
    return run.read(offset, Math.max(0, Math.min(length, this.blob.size - offset)));
  }

  keepRuns(count: number): void {
    for (const run of this.runs.splice(count)) run.close();
  }
}

/** Reads that each start a little after the last one ended. */
class Run {
  private end = 0;
  private steps = 0;
  private stream?: ReadableStreamDefaultReader<Uint8Array>;
  private chunk: Uint8Array = new Uint8Array();
  private chunkStart = 0;
  private lastRead: Promise<unknown> = Promise.resolve();

  constructor(private readonly blob: Blob) {}

  reaches(offset: number): boolean {
    return offset >= this.end && offset - this.end <= (this.stream ? streamedStep : shortStep);
  }

  read(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    const slice = async () => new Uint8Array(await this.blob.slice(offset, offset + length).arrayBuffer());
    this.end = offset + length;
    if (this.steps++ < stepsBeforeStreaming) return slice();
    if (!this.stream) {
      this.stream = this.blob.slice(offset).stream().getReader();
      this.chunkStart = offset;
    }
    // A stream that fails does not say why, and a slice does.
    const read = this.lastRead.then(() => this.readStream(offset, length)).catch(slice);
    this.lastRead = read.catch(() => {});
    return read;
  }

  close(): void {
    this.lastRead.then(() => this.stream?.cancel()).catch(() => {});
  }

  private async readStream(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    const result = new Uint8Array(length);
    for (let filled = 0; filled < length; ) {
      const from = offset + filled - this.chunkStart;
      if (from < this.chunk.length) {
        const part = this.chunk.subarray(from, from + length - filled);
        result.set(part, filled);
        filled += part.length;
        continue;
      }
      const next = await this.stream?.read();
      if (!next?.value) throw new Error("the file ended early");
      this.chunkStart += this.chunk.length;
      this.chunk = next.value;
    }
    return result;
  }
}
