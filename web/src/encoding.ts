// The forms in which the shell embeds bytes (assets.go, examples.go).

export function fromGzipBase64(text: string): Promise<ArrayBuffer> {
  const packed = Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));
  return new Response(new Response(packed).body?.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

/** Ascii85, with "~" for "<". */
export function fromDenseText(dense: string): Uint8Array<ArrayBuffer> {
  const digits = new TextEncoder().encode(dense.replaceAll("z", "!!!!!"));
  const groups = Math.ceil(digits.length / 5);
  const words = new DataView(new ArrayBuffer(4 * groups));
  for (let group = 0; group < groups; group++) {
    let word = 0;
    for (let i = 5 * group; i < 5 * group + 5; i++) {
      const digit = digits[i] ?? 117; // a short last group is padded with "u"
      word = word * 85 + (digit === 126 ? 60 : digit) - 33;
    }
    words.setUint32(4 * group, word);
  }
  return new Uint8Array(words.buffer, 0, digits.length - groups);
}
