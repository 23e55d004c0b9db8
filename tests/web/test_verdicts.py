"""The page and the command on the same files."""

import base64
import json
import random
import shutil
from itertools import groupby
from pathlib import Path

import pytest
import test_forged_claims as claims
from authority import openssl
from catalogue import FORGERIES
from embedded.test_carriers import HIDING
from evidence.hospital import seal, succeed
from forging import BAD, OK, OPEN, by_the_model, rechain, resume
from manifests import BAD_LINES, CHAIN_EDITS, SAVES, WRITERS, continued_after_its_seal
from page import Order
from reference.carriers import embed
from reference.manifest import Builder, receipt_of
from reference.signatures import SIGNERS, Signer
from support import (
    ILLEGAL_TREES,
    TESTS,
    flip,
    manifest_of,
    pattern,
    save,
    sealed,
    tree_vectors,
    unsealed,
    verify_many,
)
from test_forged_excerpts import EXCERPT_FORGERIES
from test_random_forgeries import mutate

RELEASED = TESTS / "released"


def key_of(signer):
    path = Path(f"{signer.public[-20:].encode().hex()}.der")
    path.write_bytes(base64.b64decode(signer.public))
    return path


def both(page, orders):
    """For each order, the verdict of the page and that of the command."""
    commands = [
        report["verdict"]
        for options, group in groupby(orders, lambda order: order.options)
        for report in verify_many(*options, *(order.path for order in group))
    ]
    pages = [result["verdict"] for result in page.check_all(orders)]
    return list(zip(pages, commands, strict=True))


def agree(page, orders):
    """The verdicts that occur."""
    pairs = both(page, orders)
    assert [(o, pair) for o, pair in zip(orders, pairs, strict=True) if len(set(pair)) > 1] == []
    return {verdict for verdict, _ in pairs}


def refused_by_both(page, orders):
    pairs = zip(orders, both(page, orders), strict=True)
    assert [(o.path, pair) for o, pair in pairs if not set(pair) <= {BAD, "unreadable"}] == []


def test_the_vectors_of_each_tree(page):
    orders, counts = [], []
    for tree, digests in tree_vectors().items():
        builder, lengths = Builder(tree=tree), [length for length in digests if length]
        for index, length in enumerate(lengths):
            place = {"index": index, "offset": sum(lengths[:index]), "size": length}
            builder.add({"type": "segment", **place, "digest": digests[length]})
        builder.content = b"".join(map(pattern, lengths))
        orders.append(Order(save(builder, tree)))
        counts.append(len(lengths))
    assert [each["states"] for each in page.check_all(orders)] == [["matches"] * n for n in counts]


@pytest.mark.parametrize("algorithm", SIGNERS)
def test_forgeries(page, algorithm):
    owner, rng = Signer(algorithm, "owner"), random.Random(algorithm)
    genuine = by_the_model(owner, 0)
    genuine.sibling = by_the_model(owner, 1)
    forges = [forge for forge, _ in FORGERIES.values()] + [lambda each: mutate(each, rng)] * 30
    paths = [save(forge(genuine), f"{at}-{forge.__name__}") for at, forge in enumerate(forges)]
    key, receipt = [key_of(owner)], receipt_of(genuine.lines[-2])
    witnessed = receipt_of(genuine.crashed().lines[-2])
    trusts = [([], ""), (key, ""), ([], receipt), ([], genuine.whole().top), (key, witnessed)]
    orders = [Order(path, *trust) for trust in trusts for path in paths]

    paths = [save(forge(genuine), forge.__name__) for forge in EXCERPT_FORGERIES]
    orders += [
        Order(p, *trust, asks) for trust in trusts[:3] for asks in (False, True) for p in paths
    ]
    assert agree(page, orders) == {OK, BAD, OPEN}


def test_forged_claims(page):
    original, orders = claims.genuine(), []
    for name, edit in claims.EDITS.items():
        builder = resume(Builder(), [])
        rechain(builder, edit(original.lines))
        builder.content = original.content
        orders.append(Order(save(builder, name), [key_of(claims.RECORDER)]))
    for at, value in enumerate([claims.GIVEN, claims.Value("P-1", "patient"), claims.Value("P-0")]):
        orders.append(Order(save(original, f"values {at}"), orders[0].keys))
        Path(f"values {at}.tkm.values").write_text(value.line())
    for name, (forge, _) in claims.REDACTIONS.items():
        orders.append(Order(save(forge(), name), orders[0].keys))
    assert agree(page, orders) == {OK, BAD, OPEN}


def test_manifests_that_break_the_rules(page):
    builders = [continued_after_its_seal(kind) for kind in ("header", "segment", "rewrite", "seal")]
    builders += [sealed(tree=tree) for tree in ILLEGAL_TREES] + [sealed(version=2)]
    for kind, fields in BAD_LINES:
        builders.append(unsealed(2))
        WRITERS[kind](builders[-1], **fields)
    for edit in CHAIN_EDITS.values():
        builders.append(sealed())
        builders[-1].lines = edit(builders[-1].lines)
    builders.append(sealed())
    builders[-1].add({"type": "of the future", "critical": True})
    refused_by_both(page, [Order(save(each, f"{at}.mkv")) for at, each in enumerate(builders)])


