"""Where segments are cut and what times they carry, held against FFmpeg's reading of the file."""

from itertools import pairwise
from pathlib import Path

import pytest
from launching import FRAME_RATE, SECOND, SECONDS, SETUPS, Setup, launch, video_packets
from support import flip, judge, read_manifest, treekeccak, verify

FILE = Path("recording")
CLUSTER = bytes.fromhex("1f43b675")
FRAME_US = 1_000_000 // FRAME_RATE + 1
# Matroska rounds times to the millisecond, and Opus starts 6.5 ms early.
ROUNDING_US = 7500
TIMED = ["mkv", "mkv-streamable", "webm", "mp4", "mov", "mp4-fragmented", "mp4-robust", "ts"]
ALIGNED_TS = ["mpegtsmux alignment=7", "mpegtsmux m2ts-mode=true"]


def record(name, properties="", **encoder):
    launch(SETUPS[name].pipeline(f"treekeccaksink location={FILE} {properties}", **encoder))
    judge(FILE, "intact")
    return read_manifest(f"{FILE}.tkm", "segment")


def holds(segment, packet):
    return segment["offset"] <= packet.offset < segment["offset"] + segment["size"]


def pictures_by_segment(segments):
    packets = video_packets(FILE)
    return [[packet for packet in packets if holds(segment, packet)] for segment in segments]


