// The lines of a manifest. JSON.parse would hide duplicate keys, and take 2.0 for 2.
import { utf8 } from "./bytes.js";

/** @import { Bytes } from "./bytes.js" */
/**
 * An integer is a bigint, and an object is a Map.
 * @typedef {{ bytes: Bytes, number: number, value?: unknown, fault?: string }} Line
 */

const MAX_LINE_SIZE = 1 << 20, MAX_NESTING = 16;
const TOKEN =
  /[ \t\r]*("[^"\\]*(?:\\.[^"\\]*)*"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|[[\]{}:,])/y;

/** @param {string} text @param {(fault: string) => void} blame */
function parseJson(text, blame) {
  const fail = () => {
    throw new SyntaxError();
  };
  const next = () => TOKEN.exec(text)?.[1] ?? fail();

  /** @param {string} close @param {(token: string) => void} take */
  function readItems(close, take) {
    let token = next();
    if (token === close) return;
    for (take(token); (token = next()) === ",";) take(next());
    if (token !== close) fail();
  }

  /** @param {string} token @returns {unknown} */
  function read(token) {
    if (token === "[") {
      const /** @type {unknown[]} */ items = [];
      readItems("]", (first) => items.push(read(first)));
      return items;
    }
    if (token === "{") {
      const members = new Map();
      readItems("}", (first) => {
        const key = read(first);
        if (typeof key !== "string" || next() !== ":") return fail();
        if (members.has(key) || key.includes("\0")) blame("has a duplicate or illegal key");
        members.set(key, read(next()));
      });
      return members;
    }

    const value = /^-?\d+$/.test(token) ? BigInt(token) : JSON.parse(token);
    if (typeof value === "string" && !value.isWellFormed()) blame("has an illegal character");
    if (
      typeof value === "bigint"
        ? BigInt.asIntN(64, value) !== value
        : Math.abs(value) === Infinity && /^[-\d]/.test(token)
    ) {
      blame("has a number that is too large");
    }
    return value;
  }

  TOKEN.lastIndex = 0;
  const value = read(next());
  return TOKEN.lastIndex === text.length ? value : fail();
}

/** @param {string} text */
function nestsTooDeep(text) {
  let depth = 0;
  const brackets = text.replace(/"[^"\\]*(\\.[^"\\]*)*"?/g, "").match(/[[\]{}]/g) ?? [];
  return brackets.some((bracket) => (depth += "[{".includes(bracket) ? 1 : -1) > MAX_NESTING);
}

const strictText = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** One without a value and without a fault is torn. @param {Bytes} bytes @param {number} number @returns {Line} */
function parseLine(bytes, number) {
  const /** @type {Line} */ line = { bytes, number };
  try {
    const text = strictText.decode(bytes);
    if (nestsTooDeep(text)) line.fault = "is nested too deeply";
    else line.value = parseJson(text, (fault) => line.fault = fault);
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
  }
  return line;
}

/** Editors on Windows save text as UTF-16, with a mark or without. @param {Bytes} bytes */
export function toUtf8(bytes) {
  const [a, b, c, d] = bytes;
  if ((a === 0xff && b === 0xfe) || (a && b === 0 && d === 0)) {
    return utf8(new TextDecoder("utf-16le").decode(bytes));
  }
  if ((a === 0xfe && b === 0xff) || (a === 0 && b && c === 0)) {
    return utf8(new TextDecoder("utf-16be").decode(bytes));
  }
  return a === 0xef && b === 0xbb && c === 0xbf ? bytes.subarray(3) : bytes;
}

/** Those that are not blank. @param {Bytes} saved @returns {Generator<Line>} */
export function* linesOf(saved) {
  const bytes = toUtf8(saved),
    isBlank = (/** @type {number} */ at) => [9, 13, 32].includes(bytes[at]);
  for (let start = 0, number = 1, stop; start < bytes.length; start = stop + 1, number++) {
    stop = bytes.indexOf(10, start);
    if (stop < 0) stop = bytes.length;

    let end = stop - (bytes[stop - 1] === 13 ? 1 : 0);
    if (end - start > MAX_LINE_SIZE) {
      yield { bytes: new Uint8Array(), number, fault: "is longer than 1 MiB" };
      continue;
    }
    while (start < end && isBlank(start)) start++;
    while (start < end && isBlank(end - 1)) end--;
    if (start < end) yield parseLine(bytes.subarray(start, end), number);
  }
}

/** As a writer spells it: compact, and in ASCII. @param {unknown} value @returns {string} */
export function spell(value) {
  if (value instanceof Map) {
    return `{${[...value].map(([key, member]) => `${spell(key)}:${spell(member)}`)}}`;
  }
  if (Array.isArray(value)) return `[${value.map(spell)}]`;
  if (typeof value === "bigint") return String(value);

  const escape = (/** @type {string} */ hex) => `\\u${hex.toUpperCase().padStart(4, "0")}`;
  return JSON.stringify(value).replace(
    /\\u(\w{4})|\\.|[\x80-\uffff]/g,
    (all, hex) => hex ? escape(hex) : all.length > 1 ? all : escape(all.charCodeAt(0).toString(16)),
  );
}
