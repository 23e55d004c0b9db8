"""The model against published vectors and the format's own, before it judges anything else."""

import hashlib
import os
import re
import struct
from pathlib import Path

import pytest
from support import ILLEGAL_TREES, VECTORS, noise, pattern, tree_vectors

from . import keccak
from .manifest import ABSENT, Builder
from .tree import Tree
from .verifier import Result, verify

PATTERN_SIZE = 2_500_000
MIB = 1 << 20
# Keccak-p in Python manages under 1 MB a second.
LONGEST_SLOW_MESSAGE = 50_000
# Section 5 gives TurboSHAKE128 of the pattern at these lengths.
RFC_9861 = {
    1: "55cedd6f60af7bb29a4042ae832ef3f58db7299f893ebb9247247d856958daa9",
    17: "9c97d036a3bac819db70ede0ca554ec6e4c2a1a4ffbfd9ec269ca6a111161233",
    17**2: "96c77c279e0126f7fc07c9b07f5cdae1e0be60bdbe10620040e75d7223a624d2",
    17**3: "d4976eb56bcf118520582b709f73e1d6853e001fdaf80e1b13e0d0599d5fb372",
    17**4: "da67c7039e98bf530cf7a37830c6664e14cbab7f540f58403b1b82951318ee5c",
}


def public_vectors(name):
    folder = os.environ.get("TREEKECCAK_PUBLIC_VECTORS")
    if not folder or not Path(folder, name).is_file():
        pytest.skip(f"TREEKECCAK_PUBLIC_VECTORS does not name a folder with {name}")
    return Path(folder, name).read_text()


def own_shake256(message, size):
    return keccak.sponge(message, size, rate=136, rounds=24, first_pad=0x1F)


@pytest.mark.parametrize("length", [0, 1, 134, 135, 136, 137, 272, 1000])
def test_own_sponge_equals_hashlib(length):
    assert own_shake256(noise(length), 300) == hashlib.shake_256(noise(length)).digest(300)


@pytest.mark.parametrize("length", [0, 1, 126, 127, 128, 129, 256, 1000])
def test_keccak576_equals_pycryptodome(length):
    """Its capacity is twice the size of its digest, and keccak.new() knows only the usual sizes."""
    from Cryptodome.Hash.keccak import Keccak_Hash  # a GPU host collects this file without it

    assert keccak.keccak576(noise(length), 36) == Keccak_Hash(noise(length), 36, False).digest()


def test_permutation_against_the_keccak_team():
    text = public_vectors("KeccakF-1600-IntermediateValues.txt")
    pairs = re.findall(
        r"Input of permutation:\n(.*?)\n.*?after permutation:\n(.*?)\n", text, re.DOTALL
    )
    assert len(pairs) == 2
    for before, after in pairs:
        lanes = keccak.permute(list(struct.unpack("<25Q", bytes.fromhex(before))))
        assert struct.pack("<25Q", *lanes) == bytes.fromhex(after)


def test_own_sponge_against_nist():
    text = public_vectors("SHAKE256ShortMsg.rsp")
    cases = re.findall(r"Len = (\d+)\s+Msg = (\w+)\s+Output = (\w+)", text)
    assert len(cases) == 273
    for bits, message, output in cases:
        assert own_shake256(bytes.fromhex(message)[: int(bits) // 8], 32).hex() == output


@pytest.mark.parametrize(("length", "output"), RFC_9861.items())
def test_turboshake_against_rfc_9861(length, output):
    assert keccak.turboshake128(pattern(length), 32).hex() == output


@pytest.mark.parametrize("name", tree_vectors())
def test_tree_vectors(name):
    tree = Tree.parse(name)
    expected = {
        length: digest
        for length, digest in tree_vectors()[name].items()
        if tree.sponge == "shake256" or length <= LONGEST_SLOW_MESSAGE
    }
    assert {length: tree.digest(pattern(length)) for length in expected} == expected


@pytest.mark.parametrize("name", ILLEGAL_TREES)
def test_illegal_tree(name):
    with pytest.raises(ValueError, match=name):
        Tree.parse(name)


def test_builder_reproduces_the_vector():
    builder, content = Builder(), pattern(PATTERN_SIZE)
    for offset in range(0, PATTERN_SIZE, MIB):
        builder.segment(content[offset : offset + MIB], anchor=ABSENT)
    builder.seal()
    assert builder.text == (VECTORS / "pattern.tkm").read_text()


@pytest.mark.parametrize("name", ["pattern.tkm", "pattern-signed.tkm"])
def test_verifier_on_the_vectors(name):
    manifest, content = (VECTORS / name).read_bytes(), pattern(PATTERN_SIZE)
    assert verify(content, manifest) == Result("intact")
    assert verify(content[:-1] + b"\xff", manifest) == Result("modified", [2])
