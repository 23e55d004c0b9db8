// Shares the segments of a file out to workers.
import { fromBase64, Refusal } from "./bytes.js";
import { Keccak, memoryOf } from "./keccak.js";
import { WASM, WORKER } from "./built.js";

/** @import { Tree } from "./keccak.js" */
/** @import { Message } from "./worker.js" */
/** @typedef {{ signal: AbortSignal, progress: (bytes: number) => void }} Watch */

const JOB_SIZE = 64 << 20, JOB_MESSAGES = 1000;
const MAX_WORKERS = 8, MEMORY_FOR_TREES = 80 << 20;

const compiled = WebAssembly.compile(fromBase64(WASM) ?? new Uint8Array());

export const newKeccak = async () => new Keccak(await WebAssembly.instantiate(await compiled));

/** @param {Message[]} messages */
function shareOut(messages) {
  /** @type {{ first: number, size: number, messages: Message[] }[]} */
  const jobs = [];
  for (const [first, message] of messages.entries()) {
    let job = jobs.at(-1);
    if (!job || job.size >= JOB_SIZE || job.messages.length === JOB_MESSAGES) {
      jobs.push(job = { first, size: 0, messages: [] });
    }
    job.size += message.size;
    job.messages.push(message);
  }
  return jobs;
}

/** @param {Worker} worker @param {object} job @param {AbortSignal} signal @returns {Promise<string[]>} */
const ask = (worker, job, signal) =>
  new Promise((resolve, reject) => {
    const fail = (/** @type {string} */ why) =>
      reject(new Refusal(`The recording cannot be read. ${why}`));
    const abort = () => reject(signal.reason);
    signal.throwIfAborted();
    signal.addEventListener("abort", abort);
    worker.onerror = (event) => fail(event.message);
    worker.onmessage = ({ data }) => {
      signal.removeEventListener("abort", abort);
      typeof data === "string" ? fail(data) : resolve(data);
    };
    worker.postMessage(job);
  });

/** The digest of each message. @param {Blob} file @param {Tree} tree @param {Message[]} messages @param {Watch} watch */
export async function hashMessages(file, tree, messages, { signal, progress }) {
  const jobs = shareOut(messages), module = await compiled;
  const count = Math.min(
    jobs.length,
    navigator.hardwareConcurrency,
    MAX_WORKERS,
    Math.floor(MEMORY_FOR_TREES / memoryOf(tree)),
  );
  const source = URL.createObjectURL(new Blob([WORKER], { type: "text/javascript" }));
  const workers = Array.from({ length: count }, () => new Worker(source));
  /** @type {string[]} */
  const digests = new Array(messages.length);

  try {
    await Promise.all(workers.map(async (worker) => {
      for (let job; (job = jobs.shift());) {
        const found = await ask(worker, { module, file, tree, messages: job.messages }, signal);
        digests.splice(job.first, found.length, ...found);
        progress(job.size);
      }
    }));
    return digests;
  } finally {
    for (const worker of workers) worker.terminate();
    URL.revokeObjectURL(source);
  }
}
