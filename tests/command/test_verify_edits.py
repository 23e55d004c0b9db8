"""No edit of one field or line of a manifest gets a changed file past `verify`."""

import json
import os
import shutil
from pathlib import Path

import pytest
from manifests import compact
from reference.frames import FramesBuilder
from reference.manifest import ABSENT, Builder, receipt_of
from support import (
    SEGMENT_SIZE,
    extend,
    flip,
    noise,
    save,
    save_set,
    sealed,
    treekeccak,
    unsealed,
    verdicts_by_path,
    verify,
    verify_many,
)

SEGMENTS = 3
HARMLESS = "line 2 end_us = 0"
BLANKS = [ABSENT, None, "", 0, [], {}, False, True]
BLANK_LINES = ["", "{}", "[]", "null", "0", '""', "\0" * 40]


def plain():
    return sealed(SEGMENTS)


def rewritten():
    """The changed bytes lie in the patches, which a manifest that has lost its seal may excuse."""
    builder = unsealed(SEGMENTS - 1)
    builder.rewrite(1, {SEGMENT_SIZE: b"patch"})
    extend(builder, 1)
    builder.rewrite(0, {0: b"first"})
    builder.rewrite(0, {0: b"again", 500: b"patch"})
    builder.seal()
    return builder


def signed():
    builder = unsealed(SEGMENTS)
    builder.sign()
    builder.seal()
    builder.sign()
    return builder


def frames():
    builder = FramesBuilder()
    for index in range(SEGMENTS):
        builder.frames("video/raw GRAY8 25x40", [noise(SEGMENT_SIZE, index)], start_us=0, end_us=1)
    builder.seal()
    return builder


def retyped(value):
    others = [[value], {"value": value}, json.dumps(value)]
    if isinstance(value, int):
        return [*others, float(value), -value - 1]
    return [*others, 1, value.upper()] if isinstance(value, str) else [*others, [[]], [[0, 0]]]


def edits(lines):
    """Yields a name for each edit, the number of the line, and what takes its place."""
    for number, line in enumerate(lines):
        fields = json.loads(line)
        for text in [*BLANK_LINES, f"[{line}]", json.dumps(line), line[:-1]]:
            yield f"line {number} = {text[:20]!r}", number, text
        types = ["header", "segment", "rewrite", "seal", "signature", "part", "close", "remark"]
        for name, value in fields.items():
            for other in BLANKS + retyped(value) + (types if name == "type" else []):
                kept = {k: v for k, v in (fields | {name: other}).items() if v is not ABSENT}
                shown = "absent" if other is ABSENT else repr(other)
                yield f"line {number} {name} = {shown}", number, compact(kept)


def rechained(lines, edited):
    """As a forger would: the lines after the edited one get new links and no signatures."""
    forger = Builder()
    forger.lines, forger.receipt = [], ABSENT
    for number, line in enumerate(lines):
        if number <= edited:
            forger.lines.append(line)
            if has_receipt(line):
                forger.receipt = receipt_of(line)
        elif '"signature"' not in line:
            forger.add({name: value for name, value in json.loads(line).items() if name != "prev"})
    return forger.lines


def has_receipt(line):
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


@pytest.mark.parametrize("chain", ["broken", "rebuilt"])
@pytest.mark.parametrize("make", [plain, rewritten, signed, frames])
def test_never_intact(make, chain):
    builder = make()
    assert verify(save(builder))["verdict"] == "intact"
    files = [Path("consult.mkv")]
    for segment in range(SEGMENTS):
        content = bytearray(builder.content)
        content[segment * SEGMENT_SIZE + 1] ^= 1
        files.append(Path(f"changed-{segment}"))
        files[-1].write_bytes(content)

    Path("cases").mkdir()
    cases = {}
    for name, number, text in edits(builder.lines):
        lines = [*builder.lines[:number], text, *builder.lines[number + 1 :]]
        manifest = "\n".join(rechained(lines, number) if chain == "rebuilt" else lines)
        for file in files if name == HARMLESS else files[1:]:
            path = Path("cases", str(len(cases)))
            path.hardlink_to(file)
            Path(f"{path}.tkm").write_text(manifest)
            cases[str(path)] = (name, file)

    reports = verify_many("cases")
    assert len(reports) == len(cases)
    passed = [cases[each["path"]] for each in reports if each["verdict"] == "intact"]
    assert [case for case in passed if case[1] != files[0]] == []

    # With the true file, one edit must pass just where the chain was rebuilt. If it did not, a
    # broken link would be hiding whatever else the rules miss.
    assert ((HARMLESS, files[0]) in passed) == (chain == "rebuilt")


@pytest.mark.parametrize("chain", ["broken", "rebuilt"])
def test_set_is_never_intact(chain):
    builder = save_set("parts/0.mp4.tks", ["0.mp4", "1.mp4"])
    assert treekeccak("verify", "parts").returncode == 0
    Path("parts/0.mp4.tks").unlink()
    flip(Path("parts/1.mp4"), 50)

    cases = {}
    for name, number, text in edits(builder.lines):
        lines = [*builder.lines[:number], text, *builder.lines[number + 1 :]]
        path = shutil.copytree("parts", Path(str(len(cases))), copy_function=os.link) / "0.mp4.tks"
        path.write_text("\n".join(rechained(lines, number) if chain == "rebuilt" else lines))
        cases[str(path)] = name

    verdicts = verdicts_by_path(*cases)
    assert [name for path, name in cases.items() if verdicts[path] == "intact"] == []
