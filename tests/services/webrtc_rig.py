"""The recorder of samples/webrtc, its page in Chromium, and a bad network between them."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import threading
from pathlib import Path

from support import TESTS, TIMEOUT, assert_clean, gstreamer_env, json_lines, wait_until

SAMPLE = TESTS.parent / "samples" / "webrtc" / "answer_calls.py"
CAMERA = "videotestsrc is-live=true pattern=ball ! video/x-raw,width=96,height=64,framerate=15/1"
LOOPBACK = "127.0.0.1"
FLAGS = (
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    "--allow-loopback-in-peer-connection",
)

# Keeps the page's connection for its statistics, holds the answer until the test has routed it, and
# notes the last bytes of each coded frame, which are the same however a frame is wrapped.
TAP = """
const {setRemoteDescription, addTransceiver} = RTCPeerConnection.prototype;
RTCPeerConnection.prototype.setRemoteDescription = async function ({type, sdp}) {
  window.peer = this;
  sdp = await new Promise((resolve) => window.held = {sdp, resolve});
  return setRemoteDescription.call(this, {type, sdp});
};
window.tails = {};
function note(name, end) {
  const {readable, writable} = end.createEncodedStreams();
  const list = tails[name] = [];
  const transform = (frame, onward) => {
    const tail = [...new Uint8Array(frame.data).slice(-12)];
    list.push(tail.map((byte) => byte.toString(16).padStart(2, "0")).join(""));
    onward.enqueue(frame);
  };
  readable.pipeThrough(new TransformStream({transform})).pipeTo(writable).catch(() => {});
}
RTCPeerConnection.prototype.addTransceiver = function (kind) {
  const both = addTransceiver.call(this, kind);
  const track = kind == "video" ? "picture" : "sound";
  note(`caller-${track}`, both.sender);
  note(`recorder-${track}`, both.receiver);
  return both;
};
"""
STATISTICS = """
const [type, kind, done] = arguments;
const isWanted = (entry) => entry.type == type && entry.kind == kind;
peer.getStats().then((all) => done([...all.values()].find(isWanted)));
"""
ROWS = "return [...receipts.rows].map((r) => [...r.cells].map((c) => c.textContent)).reverse()"


class Recorder:
    def __init__(self, process):
        self.process = process
        self.wait(lambda: "\n" in Path("recorder.out").read_text())
        self.url = Path("recorder.out").read_text().split()[0]

    def wait(self, condition):
        wait_until(condition, self.process, self.explain)

    def explain(self):
        return Path("recorder.out").read_text() + Path("recorder.err").read_text()

    def events(self, kind):
        whole_lines = Path("recorder.out").read_text().partition("\n")[2].rpartition("\n")[0]
        return [event for event in json_lines(whole_lines) if event["kind"] == kind]


@contextlib.contextmanager
def recording(*options):
    line = [SAMPLE, "clinic.pem", "calls", "--port=0", f"--camera={CAMERA}", *options]
    env = os.environ | gstreamer_env() | {"PYTHONDONTWRITEBYTECODE": "1"}
    with open("recorder.out", "w") as out, open("recorder.err", "w") as err:
        process = subprocess.Popen(line, stdout=out, stderr=err, env=env)
    try:
        yield Recorder(process)
        if process.returncode == -signal.SIGKILL:
            return
        process.terminate()
        status, complaints = process.wait(TIMEOUT), Path("recorder.err").read_text()
        assert_clean(status, complaints)
        assert status == 0 and "Traceback" not in complaints, complaints
    finally:
        process.kill()


class Network:
    """Passes datagrams between the browser and the recorder, and loses those of the browser that
    `loses` picks."""

    def __init__(self, port):
        self.loses = lambda datagram: False
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind((LOOPBACK, 0))
        self.port = self.socket.getsockname()[1]
        threading.Thread(target=self.relay, args=[(LOOPBACK, port)], daemon=True).start()

    def relay(self, recorder):
        browser = None
        while True:
            datagram, sender = self.socket.recvfrom(1 << 16)
            if sender == recorder:
                self.socket.sendto(datagram, browser)
            elif browser in (None, sender) and not self.loses(datagram):
                browser = sender
                self.socket.sendto(datagram, recorder)


def payload_type(datagram):
    """That of RTP. It is None for RTCP, DTLS and STUN."""
    found = datagram[1] & 127
    return found if datagram[0] >> 6 == 2 and not 64 <= found < 96 else None


class Page:
    def __init__(self, driver, recorder):
        self.driver, self.recorder = driver, recorder
        self.load()

    def load(self):
        self.driver.get(self.recorder.url)
        self.driver.execute_script(TAP)
        self.choose(width="320")

    def click(self, name):
        button = self.driver.find_element("id", name)
        self.wait(button.is_enabled)
        button.click()

    def choose(self, **values):
        script = "const [e, v] = arguments; e.value = v; e.dispatchEvent(new Event('change'))"
        for name, value in values.items():
            self.driver.execute_script(script, self.driver.find_element("id", name), value)

    def call(self, button="join"):
        """Returns the network that the call goes through."""
        self.click(button)
        self.wait(lambda: self.driver.execute_script("return !!window.held"))
        sdp = self.driver.execute_script("return held.sdp")
        found = [line.split() for line in sdp.splitlines() if line.startswith("a=candidate")]
        [(address, port)] = {(words[4], words[5]) for words in found}
        assert address == LOOPBACK
        network = Network(int(port))
        sdp = sdp.replace(f" {port} typ", f" {network.port} typ")
        self.driver.execute_script("held.resolve(arguments[0]); held = null", sdp)
        return network

    def status(self):
        return self.driver.execute_script("return document.getElementById('status').textContent")

    def rows(self):
        return self.driver.execute_script(ROWS)

    def statistic(self, direction, kind, name):
        found = self.driver.execute_async_script(STATISTICS, f"{direction}-rtp", kind)
        return (found or {}).get(name, 0)

    def wait(self, condition):
        def explain():
            log = json.dumps(self.driver.get_log("browser"))
            return f"{self.status()}\n{log}\n{self.recorder.explain()}"

        wait_until(condition, self.recorder.process, explain)

    def wait_for_more(self, direction, kind, name, count):
        goal = self.statistic(direction, kind, name) + count
        self.wait(lambda: self.statistic(direction, kind, name) >= goal)

    def tails(self):
        return self.driver.execute_script("return tails")

    def wait_until_stored(self, track):
        """Until the latest call's file has a frame of the caller's that is yet to be sent."""
        name = "return sessionStorage.call"
        known = set(self.tails()[track])

        def is_stored():
            path = Path(f"calls/{self.driver.execute_script(name)}/{track}.mkv")
            stored = path.read_bytes() if path.exists() else b""
            fresh = [tail for tail in set(self.tails()[track]) - known if len(tail) == 24]
            return any(bytes.fromhex(tail) in stored for tail in fresh)

        self.wait(is_stored)
