"""samples/verify.py reaches the verdicts of the command, with none of its code."""

import ast
import contextlib
import functools
import io
import json
import os
import random
import re
import runpy
import shutil
import sys
from pathlib import Path
from unittest import mock

import pytest
from reference.manifest import ABSENT, Builder, receipt_of
from reference.tree import Tree
from support import (
    EXIT_STATUS,
    TESTS,
    VECTORS,
    flip,
    gstreamer_env,
    manifest_of,
    pattern,
    read_manifest,
    run,
    save,
    sealed,
    tree_vectors,
    treekeccak,
    unsealed,
    verify,
)
from test_resaved import SAVES
from test_verify_manifest import BAD_LINES, CHAIN_EDITS, WRITERS, describe

SAMPLE = TESTS.parent / "samples" / "verify.py"
VERDICTS = {status: verdict for verdict, status in EXIT_STATUS.items()}


@functools.cache
def program():
    """The sample's globals. It hashes every empty leaf, so its digests are remembered here."""
    names = runpy.run_path(str(SAMPLE))["main"].__globals__
    tree_hash = functools.cache(names["tree_hash"])
    names["tree_hash"] = lambda data: tree_hash(bytes(data))
    return names


def sample(*arguments):
    """Its verdict and all that it printed, from within this process, which is faster."""
    output = io.StringIO()
    program()["faults"].clear()
    with (
        mock.patch.object(sys, "argv", ["verify.py", *map(str, arguments)]),
        contextlib.redirect_stdout(output),
    ):
        verdict = VERDICTS[program()["main"]()]
    return verdict, output.getvalue()


def agree(path, verdict, kept=None):
    """What the sample printed, having checked that it and the command both reach `verdict`."""
    found, output = sample(path, *([kept] if kept else []))
    assert (found, output.splitlines()[-1]) == (verdict, verdict.upper()), output
    assert verify(path, *(["--expect", kept] if kept else []))["verdict"] == verdict
    return output


def differing(output):
    return [int(index) for index in re.findall(r"^segment (\d+) differs", output, re.MULTILINE)]


def test_it_imports_only_the_standard_library():
    nodes = list(ast.walk(ast.parse(SAMPLE.read_text())))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    assert "hashlib" in modules and modules <= sys.stdlib_module_names


def test_tree_vectors():
    expected = tree_vectors()["shake256-h6-d4-b4352"]
    tree_hash = runpy.run_path(str(SAMPLE))["tree_hash"]
    assert {length: tree_hash(pattern(length)) for length in expected} == expected


@pytest.mark.parametrize("name", ["pattern.tkm", "pattern-signed.tkm"])
def test_manifest_vectors_with_a_copy_in_an_isolated_python(name):
    path, alone = Path("pattern"), [sys.executable, "-I", "-S", shutil.copy(SAMPLE, ".")]
    path.write_bytes(pattern(2_500_000))
    shutil.copy(VECTORS / name, manifest_of(path))
    (seal,) = read_manifest(VECTORS / name, "seal")
    done = run([*alone, path, seal["top"]])
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "INTACT")
    assert ("'signature' were not checked" in done.stdout) == ("signed" in name)
    flip(path, 0, 2_499_999)
    done = run([*alone, path])
    assert (done.returncode, differing(done.stdout)) == (1, [0, 2])


@pytest.mark.parametrize("muxer", ["matroskamux", "mp4mux"])
def test_a_real_recording_whole_cut_back_and_damaged(muxer):
    path = Path("consult")
    pipeline = (
        "videotestsrc num-buffers=90 ! video/x-raw,format=I420,width=160,height=120 ! "
        f"x264enc speed-preset=ultrafast key-int-max=15 ! h264parse ! {muxer} ! "
        f"treekeccaksink location={path} backend=cpu segment-duration=500000000"
    )
    assert run(["gst-launch-1.0", *pipeline.split()], env=gstreamer_env()).returncode == 0
    lines = read_manifest(manifest_of(path))
    assert "rewrite" in {line["type"] for line in lines}
    for kept in (None, lines[-1]["top"], lines[-1]["receipt"].upper()):
        agree(path, "intact", kept)
    for line in lines[:-1]:
        agree(path, "incomplete", line["receipt"])

    manifest_of(path).write_bytes(manifest_of(path).read_bytes()[:-30])
    assert "torn" in agree(path, "incomplete")
    agree(path, "modified", lines[-1]["receipt"])
    agree(path, "modified", lines[-1]["top"])
    segments = [line for line in lines if line["type"] == "segment"]
    flip(path, *(segments[index]["offset"] + 100 for index in (2, 4)))
    assert differing(agree(path, "modified")) == [2, 4]


