"""samples/verify.py reaches the verdicts of the command, with none of its code."""

import ast
import contextlib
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
from launching import launch
from manifests import BAD_LINES, CHAIN_EDITS, SAVES, WRITERS, continued_after_its_seal, describe
from reference.manifest import receipt_of
from support import (
    EXIT_STATUS,
    TESTS,
    VECTORS,
    flip,
    manifest_of,
    pattern,
    read_manifest,
    run,
    save,
    sealed,
    tree_vectors,
    unsealed,
    verdicts_by_path,
    verify,
)

SAMPLE = TESTS.parent / "samples" / "verify.py"
VERDICTS = {status: verdict for verdict, status in EXIT_STATUS.items()}


def sample(*arguments):
    """Its verdict and all that it printed, from within this process, which is faster."""
    output = io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["verify.py", *map(str, arguments)]),
        contextlib.redirect_stdout(output),
        pytest.raises(SystemExit) as ending,
    ):
        runpy.run_path(str(SAMPLE), run_name="__main__")
    return VERDICTS[ending.value.code], output.getvalue()


def assert_not_passed(path):
    """It knows less than the command, so it may refuse what that calls modified."""
    assert sample(path)[0] in ("modified", "unreadable")


def agree(path, verdict, kept=None):
    """What the sample printed, having checked that it and the command both reach `verdict`."""
    found, output = sample(path, *([kept] if kept else []))
    assert (found, output.splitlines()[-1]) == (verdict, verdict.upper()), output
    assert verify(path, *(["--expect", kept] if kept else []))["verdict"] == verdict
    return output


def differing(output):
    found = re.search(r"differ: (.*)", output)
    return json.loads(found[1]) if found else []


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
    flip(path, 0, 2_499_999)
    done = run([*alone, path])
    assert (done.returncode, differing(done.stdout)) == (1, [0, 2])


@pytest.mark.parametrize("muxer", ["matroskamux", "mp4mux"])
def test_a_real_recording_whole_cut_back_and_damaged(muxer):
    path = Path("consult")
    launch(
        "videotestsrc num-buffers=90 ! video/x-raw,format=I420,width=160,height=120 ! "
        f"x264enc speed-preset=ultrafast key-int-max=15 ! h264parse ! {muxer} ! "
        f"treekeccaksink location={path} backend=cpu segment-duration=500000000"
    )
    lines = read_manifest(manifest_of(path))
    assert "rewrite" in {line["type"] for line in lines}
    for kept in (None, lines[-1]["top"], lines[-1]["receipt"].upper()):
        agree(path, "intact", kept)
    for line in lines[:-1]:
        agree(path, "incomplete", line["receipt"])

    manifest_of(path).write_bytes(manifest_of(path).read_bytes()[:-30])
    agree(path, "incomplete")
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
    agree(save(forged), "intact")
    agree(save(forged), "modified", getattr(sealed(), kept))
    agree(save(forged), "incomplete", receipt_of(sealed().lines[-2]))


@pytest.mark.parametrize(
    ("kind", "fields"), [each for each in BAD_LINES if each[0] != "signature"], ids=describe
)
def test_line_that_breaks_the_rules(kind, fields):
    builder = unsealed(2)
    WRITERS[kind](builder, **fields)
    assert_not_passed(save(builder))


@pytest.mark.parametrize("kind", ["header", "segment", "rewrite", "seal"])
def test_nothing_of_the_recording_follows_the_seal(kind):
    agree(save(continued_after_its_seal(kind)), "modified")


@pytest.mark.parametrize("edit", CHAIN_EDITS)
def test_broken_chain(edit):
    builder = sealed()
    builder.lines = CHAIN_EDITS[edit](builder.lines)
    assert_not_passed(save(builder))


@pytest.mark.parametrize("form", SAVES)
def test_manifest_that_was_saved_again(form):
    builder = sealed()
    path = save(builder)
    manifest_of(path).write_bytes(SAVES[form](builder.text))
    agree(path, "intact", builder.receipt)


@pytest.mark.parametrize(
    "header",
    [{"version": 2}, {"covers": "frames"}, {"covers": "set"}, {"tree": "shake256-h2-d4-b136"}],
    ids=describe,
)
def test_other_manifests_are_refused(header):
    verdict, output = sample(save(sealed(**header)))
    assert (verdict, "is known here" in output) == ("unreadable", True)


@pytest.mark.parametrize(
    "members",
    [
        '"type":"excerpt","critical":true,"header":1,"first":1,"last":4',
        '"type":"remark"',
        '"type":"signature","algorithm":"a","key":"a","value":"a","value":"a"',
    ],
)
def test_other_lines_are_refused_by_name(members):
    builder = sealed()
    builder.add_text("{" + members + ',"prev":"PREV"}')
    verdict, output = sample(save(builder))
    assert (verdict, members in output) == ("unreadable", True)


@pytest.mark.parametrize("text", [None, b"", b"hello\n", b"[]\n", b"{}\n", bytes(9)], ids=repr)
def test_not_a_manifest(text):
    path = save(sealed())
    manifest_of(path).unlink() if text is None else manifest_of(path).write_bytes(text)
    agree(path, "unreadable")


@pytest.mark.parametrize("more", [[""], ["abc"], ["ab" * 32, "ab" * 32]], ids=str)
def test_a_bad_receipt_is_never_taken_for_none(more):
    assert sample(save(sealed()), *more)[0] in ("modified", "unreadable")


def test_random_edits_pass_only_where_the_command_passes_them():
    builder, rng, found = unsealed(2), random.Random(2), {}
    builder.rewrite(0, {8: b"patch"})
    builder.seal()
    for number in range(400):
        lines = [line.encode() for line in builder.lines]
        edited = rng.randrange(1, len(lines))
        at, new = rng.randrange(len(lines[edited])), rng.choice(b'019aeZ-."{}[],:\\ \n\0\xff')
        rest = lines[edited][at + rng.choice([0, 1, 1, 20]) :]
        lines[edited] = lines[edited][:at] + bytes([new] * rng.randrange(2)) + rest
        for later in range(edited + 1, len(lines) if number % 4 else 0):
            receipt = receipt_of(lines[later - 1].decode(errors="replace"))
            lines[later] = lines[later][:-66] + receipt.encode() + b'"}'
        path = save(builder, f"edited/{number:03}")
        manifest_of(path).write_bytes(b"\n".join(lines))
        found[str(path)] = sample(path)[0]

    expected = verdicts_by_path("edited")
    assert set(expected.values()) >= {"intact", "modified", "incomplete"}
    passed = {path: found[path] for path in found if found[path] in ("intact", "incomplete")}
    assert len(passed) > 10
    assert passed == {path: expected[path] for path in passed}
