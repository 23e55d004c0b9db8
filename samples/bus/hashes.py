#!/usr/bin/env python3
"""Records ten seconds of a test picture, and prints each hash as the sink posts it on the bus.

samples/bus/hashes.py consult.mkv
"""

import sys

import gi

gi.require_version("Gst", "1.0")

from gi.repository import GLib, Gst  # noqa: E402 (the version comes first)

PIPELINE = """
    videotestsrc num-buffers=300 ! video/x-raw,format=I420 ! x264enc speed-preset=veryfast
    key-int-max=60 ! h264parse ! matroskamux ! treekeccaksink name=sink
"""


def print_hashes(fields: Gst.Structure) -> None:
    if fields.has_name("treekeccak-seal"):
        print("top", fields.get_string("top"))
        print("receipt", fields.get_string("receipt"))
    elif fields.has_name("treekeccak-segment") or fields.has_name("treekeccak-rewrite"):
        # A rewrite replaces the digest of a segment that the muxer has gone back to.
        print("segment", fields.get_value("index"), fields.get_string("digest"))


def record(path: str) -> None:
    pipeline = Gst.parse_launch_full(PIPELINE, None, Gst.ParseFlags.FATAL_ERRORS)
    pipeline.get_by_name("sink").props.location = path
    pipeline.set_state(Gst.State.PLAYING)

    wanted = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
    try:
        while True:
            message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, wanted)
            if message.type == Gst.MessageType.EOS:
                return
            if message.type == Gst.MessageType.ERROR:
                raise message.parse_error()[0]
            print_hashes(message.get_structure())
    finally:
        pipeline.set_state(Gst.State.NULL)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(f"Usage: {sys.argv[0]} FILE.mkv")
    Gst.init(None)
    try:
        record(sys.argv[1])
    except GLib.Error as error:
        sys.exit(error.message)


if __name__ == "__main__":
    main()