@pytest.mark.parametrize(
    ("seal", "size", "verdict", "damaged"),
    [
        (True, 5001, "modified", []),
        (True, 3999, "modified", [3, 4]),
        (False, 5001, "incomplete", []),
        (False, 4999, "modified", [4]),
    ],
)
def test_file_of_another_size(seal, size, verdict, damaged):
    path = save(sealed() if seal else unsealed())
    os.truncate(path, size)
    assert differing(agree(path, verdict)) == damaged


@pytest.mark.parametrize(
    ("then", "offset", "verdict"),
    [
        (None, 1502, "incomplete"),
        ("signature", 1502, "incomplete"),
        (None, 1505, "modified"),
        (None, 2502, "modified"),
        ("segment", 1502, "modified"),
        ("rewrite", 1502, "modified"),
        ("seal", 1502, "modified"),
    ],
)
def test_only_a_rewrite_in_flight_excuses_its_ranges(then, offset, verdict):
    builder = unsealed()
    builder.rewrite(1, {1500: b"patch"})
    if then:
        WRITERS[then](builder)
    path = save(builder)
    flip(path, offset)
    agree(path, verdict)


@pytest.mark.parametrize("kept", ["receipt", "top"])
def test_forged_file_with_a_fresh_manifest(kept):
    forged = unsealed()
    forged.rewrite(2, {2000: b"forged"})
    forged.seal()
    assert "forgery goes unnoticed" in agree(save(forged), "intact")
    agree(save(forged), "modified", getattr(sealed(), kept))
    agree(save(forged), "incomplete", receipt_of(sealed().lines[-2]))


@pytest.mark.parametrize(("kind", "fields"), BAD_LINES, ids=describe)
def test_line_that_breaks_the_rules(kind, fields):
    builder = unsealed(2)
    WRITERS[kind](builder, **fields)
    is_only_wrong = kind == "signature" and all(type(each) is str for each in fields.values())
    is_odd = any(odd in builder.lines[-1] for odd in ("\\u0000", "90071992547", "18446744073"))
    verdict = "incomplete" if is_only_wrong else "unreadable" if is_odd else "modified"
    assert sample(save(builder))[0] == verdict


@pytest.mark.parametrize(
    "fields",
    [
        *({name: bad} for name in ("version", "tree", "covers") for bad in (ABSENT, True)),
        {"version": 1.0},
        {"recording": "visit"},
        {"created": "2026-12-25T25:00:00Z"},
        {"created": "2026-12-25T09:00:00"},
        {"prev": "none"},
        {"type": "remark"},
    ],
    ids=describe,
)
def test_header_that_breaks_the_rules(fields):
    assert sample(save(sealed(**fields)))[0] == "modified"
    assert verify("consult.mkv")["verdict"] == "modified"


def test_a_day_that_does_not_exist():
    assert sample(save(sealed(created="2026-02-30T09:00:00Z")))[0] == "unreadable"


@pytest.mark.parametrize("kind", ["header", "segment", "rewrite", "seal"])
def test_nothing_of_the_recording_follows_the_seal(kind):
    builder = sealed()
    content = builder.content
    (WRITERS | {"header": Builder.header})[kind](builder)
    builder.content = content
    agree(save(builder), "modified")


@pytest.mark.parametrize("edit", CHAIN_EDITS)
def test_broken_chain_does_not_stop_the_check_of_the_file(edit):
    builder = sealed()
    builder.lines = CHAIN_EDITS[edit](builder.lines)
    agree(save(builder), "modified")
    flip(Path("consult.mkv"), 4500)
    assert differing(agree("consult.mkv", "modified")) == [4]


ODD_MEMBERS = {
    "duplicate": ('"a":1,"\\u0061":2', "modified"),
    "nested": ('"a":' + "[" * 14 + "]" * 14, "intact"),
    "brackets-in-a-string": ('"a":"\\"' + "[" * 20 + '"', "intact"),
    "non-ascii": ('"a":"é🎥\\u00e9","b":-1.5', "intact"),
    "critical-false": ('"critical":false', "intact"),
    "critical-null": ('"critical":null', "modified"),
    "false-receipt": ('"receipt":"' + "ab" * 32 + '"', "intact"),
}


@pytest.mark.parametrize("name", ODD_MEMBERS)
def test_odd_line_after_the_seal(name):
    members, verdict = ODD_MEMBERS[name]
    builder = sealed()
    builder.add_text('{"type":"remark",' + members + ',"prev":"PREV"}')
    agree(save(builder), verdict)
    agree(save(builder), "modified", "ab" * 32)


