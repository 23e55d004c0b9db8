"""Fields, markers and notices, for a Builder."""

import base64
import json
import struct
from dataclasses import dataclass
from typing import Any

from .keccak import shake256
from .manifest import CREATED, RECORDING, SIGNATURE_PREFIX, Builder
from .signatures import Signer

REDACTION_PREFIX = b"treekeccak-redaction-v1"
RETIREMENT_PREFIX = b"treekeccak-retirement-v1"
FULL_TIMESTAMP_PREFIX = b"treekeccak-full-timestamp-v1"


@dataclass(frozen=True)
class Value:
    """A marker has no name."""

    text: str
    name: str = ""
    salt: bytes = bytes(range(16))

    @classmethod
    def from_line(cls, line: dict[str, str]) -> "Value":
        return cls(line["value"], line.get("name", ""), base64.b64decode(line["salt"]))

    @property
    def commitment(self) -> str:
        name = self.name.encode()
        message = self.salt + struct.pack("<Q", len(name)) + name + self.text.encode()
        return shake256(b"treekeccak-value-v1" + message, 32).hex()

    def line(self, recording: str = RECORDING) -> str:
        kind = {"type": "field", "name": self.name} if self.name else {"type": "marker"}
        salt = base64.b64encode(self.salt).decode()
        return json.dumps(kind | {"value": self.text, "salt": salt, "recording": recording}) + "\n"


def commitments(*fields: Value) -> dict[str, str]:
    return {field.name: field.commitment for field in fields}


def add_marker(builder: Builder, value: Value, time_us: int) -> str:
    return builder.add({"type": "marker", "time_us": time_us, "commitment": value.commitment})


def add_signature(
    builder: Builder, signer: Signer, prefix: bytes = SIGNATURE_PREFIX, /, **fields: Any
) -> str:
    return builder.add(signer.sign(prefix + bytes.fromhex(builder.receipt)), **fields)


def add_late_signature(builder: Builder, signer: Signer, receipt: str) -> str:
    signed = signer.sign(SIGNATURE_PREFIX + bytes.fromhex(receipt))
    return builder.add(signed, type="late_signature", receipt=receipt)


def add_cuts(builder: Builder, signer: Signer | None, runs: list[list[int]], **fields: Any) -> None:
    """The builder's `content` stays whole."""
    cuts = [{"reason": "A third person", "segments": runs}]
    builder.add({"type": "cuts", "critical": True, "time": CREATED, "cuts": cuts}, **fields)
    if signer:
        add_signature(builder, signer, REDACTION_PREFIX, type="endorsement")


def add_retirement(builder: Builder, signer: Signer | None, parts: list[int]) -> None:
    notice = {"type": "retirement", "critical": True, "time": CREATED, "reason": "Policy 7"}
    builder.add(notice | {"parts": parts})
    if signer:
        add_signature(builder, signer, RETIREMENT_PREFIX, type="endorsement")
