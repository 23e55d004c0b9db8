"""Records once, and is aborted if libcrypto is then torn down as the process ends."""

import ctypes

import gi

gi.require_version("Gst", "1.0")

from gi.repository import Gst  # noqa: E402 (the version comes first)

Gst.init(None)
pipeline = Gst.parse_launch("fakesrc num-buffers=1 sizetype=fixed ! treekeccaksink location=file")
pipeline.set_state(Gst.State.PLAYING)
pipeline.get_bus().poll(Gst.MessageType.EOS, 60 * Gst.SECOND)
pipeline.set_state(Gst.State.NULL)
assert ctypes.CDLL("libcrypto.so.3").OPENSSL_atexit(ctypes.CDLL(None).abort) == 1
