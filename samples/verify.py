#!/usr/bin/env python3
"""verify.py FILE [RECEIPT_OR_TOP]    exits 0 intact, 1 modified, 2 unreadable, 3 incomplete

Checks FILE against FILE.tkm with nothing but Python's standard library. It knows the default tree
and the lines that TreeKeccak writes, and refuses all else. It checks no signature, timestamp or
value of a field.
"""

import json
import re
import struct
import sys
from hashlib import shake_256
from pathlib import Path
from typing import Any

HEIGHT, DEGREE, BLOCK = 6, 4, 4352
KNOWN = {"format": "treekeccak", "version": 1, "covers": "file", "tree": "shake256-h6-d4-b4352"}
INT, HASH, TEXT = r"(0|[1-9]\d{0,14})", '"[0-9a-f]{64}"', r'"[\w+/=:-]+"'
PAIRS, CLOCK = rf"\[(\[{INT},{INT}\],?)+\]", r'(,"clock":\[\d{1,16},\d{1,16}\])?'
SIGNED = f'"algorithm":{TEXT},"key":{TEXT},"value":{TEXT}'
LINES = {
    "header": rf'"format":{TEXT},"version":{INT},"tree":{TEXT},"covers":{TEXT},"recording":{TEXT},'
    rf'"created":{TEXT}(,"sealed_later":true)?(,"set":{TEXT},"part":{INT})?'
    rf'(,"follows":{{"receipt":{HASH}(,"recording":{TEXT})?}})?(,"token":true)?'
    rf'(,"certificates":\[({TEXT},?)+\])?(,"fields":{{("[\w.-]+":{HASH},?)+}})?',
    "segment": rf'"index":{INT},"offset":{INT},"size":{INT},"digest":{HASH}(,"anchor":{INT})?'
    rf'(,"entry":true)?(,"start_us":{INT},"end_us":{INT})?{CLOCK}'
    rf'(,"gaps":{PAIRS})?(,"pauses":{PAIRS})?',
    "rewrite": rf'"index":{INT},"digest":{HASH},"changed":{PAIRS},"rest":{HASH}',
    "seal": rf'"segments":{INT},"size":{INT},"top":{HASH},"ending":"(eos|stopped)"{CLOCK}',
    "marker": rf'"time_us":{INT}{CLOCK},"commitment":{HASH}',
    "signature": SIGNED,
    "late_signature": f'{SIGNED},"receipt":{HASH}',
    "timestamp": f'"receipt":{HASH},"token":{TEXT}',
    "full_timestamp": f'"token":{TEXT}',
}
Line = dict[str, Any]


def require(holds: object, fault: str) -> None:
    if not holds:
        print(fault, "MODIFIED", sep="\n")
        sys.exit(1)


def tree_hash(data: bytes | bytearray) -> str:
    leaves = DEGREE**HEIGHT
    blocks = [data[at : at + BLOCK] for at in range(0, len(data), BLOCK)]
    level = [shake_256(b"".join(blocks[j::leaves]) + b"\0").digest(64) for j in range(leaves)]
    while len(level) > DEGREE:
        groups = [b"".join(level[at : at + DEGREE]) for at in range(0, len(level), DEGREE)]
        level = [shake_256(group + b"\1").digest(64) for group in groups]
    shape = struct.pack("<QIBB", len(data), BLOCK, HEIGHT, DEGREE)
    return shake_256(b"".join(level) + shape + b"\2").hexdigest(32)


def read_chain(data: bytes) -> list[Line]:
    """The lines, each with its receipt as `pin`."""
    lines: list[Line] = []
    encoding = "utf-8" if 0 not in data[:4] else "utf-16be" if data[0] in b"\0\xfe" else "utf-16le"
    for text in data.decode(encoding).removeprefix("\ufeff").split():
        if not text.endswith("}"):  # Torn by a crash. Were it damage, the next would not chain.
            continue
        line = json.loads(text) | {"pin": shake_256(text.encode()).hexdigest(32)}
        require(line.get("prev") == (lines[-1]["pin"] if lines else None), "the chain is broken")
        fields = LINES.get(str(line.get("type")), "unknown")
        if not re.fullmatch(f'{{"type":"[a-z_]+",{fields}(,"prev":{HASH})?}}', text, re.ASCII):
            raise ValueError(f"this line is unknown here: {text[:200]!a}")
        lines.append(line)
    if not lines or not KNOWN.items() <= lines[0].items():
        raise ValueError(f"only a manifest with {KNOWN} is known here")
    return lines


def verify(path: str, kept: str | None) -> bool:
    """Whether the recording is whole, rather than intact only as far as it goes."""
    last, *lines = chain = read_chain(Path(f"{path}.tkm").read_bytes())
    segments: list[Line] = []
    size = 0
    for line in (line for line in lines if not line["type"].endswith(("signature", "stamp"))):
        require(line["type"] != "header" and last["type"] != "seal", "a line is out of place")
        if line["type"] == "segment":
            tiles = (line["index"], line["offset"]) == (len(segments), size)
            require(tiles and 0 < line["size"] <= 2**30, "the segments do not tile the file")
            segments.append(line)
            size += line["size"]
        elif line["type"] == "rewrite":
            require(line["index"] < len(segments), "a rewrite is of no listed segment")
            old = segments[line["index"]]
            line["changed"] = [(at - old["offset"], length) for at, length in line["changed"]]
            require(all(0 <= at <= old["size"] - n for at, n in line["changed"]), "a bad rewrite")
            old["digest"] = line["digest"]
        last = last if line["type"] == "marker" else line

    sealed, differing = last["type"] == "seal", []
    with open(path, "rb") as file:
        for segment in segments:
            data, digest = bytearray(file.read(segment["size"])), segment["digest"]
            # A crash may have come while the last rewrite was being carried out.
            if last["type"] == "rewrite" and last["index"] == segment["index"]:
                patched = data.copy()
                for at, length in last["changed"]:
                    patched[at : at + length] = bytes(len(patched[at : at + length]))
                if tree_hash(patched) == last["rest"]:
                    data, digest = patched, last["rest"]
            if len(data) < segment["size"] or tree_hash(data) != digest:
                differing.append(segment["index"])
        require(not differing, f"these segments differ: {differing}")
        require(not (sealed and file.read(1)), "the file goes on after its seal")

    pinned = b"".join(struct.pack("<Q", s["size"]) + bytes.fromhex(s["digest"]) for s in segments)
    sums = (len(segments), size, shake_256(b"treekeccak-top-v1" + pinned).hexdigest(32))
    require(not sealed or (last["segments"], last["size"], last["top"]) == sums, "a wrong seal")
    if kept is None or (sealed and kept == last["top"]):
        return bool(sealed)
    pins = [line["pin"] for line in chain]
    require(kept in pins, "the manifest has no such receipt or top")
    return bool(sealed) and pins.index(kept) >= pins.index(last["pin"])


if __name__ == "__main__":
    try:
        if len(sys.argv) not in (2, 3):
            raise ValueError(__doc__)
        whole = verify(sys.argv[1], sys.argv[2].strip().lower() if sys.argv[2:] else None)
    except (OSError, ValueError, TypeError, RecursionError) as error:
        print(error, "UNREADABLE", sep="\n")
        sys.exit(2)
    print("INTACT" if whole else "INCOMPLETE")
    sys.exit(0 if whole else 3)
