"""Copies that play the same pictures and sound, in another wrapping."""

from pathlib import Path

import layouts
import pytest
from browser import posted_by
from differential import AAC, H264, SOUND, VIDEO
from support import need_program, read_manifest, run, run_ffmpeg, treekeccak, verify

X265 = f"{VIDEO} -c:v libx265 -x265-params log-level=none:keyint=10:pools=1"
NARROW = f"{SOUND} -ar 8000 -ac 1"


def seal(options, name):
    run_ffmpeg(f"{options} {name}")
    return seal_file(name)


def seal_file(name):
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


@pytest.mark.parametrize("entry", [b"mett", b"mebx"])
def test_copy_without_a_track_of_metadata(entry):
    """FFmpeg writes neither kind, so a track of subtitles is made into one."""
    Path("words.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\ngyroscope\n")
    run_ffmpeg(f"{VIDEO} -i words.srt -c:v libx264 -c:s mov_text words.mp4")
    data = Path("words.mp4").read_bytes()
    Path("source.mp4").write_bytes(data.replace(b"tx3g", entry).replace(b"sbtl", b"meta"))
    seal_file("source.mp4")
    report = check(copy("-i source.mp4 -map 0:v -c copy copy.mp4"), "incomplete")
    assert [span["kind"] for span in report["not_covered"]] == ["absent-track"]


@pytest.mark.parametrize(("muxer", "suffix"), [("oggmux", "ogg"), ("webmmux", "webm")])
def test_opus_that_falls_silent(muxer, suffix):
    """With DTX, a packet of silence is one byte."""
    ticks = "wave=ticks tick-interval=1500000000 sine-periods-per-tick=100 num-buffers=150"
    sound = f"audiotestsrc {ticks} ! audio/x-raw,rate=48000 ! opusenc dtx=true audio-type=voice"
    source = f"source.{suffix}"
    assert (
        run(f"gst-launch-1.0 {sound} ! {muxer} ! filesink location={source}".split()).returncode
        == 0
    )
    sizes = run(
        f"ffprobe -v error -show_entries packet=size -of default=nk=1:nw=1 {source}".split()
    )
    assert "1" in sizes.stdout.split()
    seal_file(source)
    for other in ("mkv", "mp4", "ogg"):
        check(copy(f"-i {source} -c copy -strict -2 copy.{other}"), "intact")


def test_start_code_inside_a_sample():
    """Some cameras give one length to two slices, which a transport stream then keeps apart."""
    run_ffmpeg(f"{VIDEO} -c:v libx264 -slices 2 plain.mp4")
    data = bytearray(Path("plain.mp4").read_bytes())
    starts = [data.index(b"mdat") + 4]
    for _ in range(3):
        starts.append(starts[-1] + 4 + int.from_bytes(data[starts[-1] : starts[-1] + 4]))
    _, first, second, end = starts
    assert data[first + 4] == data[second + 4] == 0x65
    data[first : first + 4] = (end - first - 4).to_bytes(4)
    data[second : second + 4] = b"\0\0\0\1"
    Path("source.mp4").write_bytes(data)
    seal_file("source.mp4")
    check(copy("-i source.mp4 -c copy copy.ts"), "intact")
    check("plain.mp4", "intact")


def obus(packet):
    """The header and the payload of each. All have a size."""
    at = 0
    while at < len(packet):
        end = next(i for i in range(at + 1, len(packet)) if packet[i] < 0x80) + 1
        size = sum((byte & 0x7F) << 7 * i for i, byte in enumerate(packet[at + 1 : end]))
        yield packet[at], packet[end : (at := end + size)]


def test_av1_without_redundant_headers_or_with_padded_sizes():
    groups = "-tiles 2x1 -aom-params num-tile-groups=2:error-resilient=1 -cpu-used 8"
    source = Path(seal(f"{VIDEO} -s 256x64 -t 1 -c:v libaom-av1 {groups}", "source.ivf"))
    data = source.read_bytes()
    padded, kinds = data[:32], set()
    for frame in layouts.read(source).children[1:]:
        packet = b""
        for header, payload in obus(data[frame.content : frame.end]):
            size = [len(payload) >> 7 * i & 0x7F | 0x80 * (i < 3) for i in range(4)]
            packet += bytes([header, *size]) + payload
            kinds.add(header >> 3)
        padded += len(packet).to_bytes(4, "little") + data[frame.start + 4 : frame.content] + packet
    Path("padded.ivf").write_bytes(padded)
    assert 7 in kinds
    check("padded.ivf", "intact")
    check(copy(f"-i {source} -c copy -bsf filter_units=remove_types=7 bare.ivf"), "intact")
    check(copy(f"-i {source} -c copy copy.mp4"), "intact")


RECORDER = """<script type="module">
const camera = await navigator.mediaDevices.getUserMedia({video: {width: 160}, audio: true});
const recorder = new MediaRecorder(camera, {mimeType: "%s", videoKeyFrameIntervalDuration: 500});
recorder.ondataavailable = (event) => fetch("/", {method: "POST", body: event.data});
recorder.onstart = () => setTimeout(() => recorder.stop(), 2000);
recorder.start();
</script>"""


@pytest.mark.parametrize(
    ("suffix", "as_matroska"), [("mp4", "intact"), ("webm", "incomplete")], ids=["MP4", "WebM"]
)
def test_file_from_a_browser(suffix, as_matroska):
    """Its WebM claims an alpha channel that it lacks, and GStreamer does not play that."""
    camera = ("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream")
    source = Path(f"source.{suffix}")
    source.write_bytes(posted_by(RECORDER % f"video/{suffix};codecs=vp9,opus", *camera))
    seal_file(source)
    check(copy(f"-i {source} -c copy -strict -2 copy.mp4"), "intact")
    check(copy(f"-i {source} -c copy copy.mkv"), as_matroska)
    for shift in (0.16, -0.16):
        both = f"-i {source} -itsoffset {shift} -i {source} -map 0:v -map 1:a"
        check(copy(f"{both} -c copy moved.mkv"), "modified")
