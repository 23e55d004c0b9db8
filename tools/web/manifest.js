// Reads a manifest of bytes, and holds it to the rules of docs/format.md.
import { fromHex, join, littleEndian64, Refusal, utf8 } from "./bytes.js";
import { Fault, Fields, HASH, isText, UUID } from "./fields.js";
import { linesOf } from "./json.js";
import { parseTree } from "./keccak.js";
import { knowsAlgorithm, newSignatureCheck, readTimestamp } from "./keys.js";

/** @import { Bytes } from "./bytes.js" */
/** @import { Keccak, Tree } from "./keccak.js" */
/**
 * @typedef {{ offset: number, size: number, digest: string, start?: number, end?: number, clock?: number, isHeld: boolean }} Segment
 * @typedef {{ index: number, former: string, rest: string, changed: number[][] }} Rewrite
 * @typedef {{ line: number, segments: number, rewrites: number, isRewriting: boolean, isSealed: boolean }} Point how much was claimed as of a line
 * @typedef {{ commitment: string, line: number, name?: string, time?: number, text?: string, salt?: string }} Value a field or a marker
 */

const MAX_FOREIGN_LINES = 100, MAX_MARKERS = 100000, MAX_LATENESS = 256;
const CLAIMS = ["header", "segment", "rewrite", "seal"];
const USE_THE_COMMAND =
  "This page checks the bytes of one file. Use the command treekeccak verify for";

export class Manifest {
  /** @type {string[]} */ faults = [];
  /** @type {string[]} */ notes = [];
  /** @type {Segment[]} */ segments = [];
  /** @type {Rewrite[]} */ rewrites = [];
  /** @type {Value[]} */ values = [];
  /** @type {string[]} */ certificates = [];
  /** @type {string[]} the times that its timestamps state */ stamps = [];
  /** @type {string[]} the reasons for cuts */ reasons = [];
  /** @type {Map<string, Point>} by receipt, for the lines before any break in the chain */ points =
    new Map();
  /** @type {Map<string, Point | undefined>} how far each key has signed */ signers = new Map();
  /** @type {Point} */ end = {
    line: 0,
    segments: 0,
    rewrites: 0,
    isRewriting: false,
    isSealed: false,
  };
  /** @type {Tree | null} */ tree = null;
  /** @type {"excerpt" | "redacted copy" | undefined} */ piece;
  recording = "";
  created = "";
  top = "";
  sealedSize = 0;
  claim = ""; // the receipt of the last line about the recording
  last = ""; // and that of the very last
  isSealedLater = false;
  isPart = false;
  hasToken = false;

  /** @type {(() => Promise<void>)[]} */ #checks = [];
  #checkSignature = newSignatureCheck();
  #notice = "";

  /** @param {Keccak} keccak */
  constructor(keccak) {
    this.keccak = keccak;
  }

  /** @param {Fields} line */
  #header(line) {
    const format = line.string("format"),
      version = line.integer("version"),
      covers = line.string("covers");
    if (format !== "treekeccak" || version !== 1) {
      throw new Refusal("The manifest is of a version that this page does not know.");
    }
    if (covers !== "file") {
      throw new Refusal(
        `${USE_THE_COMMAND} a manifest that covers ${
          covers === "set" ? "a set of files" : covers
        }.`,
      );
    }

