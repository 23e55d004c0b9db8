"""A model verifier: the verdict on a file's bytes, given its manifest's bytes."""

import base64
import codecs
import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from .frames import MAX_FORMAT, MAX_LISTED, MAX_TRACKS, NO_DIGEST, digest_of, frames_top_of
from .manifest import BLANKS, SIGNATURE_PREFIX, receipt_of, top_of, zeroed
from .signatures import VERIFIERS
from .tree import Tree

WORST_FIRST = ("modified", "unreadable", "incomplete", "intact")
MAX_LINE = 1 << 20
MAX_NESTING = 16
MAX_SEGMENT = 1 << 30


def _is_integer(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**53


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_hash(value: Any) -> bool:
    return _is_text(value) and re.fullmatch("[0-9a-f]{64}", value) is not None


def _is_ranges(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(pair, list) and len(pair) == 2 and all(map(_is_integer, pair)) for pair in value
    )


FIELDS: dict[str, dict[str, Any]] = {
    "header": {"version": _is_integer}
    | dict.fromkeys(("tree", "covers", "recording", "created"), _is_text),
    "segment": dict.fromkeys(("index", "offset", "size"), _is_integer) | {"digest": _is_hash},
    "rewrite": {"index": _is_integer, "digest": _is_hash, "changed": _is_ranges, "rest": _is_hash},
    "seal": {
        "segments": _is_integer,
        "size": _is_integer,
        "top": _is_hash,
        "ending": lambda value: value in ("eos", "stopped"),
    },
    "signature": dict.fromkeys(("algorithm", "key", "value"), _is_text),
}
FRAMES_FIELDS: dict[str, Any] = {
    "track": lambda value: _is_integer(value) and value < MAX_TRACKS,
    "format": lambda value: _is_text(value) and re.fullmatch(f"[ -~]{{1,{MAX_FORMAT}}}", value),
    "frames": lambda value: _is_integer(value) and value > 0,
}


@dataclass
class Line:
    fields: dict[str, Any]
    receipt: str
    has_duplicates: bool


@dataclass
class Result:
    verdict: str
    damaged: list[int] = field(default_factory=list)
    """The segments that differ or are missing."""


def _nesting(value: Any) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_nesting, value), default=0) if isinstance(value, list) else 0


def _is_past_limits(text: str) -> bool:
    if len(text.encode(errors="replace")) > MAX_LINE:
        return True
    try:
        return _nesting(json.loads(text)) > MAX_NESTING
    except RecursionError:
        return True
    except ValueError:
        return False


def _parse(text: str) -> Line | None:
    duplicates = []

    def to_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        duplicates.append(len(dict(pairs)) != len(pairs))
        return dict(pairs)

    try:
        receipt, fields = receipt_of(text), json.loads(text, object_pairs_hook=to_object)
    except ValueError:
        return None
    return Line(fields, receipt, any(duplicates)) if isinstance(fields, dict) else None


def _split(manifest: bytes) -> list[str]:
    if manifest.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = manifest.decode("utf-16", "replace")
    else:
        text = manifest.decode("utf-8-sig", "surrogateescape")
    return [part.strip(BLANKS) for part in text.split("\n")]


def read_lines(manifest: bytes) -> list[Line]:
    """The lines that have a receipt. Whether the others were torn or damaged shows in the chain."""
    within_limits = (text for text in _split(manifest) if not _is_past_limits(text))
    return [line for text in within_limits if (line := _parse(text))]


def _chained(lines: list[Line]) -> int:
    """How many lines come before the first break in the chain."""
    for number in range(1, len(lines)):
        if lines[number].fields.get("prev") != lines[number - 1].receipt:
            return number
    return len(lines)


def _is_well_formed(line: Line) -> bool:
    fields = line.fields
    if line.has_duplicates or not _is_text(fields.get("type")):
        return False
    times = [fields[name] for name in ("start_us", "end_us") if name in fields]
    if fields["type"] == "segment" and (len(times) == 1 or not all(map(_is_integer, times))):
        return False
    return all(check(fields.get(name)) for name, check in FIELDS.get(fields["type"], {}).items())


def _is_wrong_signature(fields: dict[str, Any]) -> bool:
    if fields["algorithm"] not in VERIFIERS:
        return False
    try:
        key, value = (base64.b64decode(fields[name], validate=True) for name in ("key", "value"))
        message = SIGNATURE_PREFIX + bytes.fromhex(fields.get("prev", ""))
    except (ValueError, TypeError):
        return True
    return not VERIFIERS[fields["algorithm"]](key, value, message)


