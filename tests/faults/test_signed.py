"""No honest recording is `modified` under its key, or under a receipt that the sink had posted."""

import random
import signal
from pathlib import Path

import pytest
from disk import states_after_cuts
from launching import SECOND, messages, running
from recording import (
    CALLS_UP_TO_HEADER,
    FILE,
    PATHS,
    receipts_in,
    record,
    record_with_fault,
    verify_all,
)
from reference import verifier
from support import EXIT_STATUS, judge, manifest_of, treekeccak, trusting, verify


@pytest.fixture
def few_segments(monkeypatch):
    """Makes them three seconds long, which keeps the number of calls and states down."""
    monkeypatch.setattr("recording.SECOND", 3 * SECOND)


def assert_is_signed(report, manifest):
    """The key vouches for every line that is there, but perhaps for the last."""
    lines = [line.fields for line in verifier.read_lines(manifest)]
    kinds = [line["type"] for line in lines]
    assert set(kinds[1::2]) <= {"signature"} and "signature" not in kinds[::2]
    is_sealed = kinds[-2:] == ["seal", "signature"]
    assert report["verdict"] == ("intact" if is_sealed else "incomplete"), report
    assert (report["signed"] == "nothing") == (kinds == ["header"]), report

    unsigned = {lines[-1]["index"]} if kinds[-1] in ("segment", "rewrite") else set()
    spans = [each for each in report["not_vouched"] if each["first_segment"] is not None]
    named = {each[end] for each in spans for end in ("first_segment", "last_segment")}
    assert named == unsigned if kinds[-1] == "segment" else named <= unsigned, report


@pytest.mark.parametrize("muxer", ["mkv", "ts", "mp4", "mp4-fragmented", "mp4-robust"])
def test_a_finished_recording(muxer, key):
    run = record(muxer, f"key={key.path}")
    assert run.status == 0, run.stderr
    assert judge(FILE, "intact", trust=[key.public])["signed"] == "all"
    *live, last = (receipt for _, receipt in receipts_in(run.stdout))
    judge(FILE, "intact", trust=[key.public], expect=last)
    for receipt in live:
        assert verify(FILE, "--expect", receipt)["verdict"] == "incomplete"


def test_a_kill_at_each_write_and_sync(key, few_segments):
    """The two algorithms take turns."""
    chance, properties = random.Random(key.algorithm), f"key={key.path}"
    calls, tried = record("mkv", properties).count(), 0
    for after in range(CALLS_UP_TO_HEADER + (key.algorithm == "ed25519"), calls, 2):
        fault = chance.choice(["kill", "tear"])
        run = record_with_fault(
            "mkv", after, CALLS_UP_TO_HEADER, properties=properties, fault=fault
        )
        assert run.status == -signal.SIGKILL, run.stderr
        with trusting(key.public) as options:
            assert_is_signed(verify(FILE, *options), PATHS["manifest"].read_bytes())
        # Older receipts were the last ones of earlier kills, and the power cuts try them all.
        for _, receipt in receipts_in(run.stdout)[-1:]:
            assert verify(FILE, "--expect", receipt)["verdict"] in ("incomplete", "intact")
            tried += 1
    assert tried > 0


@pytest.mark.parametrize(
    ("muxer", "key"), [("mkv", "ecdsa-p256-sha256"), ("mp4-robust", "ed25519")], indirect=["key"]
)
def test_a_power_cut_after_each_write_and_sync(muxer, key, few_segments):
    """These states include all that a kill can leave."""
    run = record(muxer, f"key={key.path}")
    states = [
        s for s in dict.fromkeys(states_after_cuts(run.calls, {}, muxer)) if s.file is not None
    ]
    states = {Path(f"state-{number}"): state for number, state in enumerate(states)}
    for path, state in states.items():
        path.write_bytes(state.file)
        manifest_of(path).write_bytes(state.manifest or b"")

    with trusting(key.public) as options:
        reports = verify_all(states, *options)
    for state, report in zip(states.values(), reports, strict=True):
        if verifier.read_lines(state.manifest or b""):
            assert_is_signed(report, state.manifest)
        else:
            assert (report["verdict"], state.file) == ("unreadable", b"")
    assert {report["signed"] for report in reports} >= {"nothing", "part", "all"}

    # A receipt may be posted as soon as its line is durable.
    durable = {
        path: {line.receipt for line in verifier.read_lines(state.durable_manifest)}
        for path, state in states.items()
    }
    for _, receipt in receipts_in(run.stdout):
        reports = verify_all([p for p in states if receipt in durable[p]], "--expect", receipt)
        assert {report["verdict"] for report in reports} in ({"incomplete"}, {"intact"})


def test_a_set_that_rotates_running_and_killed(key):
    pipeline = (
        "videotestsrc is-live=true ! video/x-raw,format=I420,width=64,height=48,framerate=50/1 ! "
        "x264enc tune=zerolatency speed-preset=ultrafast key-int-max=5 ! h264parse ! "
        "splitmuxsink location=c%d.mp4 max-size-time=150000000 max-files=2 "
        f'sink="treekeccaksink backend=cpu key={key.path}"'
    )

    def assert_incomplete(*options):
        done = treekeccak("verify", "c0.mp4.tks", *options)
        assert done.returncode == EXIT_STATUS["incomplete"], done.stdout + done.stderr

    with running(pipeline) as launched, trusting(key.public) as options:

        def has_rotated_often():
            assert_incomplete(*options)
            return len(messages(launched.output, "seal")) >= 8

        launched.wait_until(lambda: messages(launched.output, "seal"))
        launched.wait_until(has_rotated_often)
        launched.process.kill()
        launched.process.wait()
        assert_incomplete(*options)
        for seal in messages(launched.output, "seal"):
            assert_incomplete("--expect", seal["set-receipt"])
