// Hashes ranges of a file, a piece at a time, so that memory does not grow with them.
import { readRange } from "./bytes.js";
import { Keccak } from "./keccak.js";

/** @import { Tree } from "./keccak.js" */
/** @import { Bytes } from "./bytes.js" */

/**
 * Each patch puts its bytes, or else zeros, in the place of the file's own.
 * @typedef {{ offset: number, size: number, bytes?: Bytes }} Patch
 * @typedef {{ offset: number, size: number, patches: Patch[] }} Message
 * @typedef {{ module: WebAssembly.Module, file: Blob, tree: Tree, messages: Message[] }} Job
 */

const PIECE_SIZE = 256 << 10;

/** @type {Keccak | undefined} */
let keccak;

/** @param {Bytes} data @param {number} start where it lies in the file @param {Patch[]} patches */
function applyPatches(data, start, patches) {
  for (const { offset, size, bytes } of patches) {
    for (
      let at = Math.max(offset, start);
      at < Math.min(offset + size, start + data.length);
      at++
    ) {
      data[at - start] = bytes ? bytes[at - offset] : 0;
    }
  }
}

/** Reads into one buffer again and again, since the collector lets hundreds of megabytes pile up. */
class Source {
  /** @type {ReadableStreamBYOBReader | undefined} */ #reader;
  #buffer = new ArrayBuffer(PIECE_SIZE);
  #next = -1;

  /** @param {Blob} file */
  constructor(file) {
    this.file = file;
  }

  /** @param {number} start @param {number} end */
  async read(start, end) {
    if (!globalThis.ReadableStreamBYOBReader) return readRange(this.file, start, end);
    if (start !== this.#next || !this.#reader) {
      await this.#reader?.cancel();
      this.#reader = this.file.slice(start).stream().getReader({ mode: "byob" });
    }

    for (this.#next = start; this.#next < end;) {
      const room = new Uint8Array(this.#buffer, this.#next - start, end - this.#next);
      const { value, done } = await this.#reader.read(room);
      if (done) throw new Error("It has become shorter.");
      this.#buffer = value.buffer;
      this.#next += value.length;
    }
    return new Uint8Array(this.#buffer, 0, end - start);
  }
}

/** @param {Job} job */
async function hashAll({ module, file, tree, messages }) {
  const step = PIECE_SIZE - PIECE_SIZE % (2 * tree.block), digests = [];
  const source = new Source(
    file.slice(0, Math.max(...messages.map(({ offset, size }) => offset + size))),
  );

  keccak ??= new Keccak(await WebAssembly.instantiate(module));
  for (const { offset, size, patches } of messages) {
    keccak.begin(tree);
    for (let start = offset; start < offset + size; start += step) {
      const data = await source.read(start, Math.min(start + step, offset + size));
      applyPatches(data, start, patches);
      if (start + step < offset + size) keccak.absorb(data);
      else digests.push(keccak.finish(data));
    }
  }
  return digests;
}

self.onmessage = (/** @type {MessageEvent<Job>} */ { data }) =>
  hashAll(data).then(
    (digests) => postMessage(digests),
    (error) => postMessage(String(error.message)),
  );
