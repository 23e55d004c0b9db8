"""Small files are sealed and checked side by side, and nothing but the time shows it."""

import fcntl
import re
import signal
import subprocess
from pathlib import Path

import pytest
from support import (
    COMMAND,
    TIMEOUT,
    flip,
    noise,
    snapshot,
    treekeccak,
    verdicts_by_path,
    wait_until,
)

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
    done = treekeccak("seal", *paths, "a/missing.png", "a/x.tkm", paths[20])
    assert done.returncode == 2
    assert re.findall(r"(?m)^(\S+): SEALED", done.stdout) == paths[:5] + paths[6:]
    complaints = re.findall(r"a/\w+\.\w+", done.stderr)
    assert complaints == [paths[5], "a/missing.png", "a/x.tkm", paths[20]]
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


def start_sealing(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([COMMAND, "seal", *arguments], text=True, **pipes)


def drafts():
    return list(Path("a").glob(".treekeccak-*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGPIPE])
def test_signal_leaves_no_draft(number):
    with start_sealing("--threads=8", *images("a", 2500)) as process:
        process.stdout.readline()  # it cannot end while the rest is unread
        if number == signal.SIGPIPE:
            process.stdout.close()
        else:
            process.send_signal(number)
        assert (process.wait(TIMEOUT), process.stderr.read(), drafts()) == (-number, "", [])


@pytest.mark.parametrize("has_ended", [False, True])
def test_manifest_of_a_recorder_that_starts_meanwhile_is_kept(has_ended):
    """The second group waits as drafts for as long as the report on the first is unread."""
    first, (path, other) = images("b", 1000), images("a", 2)
    with start_sealing("--force", "--threads=4", *first, path, other) as process:
        wait_until(lambda: sum(b'"seal"' in draft.read_bytes() for draft in drafts()) == 2, process)
        with open(path, "ab", buffering=0) as recording:
            fcntl.flock(recording, fcntl.LOCK_EX)
            Path(path + ".tkm").write_text("the recorder's")
            if has_ended:
                recording.write(b"more")
                fcntl.flock(recording, fcntl.LOCK_UN)
            output, errors = process.communicate(timeout=TIMEOUT)

    assert (process.returncode, Path(path + ".tkm").read_text()) == (2, "the recorder's")
    assert ("It changed" if has_ended else "A recorder is writing it") in errors
    assert f"{other}: SEALED" in output
