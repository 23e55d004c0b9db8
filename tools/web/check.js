// Checks one recording, and gives the verdict.
import { areEqual, fromBase64, readRange, Refusal, utf8 } from "./bytes.js";
import { findCarrier, isAsMade } from "./carrier.js";
import { hashMessages, newKeccak } from "./hashing.js";
import { fingerprintOf, identify, readIdentities } from "./keys.js";
import { Manifest } from "./manifest.js";
import { disclose, spellValues } from "./values.js";

/** @import { Carrier } from "./carrier.js" */
/** @import { Watch } from "./hashing.js" */
/** @import { Point } from "./manifest.js" */
/** @import { Message } from "./worker.js" */
/**
 * @typedef {{ recording: File, manifest?: File, values?: File, keys: File[], hash: string, takesExcerpt: boolean }} Order
 * @typedef {"proved" | "matches" | "changed" | "missing" | "omitted" | "unchecked"} State what became of a segment
 * @typedef {{ fingerprint: string, trustedAs?: string, subject?: string }} Signer
 * @typedef {object} Report
 * @property {"intact" | "modified" | "incomplete"} verdict
 * @property {Manifest} manifest
 * @property {State[]} states
 * @property {number} extra bytes after the last segment
 * @property {Signer[]} signers
 * @property {{ key?: Point | null, hash?: Point | null, isTop: boolean }} vouched how far each kind that was given reaches
 * @property {number} vouchedLine the last line that a key or a receipt vouches for
 * @property {boolean} isEmbedded
 */

const MAX_TEXT_SIZE = 256 << 20, MAX_KEY_SIZE = 1 << 20;

/** @param {File} file @param {number} limit */
function readWhole(file, limit) {
  if (file.size > limit) throw new Refusal(`${file.name} is past the limit of ${limit >> 20} MiB.`);
  return readRange(file, 0, file.size);
}

/** A manifest that was dropped gains only the signatures and timestamps of the one inside. @param {Manifest} beside @param {Manifest} inside */
function chooseBetween(beside, inside) {
  const claimsAlike = inside.claim === beside.claim && inside.piece === beside.piece &&
    inside.values.length === beside.values.length;
  if (inside.points.has(beside.last)) return claimsAlike && !beside.faults.length ? inside : beside;
  if (!claimsAlike) {
    beside.faults.push("The manifest inside the file disagrees with the one that was given.");
  }
  return beside;
}

/** @param {Order} order @param {AbortSignal} signal */
async function readManifest({ recording, manifest: given, values }, signal) {
  const keccak = await newKeccak();
  const beside = given &&
    await new Manifest(keccak).read(await readWhole(given, MAX_TEXT_SIZE), signal);
  const coversAll = beside?.end.isSealed && !beside.piece && beside.sealedSize === recording.size;
  const carrier = coversAll ? null : await findCarrier(recording);
  const inside = carrier && await new Manifest(keccak).read(carrier.lines, signal);
  const manifest = beside && inside ? chooseBetween(beside, inside) : beside ?? inside;
  if (!manifest) {
    throw new Refusal(
      `${recording.name} has no manifest at its end. Add the file ${recording.name}.tkm, which came with it.`,
    );
  }

  if (carrier && inside) {
    disclose(inside, carrier.values);
    if (manifest !== inside) disclose(manifest, carrier.values);
    if (
      inside.notes.length || (manifest !== inside && inside.faults.length) ||
      !areEqual(utf8(spellValues(inside)), carrier.values)
    ) {
      manifest.faults.push(
        "The manifest inside the file has something that does not belong there.",
      );
    }
  }
  if (values) disclose(manifest, await readWhole(values, MAX_TEXT_SIZE));
  return { manifest, carrier };
}

/** @param {Manifest} manifest @param {Order} order */
async function weigh(manifest, { keys, hash }) {
  const trusted = (await Promise.all(
    keys.map(async (file) => readIdentities(await readWhole(file, MAX_KEY_SIZE), file.name)),
  )).flat();
  const own = identify(fromBase64(manifest.certificates[0] ?? "") ?? new Uint8Array(), "");
  const expected = hash.trim().toLowerCase(), isTop = expected !== "" && expected === manifest.top;
  if (!/^([0-9a-f]{64})?$/.test(expected)) {
    throw new Refusal("A receipt has 64 digits and letters from a to f.");
  }

  const reaches = trusted.flatMap(({ key }) => manifest.signers.get(key) ?? []).sort((a, b) =>
    b.line - a.line
  );
  const vouched = {
    key: keys.length ? reaches[0] ?? null : undefined,
    hash: isTop ? manifest.end : expected ? manifest.points.get(expected) ?? null : undefined,
    isTop,
  };
  const signers = await Promise.all([...manifest.signers].map(async ([key, point]) => ({
    fingerprint: await fingerprintOf(key),
    trustedAs: point && trusted.find((each) => each.key === key)?.name,
    subject: own?.key === key ? own.name : undefined,
  })));
  return {
    vouched,
    signers,
    vouchedLine: Math.max(vouched.key?.line ?? 0, isTop ? 0 : vouched.hash?.line ?? 0),
  };
}

