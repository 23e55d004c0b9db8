"""Consults of several tracks, recorded through the filter, and their packets to tamper with."""

import json
import re
import struct
from dataclasses import dataclass, replace
from pathlib import Path

from launching import launch
from reference.coded import NalUnits, opus_units
from reference.containers import Frame
from support import need_program, run, run_ffmpeg, verify

MANIFEST = "consult.frames.tkm"
COPY = "-map 0 -c copy -strict -2"
MS = 1000
PIXEL_CROP = {"bottom": "54aa", "top": "54bb", "left": "54cc", "right": "54dd"}
X264 = "x264enc speed-preset=superfast threads=1 key-int-max=60 option-string=scenecut=0"


def picture(pattern="ball", count=180, size="width=160,height=120", layout="I420"):
    return (
        f"videotestsrc pattern={pattern} num-buffers={count} ! "
        f"video/x-raw,format={layout},{size},framerate=30/1"
    )


def sound(wave="pink-noise", count=300):
    return (
        f"audiotestsrc wave={wave} num-buffers={count} samplesperbuffer=960 ! "
        "audio/x-raw,format=S16LE,rate=48000,channels=1"
    )


CAMERA = f"{picture()} ! {X264} ! video/x-h264,stream-format=avc ! h264parse"
MICROPHONE = f"{sound()} ! opusenc"


def record(*tracks, muxer="matroskamux", path="consult.mkv", properties="", after=None):
    """`after` has what each track goes through between the filter and the muxer."""
    branches = (
        f"{track} ! t.sink_{n} t.src_{n} ! {(after or {}).get(n, 'identity')} ! queue ! mux."
        for n, track in enumerate(tracks or (CAMERA, MICROPHONE))
    )
    return launch(
        f"treekeccak name=t manifest={MANIFEST} durable=false {properties} "
        f"{muxer} name=mux ! filesink location={path} {' '.join(branches)}",
        "-m",
    )


def ffmpeg(line):
    need_program("ffmpeg")
    # Newer releases ignore that tag, and have an option for the input instead.
    if "rotate=" in line and "display_rotation" in run(["ffmpeg", "-h", "full"]).stdout:
        line = re.sub(r"(.*)-metadata:s:v rotate=(\d+)", r"-display_rotation \2 \1", line)
    run_ffmpeg(f"-y {line}")
    return line.split()[-1]


def check(path, verdict, *options):
    report = verify(path, "--manifest", MANIFEST, *options)
    assert report["verdict"] == verdict, json.dumps(
        [report[name] for name in ("error", "damaged", "not_covered")]
    )
    return report


def places(spans):
    """(kind, track, start, end), in tenths of a second."""
    return [
        (s["kind"], s.get("track"), round(s["start_us"] / 1e5), round(s["end_us"] / 1e5))
        for s in spans
    ]


@dataclass(frozen=True)
class Packet:
    stream: int
    time_us: int
    is_key: bool
    data: bytes

    def flipped(self):
        return replace(self, data=self.data[:-2] + bytes([self.data[-2] ^ 16]) + self.data[-1:])


def _undump(text):
    return bytes.fromhex("".join(re.findall(r"^\w{8}: (.{39})", text, re.MULTILINE)))


def _element(name, *parts):
    body = b"".join(p.to_bytes(8) if isinstance(p, int) else p for p in parts)
    return bytes.fromhex(name) + (1 << 56 | len(body)).to_bytes(8) + body


@dataclass
class Media:
    """H.264 and Opus from a Matroska file, as FFmpeg reads them."""

    streams: list[dict]
    packets: list[Packet]

    @classmethod
    def read(cls, path):
        need_program("ffprobe")
        shown = ["-show_streams", "-show_packets", "-show_data", "-of", "json"]
        found = json.loads(run(["ffprobe", *shown, path]).stdout)
        packets = [
            Packet(p["stream_index"], (p["pts"] + 100) * MS, "K" in p["flags"], _undump(p["data"]))
            for p in found["packets"]
        ]
        return cls(found["streams"], packets)

    def find(self, stream, number):
        return [at for at, packet in enumerate(self.packets) if packet.stream == stream][number]

    def splice(self, start, end, *packets):
        return Media(self.streams, [*self.packets[:start], *packets, *self.packets[end:]])

    def keep(self, wanted):
        return Media(self.streams, list(filter(wanted, self.packets)))

    def _entry(self, number, stream, crop):
        if stream["codec_name"] == "h264":
            edges = (_element(PIXEL_CROP[edge], pixels) for edge, pixels in crop.items())
            sides = _element("b0", stream["width"]) + _element("ba", stream["height"])
            size = _element("e0", sides, *edges)
            kind = _element("83", 1) + _element("86", b"V_MPEG4/ISO/AVC") + size
        else:
            rate = _element("b5", struct.pack(">d", 48000)) + _element("9f", stream["channels"])
            kind = _element("83", 2) + _element("86", b"A_OPUS") + _element("e1", rate)
        private = _element("63a2", _undump(stream["extradata"]))
        return _element("ae", _element("d7", number), _element("73c5", number), kind, private)

    def write(self, path="edited.mkv", **crop):
        """With a cluster for each packet, so that any order and any times will do.

        The keywords are edges of the picture, and the pixels that the container crops there."""
        tracks = (self._entry(n + 1, stream, crop) for n, stream in enumerate(self.streams))
        clusters = (
            _element(
                "1f43b675",
                _element("e7", p.time_us // MS),
                _element("a3", bytes([0x81 + p.stream, 0, 0, p.is_key << 7]), p.data),
            )
            for p in self.packets
        )
        info = _element("1549a966", _element("2ad7b1", 1_000_000))
        segment = _element("18538067", info, _element("1654ae6b", *tracks), *clusters)
        Path(path).write_bytes(_element("1a45dfa3", _element("4282", b"matroska")) + segment)
        return path

    def frames(self, number):
        """The stream in the reference's canonical form."""
        stream, nals = self.streams[number], NalUnits()
        if stream["codec_name"] == "h264":
            record = _undump(stream["extradata"])
            sps, rest = _counted(record[6:], 2)
            list(nals.split(b"\0\0\1" + sps + b"\0\0\1" + _counted(rest[1:], 2)[0]))

        def split(data):
            if stream["codec_name"] == "opus":
                return opus_units(data, stream["channels"])
            annex_b = b""
            while data:
                nal, data = _counted(data, 4)
                annex_b += b"\0\0\1" + nal
            return nals.split(annex_b)

        own = (packet for packet in self.packets if packet.stream == number)
        return [Frame(*unit, packet.time_us) for packet in own for unit in split(packet.data)]


def _counted(data, width):
    end = width + int.from_bytes(data[:width])
    return data[width:end], data[end:]
