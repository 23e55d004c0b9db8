"""Reads the shim's journal, and models what a disk may hold when the power goes."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

SECTOR = 512
MIXES = 4


@dataclass(frozen=True)
class Call:
    name: str
    target: str
    offset: int
    data: bytes


def read_journal(path: Path) -> list[Call]:
    calls = []
    with path.open("rb") as journal:
        while line := journal.readline():
            name, target, offset, size = line.decode().split()
            calls.append(Call(name, target, int(offset), journal.read(int(size))))
    return calls


def applied(content: bytes, calls: list[Call]) -> bytes:
    for call in calls:
        head = content[: call.offset].ljust(call.offset, b"\0")
        tail = content[call.offset + len(call.data) :] if call.name == "write" else b""
        content = head + call.data + tail
    return content


def torn(call: Call, chance: random.Random) -> list[Call]:
    """All of a call, none of it, its start, or some of its sectors in a file grown to hold all."""
    way = chance.choice(["all", "none", "start", "sectors"] if call.data else ["all", "none"])
    if way == "start":
        return [replace(call, data=call.data[: chance.randrange(len(call.data))])]
    if way == "sectors":
        end = call.offset + len(call.data)
        starts = [call.offset, *range((call.offset // SECTOR + 1) * SECTOR, end, SECTOR)]
        sectors = [
            replace(call, offset=start, data=call.data[start - call.offset : stop - call.offset])
            for start, stop in zip(starts, [*starts[1:], end], strict=True)
        ]
        grown = replace(call, offset=end, data=b"")
        return [grown, *(sector for sector in sectors if chance.random() < 0.5)]
    return [call] if way == "all" else []


@dataclass
class File:
    """Syncing a file makes its content durable. Only syncing the folder does so for its name."""

    exists: bool = False
    name_is_durable: bool = False
    synced: bytes = b""
    pending: list[Call] = field(default_factory=list)

    def all_kept(self) -> bytes | None:
        return applied(self.synced, self.pending) if self.exists else None

    def all_dropped(self) -> bytes | None:
        return self.synced if self.name_is_durable else None

    def outcomes(self, chance: random.Random) -> list[bytes | None]:
        """Contents that a cut may leave, where None is no file."""
        found = [self.all_kept(), self.all_dropped()]
        for _ in range(MIXES if self.exists else 0):
            parts = [part for call in self.pending for part in torn(call, chance)]
            found.append(applied(self.synced, parts))
        return list(dict.fromkeys(found))


class Disk:
    def __init__(self, old: dict[str, bytes]) -> None:
        self.files = {"file": File(), "manifest": File()}
        self.files |= {target: File(True, True, content) for target, content in old.items()}

    def do(self, call: Call) -> None:
        if call.target == "folder":
            for file in self.files.values():
                file.name_is_durable = file.exists
            return
        file = self.files[call.target]
        if call.name == "create":
            file.exists = True
        elif call.name == "sync":
            file.synced, file.pending = applied(file.synced, file.pending), []
        else:
            file.pending.append(call)


@dataclass(frozen=True)
class State:
    """A file and a manifest after a cut, and how much of that manifest had been made durable."""

    file: bytes | None
    manifest: bytes | None
    durable_manifest: bytes


def states_after_cuts(calls: list[Call], old: dict[str, bytes], seed: str) -> Iterator[State]:
    """Cuts the power after each call in turn. The two files fare independently."""
    chance, disk = random.Random(seed), Disk(old)
    file, manifest = disk.files["file"], disk.files["manifest"]
    for call in calls:
        disk.do(call)
        for content in file.outcomes(chance):
            for lines in manifest.outcomes(chance):
                yield State(content, lines, manifest.all_dropped() or b"")
