// build.py puts the WebAssembly, in base64, and the source of the worker in the place of these.
export const WASM = "";
export const WORKER = "";
