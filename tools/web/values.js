// The texts of fields and markers, which lie outside the manifest.
import { fromBase64, join, littleEndian64, utf8 } from "./bytes.js";
import { isText } from "./fields.js";
import { linesOf, spell } from "./json.js";

/** @import { Bytes } from "./bytes.js" */
/** @import { Manifest } from "./manifest.js" */

/** Gives the manifest's values the texts that fit their commitments. @param {Manifest} manifest @param {Bytes} bytes */
export function disclose(manifest, bytes) {
  const byCommitment = Map.groupBy(manifest.values, ({ commitment }) => commitment);

  for (const { value: line, number } of manifest.values.length ? linesOf(bytes) : []) {
    const [recording, text, salt, name = ""] = ["recording", "value", "salt", "name"].map((key) =>
      line instanceof Map ? line.get(key) : null
    );
    if (
      typeof recording !== "string" || recording.toLowerCase() !== manifest.recording.toLowerCase()
    ) continue;

    const random = fromBase64(String(salt)), label = utf8(String(name));
    const parts = random?.length === 16 && isText(text)
      ? [utf8("treekeccak-value-v1"), random, littleEndian64(label.length), label, utf8(text)]
      : [];
    const fitting = byCommitment.get(manifest.keccak.shake(join(parts)))?.filter((value) =>
      parts.length && (value.name ?? "") === name
    ) ?? [];
    for (const value of fitting) {
      Object.assign(value, { text, salt });
    }
    if (!fitting.length) {
      (manifest.end.isSealed ? manifest.faults : manifest.notes).push(
        `Line ${number} of the values fits no field or marker.`,
      );
    }
  }
}

/** Those that are disclosed, as a carrier has them. @param {Manifest} manifest */
export const spellValues = ({ values, recording }) =>
  values.filter(({ text }) => text).map(({ name, text, salt }) => {
    const members = Object.entries({
      type: name ? "field" : "marker",
      name,
      value: text,
      salt,
      recording,
    });
    return spell(new Map(members.filter(([, member]) => member))) + "\n";
  }).join("");
