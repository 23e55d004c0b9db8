"""`seal`: a manifest for a file that exists."""

import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from reference.manifest import ABSENT, anchor_of, top_of
from reference.tree import DEFAULT_TREE, Tree
from support import (
    VECTORS,
    flip,
    judge,
    manifest_of,
    noise,
    pattern,
    read_manifest,
    save,
    sealed,
    snapshot,
    treekeccak,
)

FILE, MANIFEST = Path("clip.mp4"), Path("clip.mp4.tkm")


def seal(content, *arguments):
    FILE.write_bytes(content)
    done = treekeccak("seal", *arguments, FILE)
    assert done.returncode == 0, done
    assert FILE.read_bytes() == content
    return read_manifest(MANIFEST)


def sizes(lines):
    return [line["size"] for line in lines if line["type"] == "segment"]


def test_pattern_gives_the_vector(backend):
    def less_chain(lines):
        chain = ("prev", "receipt", "recording", "created", "anchor", "sealed_later")
        return [{name: line[name] for name in line if name not in chain} for line in lines]

    lines = seal(pattern(2_500_000), "--segment-size", 1_048_576, "--backend", backend)
    assert less_chain(lines) == less_chain(read_manifest(VECTORS / "pattern.tkm"))
    assert judge(FILE, "intact", "--backend", backend)["top"] == lines[-1]["top"]


@pytest.mark.parametrize("size", [255, 256, 257, 5000])
def test_anchors_are_those_of_the_model(size):
    content = noise(size) + bytes(size) + noise(size, 1)
    found = [line.get("anchor", ABSENT) for line in seal(content, "--segment-size", size)[1:-1]]
    assert found == [anchor_of(content[at : at + size]) for at in range(0, 3 * size, size)]


def test_header_has_a_fresh_identity_and_the_time():
    first, second = seal(b"x")[0], seal(b"x", "--force")[0]
    assert uuid.UUID(first["recording"]).version == 4
    assert first["recording"] != second["recording"]
    created = datetime.fromisoformat(first["created"])
    assert created.utcoffset() == timedelta(0)
    assert abs(datetime.now(UTC) - created) < timedelta(minutes=10)


def test_writes_ascii_lines_and_nothing_else():
    seal(noise(100))
    text = MANIFEST.read_bytes()
    assert (text.isascii(), text.count(b"\n"), text.count(b"\r"), text[-1:]) == (True, 3, 0, b"\n")
    assert sorted(snapshot()) == [str(FILE), str(MANIFEST)]


@pytest.mark.parametrize(
    ("option", "length", "expected"),
    [
        ("1", 3, [1, 1, 1]),
        ("1000", 2000, [1000, 1000]),
        ("1000", 2001, [1000, 1000, 1]),
        ("1K", 2000, [1024, 976]),
        ("2KiB", 2049, [2048, 1]),
        ("1M", 2**20 + 5, [2**20, 5]),
        ("1MiB", 2**20, [2**20]),
        ("1G", 10, [10]),
    ],
)
def test_segment_size(option, length, expected):
    assert sizes(seal(noise(length), "--segment-size", option)) == expected
    judge(FILE, "intact")


def test_default_segment_size(backend):
    assert sizes(seal(pattern(2**25 + 1), "--backend", backend)) == [2**25, 1]
    judge(FILE, "intact", "--backend", backend)


def test_many_small_segments_stay_in_order(backend):
    tree, content = Tree.parse("shake256-h2-d2-b136"), noise(700 * 1500)
    lines = seal(content, "--segment-size", 700, "--tree", tree.name, "--backend", backend)
    expected = [tree.digest(content[at : at + 700]) for at in range(0, len(content), 700)]
    assert [line["digest"] for line in lines[1:-1]] == expected
    flip(FILE, 700 * 1234)
    damaged = judge(FILE, "modified", "--backend", backend)["damaged"]
    assert [(each["first_segment"], each["last_segment"]) for each in damaged] == [(1234, 1234)]


def test_empty_file_has_no_segments():
    header, last = seal(b"")
    assert header["tree"] == DEFAULT_TREE.name
    assert (last["segments"], last["size"], last["top"]) == (0, 0, top_of([]))
    judge(FILE, "intact")


@pytest.mark.parametrize("name", ["keccak576", "turboshake128", "keccak576-h6-d4-b128"])
def test_tree_is_recorded_by_its_full_name(name, backend):
    lines = seal(noise(6000), "--tree", name, "--backend", backend)
    assert lines[0]["tree"] == Tree.parse(name).name
    assert judge(FILE, "intact", "--backend", backend)["tree"] == Tree.parse(name).name


def test_signs_with_a_key(key):
    lines = seal(noise(2500), "--segment-size", 1000, "--key", key.path)
    assert [line["type"] for line in lines[-2:]] == ["seal", "signature"]
    assert (lines[-1]["algorithm"], lines[-1]["key"]) == (key.algorithm, key.public)
    report = judge(FILE, "intact")
    assert (report["signers"], report["receipt"]) == ([key.public], lines[-2]["receipt"])


def test_signature_does_not_carry_over_to_another_manifest(key):
    old = seal(b"old", "--key", key.path)[-1]["value"]
    new = seal(b"new", "--key", key.path, "--force")[-1]["value"]
    MANIFEST.write_text(MANIFEST.read_text().replace(new, old))
    assert len(judge(FILE, "modified")["faults"]) == 1


def test_replaces_a_manifest_only_by_force():
    seal(b"before")
    FILE.write_bytes(b"after")
    before = snapshot()
    done = treekeccak("seal", FILE)
    assert (done.returncode, snapshot()) == (2, before)
    assert "--force" in done.stderr
    seal(b"after", "--force")
    judge(FILE, "intact")


def test_one_bad_file_does_not_stop_the_others():
    for name in ("a", "b"):
        Path(name).write_text(name)
    done = treekeccak("seal", "a", "absent", "b")
    assert (done.returncode, sorted(snapshot())) == (2, ["a", "a.tkm", "b", "b.tkm"])
    assert "absent" in done.stderr
    judge(Path("b"), "intact")


def test_seal_skips_manifests():
    path = save(sealed())
    assert treekeccak("seal", manifest_of(path)).returncode == 0
    assert not manifest_of(manifest_of(path)).exists()


def test_says_that_the_file_was_there_first():
    assert seal(b"x")[0]["sealed_later"] is True
    report = judge(FILE, "intact")
    assert report["sealed_later"] and "before it was sealed" in report["left_open"][0]
    assert ", sealed later, at 2" in treekeccak("verify", FILE).stdout
