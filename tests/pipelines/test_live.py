"""Recordings that are still running, stall, or end by a signal."""

import signal
from pathlib import Path

import pytest
from launching import decoded_frames, messages, running, tags
from support import judge, noise, read_manifest, save, sealed, snapshot, verify

FILE = Path("consult")
ENDLESS = (
    "videotestsrc ! video/x-raw,format=I420,width=160,height=120 ! "
    "x264enc speed-preset=ultrafast threads=1 key-int-max=30 ! h264parse"
)


def test_the_readme_pipeline_ended_by_ctrl_c(backend):
    pipeline = (
        "videotestsrc is-live=true ! video/x-raw,format=I420 ! x264enc key-int-max=60 ! "
        f"h264parse ! mp4mux ! treekeccaksink location={FILE} backend={backend}"
    )
    with running(pipeline, "-e", "-t") as launched:
        launched.wait_for_segments(2)
        launched.process.send_signal(signal.SIGINT)
        assert launched.finish() == 0
        (top,) = tags(launched.output, "treekeccak-top-hash")
    assert judge(FILE, "intact", expect=top)["ending"] == "eos"
    if backend == "cpu":
        end_us = max(line.get("end_us", 0) for line in read_manifest(f"{FILE}.tkm"))
        assert decoded_frames(FILE)["video"] == pytest.approx(end_us * 30 / 1e6, abs=3)


@pytest.mark.parametrize("muxer", ["matroskamux", "mp4mux", "mpegtsmux"])
def test_ctrl_c_without_eos_seals_as_stopped(muxer, backend):
    pipeline = f"{ENDLESS} ! {muxer} ! treekeccaksink location={FILE} backend={backend}"
    with running(pipeline) as launched:
        launched.wait_for_segments(3)
        launched.process.send_signal(signal.SIGINT)
        launched.finish()
    assert judge(FILE, "intact")["ending"] == "stopped"


@pytest.mark.parametrize("count", [1, 4, 9])
@pytest.mark.parametrize(
    "muxer",
    [
        "matroskamux",
        "mp4mux fragment-duration=500 fragment-mode=1",
        "mp4mux reserved-max-duration=600000000000 reserved-moov-update-period=100000000",
    ],
    ids=["mkv", "mp4-finalised", "mp4-robust"],
)
def test_a_kill_never_looks_like_tampering(muxer, count):
    with running(f"{ENDLESS} ! {muxer} ! treekeccaksink location={FILE}") as launched:
        launched.wait_for_segments(count)
        launched.process.kill()
        launched.process.wait()
        witnessed = messages(launched.output, "segment")
    assert judge(FILE, "incomplete")["segments"] >= len(witnessed)
    assert judge(FILE, "incomplete", expect=witnessed[-1]["receipt"])["expected"] in ("part", "all")


def test_verify_while_the_recorder_patches():
    muxer = "mp4mux fragment-duration=500 fragment-mode=1"
    source = ENDLESS.replace("! x264enc", "! identity sleep-time=200 ! x264enc")
    with running(f"{source} ! {muxer} ! treekeccaksink location={FILE}") as launched:
        launched.wait_for_segments(2)
        assert [verify(FILE)["verdict"] for _ in range(15)] == ["incomplete"] * 15


@pytest.mark.parametrize("length", [2000, 2500])
def test_hashes_are_posted_while_the_stream_stalls(length, backend):
    properties = f"location={FILE} backend={backend} segment-duration=0 segment-size=1000"
    with running(f"fdsrc ! treekeccaksink {properties}") as launched:
        launched.feed(noise(length))
        launched.wait_for_segments(2)
        receipt = messages(launched.output, "segment")[1]["receipt"]
        report = judge(FILE, "incomplete", expect=receipt)
        assert (report["receipt"], report["intact_segments"]) == (receipt, 2)
        launched.process.stdin.close()
        assert launched.finish() == 0
    assert FILE.read_bytes() == noise(length)
    judge(FILE, "intact")


def test_ctrl_c_before_the_first_byte_leaves_files_alone():
    save(sealed(), FILE)
    before = snapshot()
    with running(f"fdsrc ! treekeccaksink location={FILE}") as launched:
        launched.wait_until(lambda: "(stream-status)" in launched.output)
        launched.process.send_signal(signal.SIGINT)
        launched.finish()
    assert snapshot() == before
