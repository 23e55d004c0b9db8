"""GStreamer's modules, in the versions that this sample is written for."""

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstSdp", "1.0")
gi.require_version("GstWebRTC", "1.0")

from gi.repository import GLib, Gst, GstSdp, GstWebRTC  # noqa: E402 (the versions come first)

__all__ = ["GLib", "Gst", "GstSdp", "GstWebRTC"]

Gst.init(None)