def test_manifests_that_were_saved_again(page):
    builder = sealed()
    for name, again in SAVES.items():
        manifest_of(save(builder, name)).write_bytes(again(builder.text))
    orders = [Order(Path(name), expect=builder.receipt.upper()) for name in SAVES]
    assert agree(page, orders) == {OK}


def test_each_byte_of_a_manifest(page):
    builder, signer = sealed(1), Signer("ed25519", "owner")
    claims.add_signature(builder, signer)
    orders = [Order(save(builder, f"{at}"), [key_of(signer)]) for at in range(len(builder.text))]
    for at, order in enumerate(orders):
        flip(manifest_of(order.path), at)
    assert [at for at, pair in enumerate(both(page, orders)) if OK in pair] == []


def test_damage_is_placed(page):
    paths = [save(sealed(), name) for name in ("changed", "short", "long")]
    flip(paths[0], 1500, 4999)
    paths[1].write_bytes(sealed().content[:3500])
    paths[2].write_bytes(sealed().content + b"x")
    results = page.check_all([Order(path, expect=sealed().receipt) for path in paths])
    assert {each["verdict"] for each in results} == {BAD}
    assert [each["states"] for each in results[:2]] == [
        ["proved", "changed", "proved", "proved", "changed"],
        ["proved", "proved", "proved", "missing", "missing"],
    ]


@pytest.mark.parametrize(
    "kind",
    [
        "ED25519",
        "EC -pkeyopt ec_paramgen_curve:P-256",
        "EC -pkeyopt ec_paramgen_curve:P-384",
        "RSA -pkeyopt rsa_keygen_bits:2048",
        "RSA-PSS -pkeyopt rsa_keygen_bits:3072",
    ],
)
def test_each_kind_of_key_in_each_kind_of_file(page, kind):
    openssl("genpkey", "-algorithm", *kind.split(), "-out", "key.pem")
    openssl("pkey", "-in", "key.pem", "-pubout", "-out", "key.pub")
    openssl("pkey", "-in", "key.pem", "-pubout", "-outform", "DER", "-out", "key.der")
    openssl("req", "-x509", "-key", "key.pem", "-subj", "/CN=Ward 7", "-out", "key.crt")
    openssl("x509", "-in", "key.crt", "-outform", "DER", "-out", "key.cer")
    for name, again in SAVES.items():
        Path(name).write_bytes(again(Path("key.crt").read_text()))
    path, names = seal("--key=key.pem"), ["key.pub", "key.der", "key.crt", "key.cer", *SAVES]
    assert agree(page, [Order(path, [name]) for name in names]) == {OK}
    assert agree(page, [Order(path, [key_of(claims.FORGER)])]) == {BAD}


def test_what_was_released(page):
    orders = []
    for listing in sorted(RELEASED.glob("format-*/expected.jsonl")):
        for case in map(json.loads, listing.read_text().splitlines()):
            path, report = listing.parent / case["arguments"][0], case["report"]
            if report["covers"] == "file":
                orders.append(Order(path, [], report["receipt"], "--excerpt" in case["arguments"]))
    assert agree(page, orders) == {OK, OPEN}


def test_what_it_cannot_check_it_refuses(page):
    shutil.copytree(RELEASED / "format-1", ".", dirs_exist_ok=True)
    shutil.copy("call.frames.tkm", "call.mkv.tkm")
    shutil.copy("set/part0.mp4.tks", "call.ts.tkm")
    Path("empty").touch()
    orders = [Order(Path(name)) for name in ("call.mkv", "call.ts", "raw.mkv", "empty")]
    orders += [Order(Path("plain.ts"), ["plain.ts"]), Order(Path("plain.ts"), expect="abc")]
    assert {each["verdict"] for each in page.check_all(orders)} == {"unreadable"}


@pytest.mark.parametrize("name", ["sealed.mkv", "rewritten.mp4", "plain.ts", "excerpt.mkv"])
def test_carriers(page, name):
    original = Path(shutil.copy(RELEASED / "format-1" / name, "."))
    succeed("keygen", "clinic")
    succeed("seal", "--key=clinic.pem", original)
    if name == "excerpt.mkv":
        shutil.copy(RELEASED / "format-1" / f"{name}.tkm", ".")
    succeed("embed", original, "-o", "sent")
    content, lines = Path("sent").read_bytes(), manifest_of(original).read_bytes()
    assert agree(page, [Order(Path("sent"), takes_excerpt=True)]) == {OK}

    start, orders = original.stat().st_size, []
    places = [*range(30, 60), *range(start, start + 60), *range(start, len(content), 97)]
    for place in {*places, *range(len(content) - 60, len(content))}:
        orders.append(Order(Path(f"{place}.flipped"), takes_excerpt=True))
        orders[-1].path.write_bytes(content)
        flip(orders[-1].path, place)
    for way, hide in HIDING.items():
        orders.append(Order(Path(way), takes_excerpt=True))
        orders[-1].path.write_bytes(embed(original.read_bytes(), hide(lines)))
    refused_by_both(page, orders)
