#!/usr/bin/python3
"""Answers calls from a browser, and records and seals both directions. Ctrl-C ends it.

Its first line is the address of its page. Each further line is a receipt or other news, in JSON.
"""

import argparse
import contextlib
import ipaddress
import signal
import sys
from pathlib import Path

from gstreamer import GLib, Gst
from recorded_call import Settings
from signalling import Server
from switchboard import Switchboard

CAMERA = "videotestsrc is-live=true pattern=ball ! video/x-raw,width=320,height=240,framerate=30/1"
MICROPHONE = "audiotestsrc is-live=true wave=ticks"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("key", type=Path, help="the private key that signs")
    parser.add_argument("folder", type=Path, help="gets a folder for each call")
    parser.add_argument("--address", type=ipaddress.IPv4Address, default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8080, help="of the page; 0 takes a free one")
    parser.add_argument("--camera", default=CAMERA, help="the recorder's own, such as v4l2src")
    parser.add_argument("--microphone", default=MICROPHONE, help="its own, such as pulsesrc")
    parser.add_argument(
        "--patience", type=float, default=15, help="seconds without a packet that end a call"
    )
    options = parser.parse_args()
    settings = Settings(
        folder=options.folder,
        key=options.key,
        address=str(options.address),
        camera=options.camera,
        microphone=options.microphone,
        patience=options.patience,
    )

    switchboard = Switchboard(settings)
    try:
        for line in ("treekeccak", "nicesrc", settings.camera, settings.microphone):
            Gst.parse_launch_full(f"{line} ! queue", None, Gst.ParseFlags.FATAL_ERRORS)
        settings.key.stat()
        server = Server(options.port, switchboard)
    except (GLib.Error, OSError) as error:
        sys.exit(str(error))

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with server, contextlib.closing(switchboard), contextlib.suppress(KeyboardInterrupt):
        print(f"http://{settings.address}:{server.server_port}/", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
