// A report in plain words.

/** @import { Report, State } from "./check.js" */
/** @typedef {{ state: State, first: number, last: number, start?: number, end?: number, size: number }} Run neighbours with one state */

/** @type {Record<State, string>} */
export const STATE_WORDS = {
  proved: "Proved",
  matches: "Matches the manifest, but is not vouched for",
  changed: "Changed",
  missing: "Missing",
  omitted: "Left out",
  unchecked: "Not checked",
};

/** Spells out what could hide or reorder the text around it. @param {string} text */
export const visible = (text) =>
  text.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** @param {number} microseconds */
export function wordTime(microseconds) {
  const tenths = Math.round(microseconds / 1e5), minutes = Math.floor(tenths / 600);
  const seconds = (tenths % 600 / 10).toFixed(1).padStart(4, "0");
  return minutes < 60
    ? `${minutes}:${seconds}`
    : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${seconds}`;
}

/** @param {number} microseconds */
const wordDate = (microseconds) => new Date(microseconds / 1000).toISOString().replace(/\.\d+/, "");

/** @param {number} count @param {string} noun */
const amount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Report} report */
export function runsOf({ manifest, states }) {
  const /** @type {Run[]} */ runs = [];
  for (const [index, { start, end, size }] of manifest.segments.entries()) {
    let run = runs.at(-1);
    if (run?.state !== states[index]) {
      runs.push(run = { state: states[index], first: index, last: index, size: 0 });
    }
    Object.assign(run, { last: index, size: run.size + size });
    if (start !== undefined && end !== undefined) {
      Object.assign(run, {
        start: Math.min(run.start ?? start, start),
        end: Math.max(run.end ?? end, end),
      });
    }
  }
  return runs;
}

/** @param {Run} run */
export function wordPlace({ first, last, start, end }) {
  if (start !== undefined && end !== undefined) return `${wordTime(start)} to ${wordTime(end)}`;
  return first === last
    ? `Segment ${first}, which has no time`
    : `Segments ${first} to ${last}, which have no times`;
}

/** @param {Report} report @returns {[string, string]} */
function wordFault(report) {
  const { manifest, vouched, extra, signers } = report;
  const [first, ...more] = runsOf(report).filter(({ state }) =>
    state === "changed" || state === "missing"
  );
  if (first) {
    const others = more.length
      ? `, and there is damage in ${amount(more.length, "more place")}`
      : "";
    return [
      "Modified",
      `The recording is not as it was sealed. ${wordPlace(first)}: ${first.state}${others}.`,
    ];
  }
  if (extra && (manifest.end.isSealed || manifest.piece)) {
    return ["Modified", `The file has ${amount(extra, "byte")} more than were sealed.`];
  }
  if (manifest.faults.length) {
    return ["Modified", "The manifest has been altered or damaged, so it proves nothing."];
  }
  if (vouched.hash === null) {
    return ["Not the expected recording", "Its manifest does not have the receipt that you gave."];
  }
  return [
    "Not trusted",
    signers.length
      ? "It is signed, but not by the key that you gave. Either that is the wrong key, or someone else has sealed it."
      : "You gave a key, and the recording is not signed.",
  ];
}

/** Its class, its heading and its sentence. @param {Report} report @returns {string[]} */
export function wordVerdict(report) {
  const { verdict, manifest, vouched, states } = report;
  const subject = manifest.piece ? `What this ${manifest.piece} holds` : "The recording";
  const since = manifest.isSealedLater
    ? "when it was sealed, which was after its recording"
    : "recorded";
  if (verdict === "modified") return ["modified", ...wordFault(report)];
  if (verdict === "incomplete") {
    const piece = `This is only ${
      manifest.piece === "excerpt" ? "an" : "a"
    } ${manifest.piece}, and the rest of the recording is not here.`;
    const early = states.includes("omitted")
      ? piece
      : "Your key or receipt vouches for only the first part of the recording.";
    const reason = manifest.end.isSealed
      ? early
      : "The recording has no seal. Either its recorder crashed, or its end was cut off.";
    return ["incomplete", "Incomplete", `Nothing was found changed. ${reason}`];
  }
  if (!vouched.key && !vouched.hash) {
    return [
      "unvouched",
      "Matches its manifest",
      "No damage was found, but a forger could have made that manifest too. Add the sender's key or a receipt to rule that out.",
    ];
  }
  return [
    "intact",
    "Intact",
    `${subject} is exactly as it was ${since}. ${
      vouched.key ? "It is signed by a key that you trust." : "It has the receipt that you gave."
    }`,
  ];
}

/** Rows of a label and a text. @param {Report} report @returns {string[][]} */
export function wordFacts({ manifest, signers, vouchedLine, isEmbedded, extra }) {
  const caveat = (/** @type {number} */ line) =>
    line <= vouchedLine && !manifest.faults.length ? "" : " (not vouched for)";
  const clocks = manifest.segments.flatMap(({ clock }) => clock || []);
  const signed = signers.map(({ trustedAs, subject, fingerprint }) => [
    "Signed by",
    `${trustedAs ? `${trustedAs}, which you trust` : "A key that you have not given"}. ${
      subject ? `Its certificate names "${subject}". ` : ""
    }Fingerprint ${fingerprint}`,
  ]);
  return [
    ...signed.length ? signed : [["Signed by", "Nobody"]],
    ...manifest.values.map((
      { name, time, text, line },
    ) => [
      name ? `Field ${name}` : `Marker at ${wordTime(time ?? 0)}`,
      (text ?? "Its text is withheld") + caveat(line),
    ]),
    ...manifest.reasons.map((reason) => ["Reason for a cut", `${reason} (not vouched for)`]),
    [
      manifest.isSealedLater ? "Sealed later" : "Begun",
      `${manifest.created}, by the sender's clock${caveat(1)}`,
    ],
    ...clocks.length
      ? [[
        "Last segment",
        `${wordDate(clocks[clocks.length - 1])}, by the sender's clock${
          caveat(manifest.points.get(manifest.claim)?.line ?? Infinity)
        }`,
      ]]
      : [],
    ...manifest.stamps.filter(Boolean).map((
      time,
    ) => ["Timestamp", `It states ${time}, and was not validated`]),
    ...extra && !manifest.end.isSealed
      ? [["Not covered", `The last ${amount(extra, "byte")} of the file`]]
      : [],
    ["Recording", manifest.recording],
    ["Receipt", manifest.claim],
    ["Manifest", isEmbedded ? "Inside the file" : "A file of its own"],
    ...manifest.faults.slice(0, 20).map((fault) => ["Fault", fault]),
    ...manifest.notes.slice(0, 20).map((note) => ["Note", note]),
  ];
}

/** What this check leaves open. @param {Report} report */
export const wordLimits = ({ manifest }) => [
  "This page does not validate certificate chains or timestamps. A certificate that you give stands for its own key alone.",
  ...manifest.isPart
    ? ["This file is one part of a split recording. The other parts were not checked."]
    : [],
  ...manifest.piece === "redacted copy" ? ["It does not judge who made the cuts."] : [],
  "No check shows that the camera saw the truth, or that the holder of the key was honest.",
];
