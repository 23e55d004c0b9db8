// Calls the recorder, and shows its receipts as they come.

/** @typedef {{kind: string, track?: string, end?: number, receipt?: string, text?: string}} News */
/** @typedef {{name: string, peer: RTCPeerConnection, senders: Record<string, RTCRtpSender>}} Call */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page lacks ${id}.`);
  return found;
}

const consult = element("consult", HTMLInputElement);
const codec = element("codec", HTMLSelectElement);
const camera = element("camera", HTMLInputElement);
const microphone = element("microphone", HTMLInputElement);
const width = element("width", HTMLSelectElement);
const join = element("join", HTMLButtonElement);
const rejoin = element("rejoin", HTMLButtonElement);
const leave = element("leave", HTMLButtonElement);
const status = element("status", HTMLElement);

/** @type {Call | undefined} */
let call;
/** @type {MediaStream | undefined} */
let devices;

/** @param {boolean} [busy] */
function showButtons(busy = false) {
  join.disabled = busy || !!call;
  rejoin.disabled = busy || !sessionStorage.getItem("call");
  leave.disabled = busy || !call;
}

/** A sender without a track sends nothing, so the camera can come late with no new offer. */
async function applyControls() {
  if (!call || !devices) return;
  const [picture] = devices.getVideoTracks();
  const [sound] = devices.getAudioTracks();
  const { video, audio } = call.senders;
  sound.enabled = microphone.checked;
  await audio.replaceTrack(sound);
  await picture.applyConstraints({ width: Number(width.value), aspectRatio: 4 / 3 });
  await video.replaceTrack(camera.checked ? picture : null);
}

/** @param {string} follows The name of the call that this one goes on from, or "". */
async function connect(follows) {
  disconnect();
  status.textContent = "Calling.";
  devices = await navigator.mediaDevices.getUserMedia({ video: true, audio: true });
  element("own", HTMLVideoElement).srcObject = devices;

  const peer = new RTCPeerConnection({ bundlePolicy: "max-bundle" });
  const [video, audio] = [peer.addTransceiver("video"), peer.addTransceiver("audio")];
  call = { name: "", peer, senders: { video: video.sender, audio: audio.sender } };
  const wanted = [`video/${codec.value}`, "video/rtx"];
  const codecs = RTCRtpReceiver.getCapabilities("video")?.codecs ?? [];
  video.setCodecPreferences(codecs.filter((each) => wanted.includes(each.mimeType)));
  const remote = new MediaStream([video.receiver.track, audio.receiver.track]);
  element("remote", HTMLVideoElement).srcObject = remote;
  await applyControls();

  await peer.setLocalDescription();
  const reply = await fetch("/calls", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ sdp: peer.localDescription?.sdp, consult: consult.value, follows }),
  });
  if (!reply.ok) throw new Error(await reply.text());
  const { name, sdp } = await reply.json();
  call.name = name;
  const named = consult.value;
  peer.onconnectionstatechange = () => {
    status.textContent = `${named || "The call"}: ${peer.connectionState}.`;
    if (peer.connectionState !== "connected") return;
    // The recording begins now. A page that is loaded anew can still join it again.
    sessionStorage.setItem("call", name);
    sessionStorage.setItem("consult", named);
    showButtons();
  };
  listen(name);
  await peer.setRemoteDescription({ type: "answer", sdp });
}

function disconnect() {
  call?.peer.close();
  devices?.getTracks().forEach((track) => track.stop());
  call = devices = undefined;
}

/** @param {string} name */
function listen(name) {
  const events = new EventSource(`/calls/${name}`);
  let outcome = "The call has ended without a seal.";
  let cause = "";
  events.onmessage = (message) => {
    const news = /** @type {News} */ (JSON.parse(message.data));
    if (news.receipt) showReceipt(news);
    if (news.kind === "seal") outcome = `Sealed as ${name}.`;
    if (news.kind === "dropped") cause = "The call was dropped. ";
    if (news.kind === "error") cause ||= `${news.text} `;
    if (news.kind !== "ended") return;
    events.close();
    if (call?.name !== name) return;
    disconnect();
    status.textContent = cause + outcome;
    showButtons();
  };
}

/** @param {News} news */
function showReceipt({ kind, track, end, receipt }) {
  const row = element("receipts", HTMLTableSectionElement).insertRow(0);
  for (const text of [track ?? kind, end ? `${end.toFixed(1)} s` : "", receipt]) {
    row.insertCell().textContent = text ?? "";
  }
}

/** @param {() => Promise<unknown>} action */
async function attempt(action) {
  showButtons(true);
  try {
    await action();
  } catch (error) {
    disconnect();
    status.textContent = String(error);
  }
  showButtons();
}

async function hangUp() {
  const reply = await fetch(`/calls/${call?.name}`, { method: "DELETE" });
  if (!reply.ok) throw new Error(await reply.text());
}

join.onclick = () => attempt(() => connect(""));
rejoin.onclick = () => attempt(() => connect(sessionStorage.getItem("call") ?? ""));
leave.onclick = () => attempt(hangUp);
for (const control of [camera, microphone, width]) {
  control.onchange = () => applyControls().catch((error) => status.textContent = String(error));
}
consult.value = sessionStorage.getItem("consult") ?? "";
showButtons();
