"""`verify` with an untouched file: manifests that are forged, broken or of another kind."""

import base64
import codecs
import json
import random

import pytest
from reference import verifier
from reference.manifest import ABSENT, Builder, top_of
from support import (
    flip,
    judge,
    manifest_of,
    save,
    sealed,
    span,
    treekeccak,
    unsealed,
    verdicts_by_path,
)

WRONG_HASH = "ab" * 32
WRITERS = {
    "segment": lambda builder, **fields: builder.segment(b"data", **fields),
    "rewrite": lambda builder, **fields: builder.rewrite(1, {1010: b"patch"}, **fields),
    "seal": Builder.seal,
    "signature": Builder.sign,
}
REQUIRED = {
    "segment": ["type", "prev", "index", "offset", "size", "digest"],
    "rewrite": ["prev", "index", "digest", "changed", "rest"],
    "seal": ["prev", "segments", "size", "top", "ending"],
    "signature": ["prev", "algorithm", "key", "value"],
}
# Each is the last line of a manifest that has two good segments before it.
BAD_LINES = [
    *(
        (kind, {name: bad})
        for kind in REQUIRED
        for name in REQUIRED[kind]
        for bad in (ABSENT, True)
    ),
    *(("segment", {"index": bad}) for bad in (1, 3, -2, "2", 2.0, None)),
    *(("segment", {"offset": bad}) for bad in (0, 1999, 2001, 2**53, 2**64 + 2000)),
    *(("segment", {"size": bad}) for bad in (0, -4, 2**30 + 1, 2**32 + 4)),
    *(("segment", {"digest": bad}) for bad in ("", "ab" * 31, "ab" * 33, "zz" * 32)),
    ("segment", {"start_us": 0}),
    ("segment", {"end_us": 5}),
    ("segment", {"start_us": "0", "end_us": 5}),
    ("segment", {"start_us": None, "end_us": None}),
    ("segment", {"start_us": 0, "end_us": 2**53}),
    ("rewrite", {"index": 2}),
    ("rewrite", {"index": 2**32 + 1}),
    *(
        ("rewrite", {"changed": bad})
        for bad in ([[999, 5]], [[1996, 5]], [[10, 5]], [[1010, 2**53 - 1]], [[1010, -1]])
    ),
    *(
        ("rewrite", {"changed": bad})
        for bad in ([1010, 5], [[1010]], [[1010, 5, 0]], [["1010", 5]])
    ),
    *(("seal", {"segments": bad}) for bad in (1, 3)),
    *(("seal", {"size": bad}) for bad in (1999, 2001)),
    ("seal", {"top": WRONG_HASH}),
    ("seal", {"top": unsealed(2).top.upper()}),
    ("seal", {"top": unsealed(2).top + "\0"}),
    ("seal", {"ending": "crashed"}),
    ("seal", {"ending": "eos\0"}),
    ("seal", {"prev": WRONG_HASH}),
    *(("signature", {"value": bad}) for bad in ("", "!", base64.b64encode(bytes(64)).decode())),
    *(("signature", {"key": bad}) for bad in ("", "AAAA")),
    ("signature", {"algorithm": "ecdsa-p256-sha256"}),
]


def describe(value):
    if not isinstance(value, dict):
        return None
    return ",".join(f"{n}={'absent' if v is ABSENT else repr(v)[:24]}" for n, v in value.items())


def assert_at_fault(builder):
    report = judge(save(builder), "modified")
    assert report["faults"] != []
    return report


def assert_refused(builder, name):
    path = save(builder)
    assert name in judge(path, "unreadable")["error"]
    done = treekeccak("verify", path)
    assert (done.stdout, name in done.stderr) == ("consult.mkv: UNREADABLE\n", True)


@pytest.mark.parametrize("kind", WRITERS)
def test_the_lines_below_are_good_until_spoilt(kind):
    builder = unsealed(2)
    WRITERS[kind](builder)
    assert judge(save(builder), "intact" if kind == "seal" else "incomplete")["faults"] == []


@pytest.mark.parametrize(("kind", "fields"), BAD_LINES, ids=describe)
def test_line_that_breaks_the_rules(kind, fields):
    builder = unsealed(2)
    WRITERS[kind](builder, **fields)
    assert_at_fault(builder)


@pytest.mark.parametrize("name", ["version", "tree", "covers", "recording", "created"])
@pytest.mark.parametrize("bad", [ABSENT, True], ids=["absent", "ill-typed"])
def test_header_that_breaks_the_rules(name, bad):
    assert_at_fault(sealed(**{name: bad}))


@pytest.mark.parametrize("kind", ["header", "segment", "rewrite", "seal"])
def test_nothing_of_the_recording_follows_the_seal(kind):
    builder = sealed()
    content = builder.content
    (WRITERS | {"header": Builder.header})[kind](builder)
    builder.content = content
    assert_at_fault(builder)


def test_second_header():
    builder = unsealed()
    builder.header()
    builder.seal()
    assert_at_fault(builder)


@pytest.mark.parametrize(
    "members",
    ['"a":1,"a":1', '"a":1,"\\u0061":2', '"type":"remark"', '"a":[{"b":1,"b":2}]'],
    ids=["same", "escaped", "type", "nested"],
)
def test_duplicate_keys(members):
    builder = sealed()
    builder.add_text('{"type":"remark",' + members + ',"prev":"PREV"}')
    assert_at_fault(builder)


