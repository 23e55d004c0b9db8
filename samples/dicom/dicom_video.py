"""What the header of a DICOM object must say about its video, by PS3.5, section 8.2."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from pydicom import Dataset
from pydicom.datadict import keyword_for_tag

LEVEL_4_1 = "1.2.840.10008.1.2.4.102"
LEVEL_4_2 = "1.2.840.10008.1.2.4.104"
PHOTOGRAPHIC = "1.2.840.10008.5.1.4.1.1.77.1.4.1"
FRAME_TIME = 0x00181063

# The rates and the numbers of channels for each codec of sound, and those that MP4 may not hold.
SOUND = {
    "aac": ({48000}, {2, 6}),
    "mp3": ({32000, 44100, 48000}, {1, 2}),
    "mp2": ({32000, 44100, 48000}, {2}),
    "ac3": ({48000}, {2, 6}),
    "pcm_bluray": ({48000, 96000}, {2}),
}
ONLY_IN_TS = ("ac3", "pcm_bluray")

# The first and last tags of attributes by which a viewer would show the same video otherwise.
DISPLAY = [
    (0x00082142, 0x00082144),  # trimming, and the rate of display
    (0x00180072, 0x00180072),  # the duration
    (0x00181063, 0x00181067),  # the times of frames
    (0x00181242, 0x00181244),  # their duration, and their order
    (0x00181600, 0x00181624),  # shutters
    (0x00220028, 0x00220028),  # stereo
    (0x00280000, 0x00280300),  # the shape of the picture and of its pixels
    (0x00280304, 0x0028FFFF),  # windows, tables of colours, masks and pixels from elsewhere
    (0x00700000, 0x0070FFFF),  # annotations, turning and flipping
    (0x00880200, 0x00880200),  # an icon
    (0x20500000, 0x2050FFFF),  # inverting
    (0x50000000, 0x60FFFFFF),  # curves, attributes of single frames, and overlays
    (0x7F000000, 0x7FE0000F),  # other pixels, and offsets into ours
]


@dataclass(frozen=True)
class Video:
    syntax: str
    attributes: dict[str, Any]
    has_allowed_sound: bool


def probe(path: Path) -> dict[str, Any]:
    shown = "stream:format=format_name:format_tags=major_brand:packet=stream_index,pts"
    # Other formats, such as playlists, could make ffprobe open other files.
    command = ["ffprobe", "-v", "error", "-format_whitelist", "mov,mpegts", "-of", "json"]
    command += ["-show_entries", shown, f"file:{path}"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    found: dict[str, Any] = json.loads(done.stdout) if done.returncode == 0 else {}
    if not found or found["format"].get("tags", {}).get("major_brand") == "qt  ":
        raise ValueError("DICOM takes video only in MP4 or MPEG-TS")
    return found


def is_allowed(sound: dict[str, Any], container: str) -> bool:
    codec = sound.get("codec_name", "")
    if codec not in SOUND or (codec in ONLY_IN_TS and container != "mpegts"):
        return False
    rates, channels = SOUND[codec]
    return int(sound["sample_rate"]) in rates and sound["channels"] in channels


def describe(path: Path) -> Video:
    """Raises ValueError for a video that neither transfer syntax allows."""
    found = probe(path)
    tracks = [each for each in found["streams"] if each.get("codec_type") == "video"]
    if [each.get("codec_name") for each in tracks] != ["h264"]:
        raise ValueError("the recording must have one track of video, in H.264")
    track = tracks[0]
    if track.get("profile") not in ("Constrained Baseline", "Main", "High"):
        raise ValueError(f"DICOM does not take the H.264 profile {track.get('profile')}")
    if track.get("pix_fmt") not in ("yuv420p", "yuvj420p"):
        raise ValueError("DICOM takes H.264 only in 4:2:0 with 8 bits")
    if not 0 < track["level"] <= 42:
        raise ValueError("DICOM takes H.264 only up to level 4.2")
    if track.get("sample_aspect_ratio", "1:1") != "1:1":
        raise ValueError("DICOM takes H.264 only with square pixels")

    packets = [each for each in found.get("packets", []) if each["stream_index"] == track["index"]]
    times = [each["pts"] * Fraction(track["time_base"]) for each in packets if "pts" in each]
    if len(set(times)) < 2:
        raise ValueError("the video must have at least two pictures")
    seconds = (max(times) - min(times)) / (len(packets) - 1)
    attributes = {
        "SOPClassUID": PHOTOGRAPHIC,
        "Rows": track["height"],
        "Columns": track["width"],
        "NumberOfFrames": len(packets),
        "FrameIncrementPointer": FRAME_TIME,
        "FrameTime": round(float(seconds * 1000), 3),
        "CineRate": max(1, round(1 / seconds)),
        "SamplesPerPixel": 3,
        "PhotometricInterpretation": "YBR_PARTIAL_420",
        "PlanarConfiguration": 0,
        "BitsAllocated": 8,
        "BitsStored": 8,
        "HighBit": 7,
        "PixelRepresentation": 0,
        "LossyImageCompression": "01",
        "LossyImageCompressionMethod": "ISO_14496_10",
    }
    sounds = (each for each in found["streams"] if each.get("codec_type") == "audio")
    allowed = all(is_allowed(each, found["format"]["format_name"]) for each in sounds)
    return Video(LEVEL_4_2 if track["level"] == 42 else LEVEL_4_1, attributes, allowed)


def contradictions(header: Dataset, video: Video) -> Iterator[str]:
    if header.file_meta.TransferSyntaxUID not in (video.syntax, f"{video.syntax}.1"):
        yield f"the transfer syntax is not {video.syntax}, which the video calls for"
    for keyword, value in video.attributes.items():
        if header.get(keyword) != value:
            yield f"{keyword} is {header.get(keyword)!r}, but the video calls for {value!r}"


def additions(header: Dataset, video: Video) -> Iterator[str]:
    for tag in sorted(header.keys()):
        name = keyword_for_tag(tag)
        if tag.is_private or tag.element == 0 or name in video.attributes:
            continue
        if any(first <= tag <= last for first, last in DISPLAY):
            yield f"{name or tag} may change how the video is shown, and no seal covers it"
    if any(header.preamble):
        yield "the preamble is not empty, so a player may take the file for another format"
