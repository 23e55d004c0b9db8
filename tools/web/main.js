// The form. Any change to it starts the check again, so that no verdict outlives what it was about.
import { Refusal } from "./bytes.js";
import { check } from "./check.js";
import { byId, clearReport, showReport, showVerdict } from "./view.js";

/** @param {string} id */
const input = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} id */
const filesOf = (id) => [...input(id).files ?? []];

/** @param {File} file */
const isValues = (file) => /\.values$/i.test(file.name);

const progress = /** @type {HTMLProgressElement} */ (byId("progress"));
let running = new AbortController();

function stop() {
  running.abort();
  clearReport();
  byId("working").hidden = true;
}

async function start() {
  stop();
  const [recording] = filesOf("recording"), { signal } = running = new AbortController();
  if (!recording) return;

  Object.assign(progress, { max: recording.size || 1, value: 0 });
  byId("working").hidden = false;
  try {
    const report = await check({
      recording,
      manifest: filesOf("manifest").find((file) => !isValues(file)),
      values: filesOf("manifest").find(isValues),
      keys: filesOf("keys"),
      hash: input("hash").value,
      takesExcerpt: input("excerpt").checked,
    }, { signal, progress: (bytes) => progress.value += bytes });
    if (!signal.aborted) showReport(report, recording);
  } catch (error) {
    const sentence = error instanceof Refusal ? error.message : `The check has failed. ${error}`;
    if (!signal.aborted) showVerdict(recording.name, ["unreadable", "Not checked", sentence]);
  }
  if (!signal.aborted) byId("working").hidden = true;
}

/** @param {File} file */
function fieldFor({ name }) {
  if (/\.(tkm|tks|values)$/i.test(name)) return "manifest";
  return /\.(pub|pem|crt|cer|der|key)$/i.test(name) ? "keys" : "recording";
}

/** A new recording does not keep the manifest of the one before. @param {DragEvent} event */
function takeDrop(event) {
  event.preventDefault();
  const dropped = Map.groupBy(event.dataTransfer?.files ?? [], fieldFor);
  if (dropped.has("recording") && filesOf("recording").length) input("manifest").value = "";
  for (const [id, files] of dropped) {
    const list = new DataTransfer(),
      kept = id === "manifest"
        ? filesOf(id).filter((old) => files.every((file) => isValues(file) !== isValues(old)))
        : [];
    for (const file of id === "recording" ? files.slice(0, 1) : [...kept, ...files]) {
      list.items.add(file);
    }
    input(id).files = list.files;
  }
  start();
}

document.ondragover = (event) => event.preventDefault();
document.ondrop = takeDrop;
byId("form").onchange = start;
byId("form").onreset = input("hash").oninput = stop;
byId("form").onsubmit = (event) => {
  event.preventDefault();
  start();
};
byId("cancel").onclick = () => {
  stop();
  showVerdict(filesOf("recording")[0].name, [
    "unreadable",
    "Not checked",
    "The check was cancelled.",
  ]);
};

// For scripts that drive the page.
Object.assign(globalThis, { treekeccak: { check } });
