"""Plays a file with GStreamer, and pickles what comes out after each seek to standard output.

playbin.py FILE SECOND...      where 0 is no seek
"""

import hashlib
import pickle
import sys

import gi

gi.require_version("Gst", "1.0")

from gi.repository import Gst  # noqa: E402 (the version comes first)

PATIENCE = 4 * Gst.SECOND
END = "fakesink name=end signal-handoffs=true sync=false"
VIDEO = f"videoflip video-direction=auto ! videoconvert ! video/x-raw,format=RGBA ! {END}"
SOUND = f"audioconvert dithering=none ! audio/x-raw,format=S16LE,channels=2 ! {END}"
VIDEO_AND_SOUND_AS_THEY_ARE = 0x63


def play(path, second):
    pictures, sound = [], bytearray()

    def take_picture(_sink, buffer, pad):
        caps = pad.get_current_caps().get_structure(0)
        _, wide, high = caps.get_fraction("pixel-aspect-ratio")
        digest = hashlib.md5(buffer.extract_dup(0, buffer.get_size())).hexdigest()
        pictures.append((digest, caps.get_value("width"), wide / high))

    def take_sound(_sink, buffer, _pad):
        sound.extend(buffer.extract_dup(0, buffer.get_size()))

    player = Gst.ElementFactory.make("playbin")
    player.set_property("uri", Gst.filename_to_uri(path))
    player.set_property("flags", VIDEO_AND_SOUND_AS_THEY_ARE)
    for role, line, take in (("video", VIDEO, take_picture), ("audio", SOUND, take_sound)):
        sink = Gst.parse_bin_from_description(line, True)
        sink.get_by_name("end").connect("handoff", take)
        player.set_property(f"{role}-sink", sink)

    player.set_state(Gst.State.PAUSED)
    player.get_state(PATIENCE)
    flags = Gst.SeekFlags.FLUSH | Gst.SeekFlags.ACCURATE
    plays = not second or player.seek_simple(Gst.Format.TIME, flags, int(second * Gst.SECOND))
    if plays:
        player.set_state(Gst.State.PLAYING)
        ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
        player.get_bus().timed_pop_filtered(PATIENCE, ends)
    player.set_state(Gst.State.NULL)
    return pictures, bytes(sound)


Gst.init(None)
pickle.dump([play(sys.argv[1], float(second)) for second in sys.argv[2:]], sys.stdout.buffer)
