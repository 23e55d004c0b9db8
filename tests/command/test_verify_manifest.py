"""`verify` with an untouched file: manifests that are forged, broken or of another kind."""

import codecs
import json
import random

import pytest
from manifests import BAD_LINES, CHAIN_EDITS, WRITERS, continued_after_its_seal, describe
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
    assert_at_fault(continued_after_its_seal(kind))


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
