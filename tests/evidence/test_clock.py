"""The recorder's own clock, and the times that `seal` gives to a media file."""

import time
from datetime import datetime
from pathlib import Path

import pytest
from hospital import ahead, check, drive, seal, sink, succeed
from launching import video_packets
from reference.manifest import Builder
from support import flip, manifest_of, need_demuxer, read_manifest, run_ffmpeg, save, treekeccak

NINE = 1_798_189_200_000_000
HOUR = 3600_000_000


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def with_readings(*readings):
    builder = Builder()
    for index, reading in enumerate(readings):
        builder.segment(b"data", start_us=index * 10**6, end_us=(index + 1) * 10**6, clock=reading)
    builder.seal()
    return save(builder)


def test_each_segment_has_the_time_at_which_it_began():
    before = time.time()
    script = """
        push(2); wait_for("treekeccak-segment")
        show("pause", time.time()); time.sleep(0.3)
        push(1); end()
    """
    (pause,) = drive(sink(), script)["pause"]
    lines = read_manifest(manifest_of("consult.bin"))[1:]
    first, second, third, sealed = (line["clock"][0] / 1e6 for line in lines)
    assert before < first <= second < pause < pause + 0.3 < third <= sealed < time.time()

    clock = check("consult.bin", "intact")["clock"]
    assert (seconds(clock["start"]), seconds(clock["end"])) == (int(first), int(sealed))
    assert clock["steps"] == []
    assert "as the recorder claims" in succeed("verify", "consult.bin")


@pytest.mark.parametrize(("step", "words"), [(-3600, "set back by 1:00:00"), (5, "set forward")])
def test_a_step_of_the_clock_is_shown_as_such(step, words):
    script = f"""
        push(2); wait_for("treekeccak-segment")
        step_clock({step})
        push(2); end()
    """
    drive(sink(), script, env=ahead(0))
    report = check("consult.bin", "intact")
    (found,) = report["clock"]["steps"]
    assert found["time_us"] == 2_000_000
    assert found["change_us"] == pytest.approx(step * 1e6, abs=50_000)
    assert report["gaps"] == []
    assert words in succeed("verify", "consult.bin")


def test_a_pause_is_no_step():
    path = with_readings([NINE, 0], [NINE + HOUR, HOUR], [NINE + HOUR + 1_099_000, HOUR + 10**6])
    clock = check(path, "intact")["clock"]
    assert clock == {"start": "2026-12-25T09:00:00Z", "end": "2026-12-25T10:00:01Z", "steps": []}


def test_damage_is_told_with_the_time_of_day():
    path = with_readings([NINE, 0], [NINE + HOUR, HOUR])
    flip(path, 5)
    assert "read 2026-12-25T10:00:00Z at 0:01.0" in treekeccak("verify", path).stdout


@pytest.mark.parametrize("reading", [None, "now", [], [1], ["1", 2], [-1, 2], [2**53, 0]], ids=str)
def test_an_ill_typed_reading_is_none(reading):
    assert check(with_readings(reading), "intact")["clock"] is None


def test_the_latest_reading_is_still_a_date():
    assert check(with_readings([2**53 - 1, 0]), "intact")["clock"]["end"].startswith("2255-")


def test_a_file_that_was_sealed_later_claims_no_time_of_day():
    assert check(seal(), "intact")["clock"] is None


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_seal_gives_a_media_file_times(suffix):
    need_demuxer()
    path = Path(f"old.{suffix}")
    run_ffmpeg(f"-f lavfi -i testsrc2=d=8:s=160x120 -c:v libx264 -preset ultrafast -g 25 {path}")
    succeed("seal", "--segment-size=16K", path)
    packet = video_packets(path)[125]
    check(path, "intact")

    flip(path, packet.offset + 30)
    (damage,) = check(path, "modified")["damaged"]
    assert damage["start_us"] <= packet.time_us < damage["end_us"] < damage["start_us"] + 2e6
    check(path, "intact", "--to=2")
    check(path, "modified", "--from=4.9", "--to=5.1")


def test_a_file_that_only_looks_like_media_is_sealed_without_times():
    path = seal(name="noise.mp4")
    assert not any("start_us" in line for line in read_manifest(manifest_of(path)))
    check(path, "intact")
