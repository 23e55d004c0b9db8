#!/usr/bin/env python3
"""Records HLS whose every segment is tamper-evident, and prints the receipt of the whole.

hlssink2 has no way to take another sink. So this uses the splitmuxsink that is inside it, and
writes the playlist itself. Ctrl-C ends the recording.

    samples/hls.py public/ && treekeccak verify public/
"""

import argparse
import signal
import sys
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")

from gi.repository import Gst  # noqa: E402 (the version comes first)

SEGMENT_SECONDS = 2
CAMERA = "videotestsrc is-live=true pattern=ball"

PIPELINE = f"""
    {{source}} ! videoconvert ! video/x-raw,format=I420,framerate=30/1
    ! x264enc tune=zerolatency key-int-max={30 * SEGMENT_SECONDS} ! h264parse
    ! splitmuxsink name=split muxer=mpegtsmux sink=treekeccaksink
      max-size-time={SEGMENT_SECONDS}000000000
"""


class Playlist:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines = ["#EXTM3U", "#EXT-X-VERSION:3", "#EXT-X-PLAYLIST-TYPE:EVENT"]
        self.lines.append(f"#EXT-X-TARGETDURATION:{SEGMENT_SECONDS}")

    def add(self, *lines: str) -> None:
        """A player must never see half a playlist."""
        self.lines += lines
        draft = self.path.with_suffix(".draft")
        draft.write_text("\n".join(self.lines) + "\n")
        draft.replace(self.path)


def follow(bus: Gst.Bus, playlist: Playlist) -> None:
    start = 0
    while True:
        message = bus.timed_pop(Gst.SECOND // 10)
        kind = message and message.type
        if kind == Gst.MessageType.ERROR:
            sys.exit(message.parse_error()[0].message)
        if kind == Gst.MessageType.EOS:
            playlist.add("#EXT-X-ENDLIST")
            return
        if kind != Gst.MessageType.ELEMENT:
            continue

        fields = message.get_structure()
        if fields.has_name("splitmuxsink-fragment-opened"):
            start = fields.get_value("running-time")
        elif fields.has_name("splitmuxsink-fragment-closed"):
            seconds = (fields.get_value("running-time") - start) / Gst.SECOND
            playlist.add(f"#EXTINF:{seconds:.3f},", Path(fields.get_value("location")).name)
        elif fields.has_name("treekeccak-set"):
            print(fields.get_value("receipt"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the playlist and its segments")
    parser.add_argument("--source", default=CAMERA, help="as in gst-launch-1.0")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    Gst.init(None)
    pipeline = Gst.parse_launch(PIPELINE.format(source=options.source))
    pattern = str(options.folder).replace("%", "%%") + "/segment%05d.ts"
    pipeline.get_by_name("split").set_property("location", pattern)
    signal.signal(signal.SIGINT, lambda *_: pipeline.send_event(Gst.Event.new_eos()))

    pipeline.set_state(Gst.State.PLAYING)
    try:
        follow(pipeline.get_bus(), Playlist(options.folder / "playlist.m3u8"))
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
