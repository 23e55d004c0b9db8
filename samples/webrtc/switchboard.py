"""Keeps the calls that are under way, and links one that is joined again to the one before."""

import re
import threading
from pathlib import Path

from offer import Offer
from recorded_call import Call, Settings
from tracks import MANIFEST

MAX_CALLS = 4
MAX_CONSULT_BYTES = 1024
CALL_NAME = r"[0-9]{8}-[0-9]{6}-[0-9a-f]{32}"


class Switchboard:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.calls: dict[str, Call] = {}
        self.lock = threading.Lock()
        self.closed = False

    def connect(self, sdp: str, consult: str, follows: str) -> tuple[str, str]:
        """Returns the name of the new call, and its answer."""
        offer = Offer(sdp)
        if len(consult.encode()) > MAX_CONSULT_BYTES or "\0" in consult:
            raise ValueError(f"A consult's name is text of at most {MAX_CONSULT_BYTES} bytes.")
        earlier = self.finish(follows) if follows else None
        with self.lock:
            self.calls = {name: c for name, c in self.calls.items() if not c.ended.is_set()}
            if self.closed or len(self.calls) >= MAX_CALLS:
                raise RuntimeError("The recorder takes no more calls now.")
            call = Call(self.settings, consult, earlier)
            answer = call.start(offer)
            self.calls[call.name] = call
        return call.name, answer

    def finish(self, name: str) -> Path:
        """Returns the call's manifest. It is sealed first, so that a link pins all of it."""
        if call := self.calls.get(name):
            call.hang_up()
        manifest = self.settings.folder / name / MANIFEST
        if not re.fullmatch(CALL_NAME, name) or not manifest.is_file():
            raise ValueError("The earlier call has no recording here.")
        return manifest

    def close(self) -> None:
        with self.lock:
            self.closed = True
        for call in self.calls.values():
            call.hang_up()
