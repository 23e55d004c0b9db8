"""Whether the streams of a container are the whole of a sealed recording that covers frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations, product
from typing import Any

from .frames import digest_of
from .tree import Tree

TOLERANCE_US = 30_000

Segment = dict[str, Any]


@dataclass(frozen=True)
class Frame:
    format: str
    canonical: bytes
    time_us: int


def _shifts(tree: Tree, segments: Sequence[Segment], stream: Sequence[Frame]) -> list[int] | None:
    """How much later than listed each frame is, or None where the stream is not that track."""
    shifts, rest = [], list(stream)
    for segment in segments:
        frames, rest = rest[: segment["frames"]], rest[segment["frames"] :]
        if {frame.format for frame in frames} != {segment["format"]}:
            return None
        part = b"".join(frame.canonical for frame in frames)
        if digest_of(tree, part, segment["format"]) != segment["digest"]:
            return None
        pairs = zip(frames, segment["times"], strict=True)
        shifts += [f.time_us - segment["start_us"] - at for f, at in pairs if at is not None]
    return None if rest else shifts


def _keep_time(tracks: Sequence[Sequence[Segment]], shifts: Sequence[Sequence[int]]) -> bool:
    delays = ({0, next(filter(None, (s.get("delay_us") for s in track)), 0)} for track in tracks)
    for chosen in product(*delays):
        common = [each - delay for own, delay in zip(shifts, chosen, strict=True) for each in own]
        if max(common) - min(common) <= 2 * TOLERANCE_US:
            return True
    return False


def holds_recording(
    tree: Tree, segments: Sequence[Segment], streams: Sequence[Sequence[Frame]]
) -> bool:
    """For coded streams that are upright and hide nothing."""
    numbers = sorted({segment["track"] for segment in segments})
    tracks = [[each for each in segments if each["track"] == number] for number in numbers]
    for order in permutations(streams) if len(streams) == len(tracks) else ():
        found = [_shifts(tree, *pair) for pair in zip(tracks, order, strict=True)]
        if None not in found and _keep_time(tracks, [shifts or [] for shifts in found]):
            return True
    return False
