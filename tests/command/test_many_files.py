"""Small files are sealed and checked side by side, and nothing but the time shows it."""

import re
from pathlib import Path

import pytest
from support import flip, noise, snapshot, treekeccak, verdicts_by_path

LARGE = 17 << 20


def images(folder, count):
    Path(folder).mkdir(exist_ok=True)
    paths = [f"{folder}/{number:04}.png" for number in range(count)]
    for number, path in enumerate(paths):
        Path(path).write_bytes(noise(number * 7919 % 50_000, number))
    return paths


def test_reports_keep_their_order():
    paths = images("a", 1100) + images("a/b", 20)
    Path(paths[30]).write_bytes(bytes(LARGE))
    sealing = treekeccak("seal", "--threads=8", *paths)
    assert re.findall(r"(?m)^(\S+): SEALED", sealing.stdout) == paths

    flip(Path(paths[7]), 5)
    Path(paths[8]).unlink()
    Path(paths[9] + ".tkm").unlink()
    Path(paths[1105] + ".tkm").write_text("no manifest")
    Path("a/0010.txt").write_text("notes")
    for arguments in (["a"], ["--json", "a/b", *paths[:40], "a/b"]):
        one, many = (treekeccak("verify", f"--threads={n}", *arguments) for n in (1, 8))
        assert (many.returncode, many.stdout, many.stderr) == (1, one.stdout, one.stderr)
    verdicts = verdicts_by_path("a")
    faulty = {path for path in verdicts if verdicts[path] != "intact"}
    assert (len(verdicts), faulty) == (len(paths) - 1, {paths[7], paths[8], paths[1105]})


def test_file_that_cannot_be_sealed_fails_alone():
    paths = images("a", 40)
    Path(paths[5] + ".tkm").write_text("old")
    done = treekeccak("seal", *paths, "a/missing.png", paths[20])
    assert done.returncode == 2
    assert re.findall(r"(?m)^(\S+): SEALED", done.stdout) == paths[:5] + paths[6:]
    assert re.findall(r"a/\w+\.png", done.stderr) == [paths[5], "a/missing.png", paths[20]]
    assert (Path(paths[5] + ".tkm").read_text(), len(snapshot("a"))) == ("old", 80)


@pytest.mark.parametrize("count", [3, 100])
def test_manifest_is_durable_before_it_has_its_name_and_before_it_is_reported(poor_disk, count):
    paths = images("a", count)
    done = treekeccak("seal", *paths, env=poor_disk | {"POOR_JOURNAL": "journal"})
    assert done.returncode == 0, done.stderr

    steps = Path("journal").read_text().split()
    syncs = ["sync-file"] * count if count < 16 else ["sync-all"]
    assert steps == [*syncs, *["rename"] * count, "sync-folder"]


@pytest.mark.parametrize("count", [3, 100])
def test_sync_that_fails_replaces_nothing(poor_disk, count):
    paths = images("a", count)
    Path(paths[1] + ".tkm").write_text("old")
    before = snapshot("a")
    done = treekeccak("seal", "--force", *paths, env=poor_disk | {"POOR_SYNC": "1"})
    assert (done.returncode, done.stdout, done.stderr.count("Input/output")) == (2, "", count)
    assert snapshot("a") == before
