"""Ed25519 (RFC 8032) and ECDSA on P-256, as far as tests need them. Not for real keys."""

import hashlib

Point = tuple[int, int]

ED25519_KEY_PREFIX = bytes.fromhex("302a300506032b6570032100")
ED_PRIME = 2**255 - 19
ED_ORDER = 2**252 + 27742317777372353535851937790883648493
ED_D = -121665 * pow(121666, -1, ED_PRIME) % ED_PRIME

P256_KEY_PREFIX = bytes.fromhex("3059301306072a8648ce3d020106082a8648ce3d03010703420004")
P256_PRIME = 2**256 - 2**224 + 2**192 + 2**96 - 1
P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
P256_BASE = (
    0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
    0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
)


def _ed_add(a: Point, b: Point) -> Point:
    cross = ED_D * a[0] * b[0] * a[1] * b[1] % ED_PRIME
    inverse = pow(1 - cross * cross, -1, ED_PRIME)
    x = (a[0] * b[1] + a[1] * b[0]) * (1 - cross) * inverse
    y = (a[1] * b[1] + a[0] * b[0]) * (1 + cross) * inverse
    return x % ED_PRIME, y % ED_PRIME


def _ed_multiply(scalar: int, point: Point) -> Point:
    total = (0, 1)
    for bit in f"{scalar:b}":
        total = _ed_add(total, total)
        if bit == "1":
            total = _ed_add(total, point)
    return total


def _ed_encode(point: Point) -> bytes:
    return (point[1] | (point[0] & 1) << 255).to_bytes(32, "little")


def _ed_decode(encoded: bytes) -> Point:
    sign, y = divmod(int.from_bytes(encoded, "little"), 1 << 255)
    square = (y * y - 1) * pow(ED_D * y * y + 1, -1, ED_PRIME) % ED_PRIME
    x = pow(square, (ED_PRIME + 3) // 8, ED_PRIME)
    if x * x % ED_PRIME != square:
        x = x * pow(2, (ED_PRIME - 1) // 4, ED_PRIME) % ED_PRIME
    return (x if x & 1 == sign else ED_PRIME - x), y


def _ed_hash(data: bytes) -> int:
    return int.from_bytes(hashlib.sha512(data).digest(), "little") % ED_ORDER


ED_BASE = _ed_decode(b"\x58" + b"\x66" * 31)


def ed25519_sign(seed: bytes, message: bytes) -> tuple[bytes, bytes]:
    """The DER public key and the signature."""
    expanded = hashlib.sha512(seed).digest()
    secret = int.from_bytes(expanded[:32], "little") & (2**254 - 8) | 2**254
    public = _ed_encode(_ed_multiply(secret, ED_BASE))
    nonce = _ed_hash(expanded[32:] + message)
    commitment = _ed_encode(_ed_multiply(nonce, ED_BASE))
    response = (nonce + _ed_hash(commitment + public + message) * secret) % ED_ORDER
    return ED25519_KEY_PREFIX + public, commitment + response.to_bytes(32, "little")


def ed25519_verify(key: bytes, signature: bytes, message: bytes) -> bool:
    if key[:-32] != ED25519_KEY_PREFIX or len(signature) != 64:
        return False
    public, commitment = key[-32:], signature[:32]
    response = int.from_bytes(signature[32:], "little")
    x, y = _ed_multiply(_ed_hash(commitment + public + message), _ed_decode(public))
    expected = _ed_add(_ed_multiply(response, ED_BASE), (-x, y))
    return response < ED_ORDER and _ed_encode(expected) == commitment


def _p256_add(a: Point | None, b: Point | None) -> Point | None:
    """None is the point at infinity."""
    if a is None or b is None:
        return a or b
    if a == b:
        slope = 3 * (a[0] * a[0] - 1) * pow(2 * a[1], -1, P256_PRIME)
    elif a[0] == b[0]:
        return None
    else:
        slope = (b[1] - a[1]) * pow(b[0] - a[0], -1, P256_PRIME)
    x = (slope * slope - a[0] - b[0]) % P256_PRIME
    return x, (slope * (a[0] - x) - a[1]) % P256_PRIME


def _p256_multiply(scalar: int, point: Point) -> Point | None:
    total = None
    for bit in f"{scalar:b}":
        total = _p256_add(total, total)
        if bit == "1":
            total = _p256_add(total, point)
    return total


def p256_verify(key: bytes, signature: bytes, message: bytes) -> bool:
    if key[:-64] != P256_KEY_PREFIX or len(signature) < 8:
        return False
    # DER: SEQUENCE { INTEGER r, INTEGER s }, every length in one byte.
    r_end = 4 + signature[3]
    r, s = int.from_bytes(signature[4:r_end]), int.from_bytes(signature[r_end + 2 :])
    if not (0 < r < P256_ORDER and 0 < s < P256_ORDER):
        return False
    public = int.from_bytes(key[-64:-32]), int.from_bytes(key[-32:])
    inverse, digest = pow(s, -1, P256_ORDER), int.from_bytes(hashlib.sha256(message).digest())
    point = _p256_add(
        _p256_multiply(digest * inverse % P256_ORDER, P256_BASE),
        _p256_multiply(r * inverse % P256_ORDER, public),
    )
    return point is not None and point[0] % P256_ORDER == r


VERIFIERS = {"ed25519": ed25519_verify, "ecdsa-p256-sha256": p256_verify}
