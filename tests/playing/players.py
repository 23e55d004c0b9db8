"""What FFmpeg and GStreamer show of a file, played straight and after seeks."""

import itertools
import os
import pickle
import subprocess
from array import array
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

SEEKS = (0, 0.45, 1.65)
SECONDS, PICTURES_A_SECOND, RATE = 3, 10, 48000
BYTES_A_SECOND = 4 * RATE

# The format lets an encoder's padding come and go at each end, and lets times move a little.
PADDING = BYTES_A_SECOND * 13 // 100


@dataclass
class Shown:
    pictures: list  # of (digest, width, shape of a pixel)
    sound: bytes  # 16 bits, stereo


def by_ffmpeg(path, second, has_video, has_sound):
    sound = Path(f"{path}.pcm")
    line = ["ffmpeg", "-nostdin", "-v", "quiet", "-y", "-threads", "1"]
    line += ["-ss", str(second)] * (second > 0) + ["-i", path]
    line += ["-an", "-vsync", "passthrough", "-pix_fmt", "rgba", "-f", "framemd5", "-"] * has_video
    line += ["-vn", "-ac", "2", "-f", "s16le", sound] * has_sound
    sound.write_bytes(b"")
    lines = subprocess.run(line, capture_output=True, text=True, check=False).stdout.splitlines()
    heads = dict(line.split(" 0: ") for line in lines if " 0: " in line)
    digests = [line.split()[-1] for line in lines if not line.startswith("#")]
    shape = float(Fraction(heads.get("#sar", 0))) or 1
    return Shown([(each, heads["#dimensions"], shape) for each in digests], sound.read_bytes())


def by_gstreamer(path):
    """Our plugin is kept out of it, since a sanitized one cannot be loaded here."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GST_")}
    line = ["/usr/bin/python3", Path(__file__).with_name("playbin.py"), path, *map(str, SEEKS)]
    done = subprocess.run(["timeout", "20", *line], capture_output=True, env=env, check=False)
    played = pickle.loads(done.stdout) if done.returncode == 0 else [([], b"")] * len(SEEKS)
    return [Shown(*each) for each in played]


def play(path, has_video=True, has_sound=True):
    shown = {("FFmpeg", at): by_ffmpeg(path, at, has_video, has_sound) for at in SEEKS}
    return shown | {("GStreamer", at): s for at, s in zip(SEEKS, by_gstreamer(path), strict=True)}


def same_pictures(original, other, slack):
    """The last ones, less `slack` at the start."""
    pairs = zip(reversed(original), reversed(other), strict=False)
    return abs(len(original) - len(other)) <= slack and all(
        a[:2] == b[:2] and abs(a[2] - b[2]) <= a[2] / 50 for a, b in pairs
    )


def pitch(sound):
    """Of each channel near the end, where a decoder has long since settled after a seek."""
    samples = array("h", sound[-BYTES_A_SECOND // 2 : -PADDING])
    return [
        sum((a < 0) != (b < 0) for a, b in itertools.pairwise(samples[channel::2]))
        for channel in (0, 1)
    ]


def same_sound(original, other, has_sought):
    if abs(len(original) - len(other)) > 2 * PADDING:
        return False
    if original[PADDING:-PADDING] in other:
        return True
    pairs = zip(pitch(original), pitch(other), strict=True)
    return has_sought and all(abs(a - b) <= a / 10 for a, b in pairs)


def contradictions(original, other):
    """The ways of playing that show something else."""
    for (player, second), shown in original.items():
        now = other[player, second]
        # Where a seek in the original lands too early, one that lands better is no fault.
        early = len(shown.pictures) - int((SECONDS - second) * PICTURES_A_SECOND)
        if not same_pictures(shown.pictures, now.pictures, max(early, 1) if second else 0):
            yield f"{player} from {second}: {len(now.pictures)} pictures for {len(shown.pictures)}"
        elif not same_sound(shown.sound, now.sound, second > 0):
            yield f"{player} from {second}: {len(now.sound)} bytes of sound for {len(shown.sound)}"