class Listing:
    """What the lines after a header say about the file."""

    def __init__(self, lines: list[Line]) -> None:
        self.segments: list[dict[str, Any]] = []
        self.seal: dict[str, Any] | None = None
        self.in_flight: dict[str, Any] | None = None
        self.size = 0
        obeyed = [_is_well_formed(line) and self._apply(line.fields) for line in lines]
        self.obeys_rules = all(obeyed)

    def _apply(self, fields: dict[str, Any]) -> bool:
        kind = fields["type"]
        if kind == "signature":
            return not _is_wrong_signature(fields)
        if kind not in FIELDS:
            return True
        if kind == "header" or self.seal:
            return False
        return {"segment": self._segment, "rewrite": self._rewrite, "seal": self._seal}[kind](
            fields
        )

    def _segment(self, fields: dict[str, Any]) -> bool:
        tiles = (fields["index"], fields["offset"]) == (len(self.segments), self.size)
        self.segments.append(dict(fields))
        self.size = fields["offset"] + fields["size"]
        self.in_flight = None
        return tiles and 1 <= fields["size"] <= MAX_SEGMENT

    def _rewrite(self, fields: dict[str, Any]) -> bool:
        if fields["index"] >= len(self.segments):
            return False
        segment = self.segments[fields["index"]]
        start, end = segment["offset"], segment["offset"] + segment["size"]
        if not all(start <= at and at + size <= end for at, size in fields["changed"]):
            return False
        segment["digest"] = fields["digest"]
        self.in_flight = fields
        return True

    def _seal(self, fields: dict[str, Any]) -> bool:
        self.seal, self.in_flight = fields, None
        said = (fields["segments"], fields["size"], fields["top"])
        return said == (len(self.segments), self.size, self._top())

    def _top(self) -> str:
        return top_of((segment["size"], segment["digest"]) for segment in self.segments)

    def _digest(self, tree: Tree, segment: dict[str, Any], found: bytes) -> str:
        return tree.digest(found)

    def _matches(self, tree: Tree, segment: dict[str, Any], content: bytes) -> bool:
        offset, rewrite = segment["offset"], self.in_flight
        found = content[offset : offset + segment["size"]]
        if len(found) < segment["size"]:
            return False
        if self._digest(tree, segment, found) == segment["digest"]:
            return True
        if rewrite is None or rewrite["index"] != segment["index"]:
            return False
        return bool(tree.digest(zeroed(found, offset, rewrite["changed"])) == rewrite["rest"])

    def judge(self, tree: Tree, content: bytes) -> Result:
        damaged = [s["index"] for s in self.segments if not self._matches(tree, s, content)]
        if damaged or not self.obeys_rules or (self.seal and len(content) != self.size):
            return Result("modified", damaged)
        return Result("intact" if self.seal else "incomplete")


def _is_marks(value: Any, count: int) -> bool:
    try:
        marks = base64.b64decode(value, validate=True)
    except (ValueError, TypeError):
        return False
    return len(marks) == 16 * count and base64.b64encode(marks).decode() == value


def _lists_frames_well(fields: dict[str, Any]) -> bool:
    count, times = fields["frames"], fields.get("times")
    if not FRAMES_FIELDS["format"](fields.get("orientation", "upright")):
        return False
    if not _is_integer(fields.get("delay_us", 0)):
        return False
    if "flags" not in fields or fields["format"].startswith("audio/raw "):
        return True
    if not _is_text(fields["flags"]) or not re.fullmatch("[0-3]*", fields["flags"]):
        return False
    if len(fields["flags"]) != count or count > MAX_LISTED:
        return False
    if "marks" in fields and not _is_marks(fields["marks"], count):
        return False
    if "start_us" not in fields:
        return "times" not in fields
    is_list = isinstance(times, list) and len(times) == count
    return is_list and all(time is None or _is_integer(time) for time in times or ())


