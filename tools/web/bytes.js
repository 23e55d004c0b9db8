// Bytes, and the ways in which a manifest spells them.

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

/** A reason why no check can be made, in words for the user. */
export class Refusal extends Error {}

/** @param {string} text */
export const utf8 = (text) => new TextEncoder().encode(text);

/** @param {Bytes} bytes */
export const toHex = (bytes) =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

/** @param {string} hex */
export const fromHex = (hex) =>
  Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));

/** A character for each byte. @param {Bytes} bytes */
export const toLatin = (bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");

/** Null unless it is spelt in the one usual way. @param {string} text */
export function fromBase64(text) {
  if (!/^[A-Za-z0-9+/]*={0,2}$/.test(text) || text.length % 4) return null;
  const latin = atob(text);
  return btoa(latin) === text ? Uint8Array.from(latin, (letter) => letter.charCodeAt(0)) : null;
}

/** @param {ArrayLike<number>[]} parts */
export function join(parts) {
  const all = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((at, part) => (all.set(part, at), at + part.length), 0);
  return all;
}

/** @param {Bytes} a @param {Bytes} b */
export const areEqual = (a, b) => a.length === b.length && a.every((byte, at) => byte === b[at]);

/** @param {number | bigint} value @param {number} size */
export const bigEndian = (value, size) => fromHex(value.toString(16).padStart(2 * size, "0"));

/** @param {number} value */
export const littleEndian64 = (value) => bigEndian(value, 8).reverse();

/** @param {Bytes} bytes */
export const readBigEndian = (bytes) =>
  bytes.reduce((value, byte) => value << 8n | BigInt(byte), 0n);

/** @param {Blob} file @param {number} start @param {number} end */
export const readRange = async (file, start, end) =>
  new Uint8Array(await file.slice(Math.max(start, 0), Math.max(end, 0)).arrayBuffer());

/** @param {Bytes} bytes */
export const sha256 = async (bytes) => new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
