#!/usr/bin/env python3
"""Checks FILE against FILE.tkm with nothing but Python's standard library.

    verify.py FILE [RECEIPT_OR_TOP]     exits 0 intact, 1 modified, 2 unreadable, 3 incomplete

It is for a file whose recorder has stopped, hashed with the default tree. It checks no signatures.
"""

import json
import re
import struct
import sys
from datetime import date
from hashlib import shake_256
from pathlib import Path
from typing import Any

HEIGHT, DEGREE, BLOCK = 6, 4, 4352
KNOWN = {"format": "treekeccak", "version": 1, "covers": "file", "tree": "shake256-h6-d4-b4352"}

# The fields of each type of line, with a pattern for each value as json.dumps() writes it.
INT, TEXT, HASH = r"\d+", '".*"', '"[0-9a-f]{64}"'
UUID = '(?i)"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"'
TIME = r'"\d{4}-\d\d-\d\dT([01]\d|2[0-3])(:[0-5]\d){2}(\.\d{1,9})?(Z|\+00:00)"'
RANGES = r"\[(\[\d+, \d+\](, )?)*\]"
FIELDS = {
    "header": dict.fromkeys(KNOWN, TEXT) | {"version": INT, "recording": UUID, "created": TIME},
    "segment": {"index": INT, "offset": INT, "size": INT, "digest": HASH},
    "rewrite": {"index": INT, "digest": HASH, "changed": RANGES, "rest": HASH},
    "seal": {"segments": INT, "size": INT, "top": HASH, "ending": '"(eos|stopped)"'},
    "signature": {"algorithm": TEXT, "key": TEXT, "value": TEXT},
}
Line = dict[str, Any]
faults: list[str] = []


def check(holds: object, fault: str) -> bool:
    """Notes a fault and goes on, so that one does not hide another."""
    if not holds:
        faults.append(fault)
    return bool(holds)


def tree_hash(data: bytes | bytearray) -> str:
    leaves = DEGREE**HEIGHT
    blocks = [data[at : at + BLOCK] for at in range(0, len(data), BLOCK)]
    level = [shake_256(b"".join(blocks[j::leaves]) + b"\0").digest(64) for j in range(leaves)]
    while len(level) > DEGREE:
        groups = [b"".join(level[at : at + DEGREE]) for at in range(0, len(level), DEGREE)]
        level = [shake_256(group + b"\1").digest(64) for group in groups]
    shape = struct.pack("<QIBB", len(data), BLOCK, HEIGHT, DEGREE)
    return shake_256(b"".join(level) + shape + b"\2").hexdigest(32)


def unique(pairs: list[tuple[str, Any]]) -> Line:
    check(len(dict(pairs)) == len(pairs), "a line has a duplicate key")
    return dict(pairs)


def read_chain(data: bytes) -> list[Line]:
    """The lines, each with its `receipt` and its number `at` added."""
    encoding = "utf-8" if 0 not in data[:4] else "utf-16be" if data[0] in b"\0\xfe" else "utf-16le"
    texts = data.decode(encoding, "surrogateescape").removeprefix("\ufeff").split("\n")
    lines: list[Line] = []
    for at, text in ((at, text) for at, text in enumerate(texts, 1) if text.strip(" \t\r")):
        # No writer comes near the places where JSON parsers disagree, so keep well clear of them.
        bare = re.sub(r'"(\\.|[^"\\])*"?|\[\d{1,15},\d{1,15}\]', "", text)
        odd = re.findall(r"\d{16}|\d[eE]|NaN|Inf|\w\0[^\0]", bare)
        odd += re.findall(r"\\u(0000|[dD][^0-7])", text)
        if odd or bare.count("[") + bare.count("{") > 15 or len(ascii(text)) > 2**20:
            raise ValueError(f"line {at} has a length, nesting, number or character unknown here")
        try:
            receipt = shake_256(text.strip(" \t\r").encode()).hexdigest(32)
            line = json.loads(text, object_pairs_hook=unique)
        except ValueError:  # If it was damaged rather than torn, the next line will not chain.
            print(f"line {at} is torn, and was skipped")
            check(lines, "the first line is damaged")
            continue
        if check(type(line) is dict, f"line {at} is not an object"):
            chains = line.get("prev") == lines[-1]["receipt"] if lines else "prev" not in line
            check(chains, f"line {at} does not chain to the line before it")
            lines.append(line | {"receipt": receipt, "at": at})
    if not any(line.get("format") == KNOWN["format"] for line in lines):
        raise ValueError("that is not a TreeKeccak manifest")
    return lines


def refuse_unknown(lines: list[Line]) -> None:
    for name, known in KNOWN.items():
        if type(value := lines[0].get(name)) is type(known) and value != known:
            raise ValueError(f"the {name} {value!a} is unknown here")
    for line in lines:
        kind = str(line.get("type"))
        if kind == "excerpt" or (kind not in FIELDS and line.get("critical") is True):
            raise ValueError(f"the critical line {kind!a} is unknown here")


