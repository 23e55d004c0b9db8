// Keys, certificates and signatures, through WebCrypto.
import {
  areEqual,
  bigEndian,
  fromBase64,
  fromHex,
  join,
  readBigEndian,
  Refusal,
  sha256,
  toHex,
  toLatin,
  utf8,
} from "./bytes.js";
import { toUtf8 } from "./json.js";

/** @import { Bytes } from "./bytes.js" */
/** @typedef {{ tag: number, whole: Bytes, content: Bytes }} Element */
/** @typedef {{ key: string, name: string }} Identity the key is in base64 */

const SEQUENCE = 0x30, INTEGER = 2, BIT_STRING = 3;
const COMMON_NAME = "550403", RSA_PSS = "2a864886f70d01010a";
const PLAIN_RSA = fromHex("300d06092a864886f70d0101010500");

/** How to import the key, how to verify, and the size of each number of an ECDSA signature. */
const ALGORITHMS = new Map([
  ["ed25519", { name: "Ed25519", width: 0 }],
  ["ecdsa-p256-sha256", { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256", width: 32 }],
  ["ecdsa-p384-sha384", { name: "ECDSA", namedCurve: "P-384", hash: "SHA-384", width: 48 }],
  ["rsa-pss-sha256", { name: "RSA-PSS", hash: "SHA-256", saltLength: 32, width: 0 }],
]);

/** @param {string} name */
export const knowsAlgorithm = (name) => ALGORITHMS.has(name);

/** The elements of DER that fill `bytes`, or none. @param {Bytes} [bytes] @returns {Element[]} */
function elementsOf(bytes = new Uint8Array()) {
  const elements = [];
  for (let at = 0, end; at < bytes.length; at = end) {
    const first = bytes[at + 1], start = at + 2 + (first > 0x80 ? first - 0x80 : 0);
    end = start + (first > 0x80 ? Number(readBigEndian(bytes.subarray(at + 2, start))) : first);
    if (!(end <= bytes.length)) return [];
    elements.push({
      tag: bytes[at],
      whole: bytes.subarray(at, end),
      content: bytes.subarray(start, end),
    });
  }
  return elements;
}

/** Those within the one sequence that `bytes` is, or none. @param {Bytes} [bytes] */
function membersOf(bytes) {
  const [outer, more] = elementsOf(bytes);
  return outer?.tag === SEQUENCE && !more ? elementsOf(outer.content) : [];
}

/** @param {number} tag @param {Bytes} content */
function encode(tag, content) {
  const size = content.length;
  return join([[tag], size < 0x80 ? [size] : [0x82, ...bigEndian(size, 2)], content]);
}

/** Of a public key or a certificate. @param {Bytes} der @param {string} name @returns {Identity | null} */
export function identify(der, name) {
  const [first, second] = membersOf(der);
  if (second?.tag === BIT_STRING) return { key: btoa(toLatin(der)), name };

  const members = membersOf(first?.whole),
    [subject, key] = members.slice(members[0]?.tag === INTEGER ? 4 : 5);
  const attributes = membersOf(subject?.whole).flatMap((set) => elementsOf(set.content)).map((
    pair,
  ) => membersOf(pair.whole));
  const common = attributes.find(([type]) => type && toHex(type.content) === COMMON_NAME)?.[1];
  if (membersOf(key?.whole)[1]?.tag !== BIT_STRING) return null;
  return {
    key: btoa(toLatin(key.whole)),
    name: common ? new TextDecoder().decode(common.content) : name,
  };
}

/** The keys in a file of PEM or DER. @param {Bytes} bytes @param {string} name */
export function readIdentities(bytes, name) {
  const text = new TextDecoder().decode(toUtf8(bytes));
  const blocks = [...text.matchAll(/-----BEGIN (?:PUBLIC KEY|CERTIFICATE)-----([^-]*)-----END/g)];
  const all = blocks.length
    ? blocks.map(([, body]) => fromBase64(body.replace(/\s/g, "")))
    : [bytes];
  const found = all.flatMap((der) => (der && identify(der, name)) ?? []);
  if (found.length) return found;
  throw new Refusal(
    `${name} is ${
      text.includes("PRIVATE KEY")
        ? "a private key, which should stay with its owner"
        : "no public key or certificate"
    }.`,
  );
}

/** @param {string} key */
export const fingerprintOf = async (key) =>
  toHex(await sha256(fromBase64(key) ?? new Uint8Array()));

/** WebCrypto takes the two numbers of ECDSA bare. @param {Bytes} der @param {number} width */
function unwrapNumbers(der, width) {
  const numbers = membersOf(der).map(({ content }) => readBigEndian(content));
  const again = numbers.map((number) =>
    encode(INTEGER, bigEndian(number, (number.toString(2).length >> 3) + 1))
  );
  const isStrict = numbers.length === 2 && areEqual(encode(SEQUENCE, join(again)), der);
  return isStrict && numbers.every((number) => number < 256n ** BigInt(width))
    ? join(numbers.map((number) => bigEndian(number, width)))
    : null;
}

/** @param {string} algorithm @param {string} key */
async function importKey(algorithm, key) {
  const der = fromBase64(key) ?? new Uint8Array(), [kind, bits] = membersOf(der);
  const isForPssAlone = bits && toHex(membersOf(kind.whole)[0]?.content ?? der) === RSA_PSS;
  const plain = isForPssAlone ? encode(SEQUENCE, join([PLAIN_RSA, bits.whole])) : der;
  try {
    const imported = await crypto.subtle.importKey(
      "spki",
      plain,
      ALGORITHMS.get(algorithm) ?? "",
      false,
      ["verify"],
    );
    const size = /** @type {RsaKeyAlgorithm} */ (imported.algorithm).modulusLength ?? 2048;
    return bits && size >= 2048 && size <= 4096 ? imported : null;
  } catch (error) {
    if (error instanceof DOMException && error.name === "DataError") return null;
    throw new Refusal(
      `This browser cannot check signatures of the kind ${algorithm}. Try a newer one.`,
    );
  }
}

/** A function that checks signatures, and imports each key once. */
export function newSignatureCheck() {
  const /** @type {Map<string, Promise<CryptoKey | null>>} */ keys = new Map();

  /** @param {{ algorithm: string, key: string, value: string }} signature @param {string} domain @param {string} receipt */
  return async ({ algorithm, key, value }, domain, receipt) => {
    if (!keys.has(algorithm + key)) keys.set(algorithm + key, importKey(algorithm, key));

    const imported = await keys.get(algorithm + key),
      options = ALGORITHMS.get(algorithm),
      der = fromBase64(value);
    const bare = der && options?.width ? unwrapNumbers(der, options.width) : der;
    const statement = join([utf8(`treekeccak-${domain}-v1`), fromHex(receipt)]);
    return Boolean(
      imported && options && bare && await crypto.subtle.verify(options, imported, bare, statement),
    );
  };
}

/**
 * The time in a timestamp token over `message`, or null where it is none. Its signature is not checked.
 * @param {string} token @param {Bytes} message
 */
export async function readTimestamp(token, message) {
  const signedData = membersOf(membersOf(fromBase64(token) ?? undefined)[1]?.content);
  const [octets] = elementsOf(membersOf(signedData[2]?.whole)[1]?.content);
  const [, , imprint, , time] = membersOf(octets?.content);
  const digest = membersOf(imprint?.whole)[1]?.content;
  const parts = toLatin(time?.content ?? new Uint8Array()).match(
    /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)/,
  );
  return digest && parts && areEqual(digest, await sha256(message))
    ? `${parts.slice(1, 4).join("-")}T${parts.slice(4).join(":")}Z`
    : null;
}
