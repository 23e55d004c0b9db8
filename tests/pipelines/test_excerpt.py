"""Excerpts of real recordings: that they play, hold no more than they say, and are proved."""

import json
import re
from pathlib import Path

import pytest
from launching import FRAME_RATE, SECOND, SETUPS, decoded_frames, launch
from reference.manifest import Builder, receipt_of
from support import (
    flip,
    manifest_of,
    noise,
    read_manifest,
    run,
    save,
    sealed,
    snapshot,
    treekeccak,
    verify,
)

FILE, CLIP = Path("consult.x"), Path("consult-excerpt.x")
PLAYING = ["mkv", "mkv-streamable", "webm", "ts", "mp4-fragmented", "mp4-fragmented-streamable"]


def record(name="mkv", properties=f"segment-duration={SECOND}", **options):
    launch(SETUPS[name].pipeline(f"treekeccaksink location={FILE} {properties}", **options))
    return read_manifest(manifest_of(FILE))


def excerpt(*arguments):
    done = treekeccak("excerpt", FILE, *(arguments or ("--from", "3.2", "--to", "4.5")))
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_refused(words, *arguments):
    before = snapshot()
    done = treekeccak("excerpt", *(arguments or (FILE, "--from", "3.2", "--to", "4.5")))
    assert (done.returncode, snapshot()) == (2, before)
    assert words in done.stderr


def pictures(path):
    """The checksum of each decoded picture. There must be sound as well."""
    done = run(
        ["ffmpeg", "-v", "error", "-i", path, "-fps_mode", "passthrough", "-f", "framecrc", "-"]
    )
    assert done.returncode == 0 and "\n1," in done.stdout
    # The header of Matroska has the size of the whole, and a segment may end within a fragment.
    assert not re.sub(".*(ended prematurely|partial file).*", "", done.stderr).strip(), done.stderr
    return re.findall(r"^0,.*(0x\w+)$", done.stdout, re.MULTILINE)


@pytest.mark.parametrize("gop", [FRAME_RATE, 80], ids=["short-gop", "long-gop"])
@pytest.mark.parametrize("name", PLAYING)
def test_plays_the_span_that_it_names_and_no_more(name, gop):
    record(name, gop=gop)
    printed = excerpt()
    held = verify(CLIP, "--excerpt")["excerpt"]
    assert re.search(rf"\(segments? {held['first_segment']}\b", printed)

    whole, part = pictures(FILE), pictures(CLIP)
    first = next(at for at in range(len(whole)) if whole[at : at + len(part)] == part)
    start, end = first / FRAME_RATE, (first + len(part)) / FRAME_RATE
    assert 3.2 - gop / FRAME_RATE - 1.1 < start <= 3.2 and 4.5 <= end < 4.5 + gop / FRAME_RATE + 1.1
    assert held["start_us"] / 1e6 - 0.1 <= start and end <= held["end_us"] / 1e6 + 0.1

    content, piece = FILE.read_bytes(), CLIP.read_bytes()
    header = len(piece) - held["size"]
    assert header < 5000
    assert piece == content[:header] + content[held["offset"] :][: held["size"]]


def test_is_checked_against_what_pins_the_whole_recording():
    treekeccak("keygen", "clinic")
    (seal,) = [line for line in record("mkv", "key=clinic.pem") if line["type"] == "seal"]
    assert f"--expect {seal['receipt']} {CLIP}" in excerpt()
    FILE.unlink()

    evidence = [["--expect", seal["top"]], ["--expect", seal["receipt"]], ["--trust", "clinic.pub"]]
    for option in evidence:
        assert verify(CLIP, "--excerpt", *option)["verdict"] == "intact"
    assert verify(CLIP, "--excerpt", "--expect", "0" * 64)["verdict"] == "modified"

    piece = CLIP.read_bytes()
    for changed in (b"x" + piece[1:], piece[:-1], piece + b"x"):
        CLIP.write_bytes(changed)
        assert verify(CLIP, "--excerpt", *evidence[0])["verdict"] == "modified"


def test_does_not_pass_for_the_whole_recording():
    receipt = record()[-1]["receipt"]
    excerpt()
    report = verify(CLIP, "--expect", receipt)
    assert report["verdict"] == "incomplete"
    assert [span["kind"] for span in report["not_covered"]] == ["omitted"] * 2
    assert verify(CLIP, "--from", "3.2", "--to", "4.5")["verdict"] == "intact"
    assert verify(CLIP, "--from", "3.2", "--excerpt")["verdict"] == "incomplete"


@pytest.mark.parametrize(
    "change",
    [
        {"first": 1, "last": 2},
        {"header": 0},
        {"header": 9},
        {"header": 2},
        {"last": 99},
        {"critical": False},
        {"first": "4"},
    ],
    ids=str,
)
def test_forged_excerpt_line(change):
    record()
    excerpt()
    *lines, last = manifest_of(CLIP).read_text().splitlines()
    for fields, verdict in (({}, "intact"), (change, "modified")):
        manifest_of(CLIP).write_text("\n".join([*lines, json.dumps(json.loads(last) | fields)]))
        assert verify(CLIP, "--excerpt")["verdict"] == verdict

    again = json.dumps(json.loads(last) | {"prev": receipt_of(last)})
    manifest_of(CLIP).write_text("\n".join([*lines, last, again]))
    assert "second excerpt" in verify(CLIP, "--excerpt")["faults"][0]


