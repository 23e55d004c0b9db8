"""The top of a set, and a builder of sets and their parts."""

import struct
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from .keccak import shake256
from .manifest import Builder

SET = "9a1b6c0e-52d4-4f3a-8e77-0c5d2b9f1e64"


def set_top_of(parts: Iterable[tuple[int, str, str]]) -> str:
    """The top hash over the (size, top, name) of each part, by index."""
    listing = b"".join(
        struct.pack("<Q32sQ", size, bytes.fromhex(top), len(name.encode())) + name.encode()
        for size, top, name in parts
    )
    return shake256(b"treekeccak-set-top-v1" + listing, 32).hex()


class SetBuilder(Builder):
    def __init__(self, identity: str = SET, **fields: Any) -> None:
        super().__init__(**{"covers": "set", "recording": identity} | fields)
        self.identity = identity
        self.names: dict[int, str] = {}
        self.closed: dict[int, tuple[int, str, str]] = {}

    @property
    def top(self) -> str:
        return set_top_of(self.closed[index] for index in sorted(self.closed))

    def open(self, index: int, name: str, /, **fields: Any) -> Builder:
        """Lists a part, and returns the builder of its own manifest."""
        self.names[index] = name
        self.add({"type": "part", "index": index, "name": quote(name)}, **fields)
        return Builder(set=self.identity, part=index)

    def close(self, index: int, part: Builder, /, **fields: Any) -> str:
        """`part` has just been sealed."""
        self.closed[index] = (len(part.content), part.top, self.names.get(index, ""))
        right = {"type": "close", "index": index, "size": len(part.content), "top": part.top}
        return self.add(right | {"receipt": part.receipt}, **fields)

    def seal(self, **fields: Any) -> str:
        size = sum(size for size, *_ in self.closed.values())
        right = {"type": "seal", "parts": len(self.closed), "size": size}
        return self.add(right | {"top": self.top, "ending": "eos"}, **fields)
