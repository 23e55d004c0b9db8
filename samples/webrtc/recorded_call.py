"""One call, from its offer to its seal."""

import json
import secrets
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gstreamer import Gst
from offer import Codec, Offer
from peer import Peer
from tracks import NAMES, Tracks

KEYFRAME_SECONDS = 2
SEALING_SECONDS = 20

Event = dict[str, str | float]


@dataclass(frozen=True)
class Settings:
    folder: Path
    key: Path
    address: str
    camera: str
    microphone: str
    patience: float


class Call:
    def __init__(self, settings: Settings, consult: str, follows: Path | None) -> None:
        self.settings = settings
        self.name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(16)}"
        self.events: list[Event] = []
        self.news = threading.Condition()
        self.hung_up, self.ended = threading.Event(), threading.Event()

        folder = settings.folder / self.name
        self.pipeline = Gst.Pipeline(message_forward=True)
        self.tracks = Tracks(self.pipeline, folder, settings.key, consult, follows)
        self.peer = Peer(self.pipeline, settings.address, self.receive)

    def start(self, offer: Offer) -> str:
        """Returns the answer."""
        self.tracks.folder.mkdir(mode=0o700, parents=True)
        try:
            if self.pipeline.set_state(Gst.State.PLAYING) == Gst.StateChangeReturn.FAILURE:
                failure = self.pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
                raise RuntimeError(failure.parse_error()[0].message)
            answer = self.peer.answer(offer)
        except Exception:
            self.close()
            raise
        threading.Thread(target=self.run).start()
        return answer

    def send(self) -> None:
        lines = {"picture": self.settings.camera, "sound": self.settings.microphone}
        for codec, payloader in self.peer.payloaders.items():
            source = Gst.parse_bin_from_description(f"{lines[codec.kind]} ! {codec.encoder}", True)
            self.tracks.add(f"recorder-{codec.kind}", source, payloader)

    def receive(self, codec: Codec, depayloader: Gst.Bin) -> None:
        self.tracks.add(f"caller-{codec.kind}", depayloader)

    def hang_up(self) -> None:
        """Returns once the recording is sealed."""
        self.hung_up.set()
        self.ended.wait()

    def run(self) -> None:
        try:
            self.talk()
            self.tracks.end()
            deadline = time.monotonic() + SEALING_SECONDS
            while self.tracks.unfinished and time.monotonic() < deadline:
                self.read_bus()
        finally:
            self.close()

    def talk(self) -> None:
        asked, sending = time.monotonic(), False
        while not self.hung_up.is_set():
            self.read_bus()
            # The recorder's own sources start only now, so that it records nothing unsent.
            if not sending and self.peer.is_connected():
                sending = True
                self.send()
            now = time.monotonic()
            if now - self.peer.last_heard > self.settings.patience:
                self.tell({"kind": "dropped"})
                return
            if now - asked > KEYFRAME_SECONDS:
                asked = now
                self.peer.ask_for_keyframe()

    def close(self) -> None:
        # A recording that has had no EOS gets its seal only now.
        bus = self.pipeline.get_bus()
        self.pipeline.set_auto_flush_bus(False)
        self.pipeline.set_state(Gst.State.NULL)
        while bus.have_pending():
            self.read_bus()
        self.peer.release()
        if not any(self.tracks.folder.iterdir()):
            self.tracks.folder.rmdir()
        self.tell({"kind": "ended"})
        self.ended.set()

    def read_bus(self) -> None:
        """Takes one message, if any comes soon."""
        if not (message := self.pipeline.get_bus().timed_pop(Gst.SECOND // 10)):
            return
        if message.type == Gst.MessageType.ERROR:
            error, details = message.parse_error()
            print(details, file=sys.stderr)
            self.tell({"kind": "error", "text": error.message})
            self.hung_up.set()
        elif message.type == Gst.MessageType.LATENCY:
            self.pipeline.recalculate_latency()
        elif message.type == Gst.MessageType.ELEMENT:
            self.hear(message.get_structure())

    def hear(self, fields: Gst.Structure) -> None:
        if fields.has_name("treekeccak-segment"):
            track, end = NAMES[fields.get_value("track")], fields.get_value("end") / Gst.SECOND
            receipt = fields.get_string("receipt")
            self.tell({"kind": "segment", "track": track, "end": end, "receipt": receipt})
        elif fields.has_name("treekeccak-seal"):
            self.tell({"kind": "seal", "receipt": fields.get_string("receipt")})
        elif fields.has_name("GstBinForwarded"):
            inner = fields.get_value("message")
            if inner.type == Gst.MessageType.EOS:
                self.tracks.unfinished.discard(inner.src)

    def tell(self, event: Event) -> None:
        print(json.dumps({"call": self.name} | event), flush=True)
        with self.news:
            self.events.append(event)
            self.news.notify_all()

    def follow(self, first: int) -> Iterator[tuple[int, Event]]:
        """Each event from that number on, as it comes, until the call has ended."""
        number = first
        while True:
            with self.news:
                while number >= len(self.events):
                    if self.events and self.events[-1]["kind"] == "ended":
                        return
                    self.news.wait()
            yield number, self.events[number]
            number += 1