@pytest.mark.parametrize(
    ("name", "at", "mark"),
    [
        ("mkv", 0, CLUSTER),
        ("mkv-streamable", 0, CLUSTER),
        ("webm", 0, CLUSTER),
        ("mp4-fragmented", 4, b"moof"),
        ("mp4-fragmented-streamable", 4, b"moof"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_cuts_fall_on_clusters_and_fragments(name, at, mark):
    header, *segments = record(name)
    content = FILE.read_bytes()
    assert ("start_us" in header, header["size"]) == (False, content.index(mark) - at)
    assert [content[each["offset"] + at :][:4] for each in segments] == [mark] * 4


@pytest.mark.parametrize("name", ["mp4", "mov", "mp4-robust"])
def test_mp4_header_ends_where_the_samples_begin(name):
    header = record(name)[0]
    assert ("start_us" in header, header["size"]) == (False, FILE.read_bytes().index(b"mdat") + 4)


@pytest.mark.parametrize("name", [*TIMED, "flv", "avi"])
def test_header_segment_holds_no_picture_and_takes_every_rewrite(name):
    header = record(name)[0]
    packets = [each for each in video_packets(FILE) if holds(header, each)]
    assert packets == []
    assert {line["index"] for line in read_manifest(f"{FILE}.tkm", "rewrite")} <= {0}


@pytest.mark.parametrize("name", [*TIMED, "flv", "avi"])
def test_cut_at_the_first_keyframe_after_two_seconds(name):
    firsts = [pictures[0] for pictures in pictures_by_segment(record(name)) if pictures]
    found = [(round(each.time_us / 1e6, 2), each.is_key) for each in firsts]
    assert found == [(0, True), (2, True), (4, True), (6, True)]


@pytest.mark.parametrize("options", ["", "bframes=2 b-adapt=false"], ids=["plain", "b-frames"])
@pytest.mark.parametrize("name", [name for name in TIMED if name != "webm"])
def test_times_hold_every_picture_of_the_segment(name, options):
    segments = record(name, options=options)[1:]
    # B-frames delay the whole stream by the depth of their reordering.
    slack = ROUNDING_US + (2 * FRAME_US if options else 0)
    for segment, pictures in zip(segments, pictures_by_segment(segments), strict=True):
        for picture in pictures:
            assert segment["start_us"] - slack <= picture.time_us <= segment["end_us"] + slack
    timed = [segment for segment in segments if "start_us" in segment]
    assert timed[0]["start_us"] <= slack
    assert abs(timed[-1]["end_us"] - SECONDS * 1_000_000) <= slack + FRAME_US
    assert all(each["end_us"] - each["start_us"] <= 3_100_000 for each in timed)


@pytest.mark.parametrize("muxer", ["mpegtsmux", *ALIGNED_TS, "flvmux"])
def test_a_span_takes_in_pictures_that_are_shown_long_after_their_decoding(muxer):
    launch(
        "videotestsrc num-buffers=30 ! video/x-raw,format=I420,framerate=5/1 ! "
        "x264enc key-int-max=10 b-adapt=false bframes=3 option-string=scenecut=0 ! h264parse ! "
        f"{muxer} ! treekeccaksink location={FILE}"
    )
    segments = read_manifest(f"{FILE}.tkm", "segment")
    for segment, pictures in zip(segments, pictures_by_segment(segments), strict=True):
        for picture in pictures:
            assert segment["start_us"] <= picture.time_us < segment["end_us"]
    flip(FILE, next(each for each in video_packets(FILE) if each.time_us == 3_800_000).offset + 20)
    assert verify(FILE, "--from", "3.8", "--to", "5")["verdict"] == "modified"
    assert verify(FILE, "--from", "4.5")["verdict"] == "intact"


@pytest.mark.parametrize("muxer", ["mpegtsmux", "flvmux", "matroskamux"])
def test_a_segment_lasts_as_long_as_its_last_picture_stays(muxer):
    launch(
        "videotestsrc num-buffers=6 ! video/x-raw,format=I420,framerate=1/1 ! "
        f"x264enc key-int-max=2 tune=zerolatency ! h264parse ! {muxer} ! "
        f"treekeccaksink location={FILE}"
    )
    segments = read_manifest(f"{FILE}.tkm", "segment")[1:]
    times = [(each["start_us"] / 1e6, each["end_us"] / 1e6) for each in segments]
    assert times == [(0, 2), (2, 4), (4, 6)]


@pytest.mark.parametrize("muxer", ALIGNED_TS)
def test_buffers_of_several_packets_are_cut_where_a_keyframe_begins(muxer):
    launch(Setup(muxer, False).pipeline(f"treekeccaksink location={FILE}", gop=45))
    segments = read_manifest(f"{FILE}.tkm", "segment")
    assert [segment.get("entry") for segment in segments] == [True] * 3
    for segment, pictures in zip(segments, pictures_by_segment(segments), strict=True):
        assert any(each.is_key for each in pictures if each.offset - segment["offset"] < 32 * 192)


@pytest.mark.parametrize("name", ["mkv", "mp4", "ts"])
def test_long_gop_is_cut_at_twice_the_duration(name):
    segments = record(name, f"segment-duration={SECOND}", gop=1000)[1:]
    starts = [segment["start_us"] / 1e6 for segment in segments if "start_us" in segment]
    # mp4mux interleaves its tracks in runs of a quarter of a second.
    assert starts == pytest.approx([0, 2, 4, 6], abs=0.3)
    assert all(b - a <= 2.001 for a, b in pairwise(starts))


@pytest.mark.parametrize(("seconds", "starts"), [(1, range(7)), (2.5, [0, 3, 6]), (60, [0])])
def test_segment_duration(seconds, starts):
    segments = record("mkv", f"segment-duration={int(seconds * SECOND)}")[1:]
    assert [segment["start_us"] for segment in segments] == [at * 1_000_000 for at in starts]


@pytest.mark.parametrize("name", ["mkv", "mp4", "ts", "flv"])
def test_no_duration_cuts_by_size_alone(name):
    sizes = [line["size"] for line in record(name, "segment-duration=0 segment-size=30000")]
    whole, rest = divmod(FILE.stat().st_size, 30_000)
    assert sizes == [30_000] * whole + [rest] * bool(rest)


def test_sound_alone_is_cut_by_time():
    found = [(line["offset"], line.get("start_us"), line.get("end_us")) for line in record("wav")]
    header, bytes_a_second = 44, 48_000 * 2
    assert found == [
        (0, None, None),
        *(
            (header + at * bytes_a_second, at * 10**6, min(at + 2, SECONDS) * 10**6)
            for at in (0, 2, 4, 6)
        ),
    ]


def test_ogg_is_cut_at_pages():
    segments, content = record("ogg"), FILE.read_bytes()
    assert [content[each["offset"] :][:4] for each in segments] == [b"OggS"] * 5


def test_faststart_gives_no_times():
    assert [line for line in record("mp4-faststart") if "start_us" in line] == []


@pytest.mark.parametrize("name", ["mkv", "mp4", "mp4-fragmented", "ts"])
def test_damage_is_reported_at_its_time(name):
    segments = record(name)
    picture = next(each for each in video_packets(FILE) if each.time_us >= 4_500_000)
    flip(FILE, picture.offset + 10)
    (damage,) = judge(FILE, "modified")["damaged"]
    hit = next(segment for segment in segments if holds(segment, picture))
    assert all(damage[field] == hit[field] for field in ("offset", "size", "start_us", "end_us"))
    assert damage["start_us"] == pytest.approx(4_000_000, abs=50_000)
    assert "MODIFIED  0:04.0 to 0:06.0 differs (segment 3)" in treekeccak("verify", FILE).stdout
    assert verify(FILE, "--to", "3.9")["verdict"] == "intact"
    assert verify(FILE, "--from", "4.5", "--to", "4.6")["verdict"] == "modified"
