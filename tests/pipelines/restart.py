"""Starts and stops one pipeline with a splitmuxsink four times, and prints each set's receipt.

The recordings are moved away in between. Every second one is stopped between two files.
"""

import sys
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")

from gi.repository import Gst  # noqa: E402 (the version comes first)


def await_message(name):
    while True:
        message = bus.timed_pop_filtered(
            60 * Gst.SECOND, Gst.MessageType.ELEMENT | Gst.MessageType.ERROR
        )
        assert message.type == Gst.MessageType.ELEMENT, message.parse_error()
        if message.has_name(name):
            return message.get_structure()


Gst.init(None)
pipeline = Gst.parse_launch(sys.argv[1])
bus = pipeline.get_bus()
for index in range(4):
    Path(f"new{index}").mkdir()
    pipeline.get_by_name("s").set_property("location", f"new{index}/c%d.mp4")
    pipeline.set_state(Gst.State.PLAYING)
    for name in ("treekeccak-seal", "treekeccak-seal", "treekeccak-segment")[: 2 + index % 2]:
        await_message(name)
    pipeline.set_state(Gst.State.READY)
    print(await_message("treekeccak-set").get_value("receipt"))
    pipeline.set_state(getattr(Gst.State, sys.argv[2]))
    Path(f"new{index}").rename(f"kept{index}")
pipeline.set_state(Gst.State.NULL)
