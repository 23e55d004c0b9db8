"""Copies that play the same pictures and sound, in another wrapping."""

from pathlib import Path

import pytest
from differential import AAC, H264, SOUND, VIDEO
from support import need_program, read_manifest, run, run_ffmpeg, treekeccak, verify

X265 = f"{VIDEO} -c:v libx265 -x265-params log-level=none:keyint=10:pools=1"
NARROW = f"{SOUND} -ar 8000 -ac 1"


def seal(options, name):
    run_ffmpeg(f"{options} {name}")
    assert (
        treekeccak("seal", "--frames", "--force", "--manifest", "source.tkm", name).returncode == 0
    )
    assert verify(name, "--manifest", "source.tkm")["verdict"] == "intact"
    return name


def check(name, verdict, *options):
    report = verify(name, "--manifest", "source.tkm", *options)
    assert report["verdict"] == verdict, (name, report["damaged"], report["not_covered"])
    return report


def copy(line):
    run_ffmpeg(f"-y {line}")
    return line.split()[-1]


CODECS = {
    "AAC": (f"{H264} {AAC}", "mp4", "mkv ts flv mov nut"),
    "AAC with a program": (f"{SOUND} -af pan=quad|c0=c0|c1=c1|c2=c1|c3=c0 {AAC}", "mp4", "ts mkv"),
    "Opus": (f"{SOUND} -c:a libopus", "ogg", "webm mp4"),
    "A-law": (f"{NARROW} -c:a pcm_alaw", "wav", "mov mkv avi"),
    "mu-law": (f"{NARROW} -c:a pcm_mulaw", "mov", "wav mkv"),
    "FLAC": (f"{SOUND} -c:a flac", "ogg", "mkv"),
    "ALAC": (f"{SOUND} -c:a alac", "mov", "mkv mp4"),
    "DTS": (f"{SOUND} -c:a dca -strict -2", "mkv", "ts mp4"),
    "AC-3": (f"{SOUND} -c:a ac3", "ts", "mkv mp4"),
    "MPEG audio": (f"{SOUND} -c:a mp2", "ts", "mkv mp4"),
    "Xiph": (f"{VIDEO} {SOUND} -c:v libtheora -c:a libvorbis", "ogg", "mkv"),
    "MPEG-4 video": (f"{VIDEO} -c:v mpeg4", "avi", "mkv mp4"),
    "MPEG-2 video": (f"{VIDEO} -c:v mpeg2video", "ts", "mkv mp4"),
    "H.263": (f"{VIDEO} -s 128x96 -c:v h263", "mov", "mkv avi"),
    "H.265": (X265, "ts", "mkv mp4"),
}


@pytest.mark.parametrize(("options", "suffix", "others"), CODECS.values(), ids=CODECS)
def test_codec_in_other_containers(options, suffix, others):
    source = seal(options, f"source.{suffix}")
    for other in others.split():
        check(copy(f"-i {source} -map 0 -c copy -strict -2 copy.{other}"), "intact")


def test_codecs_do_not_disturb_each_other():
    codecs = ["libvorbis", "flac", "mp2", "pcm_alaw", "alac", "ac3"]
    tracks = " ".join(f"-map 0 -c:{number} {codec}" for number, codec in enumerate(codecs))
    source = seal(f"{SOUND} {tracks}", "source.mkv")
    check(copy(f"-i {source} -map 0 -c copy copy.mkv"), "intact")


@pytest.mark.parametrize("bits", [16, 24])
def test_samples_however_they_are_stored(bits):
    source = seal(f"{SOUND} -c:a pcm_s{bits}le", "source.mkv")
    for stored in (f"pcm_s{bits}be copy.mov", "flac copy.mkv", "alac copy.mp4"):
        check(copy(f"-i {source} -c:a {stored}"), "intact")
    check(copy(f"-i {source} -af volume=0.99 -c:a flac softer.mkv"), "modified")


@pytest.mark.parametrize(
    ("options", "suffix"),
    [(f"{SOUND} -c:a libopus", "ogg"), (X265, "ts"), (f"{H264} {AAC}", "mp4")],
)
def test_copy_by_mkvmerge(options, suffix):
    """It laces sound, and moves SEI into the track's header."""
    need_program("mkvmerge")
    assert run(["mkvmerge", "-o", "copy.mkv", seal(options, f"source.{suffix}")]).returncode == 0
    check("copy.mkv", "intact")


def test_only_units_that_change_no_picture_may_go():
    source = seal(H264.replace(SOUND, ""), "source.mp4")
    report = check(copy(f"-i {source} -c copy -bsf filter_units=remove_types=6 bare.mp4"), "intact")
    assert "change no picture" in report["notes"][0]
    turning = "h264_metadata=display_orientation=insert:rotate=90"
    check(copy(f"-i {source} -c copy -bsf {turning} turned.mp4"), "modified")
    seal("-i turned.mp4 -c copy", "second.mp4")
    check("bare.mp4", "modified")


