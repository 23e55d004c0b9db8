"""Divides a tree into groups of files, such that no verdict depends on a file of another group."""

import contextlib
import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse, islice
from typing import Any
from urllib.parse import unquote

MAX_LINE = 1 << 24
APPLE_DOUBLE = b"\x00\x05\x16\x07"


def is_apple_double(path: str) -> bool:
    """macOS keeps the attributes of NAME in ._NAME on disks that are not its own."""
    if os.path.basename(path).startswith("._") and os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return file.read(4) == APPLE_DOUBLE
    return False


def walk(root: str, trouble: Callable[[OSError], None]) -> Iterator[str]:
    """Like `verify`, it follows no links to folders."""
    for folder, _, names in os.walk(root, onerror=trouble):
        yield from filterfalse(is_apple_double, (os.path.join(folder, name) for name in names))


def stem_of(path: str) -> str:
    """What a.mp4, a.mkv, a.mp4.tkm, a.mp4.tkm.values and a.frames.tkm have in common."""
    folder, name = os.path.split(path.removesuffix(".values"))
    while name.endswith(".tkm"):
        name = name.removesuffix(".tkm")
    return os.path.join(folder, name.rsplit(".", 1)[0])


def read_lines(manifest: str) -> Iterator[dict[str, Any]]:
    """The lines that can be read. What is wrong with the others is for `verify` to say."""
    if not os.path.isfile(manifest):
        return
    with contextlib.suppress(OSError), open(manifest, "rb") as file:
        while line := file.readline(MAX_LINE):
            with contextlib.suppress(ValueError, RecursionError):
                if isinstance(fields := json.loads(line), dict):
                    yield fields


def read_carried_set(path: str) -> list[str]:
    """From the header of a manifest inside the file. Packets of TS interrupt its text."""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 16, 0))
        box = file.read()
        end = max(size - (int.from_bytes(box[12:]) if box[4:8] == b"mfro" else 0), 48)
        file.seek(end - 48)
        if footer := re.fullmatch(rb"treekeccak-carrier-v1 (...) (\d+) (\d+)\n", file.read(48)):
            head = {b"m2t": 4, b"mts": 8}.get(footer[1], 0)
            length = int(footer[2]) + int(footer[3]) + 48
            file.seek(max(end - (-(-length // 184) * (184 + head) if head else length), 0))
            text = b"".join(file.read(184 + head)[head:] for _ in range(4))
            return [f"set {name.decode()}" for name in re.findall(rb'"set":"([\w-]+)"', text)]
    return []


def sets_named_by(path: str) -> list[str]:
    field = {".tks": "recording", ".tkm": "set"}.get(path[-4:])
    if not field:
        is_alone = not os.path.lexists(f"{path}.tkm") and os.path.isfile(path)
        return read_carried_set(path) if is_alone else []
    return [f"set {header[field]}" for header in islice(read_lines(path), 1) if field in header]


def files_listed_by(path: str) -> Iterator[str]:
    """Whatever lies where a set expects its parts, their manifests or its playlists."""
    for fields in read_lines(path) if path.endswith(".tks") else ():
        if fields.get("type") == "part":
            name = unquote(str(fields.get("name")), errors="surrogateescape")
            place = os.path.normpath(f"{os.path.dirname(path)}/{name}")
            yield from filter(os.path.lexists, (place, f"{place}.tkm", f"{place}.tkm.values"))
    if re.search(r"(?i)\.m3u8?\.tks\Z", path):
        everything = walk(os.path.dirname(path), lambda _: None)
        yield from (each for each in everything if re.search(r"(?i)\.m3u8?\Z", each))


def divide(root: str, trouble: Callable[[OSError], None]) -> list[list[str]]:
    """Files go together if they share a stem, or name the same set, or one lists the other."""
    files: set[str] = set()
    leaders: dict[str, str] = {}

    def leader_of(member: str) -> str:
        passed = []
        while member in leaders:
            passed.append(member)
            member = leaders[member]
        leaders.update(dict.fromkeys(passed, member))
        return member

    for path in walk(root, trouble):
        listed = list(files_listed_by(path))
        files.update([path], listed)
        for other in [*sets_named_by(path), *map(stem_of, listed)]:
            if (own := leader_of(stem_of(path))) != (theirs := leader_of(other)):
                leaders[own] = theirs

    groups = defaultdict(list)
    for path in sorted(files):
        groups[leader_of(stem_of(path))].append(path)
    return list(groups.values())


def fingerprint(context: object, paths: Iterable[str]) -> str:
    """It changes with any of the files: an editor can put back the mtime, but not the ctime."""
    facts = [context]
    for path in paths:
        try:
            status = os.stat(path)
            facts += [path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        except OSError as error:
            facts += [path, error.errno]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