    line.require("tree", this.tree = parseTree(line.string("tree")));
    this.recording = line.string("recording", UUID);
    this.created = line.date("created");
    this.isSealedLater = line.isTrue("sealed_later");
    this.isPart = line.has("set");
    this.hasToken = line.isTrue("token");
    if (line.has("certificates")) {
      const list = line.list("certificates", 1, 8);
      line.require("certificates", list.every((each) => typeof each === "string"));
      this.certificates = list.map(String);
    }
    if (line.has("follows")) {
      const link = new Fields(line.members.get("follows"), "follows");
      link.string("receipt", HASH);
      if (link.has("recording")) link.string("recording", UUID);
    }
    if (line.has("fields")) {
      const fields = new Fields(line.members.get("fields"), "fields"),
        names = [...fields.members.keys()];
      const areUnique = new Set(names.map((name) => name.toLowerCase())).size === names.length;
      line.require(
        "fields",
        names.length <= 64 && areUnique && names.every((name) => /^[\w.-]{1,64}$/.test(name)),
      );
      this.values = names.map((name) => ({
        name,
        commitment: fields.string(name, HASH),
        line: this.end.line,
      }));
    }
  }

  /** @param {Fields} line */
  #segment(line) {
    const index = line.integer("index"), before = this.segments.at(-1);
    const /** @type {Segment} */ segment = {
      offset: line.integer("offset"),
      size: line.integer("size"),
      digest: line.string("digest", HASH),
      clock: line.clock(),
      isHeld: true,
    };
    line.require("size", segment.size >= 1 && segment.size <= 2 ** 30);
    if (line.has("start_us") || line.has("end_us")) {
      Object.assign(segment, { start: line.integer("start_us"), end: line.integer("end_us") });
    }

    Object.assign(this.end, { segments: this.segments.push(segment), isRewriting: false });
    line.require("index", index === this.segments.length - 1);
    line.require("offset", segment.offset === (before ? before.offset + before.size : 0));
  }

  /** @param {Fields} line */
  #rewrite(line) {
    const index = line.integer("index"),
      segment = this.segments[index],
      changed = line.pairs("changed");
    const digest = line.string("digest", HASH), rest = line.string("rest", HASH);
    line.require("index", segment);
    line.require(
      "changed",
      changed.every(([at, size]) =>
        at >= segment.offset && at + size <= segment.offset + segment.size
      ),
    );
    Object.assign(this.end, {
      rewrites: this.rewrites.push({ index, former: segment.digest, rest, changed }),
      isRewriting: true,
    });
    segment.digest = digest;
  }

  /** @param {Fields} line */
  #seal(line) {
    const listing = this.segments.flatMap((
      { size, digest },
    ) => [littleEndian64(size), fromHex(digest)]);
    line.string("ending", /^(eos|stopped)$/);
    this.sealedSize = line.integer("size");
    Object.assign(this.end, { isSealed: true, isRewriting: false });
    line.require("segments", line.integer("segments") === this.segments.length);
    line.require(
      "size",
      this.sealedSize === this.segments.reduce((sum, { size }) => sum + size, 0),
    );
    line.require(
      "top",
      line.string("top", HASH) === this.keccak.shake(join([utf8("treekeccak-top-v1"), ...listing])),
    );
    this.top = line.string("top");
  }

  /** How many segments are the container's header. */
  #countUntimed() {
    const first = this.segments.findIndex(({ start }) => start !== undefined);
    return first < 0 ? this.segments.length : first;
  }

  /** @param {Fields} line */
  #excerpt(line) {
    const [header, first, last] = ["header", "first", "last"].map((name) => line.integer(name));
    line.require("critical", line.isTrue("critical") && !this.piece);
    line.require("header", header <= first && header <= this.#countUntimed());
    line.require("last", first <= last && last < this.segments.length);
    this.segments.forEach((segment, index) =>
      segment.isHeld = index < header || (index >= first && index <= last)
    );
    this.piece = "excerpt";
  }

  /** @param {Fields} line @param {string} receipt */
  #cuts(line, receipt) {
    const cuts = line.list("cuts", 1, 100).map((cut) => new Fields(cut, "cuts"));
    const runs = cuts.flatMap((cut) => cut.pairs("segments", 1)), header = this.#countUntimed();
    const isKept = this.segments.map((_, index) =>
      !runs.some(([first, last]) => index >= first && index <= last)
    );
    line.date("time");
    line.require("critical", line.isTrue("critical") && !this.piece);
    line.require("reason", cuts.every((cut) => isText(cut.members.get("reason"))));
    line.require("cuts", runs.length <= 2048 && isKept.includes(true, header));
    line.require(
      "cuts",
      runs.every(([first, last]) =>
        header <= first && first <= last && last < this.segments.length
      ),
    );
    this.segments.forEach((segment, index) => segment.isHeld = isKept[index]);
    this.reasons = cuts.map((cut) => cut.string("reason"));
    this.piece = "redacted copy";
    this.#notice = receipt;
  }

  /** @param {Fields} line @param {string} type */
  #signature(line, type) {
    const signature = {
      algorithm: line.string("algorithm"),
      key: line.string("key"),
      value: line.string("value"),
    };
    const receipt = line.string(type === "late_signature" ? "receipt" : "prev", HASH),
      number = this.end.line;
    const point = this.points.get(receipt);
    if (!knowsAlgorithm(signature.algorithm)) {
      return void this.notes.push(`Line ${number} is a signature of an unknown kind.`);
    }

    if (type === "endorsement") line.require("prev", receipt === this.#notice);
    if (type === "late_signature") {
      line.require("receipt", this.hasToken && point && number - point.line <= MAX_LATENESS);
    }
    this.#checks.push(async () => {
      const isValid = await this.#checkSignature(
        signature,
        type === "endorsement" ? "redaction" : "signature",
        receipt,
      );
      const reached = this.signers.get(signature.key)?.line ?? -1;
      if (!isValid) this.faults.push(`Line ${number} is a wrong signature.`);
      else if (type !== "endorsement" && (point?.line ?? 0) > reached) {
        this.signers.set(signature.key, point);
      }
    });
  }

  /** @param {Fields} line @param {boolean} isOfAll */
  #timestamp(line, isOfAll) {
    const token = line.string("token"), receipt = line.string(isOfAll ? "prev" : "receipt", HASH);
    const number = this.end.line, place = this.stamps.push("") - 1;
    line.require("receipt", isOfAll || receipt === this.claim);
    this.#checks.push(async () => {
      const time = await readTimestamp(
        token,
        join([utf8(isOfAll ? "treekeccak-full-timestamp-v1" : ""), fromHex(receipt)]),
      );
      if (time) this.stamps[place] = time;
      else this.faults.push(`Line ${number} is not a timestamp of the lines before it.`);
    });
  }

  /** @param {Fields} line @param {string} receipt */
  #take(line, receipt) {
    const type = line.string("type", /^[^\0]+$/);
    if ((type === "header") !== !this.last) {
      throw new Fault(this.last ? "is a second header" : "should be the header");
    }
    if (
      [...CLAIMS, "marker"].includes(type) &&
      (this.end.isSealed || this.piece || this.stamps.length)
    ) {
      throw new Fault("comes after the end of the recording");
    }
    if (CLAIMS.includes(type)) this.claim = receipt;

    switch (type) {
      case "header":
        return this.#header(line);
      case "segment":
        return this.#segment(line);
      case "rewrite":
        return this.#rewrite(line);
      case "seal":
        return this.#seal(line);
      case "excerpt":
        return this.#excerpt(line);
      case "cuts":
        return this.#cuts(line, receipt);
      case "signature":
      case "late_signature":
      case "endorsement":
        return this.#signature(line, type);
      case "timestamp":
      case "full_timestamp":
        return this.#timestamp(line, type === "full_timestamp");
      case "marker":
        line.require("commitment", this.values.length < MAX_MARKERS);
        return void this.values.push({
          time: line.integer("time_us"),
          commitment: line.string("commitment", HASH),
          line: this.end.line,
        });
    }
    if (line.isTrue("critical")) {
      throw new Refusal(
        `The manifest has a line of the type "${type}", which this page does not know.`,
      );
    }
    line.require("critical", !line.has("critical") || line.members.get("critical") === false);
    this.notes.push(`Line ${this.end.line} is of an unknown type, and was not checked.`);
  }

  /** @param {Bytes} bytes @param {AbortSignal} signal */
  async read(bytes, signal) {
    let isWhole = true;
    for (const { bytes: text, number, value, fault } of linesOf(bytes)) {
      if (!this.last && this.notes.length > MAX_FOREIGN_LINES) break;
      if (fault) this.faults.push(`Line ${number} ${fault}.`);
      if (value === undefined) {
        this.notes.push(`Line ${number} is torn, and was skipped.`);
        continue;
      }

      const receipt = this.keccak.shake(text);
      if (!(value instanceof Map) || value.get("prev") !== (this.last || undefined)) {
        this.faults.push(`Line ${number} does not follow from the line before it.`);
        isWhole = false;
      }
      this.end.line = number;
      try {
        this.#take(new Fields(value), receipt);
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        this.faults.push(`Line ${number} ${error.message}.`);
      }
      this.last = receipt;
      if (isWhole) this.points.set(receipt, { ...this.end });
      if (this.#checks.length >= 500) await this.#runChecks(signal);
    }
    await this.#runChecks(signal);
    if (!this.tree && !this.segments.length) {
      throw new Refusal("That is no manifest of TreeKeccak, or it has been reformatted.");
    }
    return this;
  }

  /** @param {AbortSignal} signal */
  async #runChecks(signal) {
    await Promise.all(this.#checks.splice(0).map((check) => check()));
    signal.throwIfAborted();
  }
}
