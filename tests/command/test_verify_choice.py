"""What `verify` looks at: files, manifests and folders."""

import json
import os
from pathlib import Path

import pytest
from support import (
    APPLE_DOUBLE,
    AS_USER,
    COMMAND,
    flip,
    json_lines,
    manifest_of,
    run,
    save,
    sealed,
    snapshot,
    treekeccak,
    unsealed,
    verdicts_by_path,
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


def test_a_manifest_stands_for_its_recording_even_if_it_has_one_itself():
    path = save(sealed())
    save(sealed(), "other")
    manifest_of("other").rename(manifest_of(manifest_of(path)))
    flip(path, 10)
    report = verify(manifest_of(path))
    assert (report["path"], report["verdict"]) == ("consult.mkv", "modified")


def test_deleting_a_manifest_fails_its_folder():
    save(sealed(), "archive/a.mkv")
    manifest_of(save(sealed(), "archive/b.MP4")).unlink()
    done = treekeccak("verify", "--json", "archive")
    found = [verdict for _, verdict in verdicts(done)]
    assert (found, done.returncode) == (["intact", "unreadable"], 2)


def test_the_attributes_of_macos_are_no_recordings():
    save(sealed(), "disk/consult.mkv")
    for name in ("._consult.mkv", "._consult.mkv.tkm"):
        Path("disk", name).write_bytes(APPLE_DOUBLE)
    assert verdicts_by_path("disk") == {"disk/consult.mkv": "intact"}
    Path("disk/._consult.mkv").write_bytes(b"a recording after all")
    assert verdicts_by_path("disk")["disk/._consult.mkv"] == "unreadable"


def test_a_missing_manifest_brings_advice():
    Path("renamed.mkv").write_bytes(b"x")
    assert "--manifest" in treekeccak("verify", "renamed.mkv").stderr
    save(sealed(), "consult.frames").unlink()
    assert "No audio or video" in verify("consult.frames.tkm")["error"]
