// Hashes ranges of a file, a piece at a time, so that memory does not grow with them.
import { Keccak } from "./keccak.js";

/** @import { Tree } from "./keccak.js" */
/** @import { Bytes } from "./bytes.js" */

/**
 * Each patch puts its bytes, or else zeros, in the place of the file's own.
 * @typedef {{ offset: number, size: number, bytes?: Bytes }} Patch
 * @typedef {{ offset: number, size: number, patches: Patch[] }} Message
 * @typedef {{ module: WebAssembly.Module, file: Blob, tree: Tree, messages: Message[] }} Job
 */

const PIECE_SIZE = 4 << 20;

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

/** @param {Job} job */
async function hashAll({ module, file, tree, messages }) {
  const step = PIECE_SIZE - PIECE_SIZE % (2 * tree.block), digests = [];
  const limit = Math.max(...messages.map(({ offset, size }) => offset + size));
  let held = new ArrayBuffer(0), heldAt = 0;

  keccak ??= new Keccak(await WebAssembly.instantiate(module));
  for (const { offset, size, patches } of messages) {
    keccak.begin(tree);
    for (let start = offset, end; start < offset + size; start = end) {
      end = Math.min(start + step, offset + size);
      if (start < heldAt || end > heldAt + held.byteLength) {
        held.transfer(0); // the collector would let hundreds of them pile up
        held = await file.slice(heldAt = start, Math.min(start + step, limit)).arrayBuffer();
      }

      const data = new Uint8Array(held, start - heldAt, end - start);
      applyPatches(data, start, patches);
      if (end < offset + size) keccak.absorb(data);
      else digests.push(keccak.finish(data));
      if (patches.length) heldAt = Infinity;
    }
  }
  held.transfer(0);
  return digests;
}

self.onmessage = (/** @type {MessageEvent<Job>} */ { data }) =>
  hashAll(data).then(
    (digests) => postMessage(digests),
    (error) => postMessage(String(error.message)),
  );
