// The hashes of tree.c, for the page and for its workers.
import { toHex } from "./bytes.js";

/** @import { Bytes } from "./bytes.js" */
/** @typedef {{ sponge: number[], height: number, degree: number, block: number, leaves: number }} Tree */

const PAGE_SIZE = 65536;
const ROOM_FOR_A_LEAF = 200 + 64;

/** The rate, the rounds, the first byte of padding, and the size of a chaining value. */
const SPONGES = new Map([
  ["shake256", [136, 24, 0x1f, 64]],
  ["keccak576", [128, 24, 0x01, 64]],
  ["turboshake128", [168, 12, 0x1f, 32]],
]);

/** @param {string} name @returns {Tree | null} */
export function parseTree(name) {
  const [, kind, ...numbers] = name.match(/^(\w+)-h([1-9]\d*)-d(2|4|8|16)-b([1-9]\d*)$/) ?? [];
  const [height, degree, block] = numbers.map(Number);
  const sponge = SPONGES.get(kind), leaves = degree ** height;
  return sponge && leaves <= 262144 && block <= 65536 && block % sponge[0] === 0
    ? { sponge, height, degree, block, leaves }
    : null;
}

/** @param {Tree} tree */
export const memoryOf = (tree) => tree.leaves * ROOM_FOR_A_LEAF;

export class Keccak {
  /** @param {WebAssembly.Instance} instance */
  constructor({ exports }) {
    this.calls = /** @type {Record<string, (...numbers: number[]) => void>} */ (exports);
    this.memory = /** @type {WebAssembly.Memory} */ (exports.memory);
    this.digestAt = this.memory.buffer.byteLength;
    this.dataAt = this.digestAt + 64;
  }

  /** @param {Bytes} data */
  put(data) {
    const lack = this.dataAt + data.length - this.memory.buffer.byteLength;
    if (lack > 0) this.memory.grow(Math.ceil(lack / PAGE_SIZE));
    new Uint8Array(this.memory.buffer).set(data, this.dataAt);
    return [this.dataAt, data.length];
  }

  digest() {
    return toHex(new Uint8Array(this.memory.buffer, this.digestAt, 32));
  }

  /** @param {Bytes} data */
  shake(data) {
    this.calls.shake(...this.put(data), this.digestAt);
    return this.digest();
  }

  /** @param {Tree} tree */
  begin(tree) {
    this.dataAt = this.digestAt + 64 + memoryOf(tree);
    this.calls.begin(
      ...tree.sponge,
      tree.height,
      tree.degree,
      tree.block,
      tree.leaves,
      this.digestAt + 64,
    );
  }

  /** @param {Bytes} data whole pairs of blocks */
  absorb(data) {
    this.calls.absorb(...this.put(data));
  }

  /** @param {Bytes} data the rest of the message */
  finish(data) {
    this.calls.finish(...this.put(data), this.digestAt);
    return this.digest();
  }
}
