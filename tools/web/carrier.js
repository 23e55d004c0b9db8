// A manifest at the end of its recording. It is found by its footer, and checked by making it again.
import {
  areEqual,
  bigEndian,
  fromHex,
  join,
  readBigEndian,
  readRange,
  toLatin,
  utf8,
} from "./bytes.js";
import { linesOf, spell } from "./json.js";

/** @import { Bytes } from "./bytes.js" */
/** @import { Patch } from "./worker.js" */
/** @typedef {{ form: string, size: number, tail: Bytes, payload: Bytes, lines: Bytes, values: Bytes, patches: Patch[] }} Carrier `size` is that of the recording */

const FOOTER = /^treekeccak-carrier-v1 (mp4|mkv|m2t|mts) (\d{10}) (\d{10})\n$/, FOOTER_SIZE = 48;
const MAX_CARRIED_SIZE = 256 << 20, MAX_INDEX_SIZE = 64 << 20, ROOM = 184;
const HEADS = new Map([["mp4", 24], ["mkv", 9], ["m2t", 4], ["mts", 8]]);
const BOX_KIND = fromHex("757569649b1e7c4a52d34f86a1c97e54b2d86f31"),
  NULL_PACKET = fromHex("471fff10");
const SEGMENT_ID = 0x18538067n, CLUSTER_ID = 0x1f43b675n;

/** How many members each line has that anyone can add. */
const MEMBERS = new Map(
  Object.entries({
    signature: 5,
    late_signature: 6,
    endorsement: 5,
    timestamp: 4,
    full_timestamp: 3,
    cuts: 5,
    excerpt: 6,
  }),
);

/** Reads a few bytes at a time, without asking the browser for each. @param {Blob} file */
function newPeeker(file) {
  let held = new Uint8Array(), start = 0;
  return async (/** @type {number} */ at) => {
    if (at < start || at + 16 > start + held.length) {
      held = await readRange(file, start = at, at + (64 << 10));
    }
    return held.subarray(at - start, at - start + 16);
  };
}

/** The size of the index of fragments that ends an MP4, or 0. @param {Blob} file */
async function measureIndex(file) {
  const box = await readRange(file, file.size - 16, file.size),
    size = Number(readBigEndian(box.subarray(12)));
  return toLatin(box).startsWith("\0\0\0\x10mfro") && size <= Math.min(file.size, MAX_INDEX_SIZE)
    ? size
    : 0;
}

/** The element of Matroska that starts with `head`, at `at`. @param {Bytes} head @param {number} at */
function readElement(head, at) {
  const idWidth = Math.clz32(head[0]) - 23, width = Math.clz32(head[idWidth]) - 23;
  if (idWidth > 4 || width > 8 || idWidth + width > head.length) return null;

  const mask = (1n << BigInt(7 * width)) - 1n,
    size = readBigEndian(head.subarray(idWidth, idWidth + width)) & mask;
  return {
    id: readBigEndian(head.subarray(0, idWidth)),
    size: size === mask ? Infinity : Number(size),
    start: at + idWidth + width,
    width,
  };
}

/** @param {Blob} file */
async function findSegment(file) {
  const peek = newPeeker(file), first = readElement(await peek(0), 0);
  const at = first?.id === 0x1a45dfa3n ? first.start + first.size : Infinity;
  const segment = at < file.size ? readElement(await peek(at), at) : null;
  return segment?.id === SEGMENT_ID ? segment : null;
}

/** @param {Blob} file @param {number} added @returns {Promise<Patch[]>} */
async function unpatch(file, added) {
  const segment = await findSegment(file);
  if (
    !segment || segment.size === Infinity || segment.size < added ||
    segment.start + segment.size + added === file.size
  ) return [];

  const { start, size, width } = segment;
  return [{
    offset: start - width,
    size: width,
    bytes: bigEndian(BigInt(size - added) + (1n << BigInt(7 * width)), width),
  }];
}

