#!/usr/bin/python3
"""Records HLS with hlssink2, seals it as one set while it is written, and prints the receipt.

Ctrl-C ends the recording.

    samples/hls.py public/ --key clinic.pem
    treekeccak verify public/playlist.m3u8 --trust clinic.pub
"""

import argparse
import signal
import sys
from collections.abc import Callable
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")
gi.require_version("TreeKeccak", "1.0")

from gi.repository import Gio, GLib, Gst, TreeKeccak  # noqa: E402 (the versions come first)

CAMERA = "videotestsrc is-live=true pattern=ball"
REASON = "It has left the window of the live stream"
PIPELINE = """
    {source} ! videoconvert ! video/x-raw,format=I420 ! x264enc tune=zerolatency ! h264parse
    ! hlssink2 name=hls target-duration={seconds} playlist-length={window} max-files={files}
"""


def connect(sink: Gst.Element, writer: TreeKeccak.PlaylistWriter) -> None:
    """A handler that answers takes the place of the element's own."""

    def answer(name: str, call: Callable[[Gio.File], object]) -> None:
        def handle(_: Gst.Element, path: str) -> object:
            sink.stop_emission_by_name(name)
            try:
                return call(Gio.File.new_for_path(path))
            except GLib.Error as error:
                sink.post_message(Gst.Message.new_error(sink, error, name))
                return None

        sink.connect(name, handle)

    answer("get-fragment-stream", writer.open_fragment)
    answer("get-playlist-stream", lambda _: writer.open_playlist())
    answer("delete-fragment", lambda file: writer.retire(file, REASON))


def record(options: argparse.Namespace) -> str:
    playlist = str(options.folder / "playlist.m3u8")
    writer = TreeKeccak.PlaylistWriter.new(
        TreeKeccak.Sealer(key=options.key), Gio.File.new_for_path(playlist)
    )
    # A player may still ask for a fragment that has just left the playlist.
    pipeline = Gst.parse_launch(PIPELINE.format(**vars(options), files=2 * options.window))
    sink = pipeline.get_by_name("hls")
    sink.set_property("location", str(options.folder).replace("%", "%%") + "/segment%05d.ts")
    sink.set_property("playlist-location", playlist)
    connect(sink, writer)
    signal.signal(signal.SIGINT, lambda *_: pipeline.send_event(Gst.Event.new_eos()))

    pipeline.set_state(Gst.State.PLAYING)
    ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
    while not (message := pipeline.get_bus().timed_pop_filtered(Gst.SECOND // 10, ends)):
        pass
    pipeline.set_state(Gst.State.NULL)
    if message.type == Gst.MessageType.ERROR:
        raise message.parse_error()[0]
    return str(writer.finish().get_receipt())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the playlist and its fragments")
    parser.add_argument("--key", help="sign with this private key")
    parser.add_argument("--source", default=CAMERA, help="as in gst-launch-1.0")
    parser.add_argument("--seconds", type=int, default=2, help="the length of a fragment")
    parser.add_argument("--window", type=int, default=0, help="list this many, and retire old ones")
    options = parser.parse_args()
    if options.window and not options.key:
        parser.error("--window needs --key, which signs the notice for each deleted fragment")

    options.folder.mkdir(parents=True, exist_ok=True)
    Gst.init(None)
    try:
        print(record(options))
    except GLib.Error as error:
        sys.exit(error.message)


if __name__ == "__main__":
    main()
