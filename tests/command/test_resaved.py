"""Lists and manifests that other tools have saved again."""

import json
from pathlib import Path

import pytest
from manifests import SAVES, compact
from support import flip, judge, manifest_of, save, sealed, treekeccak, unsealed, verify

NAMES = ["a", "visite é 🎥", "back\\slash"]


REFORMATS = {
    "pretty": lambda lines: "\n".join(json.dumps(line, indent=2) for line in lines),
    "pretty-sorted": lambda lines: "\n".join(
        json.dumps(line, indent="\t", sort_keys=True) for line in lines
    ),
    "sorted": lambda lines: "\n".join(compact(line, sort_keys=True) for line in lines),
    "spaced": lambda lines: "\n".join(map(json.dumps, lines)),
    "joined": lambda lines: "".join(map(compact, lines)),
    "cr": lambda lines: "\r".join(map(compact, lines)),
    "array": compact,
    "array-pretty": lambda lines: json.dumps(lines, indent=2),
    "array-of-lines": lambda lines: "[\n  " + ",\n  ".join(map(compact, lines)) + "\n]",
    "array-of-lines-tight": lambda lines: "[" + ",\n".join(map(compact, lines)) + "]",
}


@pytest.mark.parametrize("form", SAVES)
def test_list_gives_the_same_results(form):
    for name in NAMES:
        Path(name).write_text(name)
    listing = treekeccak("sum", *NAMES).stdout
    flip(Path("a"), 0)
    # Long enough for characters to straddle the reader's buffers.
    done = treekeccak("sum", "--check", stdin=SAVES[form](listing * 400))
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stdout == "a: FAILED\nvisite é 🎥: OK\n\\back\\\\slash: OK\n" * 400


@pytest.mark.parametrize(("end", "cause"), [("  \n", "ends in a space"), ("\r", "CR alone")])
def test_list_that_could_mean_other_names_says_why_it_fails(end, cause):
    Path("a").write_text("a")
    listing = treekeccak("sum", "a", "a").stdout.replace("\n", end)
    done = treekeccak("sum", "--check", stdin=listing.encode())
    assert (done.returncode != 0, "OK" in done.stdout, cause in done.stderr) == (True, False, True)


@pytest.mark.parametrize("form", SAVES)
@pytest.mark.parametrize("verdict", ["intact", "modified", "incomplete"])
def test_signed_manifest_gives_the_same_report(form, verdict):
    builder = unsealed() if verdict == "incomplete" else sealed()
    builder.sign()
    path = save(builder)
    if verdict == "modified":
        flip(path, 2500)
    before = judge(path, verdict)
    manifest_of(path).write_bytes(SAVES[form](builder.text))
    assert verify(path) == before


@pytest.mark.parametrize("form", REFORMATS)
@pytest.mark.parametrize("remarks", [0, 200, 1100], ids=["short", "long", "over-1-mib"])
def test_reformatted_manifest_is_called_so(form, remarks):
    builder = unsealed(2)
    builder.rewrite(0, {8: b"patch"})
    for _ in range(remarks):
        builder.add({"type": "remark", "text": "x" * 1000})
    builder.seal()
    path = save(builder)
    manifest_of(path).write_text(REFORMATS[form]([json.loads(line) for line in builder.lines]))
    done = treekeccak("verify", path)
    assert done.returncode in (1, 2)
    assert "reformatted" in done.stdout + done.stderr


def test_jq_compact_changes_nothing_that_we_write(key):
    Path("clip").write_bytes(b"content")
    receipt = treekeccak("seal", "--key", key.path, "clip").stdout.split()[-1]
    lines = map(json.loads, Path("clip.tkm").read_text().splitlines())
    Path("clip.tkm").write_text("\n".join(compact(line, ensure_ascii=False) for line in lines))
    assert verify("clip", "--expect", receipt)["verdict"] == "intact"


def test_one_stray_comma_is_damage_and_the_rest_is_checked():
    builder = sealed()
    builder.lines[0] += ","
    report = verify(save(builder))
    assert (report["verdict"], report["intact_segments"]) == ("modified", 5)


@pytest.mark.parametrize("unit", [b"\x00\xdc", b"\x00\xd8"], ids=["low", "high"])
def test_a_lone_surrogate_damages_only_its_line(unit):
    builder = sealed()
    path, text = save(builder), builder.text.encode("utf-16")
    for tail in (unit, unit + b"x", unit * 100_000, b"x"):
        manifest_of(path).write_bytes(text + tail)
        judge(path, "intact")
    place = text.index("segment".encode("utf-16-le"), len(text) // 2)
    manifest_of(path).write_bytes(text[:place] + unit + text[place + 2 :])
    assert judge(path, "modified")["intact_segments"] > 0