class FramesListing(Listing):
    """The same for frames, where the content is the stream of the only track."""

    def __init__(self, lines: list[Line]) -> None:
        self.track_sizes: dict[int, int] = {}
        self.lost: set[int] = set()
        super().__init__([self._fill_in(line) for line in lines])

    def _fill_in(self, line: Line) -> Line:
        if line.fields.get("type") != "segment" or line.fields.get("digest", "") is not None:
            return line
        fields = line.fields | {"digest": NO_DIGEST}
        self.lost.add(id(fields))
        return replace(line, fields=fields)

    def _segment(self, fields: dict[str, Any]) -> bool:
        if not all(check(fields.get(name)) for name, check in FRAMES_FIELDS.items()):
            return False
        if not _lists_frames_well(fields):
            return False
        expected = (len(self.segments), self.track_sizes.get(fields["track"], 0))
        self.segments.append(fields)
        self.track_sizes[fields["track"]] = fields["offset"] + fields["size"]
        self.size = sum(self.track_sizes.values())
        tiles = (fields["index"], fields["offset"]) == expected
        return tiles and 1 <= fields["size"] <= MAX_SEGMENT

    def _rewrite(self, fields: dict[str, Any]) -> bool:
        return False

    def _top(self) -> str:
        return frames_top_of(
            (each["track"], each["size"], each["digest"]) for each in self.segments
        )

    def _digest(self, tree: Tree, segment: dict[str, Any], found: bytes) -> str:
        return NO_DIGEST if id(segment) in self.lost else digest_of(tree, found, segment["format"])

    def judge(self, tree: Tree, content: bytes) -> Result:
        result = super().judge(tree, content)
        nothing_matches = 0 < len(result.damaged) == len(self.segments)
        if len(self.track_sizes) > 1 or (nothing_matches and len(content) != self.size):
            return Result("unreadable" if self.obeys_rules else "modified")
        return Result("incomplete") if self.lost and result.verdict == "intact" else result


LISTINGS = {"file": Listing, "frames": FramesListing}


def _listing(lines: list[Line]) -> Listing:
    return LISTINGS[lines[0].fields["covers"]](lines[1:])


def _is_refused(lines: list[Line]) -> bool:
    header = lines[0].fields
    if header.get("format") != "treekeccak":
        return True
    if _is_integer(header.get("version")) and header["version"] != 1:
        return True
    if _is_text(header.get("covers")) and header["covers"] not in LISTINGS:
        return True
    unknown = [line.fields for line in lines if str(line.fields.get("type")) not in FIELDS]
    return any(fields.get("critical") is True for fields in unknown)


def _vouched_verdict(lines: list[Line], tree: Tree, content: bytes, expect: str) -> str:
    """The verdict on what `expect` vouches for, in a manifest whose chain is whole."""
    whole = _listing(lines)
    if whole.seal and whole.seal["top"] == expect:
        return whole.judge(tree, content).verdict
    receipts = [line.receipt for line in lines]
    if expect not in receipts:
        return "modified"
    count = receipts.index(expect) + 1
    result = _listing(lines[:count]).judge(tree, content)
    later = [line.fields for line in lines[count:]]
    rewritten = {fields["index"] for fields in later if fields["type"] == "rewrite"}
    if result.damaged and rewritten.issuperset(result.damaged):
        return "incomplete"
    return result.verdict


def _signed_verdict(lines: list[Line], tree: Tree, content: bytes, trust: Collection[str]) -> str:
    """The verdict on what these keys vouch for, where the chain is whole and no signature wrong."""
    keys = {base64.b64decode(key) for key in trust}
    signatures = [
        number
        for number, line in enumerate(lines)
        if line.fields["type"] == "signature"
        and line.fields["algorithm"] in VERIFIERS
        and base64.b64decode(line.fields["key"]) in keys
    ]
    if not signatures:
        return "modified" if _listing(lines).segments else "incomplete"
    return _listing(lines[: signatures[-1]]).judge(tree, content).verdict


def verify(
    content: bytes, manifest: bytes, expect: str | None = None, trust: Collection[str] = ()
) -> Result:
    """`trust` has public keys in base64, as signature lines do."""
    lines = read_lines(manifest)
    header = lines[0].fields if lines else {}
    if header.get("type") != "header":
        return Result("unreadable")
    chain_is_whole = _chained(lines) == len(lines)
    refusal = Result("unreadable" if chain_is_whole else "modified")
    if _is_refused(lines):
        return refusal
    if not _is_well_formed(lines[0]):
        return Result("modified")
    try:
        tree = Tree.parse(header["tree"])
    except ValueError:
        return refusal
    result = _listing(lines).judge(tree, content)
    if not chain_is_whole or any(map(_is_past_limits, _split(manifest))):
        result.verdict = "modified"
    if expect is not None and result.verdict != "modified":
        vouched = _vouched_verdict(lines, tree, content, expect)
        result.verdict = min(result.verdict, vouched, key=WORST_FIRST.index)
    if trust and result.verdict != "modified":
        signed = _signed_verdict(lines, tree, content, trust)
        result.verdict = min(result.verdict, signed, key=WORST_FIRST.index)
    return result
