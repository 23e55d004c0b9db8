// Puts a report on the page. All of its text goes in as text.
import {
  runsOf,
  STATE_WORDS,
  visible,
  wordFacts,
  wordLimits,
  wordPlace,
  wordTime,
  wordVerdict,
} from "./words.js";

/** @import { Report } from "./check.js" */
/** @import { Run } from "./words.js" */

const MAX_ROWS = 200;

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const player = /** @type {HTMLVideoElement} */ (byId("player"));

/** @param {string} tag @param {string} className @param {(Node | string)[]} content */
function make(tag, className, ...content) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...content.map((part) => typeof part === "string" ? visible(part) : part));
  return element;
}

/** @param {string} name of the file @param {string[]} words */
export function showVerdict(name, [kind, heading, sentence]) {
  byId("verdict").className = kind;
  byId("verdict").replaceChildren(
    make("h2", "", heading),
    make("p", "name", name),
    make("p", "", sentence),
  );
  byId("verdict").hidden = false;
  byId("verdict").focus();
}

export function clearReport() {
  byId("verdict").hidden = byId("details").hidden = true;
  URL.revokeObjectURL(player.src);
  player.removeAttribute("src");
  player.load();
}

/** By time where there is any, and else by bytes. Damage is drawn last, and never too thin to see. @param {Run[]} runs @param {Report} report */
function drawTimeline(runs, { manifest }) {
  const timed = runs.filter(({ start }) => start !== undefined);
  const origin = timed[0]?.start ?? 0;
  const length = timed.length
    ? timed.reduce((most, { end = 0 }) => Math.max(most, end), 0) - origin
    : runs.reduce((sum, { size }) => sum + size, 0);
  const percent = (/** @type {number} */ part) => `${100 * part / length}%`;

  const bars = runs.map(({ state, first, start = origin, end = origin, size }) => {
    const bar = make("span", state);
    bar.style.left = percent(timed.length ? start - origin : manifest.segments[first].offset);
    bar.style.width = percent(timed.length ? end - start : size);
    return bar;
  });
  const marks = manifest.values.flatMap(({ time }) =>
    time === undefined || !timed.length ? [] : [time]
  ).slice(0, MAX_ROWS).map((time) => {
    const mark = make("span", "marker");
    mark.style.left = percent(Math.min(Math.max(time - origin, 0), length));
    return mark;
  });
  const head = make("span", "head");
  byId("timeline").replaceChildren();
  for (const bar of [...bars, ...marks, head]) byId("timeline").append(bar);
  byId("scale").replaceChildren(
    ...(timed.length ? [wordTime(origin), wordTime(origin + length)] : ["First byte", "Last byte"])
      .map((text) => make("span", "", text)),
  );

  // Players differ on where the time of an excerpt starts.
  const follows = timed.length > 0 && !manifest.piece;
  head.hidden = !follows;
  player.ontimeupdate = () => head.style.left = percent(Math.min(player.currentTime * 1e6, length));
  return follows
    ? (/** @type {number} */ time) => player.currentTime = (time - origin) / 1e6
    : null;
}

/** @param {Report} report @param {File} recording */
export function showReport(report, recording) {
  const runs = runsOf(report), seek = drawTimeline(runs, report);
  const isBad = (/** @type {Run} */ { state }) =>
    Number(state === "changed" || state === "missing");
  const listed = runs.toSorted((a, b) => isBad(b) - isBad(a)).slice(0, MAX_ROWS).sort((a, b) =>
    a.first - b.first
  );

  byId("runs").replaceChildren(...listed.map((run) => {
    const { start } = run,
      place = make(seek && start !== undefined ? "button" : "span", "", wordPlace(run));
    if (seek && start !== undefined) place.onclick = () => seek(start);
    return make("li", "", make("span", `swatch ${run.state}`), place, STATE_WORDS[run.state]);
  }));
  if (runs.length > MAX_ROWS) {
    byId("runs").append(make("li", "", `And ${runs.length - MAX_ROWS} more.`));
  }

  byId("facts").replaceChildren();
  for (const [label, text] of wordFacts(report)) {
    byId("facts").append(make("dt", "", label), make("dd", "", text));
  }
  byId("limits").replaceChildren(...wordLimits(report).map((text) => make("li", "", text)));

  player.hidden = false;
  byId("unplayable").hidden = true;
  player.onerror = () => [player.hidden, byId("unplayable").hidden] = [true, false];
  player.src = URL.createObjectURL(recording);
  byId("details").hidden = false;
  showVerdict(recording.name, wordVerdict(report));
}
