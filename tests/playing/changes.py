"""Random changes to the structure of a container. Each returns the new bytes."""

import functools

import layouts
from layouts import TS_PACKET, VOID

NULL_PACKET = b"\x47\x1f\xff\x10".ljust(TS_PACKET, b"\xff")

# What a forger might add, and players act on.
EXTRA_BOXES = [
    b"clap"
    + bytes.fromhex("00000020 00000001 00000020 00000001")
    + bytes(7)
    + b"\1"
    + bytes(7)
    + b"\1",
    b"pasp" + bytes.fromhex("00000003 00000001"),
    b"colrnclx" + bytes.fromhex("0009 0010 0009 80"),
    b"fiel\2\x09",
    b"stss" + bytes.fromhex("00000000 00000001 00000001"),
    b"chan" + bytes.fromhex("00000000 00010000 0000000c 00000000"),
    b"cslg" + bytes.fromhex("00000000 00001400") + bytes(16),
    b"elst" + bytes.fromhex("00000000 00000001 000003e8 00002800 00010000"),
]
EXTRA_ELEMENTS = [
    *("54aa8110", "54b08110", "54ba8110", "53b88101", "53c08101", "9a8101", "b98100", "888100"),
    *("55b08455b98102", "56aa8410000000", "23e3838410000000", "23314f8440000000", "78b584467a0000"),
    *("9b8101", "75a28410000000", "fb81ff", "55ee8101", "56bb8440000000", "62648108"),
]


@functools.cache
def crc_table():
    def shifted(value):
        for _ in range(8):
            value = (value << 1 ^ (0x04C11DB7 if value >> 31 else 0)) & 0xFFFFFFFF
        return value

    return [shifted(byte << 24) for byte in range(256)]


def crc(data, value):
    for byte in data:
        value = (value << 8 & 0xFFFFFFFF) ^ crc_table()[value >> 24 ^ byte]
    return value


class Changer:
    def __init__(self, path, chance=None):
        self.data, self.suffix, self.chance = path.read_bytes(), path.suffix, chance
        self.syntax = layouts.READERS[path.suffix]
        self.by_kind = {}
        for part, around in layouts.read(path).descend():
            self.by_kind.setdefault((around[-1].kind, part.kind), []).append((part, around))

    def find(self, kind):
        """Each part of that kind, with those that it lies in."""
        found = [each for key, all_ in self.by_kind.items() if key[1] == kind for each in all_]
        return sorted(found, key=lambda each: each[0].start)

    def change(self):
        """Says what it did too. Each kind of part is as likely as any other, however rare."""
        ways = [self.set_field] * 6 + [self.blank, self.remove, self.repeat, self.swap, self.add]
        while True:
            part, around = self.chance.choice(self.chance.choice(list(self.by_kind.values())))
            way = self.chance.choice(ways)
            changed = way(part, around)
            if changed and changed != self.data:
                kind = f"{part.kind:X}" if isinstance(part.kind, int) else part.kind
                return bytes(changed), f"{way.__name__} {kind} at {part.start}"

    def set_field(self, part, _around):
        data, at = bytearray(self.data), self.chance.choice(part.fields())
        width = min(self.chance.choice([1, 1, 2, 4]), part.fields().stop - at)
        old, top = int.from_bytes(data[at : at + width]), 1 << 8 * width
        flipped = old ^ 1 << self.chance.randrange(8 * width)
        values = [0, 1, top - 1, old + 1, old - 1, old * 2, old // 2, flipped, flipped]
        data[at : at + width] = (self.chance.choice(values) % top).to_bytes(width)
        return self.with_checksum(data, part)

    def with_checksum(self, data, part):
        """Players drop what has a wrong one, which would be the same change each time."""
        if self.syntax is layouts.pages:
            data[part.start + 22 : part.start + 26] = bytes(4)
            value = crc(data[part.start : part.end], 0)
            data[part.start + 22 : part.start + 26] = value.to_bytes(4, "little")
        elif self.syntax is layouts.packets and part.kind[0] in (0, 0x1000):
            start = part.start + 5
            end = min(start + data[start + 2] - 1, part.end - 4)
            data[end : end + 4] = crc(data[start:end], 0xFFFFFFFF).to_bytes(4)
        elif self.syntax is layouts.marked and data[part.content] < 0x80:
            start, end = part.content + 1, part.content + data[part.content] - 3
            if start <= end <= part.end - 4:
                data[end : end + 4] = crc(data[start:end], 0).to_bytes(4)
        return data

    def padding(self, size):
        if self.syntax is layouts.boxes and size >= 8:
            return size.to_bytes(4) + b"free".ljust(size - 4, b"\0")
        if self.syntax is layouts.chunks and size >= 8:
            return b"JUNK" + (size - 8).to_bytes(4, "little").ljust(size - 4, b"\0")
        if self.syntax is layouts.elements and size >= 2:
            width = 1 if size < 100 else 4
            head = bytes([VOID]) + (size - 1 - width | 1 << 7 * width).to_bytes(width)
            return head.ljust(size, b"\0")
        return NULL_PACKET if self.syntax is layouts.packets else None

    def splice(self, around, start, end, new):
        """Mends the sizes of the parts `around`, and no offsets. Padding that follows gives way."""
        data, growth = bytearray(self.data), len(new) - (end - start)
        for depth in range(len(around) - 1, -1, -1):
            part = around[depth]
            room = [p for p in part.children if p.kind in (VOID, b"JUNK") and p.start >= end]
            filling = self.padding(room[0].end - room[0].start - growth) if room else None
            if filling:
                data[room[0].start : room[0].end] = filling
                break
            if depth > 0 and not self.grow(data, part, growth):
                return None
        data[start:end] = new
        return data

    def grow(self, data, part, growth):
        start, end, order = part.start, part.start + 4, "big"
        if self.syntax is layouts.chunks:
            start, end, order = part.start + 4, part.content, "little"
        elif self.syntax is layouts.elements:
            start, end = layouts.ebml_number(data, part.start)[2], part.content
        size = int.from_bytes(data[start:end], order) + growth
        fits = 0 <= size < 1 << 8 * (end - start)
        data[start:end] = size.to_bytes(end - start, order) if fits else data[start:end]
        return fits

    def blank(self, part, around):
        filling = self.padding(part.end - part.start)
        return filling and self.splice(around, part.start, part.end, filling)

    def remove(self, part, around):
        return self.splice(around, part.start, part.end, b"")

    def repeat(self, part, around):
        """With another value in one of the two, or in neither."""
        same = self.data[part.start : part.end]
        other = self.chance.choice([self.data, self.set_field(part, around)])[part.start : part.end]
        both = self.chance.choice([same + other, other + same])
        return self.splice(around, part.start, part.end, both)

    def swap(self, part, around):
        other = self.chance.choice(around[-1].children)
        a, b = sorted([part, other], key=lambda each: each.start)
        new = self.data[b.start : b.end] + self.data[a.end : b.start] + self.data[a.start : a.end]
        return a is not b and self.data[: a.start] + new + self.data[b.end :]

    def add(self, part, around):
        new = None
        if self.syntax is layouts.boxes:
            new = self.chance.choice(EXTRA_BOXES)
            new = (len(new) + 4).to_bytes(4) + new
        elif self.syntax is layouts.elements:
            new = bytes.fromhex(self.chance.choice(EXTRA_ELEMENTS))
        return new and self.splice(around, part.end, part.end, new)
