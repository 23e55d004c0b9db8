"""The canonical form of coded streams."""

import re
import struct
from collections.abc import Iterable, Iterator

from .keccak import shake256

X265 = bytes.fromhex("2ca2de09b51747dbbb55a4fe7fc2fc4e")

Unit = tuple[str, bytes]
"""A format, and a unit in canonical form."""


def canonical(payload: bytes, malformed: bool = False) -> bytes:
    return struct.pack("<I", len(payload) | malformed << 31) + payload


class Bits:
    """Raises ValueError past the end."""

    def __init__(self, data: bytes) -> None:
        self.rest = "".join(f"{byte:08b}" for byte in data)

    def read(self, count: int) -> int:
        if count > len(self.rest):
            raise ValueError("the bits have ended")
        value, self.rest = self.rest[:count], self.rest[count:]
        return int(value or "0", 2)

    def golomb(self) -> int:
        return self.read(2 * self.rest.index("1") + 1) - 1


def _set_id(nal: bytes, kind: int, h265: bool) -> int:
    bits = Bits(nal.replace(b"\0\0\3", b"\0\0")[1 + h265 :])
    if kind == 32:
        return bits.read(4)
    if kind == 7:
        bits.read(24)
    if kind == 33:
        sub_layers = bits.read(8) >> 1 & 7
        bits.read(96)
        present = [bits.read(2) for _ in range(8 if sub_layers else 0)][:sub_layers]
        bits.read(sum(88 * (flags >> 1) + 8 * (flags & 1) for flags in present))
    return bits.golomb()


class NalUnits:
    """Follows an H.264 or H.265 stream whose packets have start codes."""

    def __init__(self, h265: bool = False) -> None:
        self.h265 = h265
        self.sets: dict[tuple[int, int], bytes] = {}
        self.stale: set[tuple[int, int]] = set()

    @property
    def format(self) -> str:
        digests = b"".join(
            shake256(self.sets[key], 32) * (1 + (key in self.stale)) for key in sorted(self.sets)
        )
        return f"video/h26{4 + self.h265} {shake256(digests, 32).hex()}"

    def _replace(self, key: tuple[int, int], nal: bytes) -> None:
        if self.sets.get(key, nal) != nal or all(kind != key[0] for kind, _ in self.sets):
            self.stale |= {other for other in self.sets if other[0] > key[0]}
        self.sets[key] = nal
        self.stale.discard(key)

    def _is_idle(self, nal: bytes, kind: int) -> bool:
        note = (
            re.match(rb"\x4e\x01\x05(\xff*[^\xff])" + re.escape(X265), nal) if self.h265 else None
        )
        if note:
            return len(X265) <= sum(note[1]) == len(nal) - note.end(1) - 1
        return kind == (35 if self.h265 else 9) and len(nal) <= 2 + self.h265

    def _keep(self, nal: bytes, kind: int) -> bool:
        is_base = not self.h265 or int.from_bytes(nal[:2]) & 0x01F8 == 0
        try:
            if kind in ((32, 33, 34) if self.h265 else (7, 8)) and is_base:
                key = (kind, _set_id(nal, kind, self.h265))
                if key[1] < 256:
                    self._replace(key, nal)
                return key[1] < 256
        except ValueError:
            pass
        return False

    def split(self, packet: bytes) -> Iterator[Unit]:
        junk, *nals = (part.rstrip(b"\0") for part in packet.split(b"\0\0\1"))
        if junk:
            yield self.format, canonical(junk, malformed=True)
        waiting: list[bytes] = []
        for nal in filter(None, nals):
            kind = nal[0] >> 1 & 63 if self.h265 else nal[0] & 31
            if not self._is_idle(nal, kind) and not self._keep(nal, kind):
                waiting.append(nal)
            if kind < (32 if self.h265 else 6):
                yield from ((self.format, canonical(each)) for each in waiting)
                waiting = []
        yield from ((self.format, canonical(each)) for each in waiting)


def _leb128(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _leb128(number >> 7)


def av1_units(packet: bytes) -> Iterator[Unit]:
    """In the second edition of the forms."""
    while packet:
        head, end = 2 if packet[0] & 4 else 1, len(packet)
        start = head
        if packet[0] & 2:
            digits = re.match(rb"[\x80-\xff]{0,7}[\x00-\x7f]", packet[head:])
            size = sum((b & 127) << 7 * i for i, b in enumerate(digits[0])) if digits else end
            start += digits.end() if digits else 0
            end = start + size
        if end > len(packet):
            yield "video/av1", canonical(packet, malformed=True)
            return
        if packet[0] >> 3 & 15 not in (2, 7, 15):
            payload = packet[start:end]
            header = bytes([packet[0] | 2]) + packet[1:head]
            yield "video/av1", canonical(header + _leb128(len(payload)) + payload)
        packet = packet[end:]


def vp9_units(packet: bytes) -> Iterator[Unit]:
    count, width = (packet[-1] & 7) + 1, (packet[-1] >> 3 & 3) + 1
    index = packet[-2 - count * width :]
    sizes = [int.from_bytes(index[1 + i * width :][:width], "little") for i in range(count)]
    is_index = packet[-1] >> 5 == 6 and index[0] == index[-1]
    if not is_index or sum(sizes) + 2 + count * width != len(packet):
        sizes = [len(packet)]
    for size in filter(None, sizes):
        yield "video/vp9", canonical(packet[:size])
        packet = packet[size:]


def opus_units(packet: bytes, channels: int, gain: int = 0) -> Iterator[Unit]:
    is_stereo = packet[0] & 4
    yield (
        f"audio/opus {2 if channels == 1 and not is_stereo else channels} {gain}",
        canonical(packet),
    )


def adts_units(packet: bytes) -> Iterator[Unit]:
    """Of a packet of whole frames."""
    while packet:
        bits = Bits(packet[:7])
        _, lacks_crc, profile, rate, _, channels, _, size = map(
            bits.read, (15, 1, 2, 4, 1, 3, 4, 13)
        )
        yield (
            f"audio/aac {profile + 1} {rate} {channels}",
            canonical(packet[7 if lacks_crc else 9 : size]),
        )
        packet = packet[size:]


def by_format(units: Iterable[Unit]) -> list[tuple[str, list[bytes]]]:
    """The segments of a stream that only a change of format cuts."""
    segments: list[tuple[str, list[bytes]]] = []
    for form, unit in units:
        if not segments or segments[-1][0] != form:
            segments.append((form, []))
        segments[-1][1].append(unit)
    return segments
