"""What `verify` looks at: files, manifests, folders, and parts of a recording."""

import json
import os
from pathlib import Path

import pytest
from reference.manifest import Builder
from support import (
    AS_USER,
    COMMAND,
    flip,
    json_lines,
    manifest_of,
    run,
    save,
    sealed,
    snapshot,
    span,
    treekeccak,
    unsealed,
    verify,
)


def save_with_verdict(verdict, name):
    path = save(unsealed() if verdict == "incomplete" else sealed(), name)
    if verdict == "modified":
        flip(path, 0)
    if verdict == "unreadable":
        manifest_of(path).write_text("")
    return path


def verdicts(done):
    return [(each["path"], each["verdict"]) for each in json_lines(done.stdout)]


def test_manifest_as_the_path():
    report = verify(manifest_of(save(sealed())))
    assert (report["path"], report["verdict"]) == ("consult.mkv", "intact")


def test_manifest_kept_elsewhere():
    path = save(sealed())
    manifest_of(path).rename("kept.json")
    manifest_of(path).write_text(sealed(2).text)
    before = snapshot()
    report = verify(path, "--manifest", "kept.json")
    assert (report["manifest"], report["verdict"]) == ("kept.json", "intact")
    assert snapshot() == before


@pytest.mark.parametrize("given", ["consult.mkv", "consult.mkv.tkm"])
@pytest.mark.parametrize("lost", ["consult.mkv", "consult.mkv.tkm"])
def test_missing_file_or_manifest(given, lost):
    save(sealed())
    Path(lost).unlink()
    done = treekeccak("verify", given)
    assert (done.returncode, done.stdout) == (2, "consult.mkv: UNREADABLE\n")
    assert lost in done.stderr
    assert lost in verify(given)["error"]


@pytest.mark.parametrize("replaced", ["consult.mkv", "consult.mkv.tkm"])
def test_a_named_pipe_in_a_folder_does_not_hang(replaced):
    save(sealed(), "archive/consult.mkv")
    Path("archive", replaced).unlink()
    os.mkfifo(Path("archive", replaced))
    assert treekeccak("verify", "archive").returncode == 2


@pytest.mark.parametrize(
    ("each", "status"),
    [
        (["intact", "intact"], 0),
        (["incomplete", "intact"], 3),
        (["incomplete", "unreadable", "intact"], 2),
        (["unreadable", "incomplete"], 2),
        (["modified", "unreadable", "incomplete", "intact"], 1),
        (["intact", "incomplete", "unreadable", "modified"], 1),
    ],
    ids=str,
)
def test_exit_status_over_several(each, status):
    paths = [str(save_with_verdict(verdict, f"{9 - n}.mkv")) for n, verdict in enumerate(each)]
    done = treekeccak("verify", "--json", *paths)
    assert (done.returncode, verdicts(done)) == (status, list(zip(paths, each, strict=True)))


def test_folder_is_searched_to_the_bottom_and_loops_end(backend):
    expected = [
        ("archive/2026/12/b.mp4", "modified"),
        ("archive/2026/c.ts", "incomplete"),
        ("archive/a.mkv", "intact"),
    ]
    for name, verdict in expected:
        save_with_verdict(verdict, name)
    Path("archive/2026/loop").symlink_to("..")
    done = treekeccak("verify", "--json", "--backend", backend, "archive")
    assert (done.returncode, sorted(verdicts(done))) == (1, expected)


@pytest.mark.parametrize("name", ["bad.mkv.tkm", "bad.frames.tkm"])
@pytest.mark.parametrize("make", [Path.mkdir, lambda path: path.symlink_to(".")])
def test_a_folder_in_the_place_of_a_manifest_hides_nothing(name, make):
    save(sealed(), "good.mkv")
    Path("bad.mkv").write_text("edited")
    make(Path(name))
    done = treekeccak("verify", ".")
    assert (done.returncode, done.stdout.count("./bad.mkv: UNREADABLE")) == (2, 1)