def is_well_formed(line: Line) -> bool:
    fields = FIELDS.get(str(line.get("type")), {"critical": "false"} if "critical" in line else {})
    if line.get("type") == "segment" and line.keys() & {"start_us", "end_us"}:
        fields = fields | {"start_us": INT, "end_us": INT}
    fields = fields | {"type": '".+"'}
    bad = [name for name in fields if not re.fullmatch(fields[name], json.dumps(line.get(name)))]
    return check(not bad, f"line {line['at']} has no valid {', '.join(bad)}")


def replay(lines: list[Line]) -> tuple[dict[int, Line], int, Line]:
    """The segments with their current digests, their end, and the last line about the file."""
    segments: dict[int, Line] = {}
    size, last = 0, {"type": "header"}
    check(lines[0].get("type") == "header", "the first line is not a header")
    for line in filter(is_well_formed, lines):
        kind, wrong = line["type"], f"line {line['at']} is a {line['type']!a} that breaks the rules"
        if kind not in FIELDS or kind == "signature" or not check(last["type"] != "seal", wrong):
            continue
        if kind == "header" and check(line is lines[0], wrong):
            date.fromisoformat(line["created"][:10])  # Raises where there is no such day.
            print(f"recording {line['recording']}, created {line['created']}")
        elif kind == "segment" and check(1 <= line["size"] <= 2**30, wrong):
            check((line["index"], line["offset"]) == (len(segments), size), wrong)
            segments[line["index"]], size, last = line, line["offset"] + line["size"], line
        elif kind == "rewrite" and check(line["index"] in segments, wrong):
            old = segments[line["index"]]
            start, end = old["offset"], old["offset"] + old["size"]
            if check(all(start <= at <= end - length for at, length in line["changed"]), wrong):
                old["digest"], last = line["digest"], line
        elif kind == "seal":
            top, last = shake_256(b"treekeccak-top-v1"), line
            for segment in segments.values():
                top.update(struct.pack("<Q", segment["size"]) + bytes.fromhex(segment["digest"]))
            check(line["top"] == top.hexdigest(32), wrong)
            check((line["segments"], line["size"]) == (len(segments), size), wrong)
    return segments, size, last


def verify(path: str, kept: str | None) -> str:
    lines = read_chain(Path(f"{path}.tkm").read_bytes())
    if not faults:  # A broken chain is `modified` in every version.
        refuse_unknown(lines)
    segments, size, last = replay(lines)
    sealed = last["type"] == "seal"

    with open(path, "rb") as file:
        for index, segment in segments.items():
            start = file.seek(segment["offset"])
            data, digest = bytearray(file.read(segment["size"])), segment["digest"]
            # A crash may have come while the last rewrite was being carried out.
            if last["type"] == "rewrite" and last["index"] == index and tree_hash(data) != digest:
                print(f"not covered: the [offset, size] ranges {last['changed']}")
                for at, length in last["changed"]:
                    patch = slice(at - start, at - start + length)
                    data[patch] = bytes(len(data[patch]))
                digest = last["rest"]
            matches = len(data) == segment["size"] and tree_hash(data) == digest
            check(matches, f"segment {index} differs, within {segment['size']} bytes from {start}")
        if (more := file.seek(0, 2) - size) > 0 and check(not sealed, f"{more} bytes were added"):
            print(f"not covered: the last {more} bytes")

    for kind in sorted({str(line.get("type")) for line in lines} - (FIELDS.keys() - {"signature"})):
        print(f"lines of the type {kind!a} were not checked")
    if not kept:
        print("without a receipt or top that was kept elsewhere, a forgery goes unnoticed")
    elif not (sealed and kept == last["top"]):
        found = [line["at"] for line in lines if line["receipt"] == kept]
        if check(found, "the manifest has no such receipt or top"):
            print(f"the receipt vouches for the lines up to {found[0]}, and for no later one")
            sealed = sealed and found[0] >= last["at"]
    return "modified" if faults else "intact" if sealed else "incomplete"


def main() -> int:
    kept = sys.argv[2].strip().lower() if len(sys.argv) == 3 else None
    try:
        if len(sys.argv) not in (2, 3) or not (kept is None or re.fullmatch(HASH, f'"{kept}"')):
            raise ValueError(__doc__)
        verdict = verify(sys.argv[1], kept)
        print(*faults, verdict.upper(), sep="\n")
    except (OSError, ValueError, MemoryError) as error:
        verdict = "unreadable"
        print(error, verdict.upper(), sep="\n")
    return ["intact", "modified", "unreadable", "incomplete"].index(verdict)


if __name__ == "__main__":
    sys.exit(main())
