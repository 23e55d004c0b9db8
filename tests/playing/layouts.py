"""Where the parts of a container lie, so that a test can change its structure and not its media."""

from dataclasses import dataclass, field

BOXES_WITH = {
    **dict.fromkeys(b"moov trak edts mdia minf dinf stbl mvex moof traf mfra udta tref".split(), 0),
    **{b"stsd": 8, b"dref": 8, b"avc1": 78, b"mp4a": 28, b"sowt": 28, b"meta": 4},
}
ELEMENTS_WITH = {
    *(0x1A45DFA3, 0x18538067, 0x114D9B74, 0x4DBB, 0x1549A966, 0x1654AE6B, 0xAE, 0xE0, 0xE1),
    *(0x55B0, 0x1F43B675, 0xA0, 0x1C53BB6B, 0xBB, 0xB7, 0x1254C367, 0x7373, 0x63C0, 0x67C8),
}
VOID, SIMPLE_BLOCK, BLOCK = 0xEC, 0xA3, 0xA1
TS_PACKET = 188
WHOLE = 1 << 30


@dataclass
class Part:
    kind: object
    start: int
    content: int
    end: int
    own: int = WHOLE  # how many of its bytes are structure, where media follows
    children: list = field(default_factory=list)

    def descend(self):
        """Each part below this one, with those that it lies in."""
        for child in self.children:
            yield child, [self]
            for part, around in child.descend():
                yield part, [self, *around]

    def fields(self):
        """The range of its bytes that are neither media nor another part."""
        end = self.children[0].start if self.children else self.end
        return range(self.start, min(end, self.start + self.own))


def boxes(data, at, end):
    while at + 8 <= end:
        size, kind = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8]
        part = Part(kind, at, at + 8, at + size, 8 if kind == b"mdat" else WHOLE)
        if kind in BOXES_WITH:
            part.children = list(boxes(data, part.content + BOXES_WITH[kind], part.end))
        yield part
        at = part.end


def ebml_number(data, at):
    """Its bytes as they stand, its value, and where it ends."""
    width = 9 - data[at].bit_length()
    raw = int.from_bytes(data[at : at + width])
    return raw, raw ^ 1 << 7 * width, at + width


def elements(data, at, end):
    while at < end:
        kind, _, middle = ebml_number(data, at)
        _, size, content = ebml_number(data, middle)
        own = content - at + 4 if kind in (SIMPLE_BLOCK, BLOCK, VOID) else WHOLE
        part = Part(kind, at, content, min(content + size, end), own)
        if kind in ELEMENTS_WITH:
            part.children = list(elements(data, content, part.end))
        yield part
        at = part.end


def chunks(data, at, end):
    while at + 8 <= end:
        kind, size = data[at : at + 4], int.from_bytes(data[at + 4 : at + 8], "little")
        is_media = kind in (b"data", b"JUNK") or kind[:2].isdigit()
        part = Part(kind, at, at + 8, at + 8 + size + size % 2, 8 if is_media else WHOLE)
        if kind in (b"RIFF", b"LIST"):
            part.children = list(chunks(data, at + 12, part.end))
        yield part
        at = part.end


def packets(data, at, end):
    for start in range(at, end, TS_PACKET):
        pid = int.from_bytes(data[start + 1 : start + 3]) & 0x1FFF
        starts_unit, adaptation = data[start + 1] & 0x40, data[start + 3] & 0x20
        head = 4 + (1 + data[start + 4] if adaptation else 0)
        own = min(head + 19, 40) if starts_unit else min(head, 6)
        yield Part((pid, starts_unit), start, start + 4, start + TS_PACKET, own)


def tags(data, at, end):
    yield Part("header", 0, 0, at := 13)
    while at < end:
        kind, size = data[at], int.from_bytes(data[at + 1 : at + 4])
        yield Part(kind, at, at + 11, at := at + 15 + size, WHOLE if kind == 18 else 16)


def pages(data, at, end):
    while at < end:
        content = at + 27 + data[at + 26]
        own = content - at + (100 if data[at + 5] & 2 else 0)
        yield Part(data[at + 5], at, content, at := content + sum(data[at + 27 : content]), own)


def frames(data, at, end):
    yield Part("header", 0, 0, at := 32)
    while at < end:
        size = int.from_bytes(data[at : at + 4], "little")
        yield Part("frame", at, at + 12, at := at + 12 + size, 12)


def marked(data, at, end):
    """NUT, by its start codes."""
    codes = [bytes.fromhex(code) for code in ("4e4d7a56", "4e531140", "4e4be4ad", "4e58dd67")]
    starts = [start for start in range(end) if data[start : start + 4] in codes]
    for start, until in zip(starts, [*starts[1:], end], strict=True):
        yield Part(data[start : start + 2], start, start + 8, until, 80)


READERS = {
    **{".mp4": boxes, ".mov": boxes, ".mkv": elements, ".webm": elements, ".ts": packets},
    **{".avi": chunks, ".wav": chunks, ".flv": tags, ".ogg": pages, ".ivf": frames, ".nut": marked},
}


def read(path):
    data = path.read_bytes()
    return Part(None, 0, 0, len(data), children=list(READERS[path.suffix](data, 0, len(data))))