def test_a_folder_that_can_be_listed_but_not_entered_does_not_pass():
    save(sealed(), "good.mkv")
    Path("shut/below").mkdir(parents=True)
    flip(save(sealed(), "shut/below/bad.mkv"), 5)
    Path("shut").chmod(0o444)
    done = run([*AS_USER, COMMAND, "verify", "."])
    Path("shut").chmod(0o755)
    assert done.returncode == 2
    assert "shut/below: UNREADABLE" in done.stdout


def test_a_link_to_a_folder_is_named_as_not_checked():
    Path("archive").mkdir()
    save(sealed(), "archive/good.mkv")
    Path("archive/more").symlink_to("..")
    assert '"archive/more" has no manifest' in treekeccak("verify", "archive").stderr


def test_folder_without_recordings_does_not_pass():
    Path("archive").mkdir()
    done = treekeccak("verify", "archive")
    assert (done.returncode, "archive" in done.stderr) == (2, True)


@pytest.mark.parametrize("name", ['quote " and \\', "new\nline", "visite é 🎥"], ids=ascii)
def test_odd_name_in_json(name):
    report = verify(save(sealed(), name))
    assert (report["path"], report["verdict"]) == (name, "intact")


def test_name_that_is_not_utf_8_still_gives_json():
    done = treekeccak("verify", "--json", save(sealed(), "latin-\udce9"))
    assert json.loads(done.stdout.encode())["verdict"] == "intact"


PARTS = [
    ("--segments 2", 2, 2),
    ("--segments 0-1", 0, 1),
    ("--segments 3-", 3, 4),
    ("--from 2 --to 4", 1, 1),
    ("--from 1.999999 --to 4.000001", 0, 2),
    ("--from 0:04.5 --to 0:00:05", 2, 2),
    ("--from 6", 3, 4),
    ("--to 2", 0, 0),
    ("--from 9 --to 1:00:00", 4, 4),
]


@pytest.mark.parametrize(("option", "first", "last"), PARTS)
def test_part_is_judged_alone(option, first, last):
    path = save(sealed())
    flip(path, *(index * 1000 for index in range(5) if not first <= index <= last))
    report = verify(path, *option.split())
    assert (report["verdict"], report["intact_segments"]) == ("intact", last - first + 1)
    assert report["checked"] | {"kind": "any"} == span("any", first, last)
    assert "only" in treekeccak("verify", path, *option.split()).stdout.splitlines()[0].split()
    flip(path, last * 1000 + 999)
    assert verify(path, *option.split())["damaged"] == [span("differs", last)]


def test_hours_and_minutes():
    builder = Builder()
    for minute in range(70):
        builder.segment(b"x", start_us=minute * 60_000_000, end_us=(minute + 1) * 60_000_000)
    checked = verify(save(builder), "--from", "12:30", "--to", "1:05:00")["checked"]
    assert (checked["first_segment"], checked["last_segment"]) == (12, 64)


@pytest.mark.parametrize("size", [2000, 6000])
def test_part_ignores_the_end_of_the_file(size):
    path = save(sealed())
    os.truncate(path, size)
    assert verify(path, "--segments", "0-1")["verdict"] == "intact"


def test_part_that_is_missing():
    path = save(sealed())
    os.truncate(path, 2000)
    assert verify(path, "--segments", "1-2")["damaged"] == [span("missing", 2)]


def test_times_do_not_pick_untimed_segments():
    builder = Builder()
    builder.segment(b"header")
    builder.segment(b"first", start_us=0, end_us=1_000_000)
    builder.segment(b"index")
    builder.seal()
    path = save(builder)
    flip(path, 0, -1)
    report = verify(path, "--from", 0)
    assert (report["verdict"], report["intact_segments"]) == ("intact", 1)


@pytest.mark.parametrize("option", ["--segments 5", "--segments 3-5", "--segments 5-", "--from 10"])
def test_part_that_does_not_exist(option):
    assert verify(save(sealed()), *option.split())["verdict"] == "unreadable"


def test_part_still_needs_a_whole_chain_and_the_expected_hash():
    builder = sealed()
    assert verify(save(builder), "--segments", 0, "--expect", "00" * 32)["verdict"] == "modified"
    builder.lines[4] = builder.lines[4].replace("8000000", "8000001")
    assert verify(save(builder), "--segments", 0)["verdict"] == "modified"
