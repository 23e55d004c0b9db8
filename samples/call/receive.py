#!/usr/bin/python3
"""Receives the call of send.sh, and prints a verdict on each segment as it plays.

Its first line has the ports that it listens on. It exits as `treekeccak verify` would.
"""

import argparse
import sys

import gi

gi.require_version("Gst", "1.0")

from gi.repository import Gst  # noqa: E402 (the version comes first)

EXIT_STATUS = {"intact": 0, "modified": 1, "incomplete": 3}
COUNTS = ("found", "missing", "altered", "added", "unlisted")
SOURCES = ("picture", "sound", "records")

# To watch the call, put "decodebin ! autovideosink" in the place of the first fakesink.
PIPELINE = """
    treekeccakverify name=verify max-wait=4000000000
    udpsrc name=picture caps=application/x-rtp,media=video,encoding-name=H264,clock-rate=90000
        ! rtpjitterbuffer ! rtph264depay ! verify.sink_0  verify.src_0 ! fakesink async=false
    udpsrc name=sound caps=application/x-rtp,media=audio,encoding-name=OPUS,clock-rate=48000
        ! rtpjitterbuffer ! rtpopusdepay ! verify.sink_1  verify.src_1 ! fakesink async=false
    udpsrc name=records ! verify.records
"""


def describe(fields: Gst.Structure) -> str:
    counts = [f"{fields.get_value(name)} {name}" for name in COUNTS if fields.get_value(name)]
    return f"{fields.get_value('verdict')} ({', '.join(counts)})"


def follow(bus: Gst.Bus) -> int:
    while True:
        kinds = Gst.MessageType.ELEMENT | Gst.MessageType.ERROR
        if not (message := bus.timed_pop_filtered(Gst.SECOND // 10, kinds)):
            continue
        if message.type == Gst.MessageType.ERROR:
            print(message.parse_error()[0].message, file=sys.stderr)
            return 2

        fields = message.get_structure()
        if fields.has_name("treekeccak-verdict"):
            start = fields.get_value("start")
            when = "" if start is None else f" from {start / Gst.SECOND:.1f} s"
            print(f"track {fields.get_value('track')}{when}: {describe(fields)}", flush=True)
        elif fields.has_name("treekeccak-fault"):
            print(fields.get_value("reason"), flush=True)
        elif fields.has_name("treekeccak-summary"):
            print(f"the call: {describe(fields)}")
            return EXIT_STATUS[fields.get_value("verdict")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trust", help="the sender's public key")
    parser.add_argument("--address", default="127.0.0.1", help="to listen on")
    options = parser.parse_args()

    Gst.init(None)
    pipeline = Gst.parse_launch(PIPELINE)
    pipeline.get_by_name("verify").set_property("trust", options.trust)
    sources = [pipeline.get_by_name(name) for name in SOURCES]
    for source in sources:
        source.set_properties(address=options.address, port=0)

    pipeline.set_state(Gst.State.PLAYING)
    try:
        print(*(source.get_property("port") for source in sources), flush=True)
        return follow(pipeline.get_bus())
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    sys.exit(main())
