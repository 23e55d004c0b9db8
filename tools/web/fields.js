// The typed fields of a line.
import { utf8 } from "./bytes.js";

/** A broken rule, as the end of a sentence about a line. */
export class Fault extends Error {}

export const HASH = /^[0-9a-f]{64}$/;
export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const DATE =
  /^(\d{4}-\d\d-\d\d)[T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$/i;

/** @param {unknown} value @returns {value is bigint} */
export const isInteger = (value) => typeof value === "bigint" && value >= 0n && value < 2n ** 53n;

/** That of a field, a marker or a reason. @param {unknown} value @returns {value is string} */
export const isText = (value) =>
  typeof value === "string" && /^[^\0]+$/.test(value) && utf8(value).length <= 1024;

export class Fields {
  /** @param {unknown} object @param {string} [owner] the field that it is the value of */
  constructor(object, owner = "type") {
    this.require(owner, object instanceof Map);
    this.members = /** @type {Map<string, unknown>} */ (object);
  }

  /** @param {string} name @param {unknown} holds */
  require(name, holds) {
    if (!holds) throw new Fault(`has no valid "${name}"`);
  }

  /** @param {string} name */
  has(name) {
    return this.members.has(name);
  }

  /** @param {string} name */
  isTrue(name) {
    return this.members.get(name) === true;
  }

  /** @param {string} name */
  integer(name, value = this.members.get(name)) {
    this.require(name, isInteger(value));
    return Number(value);
  }

  /** @param {string} name */
  string(name, form = /^[^\0]*$/) {
    const value = this.members.get(name);
    this.require(name, typeof value === "string" && form.test(value));
    return String(value);
  }

  /** @param {string} name */
  date(name) {
    const text = this.string(name, DATE), day = text.slice(0, 10);
    this.require(name, day > "0001" && new Date(day).toJSON()?.startsWith(day));
    return text;
  }

  /** @param {string} name @returns {unknown[]} */
  list(name, least = 0, most = Infinity) {
    const value = this.members.get(name);
    this.require(name, Array.isArray(value) && value.length >= least && value.length <= most);
    return /** @type {unknown[]} */ (value);
  }

  /** A list of pairs of integers. @param {string} name */
  pairs(name, least = 0) {
    return this.list(name, least).map((pair) => {
      this.require(name, Array.isArray(pair) && pair.length === 2);
      return /** @type {unknown[]} */ (pair).map((value) => this.integer(name, value));
    });
  }

  /** The recorder's wall clock in microseconds, where it is well typed. */
  clock() {
    const pair = this.members.get("clock");
    return Array.isArray(pair) && pair.length === 2 && pair.every(isInteger)
      ? Number(pair[0])
      : undefined;
  }
}