def test_of_a_crashed_recording_whose_manifest_windows_has_saved():
    record("ts")
    lines = manifest_of(FILE).read_text().splitlines()
    manifest_of(FILE).write_text("\r\n".join(lines)[:-20], "utf-16")
    excerpt()
    report = verify(CLIP, "--excerpt")
    assert (report["verdict"], report["damaged"]) == ("incomplete", [])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        *((name, "not fragmented") for name in ("mp4", "mp4-robust", "mp4-finalised")),
        ("mp4-faststart", "faststart"),
        *((name, "Only TS, Matroska") for name in ("flv", "avi", "ogg")),
    ],
)
def test_other_containers_say_why_not(name, words):
    record(name)
    assert_refused(words)


def test_much_more_than_was_asked_for_is_not_given_away():
    builder = Builder()
    builder.segment(b"\x1a\x45\xdf\xa3")
    for index in range(10):
        times = {"start_us": index * 4_000_000, "end_us": (index + 1) * 4_000_000}
        builder.segment(noise(100, index), entry=index in (0, 2), **times)
    save(builder, FILE)
    assert_refused("no later than at 0:08.0", FILE, "--from", "30", "--to", "31")
    assert "0:08.0 to 0:20.0" in excerpt("--from", "17", "--to", "18")


def test_header_that_shares_a_segment_with_pictures():
    builder = Builder()
    builder.segment(b"\x1a\x45\xdf\xa3 picture", start_us=0, end_us=1_000_000)
    builder.segment(b"cluster", entry=True, start_us=1_000_000, end_us=2_000_000)
    save(builder, FILE)
    assert_refused("header shares a segment", FILE, "--from", "1")


def test_only_damage_within_the_span_refuses_it():
    segments = [line for line in record() if line["type"] == "segment"]
    flip(FILE, segments[1]["offset"] + 100)
    excerpt("--from", "3.2", "--to", "4.5", "-o", "early.mkv")
    flip(FILE, segments[4]["offset"] + 100)
    assert_refused("differs (segment 4)")


def test_nothing_is_replaced_unasked():
    record()
    excerpt()
    assert_refused("only --force")
    excerpt("--to", "1", "--force")
    for other in (FILE, manifest_of(FILE), save(sealed())):
        assert_refused("not an excerpt", FILE, "--to", "1", "--force", "-o", other)
    assert_refused("No segment lies", FILE, "--from", "1:00", "--force")
    assert_refused("an excerpt itself", CLIP, "--to", "1")
    assert_refused("--from or --to", FILE)


@pytest.mark.parametrize("muxer", ["matroskamux", "mpegtsmux", "mp4mux fragment-duration=1000"])
def test_keyframes_as_far_apart_as_x264_puts_them(muxer):
    video = (
        "videotestsrc pattern=ball num-buffers=1500 ! video/x-raw,format=I420,width=64,height=48"
    )
    launch(
        f"{video} ! x264enc speed-preset=ultrafast key-int-max=250 ! h264parse ! "
        f"{muxer} ! treekeccaksink location={FILE}"
    )
    assert "EXCERPT  0:41.7 to" in excerpt("--from", "45", "--to", "46")


def test_a_late_start_is_noted():
    launch(
        f"videotestsrc num-buffers=90 timestamp-offset={5 * SECOND} ! video/x-raw,format=I420 ! "
        f"x264enc tune=zerolatency ! mp4mux fragment-duration=1000 ! treekeccaksink location={FILE}"
    )
    assert "the recording starts at 0:05.0" in excerpt("--from", "6")


def test_sound_alone_in_ts():
    sound = "audiotestsrc num-buffers=1000 samplesperbuffer=960 ! audio/x-raw,rate=48000 ! opusenc"
    launch(f"{sound} ! mpegtsmux ! treekeccaksink location={FILE}")
    excerpt("--from", "17", "--to", "18")
    assert verify(CLIP, "--excerpt")["excerpt"]["start_us"] > 13_000_000
    assert decoded_frames(CLIP)["audio"] >= 50


def test_is_as_private_as_its_recording():
    record()
    FILE.chmod(0o400)
    excerpt()
    assert CLIP.stat().st_mode & 0o777 == 0o600


def test_a_span_that_is_given_by_the_cuts_takes_in_no_neighbour():
    """Although the last packet of sound in each segment lasts beyond its cut."""
    record()
    excerpt("--from", "2", "--to", "4")
    assert len(pictures(CLIP)) == 2 * FRAME_RATE
    for span, verdict in (
        (("2", "4"), "intact"),
        (("1.96", "4"), "incomplete"),
        (("2", "4.04"), "incomplete"),
    ):
        assert verify(CLIP, "--from", span[0], "--to", span[1])["verdict"] == verdict
    excerpt("--from", "1.96", "--to", "4.04", "--force")
    assert len(pictures(CLIP)) == 4 * FRAME_RATE


def test_refusals_say_what_would_work():
    save(sealed(), "consult.mkv")
    assert_refused("runs from 0:00.0 to 0:10.0", "consult.mkv", "--from", "11")
    assert_refused("keeps the container", "consult.mkv", "--from", "1", "-o", "minute.mp4")
    assert_refused("one part of a set", "consult.mkv.tks", "--from", "1")
