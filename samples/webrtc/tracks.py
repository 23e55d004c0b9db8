"""Stores each track of a call in a file of its own, and lists them all in one manifest."""

import threading
from pathlib import Path

from gstreamer import Gst

MANIFEST = "call.tkm"
NAMES = ("caller-picture", "caller-sound", "recorder-picture", "recorder-sound")
STORE = "matroskamux name=mux ! filesink name=file async=false buffer-mode=unbuffered"


def play(element: Gst.Element) -> None:
    """One that cannot start posts an error. It is set aside, so that the rest can still stop."""
    if not element.sync_state_with_parent():
        element.set_locked_state(True)
        element.set_state(Gst.State.NULL)


class Tracks:
    """A muxer takes no track once it has begun, but the filter does. So a track may come late."""

    def __init__(
        self, pipeline: Gst.Pipeline, folder: Path, key: Path, consult: str, follows: Path | None
    ) -> None:
        self.pipeline, self.folder = pipeline, folder
        self.lock = threading.Lock()
        self.ending = False
        self.queues: dict[str, Gst.Element] = {}
        self.onward: dict[Gst.Element, Gst.Element] = {}
        self.unfinished: set[Gst.Bin] = set()

        self.filter = self.start(Gst.ElementFactory.make("treekeccak"))
        self.filter.set_properties(manifest=str(folder / MANIFEST), key=str(key))
        if consult:
            fields = Gst.Structure.new_empty("fields")
            fields.set_value("consult", consult)
            self.filter.set_property("fields", fields)
        if follows:
            self.filter.set_property("follows", str(follows))
        # With this pad, the filter signs a track's last frames soon after the track falls silent.
        self.filter.link_pads("records", self.start(Gst.parse_launch("fakesink async=false")), None)

    def start(self, element: Gst.Element) -> Gst.Element:
        self.pipeline.add(element)
        play(element)
        return element

    def add(self, name: str, source: Gst.Bin, onward: Gst.Element | None = None) -> None:
        """Records the coded frames of `source`, and passes the same ones to `onward`."""
        queue = self.start(Gst.ElementFactory.make("queue"))
        first_frame = Gst.PadProbeType.BLOCK | Gst.PadProbeType.BUFFER
        queue.get_static_pad("src").add_probe(first_frame, self.begin, name, onward)
        self.pipeline.add(source)
        source.link(queue)
        play(source)

    def begin(
        self, pad: Gst.Pad, _frame: object, name: str, onward: Gst.Element | None
    ) -> Gst.PadProbeReturn:
        """Runs at a track's first frame, so that a track without any leaves no empty file."""
        with self.lock:
            if self.ending or name in self.queues:
                return Gst.PadProbeReturn.DROP
            kind = "video" if name.endswith("picture") else "audio"
            store = Gst.parse_bin_from_description(f"queue ! mux.{kind}_0 {STORE}", True)
            store.get_by_name("file").set_property("location", str(self.folder / f"{name}.mkv"))
            tee = self.start(Gst.ElementFactory.make("tee"))
            tee.link(self.start(store))
            if onward:
                tee.link(onward)
                self.onward[tee] = onward

            number = NAMES.index(name)
            pad.link(self.filter.request_pad_simple(f"sink_{number}"))
            self.filter.link_pads(f"src_{number}", tee, "sink")
            self.queues[name] = pad.get_parent()
            self.unfinished.add(store)
            return Gst.PadProbeReturn.REMOVE

    def end(self) -> None:
        """Each bin in `unfinished` posts an EOS once its file is whole, the last after the seal."""
        with self.lock:
            self.ending = True
        # A pipeline cannot be stopped in order while it has a loop through the filter.
        for tee, onward in self.onward.items():
            tee.unlink(onward)
        for queue in self.queues.values():
            queue.get_static_pad("sink").send_event(Gst.Event.new_eos())