@pytest.mark.parametrize("extra", ["-timecode 01:00:00:00", "-i words.srt -c:s mov_text"])
def test_copy_without_a_track_of_data_or_subtitles(extra):
    Path("words.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nI consent.\n")
    source = seal(f"{VIDEO} {extra} -c:v libx264", "source.mov")
    report = check(copy(f"-i {source} -map 0:v -c copy copy.mkv"), "incomplete")
    assert [(span["kind"], span["track"]) for span in report["not_covered"]] == [
        ("absent-track", 1)
    ]


def test_revealed_padding_is_intact_and_named(subject):
    Path(f"{subject('plain.mp4')}.tkm").rename("source.tkm")
    assert "padding" in check(copy("-i plain.mp4 -c copy copy.ts"), "intact")["notes"][0]


def test_revealed_pictures_are_modified(subject):
    seal(f"-ss 0.6 -i {subject('plain.mp4')} -an -c copy", "source.mp4")
    path = copy("-ignore_editlist 1 -i source.mp4 -c copy copy.mkv")
    for options in ([], ["--excerpt"], ["--from", "1"]):
        assert check(path, "modified", *options)["damaged"][0]["kind"] == "hidden"


@pytest.mark.parametrize("second", [0.3, 1, 1.7])
@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_seek_gives_a_clip(subject, second, suffix):
    Path(f"{subject('plain.mp4')}.tkm").rename("source.tkm")
    path = copy(f"-ss {second} -i plain.mp4 -c copy clip.{suffix}")
    report = check(path, "intact", "--excerpt")
    if suffix == "mp4":
        assert report["clip"]["start_us"] == pytest.approx(second * 1e6, abs=1e5)
        check(path, "incomplete")


@pytest.mark.parametrize(
    ("options", "suffix", "cut"),
    [
        (f"{H264} {AAC}", "mp4", "-i source.mp4 -ss 0.3"),
        (f"{H264} {AAC}", "mkv", "-ss 0.35 -i source.mkv"),
        (f"{SOUND} {X265} {AAC}", "mp4", "-ss 1.35 -i source.mp4"),
        (f"{VIDEO} {SOUND} -c:v mpeg2video -g 10 {AAC}", "mkv", "-ss 1.35 -i source.mkv"),
    ],
    ids=["after the input", "within a picture", "H.265", "MPEG-2"],
)
def test_clip_that_starts_between_pictures(options, suffix, cut):
    seal(options, f"source.{suffix}")
    check(copy(f"{cut} -c copy clip.mp4"), "intact", "--excerpt")


@pytest.mark.parametrize("codec", ["pcm_s16le", "alac"])
def test_clip_of_lossless_sound_is_unproved_and_not_modified(codec):
    source = seal(f"{H264} -c:a {codec}", "source.mov")
    check(copy(f"-ss 1.25 -i {source} -c copy clip.mov"), "incomplete", "--excerpt")


@pytest.mark.parametrize(
    ("options", "suffix", "target"),
    [
        (f"{H264} -c:a alac", "mov", "-movflags dash copy.mp4"),
        (f"{H264} -c:a libopus -frame_duration 120", "mkv", "copy.mp4"),
    ],
    ids=["stretched first packet", "long padding"],
)
def test_ends_of_sound_that_a_muxer_moves(options, suffix, target):
    check(copy(f"-i {seal(options, f'source.{suffix}')} -c copy {target}"), "intact")


@pytest.mark.parametrize("suffix", ["mkv", "mp4"])
def test_jump_back_in_time(subject, suffix):
    Path("joined.ts").write_bytes(subject("plain.ts").read_bytes() * 2)
    assert treekeccak("seal", "--frames", "--manifest", "source.tkm", "joined.ts").returncode == 0
    assert any("anew" in note for note in check("joined.ts", "intact")["notes"])
    check(copy(f"-i joined.ts -c copy copy.{suffix}"), "intact")


def test_start_in_the_middle_of_a_group(subject):
    content = subject("plain.ts").read_bytes()
    Path("late.ts").write_bytes(content[len(content) // 188 // 6 * 188 :])
    seal("-i late.ts -c copy -copyinkf", "source.ts")
    assert next(s for s in read_manifest("source.tkm", "segment") if not s["track"])["flags"] < "1"
    check(copy("-i source.ts -c copy copy.mkv"), "intact")


def test_track_that_starts_late():
    source = seal(f"{VIDEO} -itsoffset 1.5 {SOUND} -c:v libx264 {AAC}", "source.mkv")
    for suffix in ("mp4", "ts"):
        check(copy(f"-i {source} -c copy copy.{suffix}"), "intact")


def test_transport_stream_whose_clock_wraps(subject):
    Path(f"{subject('plain.ts')}.tkm").rename("source.tkm")
    check(copy(f"-i plain.ts -c copy -output_ts_offset {2**33 / 90000 - 3} copy.ts"), "intact")
