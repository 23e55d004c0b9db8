"""Receipts, the top hash, and a builder that writes honest manifests and forged ones alike."""

import base64
import json
import struct
from collections.abc import Iterable
from typing import Any

from .keccak import shake256
from .signatures import ed25519_sign
from .tree import DEFAULT_TREE, Tree

SIGNATURE_PREFIX = b"treekeccak-signature-v1"
BLANKS = " \t\r\n"
ANCHOR_WINDOW = 256
RECORDING = "3f0c1a52-7c1e-4b0a-9d55-2a6f8e41c7d9"
CREATED = "2026-12-25T09:00:00Z"
ABSENT: Any = object()
"""As the value of a field given to a Builder, leaves that field out."""


def receipt_of(line: str) -> str:
    return shake256(line.strip(BLANKS).encode(), 32).hex()


def top_of(segments: Iterable[tuple[int, str]]) -> str:
    """The top hash over (size, current digest) pairs."""
    listing = b"".join(struct.pack("<Q", size) + bytes.fromhex(digest) for size, digest in segments)
    return shake256(b"treekeccak-top-v1" + listing, 32).hex()


def anchor_of(content: bytes) -> Any:
    start, total = (len(content) - ANCHOR_WINDOW) // 2, 0
    for byte in content[start : start + ANCHOR_WINDOW] if start >= 0 else b"":
        total = (total + byte) * 0x9E3779B97F4A7C15 % 2**64
    return total >> 16 or ABSENT


def zeroed(content: bytes, offset: int, ranges: Iterable[list[int]]) -> bytes:
    """`content`, which lies at `offset` in the file, with the [file offset, size] ranges zeroed."""
    result = bytearray(content)
    for start, size in ranges:
        result[start - offset : start - offset + size] = bytes(size)
    return bytes(result)


class Builder:
    """Appends chained lines, and keeps the file that they describe in `content`.

    Each method works out the right fields, lets keyword arguments override any of them, and
    returns the new line's receipt.
    """

    def __init__(self, shape: Tree = DEFAULT_TREE, /, **fields: Any) -> None:
        self.tree = shape
        self.lines: list[str] = []
        self.content = b""
        self.segments: list[tuple[int, str]] = []
        self.receipt: Any = ABSENT
        self.header(**fields)

    @property
    def text(self) -> str:
        return "".join(line + "\n" for line in self.lines)

    @property
    def top(self) -> str:
        return top_of(self.segments)

    def add_text(self, line: str) -> str:
        """Chains a line given as text, in which PREV stands for the receipt before it."""
        self.lines.append(line.replace("PREV", str(self.receipt)))
        self.receipt = receipt_of(self.lines[-1])
        return str(self.receipt)

    def add(self, right: dict[str, Any], **overrides: Any) -> str:
        link = overrides.pop("prev", self.receipt)
        fields = right | overrides
        fields.pop("prev", None)
        fields["prev"] = link
        present = {name: value for name, value in fields.items() if value is not ABSENT}
        return self.add_text(json.dumps(present, separators=(",", ":")))

    def header(self, **fields: Any) -> str:
        right = {"type": "header", "format": "treekeccak", "version": 1, "tree": self.tree.name}
        right |= {"covers": "file", "recording": RECORDING, "created": CREATED}
        return self.add(right, **fields)

    def segment(self, content: bytes, **fields: Any) -> str:
        digest = self.tree.digest(content)
        right = {"type": "segment", "index": len(self.segments), "offset": len(self.content)}
        self.content += content
        self.segments.append((len(content), digest))
        right |= {"size": len(content), "digest": digest, "anchor": anchor_of(content)}
        return self.add(right, **fields)

    def rewrite(self, segment: int, patches: dict[int, bytes], **fields: Any) -> str:
        """`patches` maps file offsets inside that segment to their new bytes."""
        for at, patch in patches.items():
            self.content = self.content[:at] + patch + self.content[at + len(patch) :]
        offset, size = sum(size for size, _ in self.segments[:segment]), self.segments[segment][0]
        content = self.content[offset : offset + size]
        changed = [[at, len(patch)] for at, patch in patches.items()]
        digest, rest = self.tree.digest(content), self.tree.digest(zeroed(content, offset, changed))
        self.segments[segment] = (size, digest)
        right = {"type": "rewrite", "index": segment, "digest": digest}
        return self.add(right | {"changed": changed, "rest": rest}, **fields)

    def seal(self, **fields: Any) -> str:
        right = {"type": "seal", "segments": len(self.segments), "size": len(self.content)}
        return self.add(right | {"top": self.top, "ending": "eos"}, **fields)

    def sign(self, seed: bytes = bytes(32), **fields: Any) -> str:
        signed = ed25519_sign(seed, SIGNATURE_PREFIX + bytes.fromhex(self.receipt))
        key, value = (base64.b64encode(part).decode() for part in signed)
        right = {"type": "signature", "algorithm": "ed25519", "key": key, "value": value}
        return self.add(right, **fields)
