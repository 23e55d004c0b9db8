"""200 recorders get SIGKILL, before a seeded write or sync or halfway through the write."""

import random
import re
import signal

import pytest
from recording import (
    CALLS_UP_TO_HEADER,
    FILE,
    PATHS,
    assert_covers,
    receipts_in,
    record,
    record_with_fault,
)
from support import EXIT_STATUS, read_manifest, treekeccak, verify

KILLS_FOR_EACH_MUXER = 50


def assert_tells_the_time(segments, verdict):
    done = treekeccak("verify", FILE)
    assert done.returncode == EXIT_STATUS[verdict]
    ends = [segment["end_us"] for segment in segments if "end_us" in segment]
    if ends:
        told = re.search(r" intact, \S+ to (\d+):([\d.]+)(;|$)", done.stdout.splitlines()[0])
        assert told, done.stdout
        assert int(told[1]) * 60 + float(told[2]) == pytest.approx(max(ends) / 1e6, abs=0.1)


def check_remains(run):
    """Returns how many receipts were tried."""
    lines = read_manifest(PATHS["manifest"])
    segments = [line for line in lines if line["type"] == "segment"]
    verdict = "intact" if lines[-1]["type"] == "seal" else "incomplete"
    report = verify(FILE)
    assert report["verdict"] == verdict, report
    assert_covers(report, segments)
    assert_tells_the_time(segments, verdict)

    posted = receipts_in(run.stdout)
    for kind, receipt in posted:
        report = verify(FILE, "--expect", receipt)
        assert report["verdict"] == ("intact" if kind == "seal" else "incomplete"), report
        assert report["expected"] in ("part", "all"), report
    return len(posted)


@pytest.mark.parametrize("muxer", ["mkv", "ts", "mp4-fragmented", "mp4-robust"])
def test_a_kill_leaves_an_incomplete_recording(muxer):
    chance, calls, receipts = random.Random(muxer), record(muxer).count(), 0
    for _ in range(KILLS_FOR_EACH_MUXER):
        after = CALLS_UP_TO_HEADER + int(chance.random() * (calls - CALLS_UP_TO_HEADER))
        fault = chance.choice(["kill", "tear"])
        print(f"{fault} after {after} calls")
        run = record_with_fault(muxer, after, CALLS_UP_TO_HEADER, fault=fault)
        assert run.status == -signal.SIGKILL, run.stderr
        receipts += check_remains(run)
    assert receipts > 0


@pytest.mark.parametrize("fault", ["kill", "tear"])
def test_a_kill_before_the_header_leaves_nothing_to_check(fault):
    record_with_fault("mkv", 0, fault=fault, only="write manifest")
    assert FILE.read_bytes() == b""
    assert verify(FILE)["verdict"] == "unreadable"
