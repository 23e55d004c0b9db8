"""Runs a pipeline whose splitmuxsink, "s", gets the names of its parts from a handler."""

import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)
pipeline = Gst.parse_launch(sys.argv[1])
pipeline.get_by_name("s").connect("format-location", lambda _, number: f"c{number}.mp4")
pipeline.set_state(Gst.State.PLAYING)
endings = Gst.MessageType.EOS | Gst.MessageType.ERROR
ending = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, endings)
pipeline.set_state(Gst.State.NULL)
sys.exit(ending.type == Gst.MessageType.ERROR and str(ending.parse_error()))