def test_top_over_digests_that_were_rewritten():
    builder = unsealed()
    stale = top_of(builder.segments)
    builder.rewrite(0, {0: b"patch"})
    builder.seal(top=stale)
    assert_at_fault(builder)


CHAIN_EDITS = {
    "removed": lambda lines: lines[:2] + lines[3:],
    "repeated": lambda lines: lines[:3] + lines[2:],
    "swapped": lambda lines: [*lines[:2], lines[3], lines[2], *lines[4:]],
    "retimed": lambda lines: [
        line.replace('"end_us":4000000', '"end_us":4000001') for line in lines
    ],
    "backdated": lambda lines: [lines[0].replace("2026", "2025"), *lines[1:]],
    "respaced": lambda lines: [*lines[:2], lines[2].replace(",", ", "), *lines[3:]],
    "garbled": lambda lines: [*lines[:2], lines[2][:40], *lines[3:]],
}


@pytest.mark.parametrize("edit", CHAIN_EDITS)
def test_broken_chain_does_not_stop_the_check_of_the_file(edit):
    builder = sealed()
    builder.lines = CHAIN_EDITS[edit](builder.lines)
    assert_at_fault(builder)
    path = save(builder)
    flip(path, 4500)
    damaged = judge(path, "modified")["damaged"]
    assert [each for each in damaged if each["kind"] == "differs"] == [span("differs", 4)]


def test_random_edits_get_the_verdict_of_the_model():
    builder, rng, expected = unsealed(2), random.Random(1), {}
    builder.rewrite(0, {8: b"patch"})
    builder.seal()
    for number in range(300):
        text = bytearray(builder.text.encode())
        at = rng.randrange(len(builder.lines[0]) + 1, len(text))
        text[at : at + rng.choice([0, 1, 1, 20])] = rng.choice(
            [b"", *(bytes([c]) for c in b'0a"{}[,:\\ \n\0\xff')]
        )
        path = save(builder, f"edited/{number:03}")
        manifest_of(path).write_bytes(text)
        expected[str(path)] = verifier.verify(builder.content, bytes(text)).verdict
    assert verdicts_by_path("edited") == expected


def test_signers_are_listed_once():
    builder = unsealed()
    for seed in (b"a", b"b", b"a"):
        builder.sign(seed * 32)
    keys = [json.loads(line)["key"] for line in builder.lines[-3:-1]]
    assert sorted(judge(save(builder), "incomplete")["signers"]) == sorted(keys)


def test_signature_moved_to_another_line():
    builder = unsealed()
    builder.sign()
    value = json.loads(builder.lines[-1])["value"]
    builder.seal()
    builder.sign(value=value)
    assert len(assert_at_fault(builder)["faults"]) == 1


def test_signature_of_an_unknown_algorithm_is_not_wrong():
    builder = sealed()
    builder.sign(algorithm="ml-dsa-87", value="AAAA")
    assert judge(save(builder), "intact")["signers"] == []


def test_unknown_fields_are_ignored():
    builder = unsealed(camera={"name": "é\0", "gain": [-1.5e3, None]})
    builder.segment(b"data", critical=True)
    builder.seal(signed_off=False)
    assert judge(save(builder), "intact")["notes"] == []


@pytest.mark.parametrize("fields", [{}, {"critical": False}], ids=describe)
def test_unknown_type_stays_in_the_chain_and_is_mentioned(fields):
    builder = unsealed()
    builder.add({"type": "weather"}, **fields)
    receipt = builder.seal()
    builder.add({"type": "weather"}, **fields)
    report = judge(save(builder), "intact")
    assert ("weather" in " ".join(report["notes"]), report["receipt"]) == (True, receipt)
    del builder.lines[-3]
    assert_at_fault(builder)


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ({"version": 77}, "77"),
        ({"covers": "smells"}, "smells"),
        ({"tree": "blake9-h6-d4-b4352"}, "blake9"),
        ({}, "redaction"),
    ],
    ids=["version", "covers", "sponge", "critical"],
)
def test_refused_by_name_once_the_chain_is_checked(header, name):
    builder = sealed(**header)
    if not header:
        builder.add({"type": "redaction", "critical": True})
    assert_refused(builder, name)
    del builder.lines[2]
    assert_at_fault(builder)


def test_rules_of_this_version_are_not_applied_to_another():
    builder = Builder(version=77, tree=ABSENT)
    builder.add({"type": "segment", "span": "all of it"})
    assert_refused(builder, "77")


@pytest.mark.parametrize(
    "text",
    [
        *(b"", b"\n \n", b"hello\n", b"[]\n", b"{}\n", bytes(4096), codecs.BOM_UTF16_LE + b"{"),
        sealed(format="other").text.encode(),
        sealed().text[:50].encode(),
    ],
    ids=["empty", "blank", "prose", "array", "object", "zeros", "utf-16", "format", "torn"],
)
def test_not_a_manifest(text):
    path = save(sealed())
    manifest_of(path).write_bytes(text)
    assert "consult.mkv.tkm" in judge(path, "unreadable")["error"]
