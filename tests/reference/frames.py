"""Canonical frames, their digests and top, and a builder of manifests that cover frames."""

import base64
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from .keccak import shake256
from .manifest import ABSENT, ANCHOR_WINDOW, Builder, anchor_of
from .tree import DEFAULT_TREE, Tree

MAX_TRACKS = 256
MAX_FORMAT = 255
MAX_LISTED = 1800
NO_DIGEST = "00" * 32
"""Stands in the top for that of frames which could not be hashed."""


@dataclass(frozen=True)
class Plane:
    """Each `group_size` bytes of a row serve `across` by `down` pixels."""

    group_size: int
    across: int = 1
    down: int = 1
    samples: tuple[tuple[int, int], ...] = ()
    """In a packed group: each sample's first pixel, and its bits in the group as one LE number."""

    def rows(self, height: int) -> int:
        return -(-height // self.down)

    def row_size(self, width: int) -> int:
        return -(-width // self.across) * self.group_size

    def canonical_row(self, row: bytes, width: int) -> bytes:
        visible = width % self.across
        if not self.samples or not visible:
            return row
        mask = sum(bits for pixel, bits in self.samples if pixel < visible)
        last = int.from_bytes(row[-self.group_size :], "little") & mask
        return row[: -self.group_size] + last.to_bytes(self.group_size, "little")


def _planar(size: int, across: int, down: int) -> list[Plane]:
    return [Plane(size), Plane(size, across, down), Plane(size, across, down)]


def _semi_planar(size: int, across: int, down: int) -> list[Plane]:
    return [Plane(size), Plane(2 * size, across, down)]


def _packed(size: int, *pixels: int) -> list[Plane]:
    """`pixels` has the first pixel that uses each sample of `size` bytes."""
    samples = tuple((pixel, (256**size - 1) * 256 ** (size * i)) for i, pixel in enumerate(pixels))
    return [Plane(size * len(pixels), max(pixels) + 1, samples=samples)]


def _v210() -> list[Plane]:
    """Three samples to each 32 bits: Cb Y0 Cr, Y1 Cb Y2, Cr Y3 Cb, Y4 Cr Y5."""
    pixels = (0, 0, 0, 1, 2, 2, 2, 3, 4, 4, 4, 5)
    samples = tuple((pixel, 0x3FF << (i // 3 * 32 + i % 3 * 10)) for i, pixel in enumerate(pixels))
    return [Plane(16, 6, samples=samples)]


_FAMILIES = {
    "I420 YV12": _planar(1, 2, 2),
    "Y42B": _planar(1, 2, 1),
    "Y41B": _planar(1, 4, 1),
    "YUV9": _planar(1, 4, 4),
    "Y444 GBR RGBP": _planar(1, 1, 1),
    "A420": [*_planar(1, 2, 2), Plane(1)],
    "GBRA": [Plane(1)] * 4,
    "I420_10LE I420_12BE": _planar(2, 2, 2),
    "I422_10LE I422_12LE": _planar(2, 2, 1),
    "Y444_10LE Y444_16LE GBR_12LE": _planar(2, 1, 1),
    "A422_10LE": [*_planar(2, 2, 1), Plane(2)],
    "NV12 NV21": _semi_planar(1, 2, 2),
    "NV16": _semi_planar(1, 2, 1),
    "NV24": _semi_planar(1, 1, 1),
    "AV12": [*_semi_planar(1, 2, 2), Plane(1)],
    "P010_10LE P012_LE P016_BE": _semi_planar(2, 2, 2),
    "GRAY8": [Plane(1)],
    "GRAY16_LE GRAY16_BE RGB16 BGR15": [Plane(2)],
    "RGB BGR v308 IYU2": [Plane(3)],
    "RGBx xBGR BGRA AYUV Y410 r210 BGR10A2_LE": [Plane(4)],
    "ARGB64 RGBA64_LE Y412_LE": [Plane(8)],
    "YUY2 YVYU": _packed(1, 0, 0, 1, 0),
    "UYVY VYUY": _packed(1, 0, 0, 0, 1),
    "Y210 Y212_BE": _packed(2, 0, 0, 1, 0),
    "v216": _packed(2, 0, 0, 0, 1),
    "v210": _v210(),
}
LAYOUTS = {name: planes for names, planes in _FAMILIES.items() for name in names.split()}
"""The planes of some of GStreamer's pixel formats."""


@dataclass(frozen=True)
class Video:
    layout: str
    width: int
    height: int

    @property
    def format(self) -> str:
        return f"video/raw {self.layout} {self.width}x{self.height}"

    @property
    def planes(self) -> list[Plane]:
        return LAYOUTS[self.layout]

    def canonical(self, memory: bytes, offsets: Sequence[int], strides: Sequence[int]) -> bytes:
        rows = []
        for plane, offset, stride in zip(self.planes, offsets, strides, strict=True):
            for number in range(plane.rows(self.height)):
                start = offset + number * stride
                row = memory[start : start + plane.row_size(self.width)]
                rows.append(plane.canonical_row(row, self.width))
        return b"".join(rows)


def digest_of(tree: Tree, part: bytes, form: str) -> str:
    """The digest of a segment, from its part of the track's stream and its format."""
    return tree.digest(part + form.encode() + struct.pack("<I", len(form)))


def mark_of(tree: Tree, frame: bytes, form: str) -> bytes:
    if form.startswith("video/raw "):
        width = min(8, len(frame))
        starts = (i * 0x9E3779B9 % 2**32 * (len(frame) - width + 1) >> 32 for i in range(128))
        frame = b"".join(frame[start : start + width] for start in starts)
    return bytes.fromhex(tree.digest(frame))[:16]


def listing_of(tree: Tree, frames: Sequence[bytes], form: str) -> dict[str, Any]:
    """The field of a segment's line by which its frames are found again, if it has one."""
    if not form.startswith("audio/raw "):
        marks = b"".join(mark_of(tree, frame, form) for frame in frames)
        return {"marks": base64.b64encode(marks).decode()}
    anchor = anchor_of(b"".join(frames)[:ANCHOR_WINDOW])
    return {} if anchor is ABSENT else {"anchor": anchor}


def frames_top_of(segments: Iterable[tuple[int, int, str]]) -> str:
    """The top hash over (track, size, digest) triples."""
    listings: dict[int, bytes] = {}
    for track, size, digest in segments:
        listings[track] = listings.get(track, b"") + struct.pack("<Q", size) + bytes.fromhex(digest)
    tracks = (
        struct.pack("<I", track) + shake256(listings[track], 32) for track in sorted(listings)
    )
    return shake256(b"treekeccak-frames-top-v1" + b"".join(tracks), 32).hex()


class FramesBuilder(Builder):
    """A Builder whose `content` is the parts of all tracks, in the order of their segments."""

    def __init__(self, shape: Tree = DEFAULT_TREE, /, **fields: Any) -> None:
        super().__init__(shape, **{"covers": "frames"} | fields)
        self.parts: list[tuple[int, int, str]] = []

    @property
    def top(self) -> str:
        return frames_top_of(self.parts)

    def frames(self, form: str, frames: Sequence[bytes], on: int = 0, /, **fields: Any) -> str:
        """Adds a segment of canonical `frames` to the track `on`."""
        part = b"".join(frames)
        digest = digest_of(self.tree, part, form)
        offset = sum(size for track, size, _ in self.parts if track == on)
        self.parts.append((on, len(part), digest if fields.get("digest", digest) else NO_DIGEST))
        right = {"track": on, "format": form, "frames": len(frames), "anchor": ABSENT}
        return self.segment(part, **right | {"offset": offset, "digest": digest} | fields)
