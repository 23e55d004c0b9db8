"""samples/witness.py: receipts that are kept elsewhere tell a crash from a cut."""

import contextlib
import os
import signal
import sqlite3
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
from launching import SECOND, SETUPS
from support import (
    EXIT_STATUS,
    TESTS,
    TIMEOUT,
    gstreamer_env,
    judge,
    manifest_of,
    noise,
    read_manifest,
    run,
    treekeccak,
    wait_until,
)

WITNESS = ["/usr/bin/python3", TESTS.parent / "samples" / "witness.py"]
DATABASE = Path("receipts #1.db")
FILE = Path("consult")
CAMERA = (
    "videotestsrc is-live=true num-buffers={} ! "
    "video/x-raw,format=I420,width=160,height=120,framerate=50/1 ! "
    "x264enc tune=zerolatency speed-preset=ultrafast key-int-max=5 ! h264parse"
)
SINK = f"treekeccaksink location={FILE} backend=cpu"
LIVE = f"{CAMERA.format(-1)} ! matroskamux ! {SINK} segment-duration={SECOND // 10}"


def witness(*arguments):
    return run([*WITNESS, *arguments], env=gstreamer_env())


def record(pipeline):
    done = witness("record", DATABASE, *pipeline.split())
    assert (done.returncode, done.stderr) == (0, "")


def last(recording=FILE):
    done = witness("last", DATABASE, recording)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def query(statement):
    database = sqlite3.connect(DATABASE, timeout=TIMEOUT, isolation_level=None)
    with contextlib.closing(database):
        return database.execute(statement).fetchall()


def stored(kind):
    has_table = DATABASE.exists() and query("SELECT 1 FROM sqlite_master")
    return query(f"SELECT receipt FROM receipts WHERE kind = '{kind}'") if has_table else []


@contextlib.contextmanager
def recording(pipeline, kind, count):
    """The witness's process, once it has stored `count` receipts of that kind."""
    argv = [*WITNESS, "record", DATABASE, *pipeline.split()]
    with subprocess.Popen(argv, env=os.environ | gstreamer_env()) as process:
        try:
            wait_until(lambda: len(stored(kind)) >= count, process)
            yield process
        finally:
            process.kill()


def records(path=FILE):
    lines = read_manifest(manifest_of(path))
    return [line for line in lines if line["type"] in ("segment", "rewrite", "seal")]


def test_every_receipt_is_stored_with_its_place_and_times():
    before = datetime.now(UTC)
    record(SETUPS["mkv"].pipeline(SINK))
    rows = query("SELECT location, kind, number, receipt FROM receipts ORDER BY id")
    place = str(FILE.absolute())
    assert rows == [(place, each["type"], each.get("index"), each["receipt"]) for each in records()]
    assert {kind for _, kind, _, _ in rows} == {"segment", "rewrite", "seal"}

    times = query("SELECT start_ns / 1000, end_ns / 1000 FROM receipts WHERE kind = 'segment'")
    segments = read_manifest(manifest_of(FILE), "segment")
    assert times == [(each.get("start_us"), each.get("end_us")) for each in segments]
    for (clock,) in query("SELECT wall_clock FROM receipts"):
        assert before <= datetime.fromisoformat(clock) <= datetime.now(UTC)
    assert judge(FILE, "intact", expect=last())["expected"] == "all"


def test_only_the_witness_tells_a_crash_from_a_cut():
    # Where the muxer never goes back, a cut can be made anywhere without leaving a trace.
    with recording(LIVE.replace("matroskamux", "mpegtsmux"), "segment", 5) as process:
        process.kill()
    receipt = last()
    judge(FILE, "incomplete")
    judge(FILE, "incomplete", expect=receipt)
    # The witness dies with the recorder, so any of its receipts could have been its last.
    for (older,) in query("SELECT receipt FROM receipts"):
        judge(FILE, "incomplete", expect=older)

    manifest, third = manifest_of(FILE), read_manifest(manifest_of(FILE), "segment")[2]
    lines = manifest.read_text().splitlines(keepends=True)
    count = [line["receipt"] for line in read_manifest(manifest)].index(third["receipt"])
    manifest.write_text("".join(lines[:count]))
    os.truncate(FILE, third["offset"])
    judge(FILE, "incomplete")
    assert judge(FILE, "modified", expect=receipt)["expected"] == "nothing"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_recording_in_order(stop):
    with recording(LIVE, "segment", 2) as process:
        process.send_signal(stop)
        assert process.wait(TIMEOUT) == 0
    assert judge(FILE, "intact", expect=last())["ending"] == "eos"


