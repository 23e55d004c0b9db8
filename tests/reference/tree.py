"""The tree hash."""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass

from . import keccak


@dataclass(frozen=True)
class Sponge:
    function: Callable[[bytes, int], bytes]
    rate: int
    chaining_size: int
    default_block: int


SPONGES = {
    "shake256": Sponge(keccak.shake256, 136, 64, 4352),
    "keccak576": Sponge(keccak.keccak576, 128, 64, 4096),
    "turboshake128": Sponge(keccak.turboshake128, 168, 32, 5376),
}
DEGREES = (2, 4, 8, 16)
MAX_LEAVES = 262_144
MAX_BLOCK = 65_536


@dataclass(frozen=True)
class Tree:
    sponge: str
    height: int
    degree: int
    block: int

    @classmethod
    def parse(cls, name: str) -> "Tree":
        """Raises ValueError for a name that is not a legal tree."""
        if name in SPONGES:
            return cls(name, 6, 4, SPONGES[name].default_block)
        match = re.fullmatch(r"(\w+)-h([0-9]{1,2})-d([0-9]+)-b([0-9]+)", name)
        if not match or match[1] not in SPONGES:
            raise ValueError(f"unknown tree {name}")
        tree = cls(match[1], int(match[2]), int(match[3]), int(match[4]))
        if tree.degree not in DEGREES or tree.height < 1 or tree.leaves > MAX_LEAVES:
            raise ValueError(f"illegal shape in {name}")
        if not 0 < tree.block <= MAX_BLOCK or tree.block % SPONGES[tree.sponge].rate:
            raise ValueError(f"illegal block size in {name}")
        return tree

    @property
    def name(self) -> str:
        return f"{self.sponge}-h{self.height}-d{self.degree}-b{self.block}"

    @property
    def leaves(self) -> int:
        return int(self.degree**self.height)

    def digest(self, message: bytes) -> str:
        sponge = SPONGES[self.sponge]

        def chain(data: bytes, role: int) -> bytes:
            return sponge.function(data + bytes([role]), sponge.chaining_size)

        # A level lists only its subtrees that hold data. They come first; `empty` is all the rest.
        blocks = [message[at : at + self.block] for at in range(0, len(message), self.block)]
        used = min(self.leaves, len(blocks))
        level = [chain(b"".join(blocks[leaf :: self.leaves]), 0) for leaf in range(used)]
        empty = chain(b"", 0)
        for _ in range(self.height - 1):
            level += [empty] * (-len(level) % self.degree)
            starts = range(0, len(level), self.degree)
            level = [chain(b"".join(level[at : at + self.degree]), 1) for at in starts]
            empty = chain(empty * self.degree, 1)
        level += [empty] * (self.degree - len(level))
        shape = struct.pack("<QIBBB", len(message), self.block, self.height, self.degree, 2)
        return sponge.function(b"".join(level) + shape, 32).hex()


DEFAULT_TREE = Tree.parse("shake256")