/** Where each segment lies in the file, or null. @param {Manifest} manifest @param {number} size @param {Carrier | null} carrier */
function placeSegments({ segments, piece }, size, carrier) {
  let held = 0;
  const messages = segments.map((segment) => {
    const offset = piece ? held : segment.offset;
    held += segment.isHeld ? segment.size : 0;
    if (!segment.isHeld || offset + segment.size > size || held > 2 * size) return null;
    return {
      offset,
      size: segment.size,
      patches: carrier?.patches.filter((patch) =>
        patch.offset + patch.size > offset && patch.offset < offset + segment.size
      ) ?? [],
    };
  });
  return { messages, extra: Math.max(size - held, 0) };
}

/**
 * @param {Blob} file @param {Manifest} manifest @param {(Message | null)[]} messages
 * @param {Report["vouched"]} vouched @param {Watch} watch
 */
async function compare(file, manifest, messages, vouched, watch) {
  const { tree, segments, rewrites } = manifest;
  const digests = tree
    ? await hashMessages(file, tree, messages.flatMap((message) => message ?? []), watch)
    : [];
  let next = 0;
  const found = messages.map((message) => message && digests[next++]);

  /** Whether a segment is as the rewrite that was in flight at `point` leaves it. @param {number} index @param {Point} point */
  async function isInFlight(index, point) {
    const rewrite = rewrites[point.rewrites - 1], message = messages[index];
    if (!point.isRewriting || rewrite.index !== index || !message || !tree) return false;

    const zeros = rewrite.changed.map(([at, size]) => ({
      offset: at - segments[index].offset + message.offset,
      size,
    }));
    const [rest] = await hashMessages(file, tree, [{
      ...message,
      patches: [...message.patches, ...zeros],
    }], watch);
    return rest === rewrite.rest;
  }

  const reaches = [vouched.key, vouched.hash].filter((point) => point !== undefined);
  const firstAfter = (/** @type {Point | null | undefined} */ point) =>
    new Map(rewrites.slice(point?.rewrites ?? 0).reverse().map((each) => [each.index, each]));
  const unsigned = firstAfter(vouched.key), unvouched = reaches.map(firstAfter);

  /** @param {number} index @returns {Promise<State>} */
  async function judgeSegment(index) {
    const signed = !manifest.hasToken && vouched.key && index < vouched.key.segments
      ? unsigned.get(index)
      : undefined;
    if (!segments[index].isHeld) return "omitted";
    if (!found[index]) return tree ? "missing" : "unchecked";
    if (
      signed && vouched.key && found[index] !== signed.former &&
      !await isInFlight(index, vouched.key)
    ) return "changed";
    if (found[index] !== segments[index].digest) {
      return await isInFlight(index, manifest.end) ? "unchecked" : "changed";
    }

    const isVouched = reaches.every((point, kind) =>
      point && index < point.segments && !unvouched[kind].has(index)
    );
    return reaches.length && isVouched ? "proved" : "matches";
  }

  return Promise.all(segments.map((_, index) => judgeSegment(index)));
}

/** @param {Omit<Report, "verdict">} report @param {boolean} takesExcerpt @returns {Report["verdict"]} */
function judge({ manifest, states, extra, vouched }, takesExcerpt) {
  const { end, piece, faults, segments } = manifest;
  const isDamaged = states.includes("changed") || states.includes("missing") ||
    (extra > 0 && (end.isSealed || piece));
  if (
    isDamaged || faults.length || vouched.hash === null || (vouched.key === null && segments.length)
  ) return "modified";

  const stopsEarly = [end, vouched.key, vouched.hash].some((point) =>
    point !== undefined && !point?.isSealed
  );
  const lacksPart = states.includes("omitted") && !(takesExcerpt && piece === "excerpt");
  return stopsEarly || lacksPart || states.includes("unchecked") ? "incomplete" : "intact";
}

/** Throws a Refusal where no check is possible. @param {Order} order @param {Watch} watch @returns {Promise<Report>} */
export async function check(order, watch) {
  const { manifest, carrier } = await readManifest(order, watch.signal);
  const weighing = await weigh(manifest, order);
  const { messages, extra } = placeSegments(
    manifest,
    carrier?.size ?? order.recording.size,
    carrier,
  );
  let states = await compare(order.recording, manifest, messages, weighing.vouched, watch);

  if (
    carrier && !states.includes("changed") && !states.includes("missing") &&
    !await isAsMade(order.recording, carrier)
  ) {
    manifest.faults.push(
      "The end of the file is not just its manifest, as that would have been put there.",
    );
  }
  if (manifest.faults.length) {
    states = states.map((state) => state === "proved" ? "matches" : state);
  }

  const report = { manifest, states, extra, ...weighing, isEmbedded: !order.manifest };
  return { verdict: judge(report, order.takesExcerpt), ...report };
}
