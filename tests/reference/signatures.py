"""Ed25519 (RFC 8032) and ECDSA on P-256, as far as tests need them. Not for real keys."""

import base64
import functools
import hashlib
from dataclasses import dataclass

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


@functools.cache
def _ed_doublings(point: Point) -> list[Point]:
    """Tests use a few keys many times, so this saves two thirds of the additions."""
    doublings = [point]
    for _ in range(255):
        doublings.append(_ed_add(doublings[-1], doublings[-1]))
    return doublings


@functools.cache
def _ed_multiply(scalar: int, point: Point) -> Point:
    terms = (term for bit, term in enumerate(_ed_doublings(point)) if scalar >> bit & 1)
    return functools.reduce(_ed_add, terms, (0, 1))


def _ed_encode(point: Point) -> bytes:
    return (point[1] | (point[0] & 1) << 255).to_bytes(32, "little")


@functools.cache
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


@functools.cache
def ed25519_sign(seed: bytes, message: bytes) -> tuple[bytes, bytes]:
    """The DER public key and the signature."""
    expanded = hashlib.sha512(seed).digest()
    secret = int.from_bytes(expanded[:32], "little") & (2**254 - 8) | 2**254
    public = _ed_encode(_ed_multiply(secret, ED_BASE))
    nonce = _ed_hash(expanded[32:] + message)
    commitment = _ed_encode(_ed_multiply(nonce, ED_BASE))
    response = (nonce + _ed_hash(commitment + public + message) * secret) % ED_ORDER
    return ED25519_KEY_PREFIX + public, commitment + response.to_bytes(32, "little")


@functools.cache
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


@functools.cache
def _p256_doublings(point: Point | None) -> list[Point | None]:
    doublings = [point]
    for _ in range(255):
        doublings.append(_p256_add(doublings[-1], doublings[-1]))
    return doublings


@functools.cache
def _p256_multiply(scalar: int, point: Point) -> Point | None:
    terms = (term for bit, term in enumerate(_p256_doublings(point)) if scalar >> bit & 1)
    return functools.reduce(_p256_add, terms, None)


def _der(tag: int, content: bytes) -> bytes:
    return bytes([tag, len(content)]) + content


@functools.cache
def p256_sign(seed: bytes, message: bytes) -> tuple[bytes, bytes]:
    """The DER public key and the DER signature. The seed is the secret number."""
    secret, digest = int.from_bytes(seed), int.from_bytes(hashlib.sha256(message).digest())
    nonce = int.from_bytes(hashlib.sha512(seed + message).digest()) % P256_ORDER
    public, commitment = _p256_multiply(secret, P256_BASE), _p256_multiply(nonce, P256_BASE)
    assert public and commitment
    r = commitment[0] % P256_ORDER
    s = (digest + r * secret) * pow(nonce, -1, P256_ORDER) % P256_ORDER
    integers = b"".join(_der(0x02, each.to_bytes(each.bit_length() // 8 + 1)) for each in (r, s))
    return P256_KEY_PREFIX + public[0].to_bytes(32) + public[1].to_bytes(32), _der(0x30, integers)


@functools.cache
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
SIGNERS = {"ed25519": ed25519_sign, "ecdsa-p256-sha256": p256_sign}
PKCS8_PREFIXES = {
    "ed25519": "302e020100300506032b657004220420",
    "ecdsa-p256-sha256": "3041020100301306072a8648ce3d020106082a8648ce3d030107042730250201010420",
}


@dataclass(frozen=True)
class Signer:
    """A key that its name determines, for the model and for the sink alike."""

    algorithm: str
    name: str

    @property
    def _seed(self) -> bytes:
        return hashlib.sha256(self.name.encode()).digest()

    @property
    def public(self) -> str:
        """In base64, as a signature line has it."""
        return self.sign(b"")["key"]

    @property
    def private_pem(self) -> str:
        body = base64.encodebytes(bytes.fromhex(PKCS8_PREFIXES[self.algorithm]) + self._seed)
        return f"-----BEGIN PRIVATE KEY-----\n{body.decode()}-----END PRIVATE KEY-----\n"

    def sign(self, message: bytes) -> dict[str, str]:
        """The fields of a signature line, but for `prev`."""
        signed = SIGNERS[self.algorithm](self._seed, message)
        key, value = (base64.b64encode(part).decode() for part in signed)
        return {"type": "signature", "algorithm": self.algorithm, "key": key, "value": value}
