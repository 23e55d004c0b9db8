"""`verify` on containers whose frames have been tampered with."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
from consults import COPY, MANIFEST, MS, PIXEL_CROP, Media, check, ffmpeg, places
from packet_edits import PICTURE, SOUND, borrowed, changed, dropped, repeated, retimed, swapped
from reference.containers import holds_recording
from reference.tree import DEFAULT_TREE
from support import BUILD, need_demuxer, read_manifest, treekeccak

EDITS = {
    changed: "differs",
    dropped: "dropped",
    repeated: "added",
    borrowed: "added",
    swapped: "differs",
    retimed: "retimed",
}


def is_whole_by_the_model(media):
    streams = [media.frames(number) for number in range(len(media.streams))]
    return holds_recording(DEFAULT_TREE, read_manifest(MANIFEST, "segment"), streams)


def test_packets_written_anew_are_intact(consult):
    check(consult.write(), "intact")
    assert is_whole_by_the_model(consult)


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.__name__)
@pytest.mark.parametrize(("stream", "number"), [(PICTURE, 70), (SOUND, 120)])
def test_one_packet_is_placed_in_track_and_time(consult, edit, stream, number):
    media = edit(consult, stream, number)
    report = check(media.write(), "modified")
    assert places(report["damaged"]) == [(EDITS[edit], stream, 20, 40)]
    assert report["intact_segments"] == report["segments"] - 1
    assert not is_whole_by_the_model(media)


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.__name__)
@pytest.mark.parametrize("stream", [PICTURE, SOUND])
def test_the_ends_and_the_cuts_are_no_blind_spots(consult, edit, stream):
    first_of_second = 60 if stream == PICTURE else 100
    for number in (0, first_of_second - 1, first_of_second, -1):
        report = check(edit(consult, stream, number).write(), "modified", "--excerpt")
        assert {span["track"] for span in report["damaged"]} == {stream}


def test_random_edits_of_a_clip_are_never_intact(consult):
    chance = random.Random(6)
    start = consult.find(PICTURE, 60)
    clip = consult.splice(consult.find(PICTURE, 120), len(consult.packets)).splice(0, start)
    check(clip.write(), "intact", "--excerpt")
    for _ in range(12):
        edit = chance.choice(list(EDITS))
        media = edit(clip, chance.choice([PICTURE, SOUND]), chance.randrange(1, 50))
        check(media.write(), "modified", "--excerpt")


@pytest.mark.parametrize(
    ("wanted", "damage"),
    [
        (lambda p: p.stream == PICTURE or p.time_us > 2.1e6, [("dropped", SOUND, 0, 40)]),
        (lambda p: p.stream == SOUND or p.time_us < 4.09e6, [("dropped", PICTURE, 40, 60)]),
        (
            lambda p: not 2.08e6 < p.time_us < 4.08e6,
            [("dropped", SOUND, 20, 40), ("dropped", PICTURE, 20, 40)],
        ),
    ],
    ids=["start-of-sound", "end-of-picture", "middle"],
)
def test_what_is_no_clip(consult, wanted, damage):
    assert places(check(consult.keep(wanted).write(), "modified")["damaged"]) == damage


def test_clip_must_start_at_a_keyframe(consult):
    report = check(consult.splice(0, consult.find(PICTURE, 70)).write(), "modified")
    assert places(report["damaged"]) == [("dropped", PICTURE, 0, 40)]


def test_missing_track(consult):
    report = check(ffmpeg("-i consult.mkv -an -c copy mute.mkv"), "modified")
    assert places(report["damaged"]) == [("missing-track", SOUND, 0, 60)]


@pytest.mark.parametrize("added", ["-i consult.mkv -map 1:a", "-i words.srt -map 1"])
def test_added_track(consult, added):
    Path("words.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nI consent.\n")
    source, choice = added.split(" -map ")
    path = ffmpeg(f"-i consult.mkv {source} -map 0 -map {choice} -c copy more.mkv")
    for options in ([], ["--from", "1"]):
        (span,) = check(path, "modified", *options)["damaged"]
        assert (span["kind"], span["stream"]) == ("added-track", 2)


def test_replaced_track(consult):
    path = ffmpeg(
        "-i consult.mkv -f lavfi -i sine=d=6 -map 0:v -map 1 -c:v copy -c:a libopus dub.mkv"
    )
    assert places(check(path, "modified")["damaged"])[0] == ("differs", SOUND, 0, 60)


@pytest.mark.parametrize("shift_ms", [-500, -110, -40, 45, 200])
def test_sound_shifted_against_the_picture(consult, shift_ms):
    def move(packet):
        return replace(packet, time_us=packet.time_us + (1000 + packet.stream * shift_ms) * MS)

    report = check(Media(consult.streams, list(map(move, consult.packets))).write(), "modified")
    assert places(report["damaged"]) == [("retimed", SOUND, 0, 60)]
    assert report["damaged"][0]["change"] == pytest.approx(shift_ms * MS, abs=8 * MS)


def streamhash(path):
    """That of the picture."""
    return Path(ffmpeg(f"-i {path} {COPY} -f streamhash hashes")).read_text().split()[0]


@pytest.mark.parametrize(
    ("edit", "damage"),
    [
        (f"-i whole.mp4 {COPY} -bsf:v h264_metadata=crop_right=80", ("differs", 0, 0, 60)),
        (f"-i whole.mp4 {COPY} -metadata:s:v rotate=180", ("turned", 0, 0, 60)),
        (f"-itsscale 2 -i whole.mp4 {COPY}", ("retimed", 0, 0, 60)),
    ],
    ids=["cropped", "rotated", "slowed"],
)
def test_edits_that_streamhash_misses(consult, edit, damage):
    whole, edited = ffmpeg(f"-i consult.mkv {COPY} whole.mp4"), ffmpeg(f"{edit} edited.mp4")
    # x264enc repeats its parameter sets in the stream, where streamhash does see them.
    assert "crop" in edit or streamhash(edited) == streamhash(whole)
    assert damage in places(check(edited, "modified")["damaged"])


@pytest.mark.parametrize(
    ("field", "value", "damage"),
    [(0, 5000, ("hidden", PICTURE, 40, 60)), (8, 0x8000, ("retimed", PICTURE, 0, 60))],
    ids=["hides-the-end", "halves-the-speed"],
)
def test_edit_list_that(consult, field, value, damage):
    path = Path(ffmpeg(f"-i consult.mkv {COPY} whole.mp4"))
    head, *lists = path.read_bytes().split(b"elst")
    for number, rest in enumerate(lists):
        at = 8 + 12 * (int.from_bytes(rest[4:8]) - 1) + field
        lists[number] = rest[:at] + value.to_bytes(4) + rest[at + 4 :]
    path.write_bytes(b"elst".join([head, *lists]))
    assert damage in places(check(path, "modified", "--excerpt")["damaged"])


@pytest.fixture
def sees_crops():
    """What counts is the library that the build used, which may not be the ffmpeg on the path."""
    need_demuxer()
    dependencies = json.loads((BUILD / "meson-info" / "intro-dependencies.json").read_text())
    (version,) = (each["version"] for each in dependencies if each["name"] == "libavcodec")
    if tuple(map(int, version.split("."))) < (61, 19, 100):
        pytest.skip("FFmpeg tells of a container's crop only from 7.1 on")


@pytest.mark.parametrize("edge", PIXEL_CROP)
def test_crop_that_is_added_to_the_container(sees_crops, consult, edge):
    check(consult.write(**{edge: 0}), "intact")
    cropped = consult.write(**{edge: 40})
    for path in (cropped, ffmpeg(f"-i {cropped} {COPY} cropped.mp4")):
        assert places(check(path, "modified")["damaged"]) == [("turned", PICTURE, 0, 60)]


def test_crop_that_was_sealed_must_stay(sees_crops, consult):
    crop = {"top": 2, "bottom": 4, "left": 6, "right": 8}
    treekeccak("seal", "--frames", "--force", consult.write(**crop), "--manifest", MANIFEST)
    assert "crop 2 4 6 8" in [line.get("orientation") for line in read_manifest(MANIFEST)]
    check(consult.write(**crop), "intact")
    check(consult.write(**crop | {"right": 80}), "modified")
    check(consult.write(), "incomplete")


def test_words_and_page(consult):
    path = dropped(changed(consult, SOUND, 10), PICTURE, 70).write()
    done = treekeccak("verify", path, "--manifest", MANIFEST, "--html", "page.html")
    assert "MODIFIED  0:00.0 to 0:02.0 of track 1 (segment " in done.stdout
    for text in (done.stdout, Path("page.html").read_text()):
        assert ": 1 frame differs" in text
        assert ": 1 frame is missing" in text