@pytest.mark.parametrize("form", SAVES)
def test_manifest_that_was_saved_again(form):
    builder = sealed()
    path = save(builder)
    manifest_of(path).write_bytes(SAVES[form](builder.text))
    agree(path, "intact", builder.receipt)


@pytest.mark.parametrize(
    ("header", "line", "name"),
    [
        ({"version": 77}, None, "version 77"),
        ({"covers": "frames"}, None, "frames"),
        ({"covers": "set"}, None, "set"),
        ({"tree": Tree.parse("turboshake128").name}, None, "turboshake128"),
        ({"tree": "shake256-h2-d4-b136"}, None, "shake256-h2-d4-b136"),
        ({}, {"type": "redaction\x1b", "critical": True}, "redaction\\x1b"),
        ({}, {"type": "excerpt", "critical": True, "header": 1, "first": 1, "last": 4}, "excerpt"),
    ],
)
def test_refused_by_name_once_the_chain_is_checked(header, line, name):
    builder = sealed(**header)
    if line:
        builder.add(line)
    verdict, output = sample(save(builder))
    assert (verdict, name in output) == ("unreadable", True)
    del builder.lines[2]
    assert sample(save(builder))[0] == "modified"


DISPUTED_MEMBERS = {
    "nested-17": '"a":' + "[" * 16 + "1,1" + "]" * 16,
    "nested-and-torn": '"a":' + "[" * 5000,
    "long": '"a":"' + "é" * 2**19 + '"',
    "large-integer": '"a":[1,' + "9" * 20 + "]",
    "large-real": '"a":1e999',
    "not-a-number": '"a":NaN',
    "half-a-character": '"a":"\\uD800"',
    "null-after-a-number": '"a":1\0',
    "null-in-a-key": '"\\u0000":1',
}


@pytest.mark.parametrize("name", DISPUTED_MEMBERS)
def test_what_parsers_disagree_about_is_refused(name):
    members = DISPUTED_MEMBERS[name]
    builder = sealed()
    builder.add_text('{"type":"remark",' + members + ',"prev":"PREV"}')
    assert sample(save(builder))[0] == "unreadable"


@pytest.mark.parametrize("text", [None, b"", b"hello\n", b"[]\n", b"{}\n", bytes(9)], ids=repr)
def test_not_a_manifest(text):
    path = save(sealed())
    manifest_of(path).unlink() if text is None else manifest_of(path).write_bytes(text)
    agree(path, "unreadable")


@pytest.mark.parametrize("more", [[""], ["abc"], ["ab" * 32, "ab" * 32]], ids=str)
def test_wrong_usage_is_never_taken_for_no_receipt(more):
    verdict, output = sample(save(sealed()), *more)
    assert (verdict, "RECEIPT_OR_TOP" in output) == ("unreadable", True)


def test_random_edits_with_and_without_a_new_chain_get_the_verdict_of_the_command():
    builder, rng, found = unsealed(2), random.Random(2), {}
    builder.rewrite(0, {8: b"patch"})
    builder.seal()
    builder.add({"type": "remark", "list": [1, {"a": "b"}]})
    for number in range(600):
        lines = [line.encode() for line in builder.lines]
        edited = rng.randrange(len(lines))
        at, new = rng.randrange(len(lines[edited])), rng.choice(b'019aeZ-."{}[],:\\ \n\0\xff')
        rest = lines[edited][at + rng.choice([0, 1, 1, 20]) :]
        lines[edited] = lines[edited][:at] + bytes([new] * rng.randrange(2)) + rest
        for later in range(edited + 1, len(lines) if number % 4 else 0):
            receipt = receipt_of(lines[later - 1].decode(errors="replace"))
            lines[later] = lines[later][:-66] + receipt.encode() + b'"}'
        path = save(builder, f"edited/{number:03}")
        manifest_of(path).write_bytes(b"\n".join(lines))
        found[str(path)] = sample(path)[0]

    reports = map(json.loads, treekeccak("verify", "--json", "edited").stdout.splitlines())
    expected = {report["path"]: report["verdict"] for report in reports}
    assert set(expected.values()) >= {"intact", "modified", "incomplete"}
    # The sample knows less, so it may refuse what the command can judge.
    judged = {path: verdict for path, verdict in found.items() if verdict != "unreadable"}
    assert len(judged) > 0.8 * len(found)
    assert judged == {path: expected[path] for path in judged}
