"""The three sponges: SHAKE256 from the standard library, the others on a plain Keccak-p."""

import hashlib
import struct


def _round_constants() -> list[int]:
    """FIPS 202, algorithms 5 and 6."""
    constants, register = [], 1
    for _ in range(24):
        constant = 0
        for bit in range(7):
            constant |= (register & 1) << ((1 << bit) - 1)
            register = (register << 1 ^ (0x71 if register & 0x80 else 0)) & 0xFF
        constants.append(constant)
    return constants


def _lane_moves() -> list[tuple[int, int, int]]:
    """(source, target, rotation) of each lane under rho and pi: FIPS 202, algorithms 2 and 3."""
    moves, x, y = [(0, 0, 0)], 1, 0
    for step in range(24):
        source = x + 5 * y
        x, y = y, (2 * x + 3 * y) % 5
        moves.append((source, x + 5 * y, (step + 1) * (step + 2) // 2 % 64))
    return moves


ROUND_CONSTANTS = _round_constants()
LANE_MOVES = _lane_moves()
ROW_NEIGHBOURS = [
    (x + y, (x + 1) % 5 + y, (x + 2) % 5 + y) for y in range(0, 25, 5) for x in range(5)
]


def permute(lanes: list[int], rounds: int = 24, width: int = 64) -> list[int]:
    """Keccak-p[25 * width, rounds], which is the last `rounds` rounds of Keccak-f."""
    moved, mask, end = [0] * 25, (1 << width) - 1, 10 + 2 * width.bit_length()
    for constant in ROUND_CONSTANTS[end - rounds : end]:
        parity = [
            lanes[x] ^ lanes[x + 5] ^ lanes[x + 10] ^ lanes[x + 15] ^ lanes[x + 20]
            for x in range(5)
        ]
        theta = [
            parity[x - 1] ^ (parity[x - 4] << 1 & mask | parity[x - 4] >> width - 1)
            for x in range(5)
        ]
        for source, target, rotation in LANE_MOVES:
            lane = lanes[source] ^ theta[source % 5]
            moved[target] = lane << rotation % width & mask | lane >> width - rotation % width
        lanes = [moved[a] ^ (~moved[b] & moved[c]) for a, b, c in ROW_NEIGHBOURS]
        lanes[0] ^= constant & mask
    return lanes


def sponge(message: bytes, size: int, *, rate: int, rounds: int, first_pad: int) -> bytes:
    """`size` bytes of output. `first_pad` holds the domain bits and the first bit of pad10*1."""
    padded = bytearray(message) + bytes([first_pad]) + bytes(-(len(message) + 1) % rate)
    padded[-1] |= 0x80
    lanes = [0] * 25
    for block in struct.iter_unpack(f"<{rate // 8}Q", padded):
        for index, word in enumerate(block):
            lanes[index] ^= word
        lanes = permute(lanes, rounds)
    output = struct.pack("<25Q", *lanes)[:rate]
    while len(output) < size:
        lanes = permute(lanes, rounds)
        output += struct.pack("<25Q", *lanes)[:rate]
    return output[:size]


def shake256(message: bytes, size: int) -> bytes:
    return hashlib.shake_256(message).digest(size)


def keccak576(message: bytes, size: int) -> bytes:
    return sponge(message, size, rate=128, rounds=24, first_pad=0x01)


def turboshake128(message: bytes, size: int) -> bytes:
    return sponge(message, size, rate=168, rounds=12, first_pad=0x1F)