/** @param {Blob} file @returns {Promise<Carrier | null>} */
export async function findCarrier(file) {
  for (const end of [file.size, file.size - await measureIndex(file)]) {
    const [, form, ...sizes] =
      toLatin(await readRange(file, end - FOOTER_SIZE, end)).match(FOOTER) ?? [];
    const [lines, values] = sizes.map(Number),
      length = lines + values + FOOTER_SIZE,
      head = HEADS.get(form) ?? 0;
    const cells = form === "m2t" || form === "mts" ? Math.ceil(length / ROOM) : 0;
    const size = end - (cells ? cells * (head + ROOM) : head + length);
    if (!form || lines + values > MAX_CARRIED_SIZE || size < 0) continue;

    const tail = await readRange(file, size, file.size);
    const rooms = Array.from(
      { length: cells },
      (_, cell) => tail.subarray(cell * (head + ROOM) + head, (cell + 1) * (head + ROOM)),
    );
    const payload = cells ? join(rooms).subarray(-length) : tail.subarray(head, head + length);
    const patches = form === "mkv" ? await unpatch(file, tail.length) : [];
    return {
      form,
      size,
      tail,
      payload,
      lines: payload.subarray(0, lines),
      values: payload.subarray(lines, lines + values),
      patches,
    };
  }
  return null;
}

/** @param {Blob} recording @param {Carrier} carrier */
async function wrapInMp4(recording, { payload }) {
  const peek = newPeeker(recording);
  let at = 0, size = 0, kind = "";
  for (; at < recording.size; at += size) {
    const head = await peek(at);
    size = Number(readBigEndian(head.subarray(0, 4)));
    if (size === 1 && head.length === 16) size = Number(readBigEndian(head.subarray(8)));
    kind = toLatin(head.subarray(4, 8));
    if (size < 8 || (at === 0 && kind !== "ftyp")) return null;
  }
  if (at !== recording.size || kind === "moof") return null;

  const isIndex = kind === "mfra" && await measureIndex(recording) === size;
  return join([
    bigEndian(24 + payload.length, 4),
    BOX_KIND,
    payload,
    isIndex ? await readRange(recording, at - size, at) : [],
  ]);
}

/** @param {Blob} recording @param {Carrier} carrier */
async function wrapInMatroska(recording, { payload, patches, tail }) {
  const peek = newPeeker(recording), segment = await findSegment(recording);
  if (!segment || segment.start + segment.size - patches.length * tail.length < recording.size) {
    return null;
  }

  for (let at = segment.start; at < recording.size;) {
    const element = readElement(await peek(at), at),
      isWhole = element && element.start + element.size <= recording.size;
    if (!element || !(isWhole || element.id === CLUSTER_ID)) return null;
    at = element.start + (isWhole ? element.size : 0);
  }
  return join([[0xec, 1], bigEndian(payload.length, 7), payload]);
}

/** @param {Blob} recording @param {Carrier} carrier */
async function wrapInPackets(recording, { form, payload }) {
  const step = form === "mts" ? 192 : 188, start = await readRange(recording, 0, 200);
  const syncsAt = (/** @type {number[]} */ ...places) => places.every((at) => start[at] === 0x47);
  if (
    recording.size % step || (step === 188 ? !syncsAt(0, 188) : syncsAt(0, 188) || !syncsAt(4, 196))
  ) return null;

  const head = join([
    await readRange(recording, recording.size - step, recording.size - 188),
    NULL_PACKET,
  ]);
  const filled = join([new Uint8Array((ROOM - payload.length % ROOM) % ROOM).fill(0xff), payload]);
  return join(
    Array.from(
      { length: filled.length / ROOM },
      (_, cell) => [head, filled.subarray(cell * ROOM, (cell + 1) * ROOM)],
    ).flat(),
  );
}

/** Whether it has just the bytes that its recording and its lines give. @param {Blob} file @param {Carrier} carrier */
export async function isAsMade(file, carrier) {
  const lines = Array.from(
    linesOf(carrier.lines),
    ({ value }) => value instanceof Map ? value : new Map(),
  );
  const isPlain = (/** @type {Map<string, unknown>} */ line) => {
    const cuts = line.get("cuts");
    return line.size === (MEMBERS.get(String(line.get("type"))) ?? line.size) &&
      (!Array.isArray(cuts) || cuts.every((cut) => cut?.size === 2));
  };
  const wrap = carrier.form === "mp4"
    ? wrapInMp4
    : carrier.form === "mkv"
    ? wrapInMatroska
    : wrapInPackets;
  const tail = await wrap(file.slice(0, carrier.size), carrier);
  return lines.every(isPlain) && areEqual(
    utf8(lines.map((line) => spell(line) + "\n").join("")),
    carrier.lines,
  ) && tail !== null && areEqual(tail, carrier.tail);
}