def test_recordings_share_a_database_and_the_latest_at_a_path_counts():
    Path("source").write_bytes(noise(3000))
    frames = "audiotestsrc num-buffers=5 ! treekeccaksink backend=cpu manifest=sound.tkm"
    record(f"filesrc location=source ! {SINK} {frames}")
    first = last()
    record(f"filesrc location=source ! {SINK}")
    assert first != last() == records()[-1]["receipt"]
    assert last("sound") == records("sound")[-1]["receipt"]


@pytest.mark.parametrize(
    "how",
    ["sink=treekeccaksink", "async-finalize=true sink-factory=treekeccaksink"],
    ids=["reused", "async"],
)
def test_each_part_of_a_set_gets_its_own_receipts(how):
    record(f"{CAMERA.format(15)} ! splitmuxsink location=c%d.mp4 max-size-time=150000000 {how}")
    for part in ("c0.mp4", "c1.mp4", "c2.mp4"):
        rows = query(f"SELECT receipt FROM receipts WHERE location LIKE '%/{part}' ORDER BY id")
        assert rows == [(line["receipt"],) for line in records(part)]
    assert treekeccak("verify", "c0.mp4.tks", "--expect", last("c0.mp4.tks")).returncode == 0


def test_a_set_that_crashed_is_pinned_up_to_its_last_closed_part():
    split = "splitmuxsink location=c%d.mp4 max-size-time=150000000 sink=treekeccaksink"
    with recording(f"{CAMERA.format(-1)} ! {split}", "close", 2) as process:
        process.kill()
    whole = Path("c0.mp4.tks")
    check = ["verify", whole, "--expect", last(whole)]
    assert treekeccak(*check).returncode == EXIT_STATUS["incomplete"]
    whole.write_text("".join(whole.read_text().splitlines(keepends=True)[:3]))
    assert treekeccak(*check).returncode == EXIT_STATUS["modified"]


def test_the_seal_after_an_error_elsewhere_is_stored():
    source = "fakesrc sizetype=fixed sizemax=1000 filltype=zero ! identity error-after=5"
    done = witness("record", DATABASE, *f"{source} ! {SINK}".split())
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert judge(FILE, "intact", expect=last())["size"] == 4000


def test_a_failing_database_costs_no_recording():
    record("fakesrc num-buffers=1 ! fakesink")
    query("CREATE TRIGGER t BEFORE INSERT ON receipts BEGIN SELECT RAISE(FAIL, 'full'); END")
    done = witness("record", DATABASE, *SETUPS["mkv"].pipeline(SINK).split())
    assert done.returncode == 1
    assert judge(FILE, "intact")["receipt"] in done.stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["last", "absent.db", FILE], "absent.db"),
        (["record", "absent/receipts.db", *LIVE.split()], "absent/receipts.db"),
        (["record", DATABASE, "nosuchsrc", "!", *SINK.split()], "nosuchsrc"),
        (["record", DATABASE, "fakesrc", "!", "treekeccaksink", "location=absent/x"], "absent/x"),
    ],
    ids=["no-database", "no-folder", "no-element", "no-place"],
)
def test_mistakes_are_named(arguments, complaint):
    done = witness(*arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert complaint in done.stderr and "Traceback" not in done.stderr
    assert set(os.listdir()) <= {DATABASE.name}


def test_a_recording_without_receipts_gets_none_of_another():
    Path("source").write_bytes(noise(3000))
    record(f"filesrc location=source ! {SINK}")
    done = witness("last", DATABASE, "other")
    assert (done.returncode, done.stdout, "/other" in done.stderr) == (1, "", True)
