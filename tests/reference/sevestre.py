"""Sevestre's keystream and second tree mode, and the envelope of docs/papers.md."""

import functools
import struct
from collections.abc import Iterable, Sequence

from .keccak import permute

BLOCK_SIZE = 128 << 10
THREADS, NODES, RATE = 64, 16, 8


def _words(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // 4}I", data)


def _bytes(words: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


@functools.cache
def _sponge(words: tuple[int, ...], count: int) -> list[int]:
    lanes, output = [0] * 25, list[int]()
    for at in range(0, len(words), RATE):
        mixed = [lane ^ word for lane, word in zip(lanes, words[at : at + RATE], strict=False)]
        lanes = permute(mixed + lanes[RATE:], 22, 32)
    while len(output := output + lanes[:RATE]) < count:
        lanes = permute(lanes, 22, 32)
    return output[:count]


def _interleave(columns: Iterable[Sequence[int]]) -> tuple[int, ...]:
    return tuple(word for row in zip(*columns, strict=True) for word in row)


def keystream(key: bytes, nonce: bytes, offset: int, size: int) -> bytes:
    stream = b""
    for index in range(offset // 4, (offset + size + 3) // 4):
        block, within = divmod(index, BLOCK_SIZE // 4)
        row, thread = divmod(within, THREADS)
        place = (thread, block % 2**32, block >> 32, 0, 0, 0, 0, 0)
        stream += _bytes(_sponge(_words(key + nonce) + place, row + 1)[row:])
    return stream[offset % 4 :][:size]


def _values(block: bytes) -> tuple[int, ...]:
    words = _words(block.ljust(BLOCK_SIZE, b"\0"))
    leaves = _interleave(_sponge(words[t::THREADS], 2 * RATE) for t in range(THREADS))
    return _interleave(_sponge(leaves[u::NODES], 2 * RATE) for u in range(NODES))


def envelope_of(keys: bytes, nonce: bytes, plain: bytes) -> bytes:
    stream = keystream(keys[:32], nonce, 0, len(plain))
    body = bytes(a ^ b for a, b in zip(plain, stream, strict=True))
    length = len(body).to_bytes(28, "little") + (1).to_bytes(4, "little")
    absorbed = _words(keys[32:] + nonce + length + keys[:32])
    for at in range(0, len(body), BLOCK_SIZE):
        absorbed += _values(body[at : at + BLOCK_SIZE])
    return b"TKPAPER1" + nonce + body + _bytes(_sponge(absorbed, RATE))
