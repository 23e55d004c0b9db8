"""`verify` and `seal --frames` on containers that hold what was recorded, or a span of it."""

import json
import os
import shutil
import socket
from pathlib import Path

import pytest
from consults import (
    CAMERA,
    COPY,
    MANIFEST,
    MICROPHONE,
    X264,
    check,
    ffmpeg,
    picture,
    places,
    record,
    sound,
)
from support import BUILD, COMMAND, flip, read_manifest, run, snapshot, treekeccak, verify

AAC = f"{sound()} ! audioconvert ! avenc_aac ! aacparse"


def recorded_top():
    return read_manifest(MANIFEST, "seal")[0]["top"]


@pytest.mark.parametrize("microphone", [MICROPHONE, AAC], ids=["opus", "aac"])
@pytest.mark.parametrize(
    "muxer", ["matroskamux", "mp4mux", "mp4mux fragment-duration=1000", "mpegtsmux"]
)
def test_survives_remuxing_and_seals_to_the_same_top(muxer, microphone):
    record(CAMERA, microphone, muxer=muxer, path="first", after={0: "h264parse"})
    copies = ["first", *(ffmpeg(f"-i first {COPY} copy.{kind}") for kind in ("mkv", "mp4", "ts"))]
    for path in copies:
        report = check(path, "intact")
        assert (report["intact_segments"], report["gaps"]) == (report["segments"], [])
    assert treekeccak("seal", "--frames", *copies).stdout.count(recorded_top()) == len(copies)
    assert verify("copy.ts", "--manifest", "copy.mp4.tkm")["verdict"] == "intact"


@pytest.mark.parametrize(
    "codecs", ["libx264 -c:a aac", "libx265 -x265-params log-level=none -c:a libmp3lame"]
)
def test_what_ffmpeg_encodes_survives_its_copies(codecs):
    sources = "-f lavfi -i testsrc2=s=96x64:d=2 -f lavfi -i sine=d=2:r=48000"
    first = ffmpeg(f"{sources} -g 25 -c:v {codecs} first.mp4")
    treekeccak("seal", "--frames", first, "--manifest", MANIFEST)
    for target in ("copy.ts", "copy.mkv", "-movflags frag_keyframe+empty_moov copy.mp4"):
        check(ffmpeg(f"-i {first} {COPY} {target}"), "intact")


def test_webm():
    record(f"{picture()} ! vp8enc deadline=1", MICROPHONE, muxer="webmmux")
    check(ffmpeg(f"-i consult.mkv {COPY} copy.webm"), "intact")


def test_faulty_opus_header_of_mp4mux_is_noted():
    record(muxer="mp4mux", path="consult.mp4")
    if b"dOps\0\1\x01\x38" in Path("consult.mp4").read_bytes():
        pytest.skip("this mp4mux writes the header as it should")
    (note,) = check(ffmpeg(f"-i consult.mp4 {COPY} copy.mkv"), "intact")["notes"]
    assert "292 ms early" in note


def test_streams_that_start_alike_may_come_in_any_order():
    hesitant = f"concat name=c {sound('silence', 200)} ! c. {sound(count=100)} ! c. c. ! opusenc"
    screen = f"{picture('smpte')} ! {X264}"
    record(CAMERA, screen, f"{sound('silence')} ! opusenc", hesitant)
    check(ffmpeg("-i consult.mkv -map 0:3 -map 0:1 -map 0:2 -map 0:0 -c copy copy.mkv"), "intact")


@pytest.mark.parametrize("container", ["ts", "mp4", "mkv"])
def test_change_of_resolution(container):
    parts = (
        f"{picture(count=45, size=f'width={width},height=120')} ! c." for width in (160, 96, 160)
    )
    camera = f"concat name=c {' '.join(parts)} c. ! {X264} tune=zerolatency ! h264parse"
    record(camera, f"{sound(count=225)} ! opusenc", muxer="mpegtsmux", path="consult.ts")
    assert len({line["format"] for line in read_manifest(MANIFEST, "segment")}) == 3
    check(ffmpeg(f"-i consult.ts {COPY} copy.{container}"), "intact")


def test_change_of_resolution_in_mp4mux():
    """It changes the description a picture early, and players then lose that one."""
    parts = (f"{picture(count=45, size=f'width={width},height=120')} ! c." for width in (160, 96))
    camera = f"concat name=c {' '.join(parts)} c. ! {X264} tune=zerolatency ! h264parse"
    record(camera, muxer="mp4mux", path="consult.mp4")
    report = verify("consult.mp4", "--manifest", MANIFEST)
    assert report["intact_segments"] == report["segments"]
    assert all("between keyframes" in span["cause"] for span in report["not_covered"])
    assert treekeccak("export", "--manifest", MANIFEST, "consult.mp4", "clean.mp4").returncode == 0
    check("clean.mp4", "intact")


@pytest.mark.parametrize(
    ("layout", "stored", "size"),
    [
        ("I420", "yuv420p", "width=33,height=17"),
        ("NV12", "yuv420p", "width=34,height=18"),
        ("YUY2", "yuv422p", "width=34,height=18"),
        ("RGB", "bgr0", "width=33,height=17"),
        ("BGRx", "bgr0", "width=33,height=17"),
        ("GRAY16_LE", "gray16le", "width=33,height=17"),
        ("I422_10LE", "yuv422p10le", "width=34,height=18"),
    ],
)
def test_raw_frames_and_pcm_survive_ffv1(layout, stored, size):
    taken = {"YUY2": "Y42B", "NV12": "I420", "RGB": "BGRx"}.get(layout, layout)
    through = f"videoconvert dither=none chroma-mode=none ! video/x-raw,format={taken} ! avenc_ffv1"
    record(picture("smpte", 70, size, layout), sound(count=117), after={0: through})
    check("consult.mkv", "intact")
    check(ffmpeg(f"-i consult.mkv -c:v ffv1 -pix_fmt {stored} -c:a copy again.mkv"), "intact")


@pytest.fixture
def lossless():
    record(picture(size="width=64,height=48"), sound(), after={0: "avenc_ffv1"})


def test_lossless_video_seals_to_the_same_top(lossless, backend):
    sealing = treekeccak("seal", "--frames", "--backend", backend, "consult.mkv")
    assert recorded_top() in sealing.stdout
    check("consult.mkv", "intact", "--backend", backend)


@pytest.mark.parametrize(
    ("edit", "damage"),
    [
        ("-vf drawbox=w=1:h=1:c=red:enable=eq(n\\,70)", ("differs", 0, 20, 40)),
        ("-vf select=n-70 -fps_mode passthrough", ("dropped", 0, 20, 40)),
        ("-af volume=0:enable=eq(n\\,120)", ("differs", 1, 20, 40)),
        ("-af aselect=n-120", ("dropped", 1, 20, 40)),
        ("-af aselect=n-100", ("dropped", 1, 20, 40)),
        ("-af asetpts=PTS+0.1/TB", ("retimed", 1, 0, 60)),
    ],
)
def test_edits_to_raw_tracks(lossless, edit, damage):
    path = ffmpeg(f"-i consult.mkv {edit} -c:v ffv1 -c:a pcm_s16le edited.mkv")
    assert places(check(path, "modified")["damaged"]) == [damage]


def test_trimmed_samples_are_not_overlooked(lossless):
    """They come in one more cluster, in a block whose DiscardPadding is one sample."""
    whole = Path("consult.mkv").read_bytes()
    data = b"\xa1\x94\x82\0\0\0" + bytes(range(16))
    group = b"\xa0\x9b" + data + b"\x75\xa2\x82\x52\x08"
    cluster = b"\x1f\x43\xb6\x75\xa1\xe7\x82\x17\x70" + group
    size_at = whole.index(b"\x18\x53\x80\x67") + 4
    endless = whole[:size_at] + b"\1" + b"\xff" * 7 + whole[size_at + 8 :]
    Path("endless.mkv").write_bytes(endless)
    check("endless.mkv", "intact")
    Path("endless.mkv").write_bytes(endless + cluster)
    assert check("endless.mkv", "modified")["damaged"][0]["kind"] == "added"


@pytest.mark.parametrize("wave", ["pink-noise", "sine", "silence"])
def test_clip_of_raw_tracks_proves_its_whole_segments(wave):
    record(picture(size="width=64,height=48"), sound(wave), after={0: "avenc_ffv1"})
    clip = ffmpeg("-i consult.mkv -ss 1 -t 4 -c:v ffv1 -c:a copy clip.mkv")
    report = check(clip, "incomplete", "--excerpt")
    assert (report["intact_segments"], report["clip"]["start_us"]) == (2, pytest.approx(1e6, 0.03))
    assert {span["kind"] for span in report["not_covered"]} == {"unproved"}


@pytest.mark.parametrize("source", ["mkv", "mp4", "ts"])
@pytest.mark.parametrize("target", ["mkv", "mp4"])
def test_clip_is_reported_as_its_span(consult, source, target):
    whole = ffmpeg(f"-i consult.mkv {COPY} whole.{source}")
    # In a transport stream, FFmpeg waits for the next keyframe.
    span = f"-ss 1.5 -i {whole} -t 2.5" if source == "ts" else f"-ss 2.2 -i {whole} -t 1.8"
    clip = ffmpeg(f"{span} {COPY} -avoid_negative_ts make_zero clip.{target}")
    report = check(clip, "incomplete")
    assert report["clip"] == pytest.approx({"start_us": 2e6, "end_us": 4e6}, abs=2e5)
    assert check(clip, "intact", "--excerpt")["clip"] == report["clip"]


def test_clip_may_hide_what_is_before_its_keyframe(consult):
    clip = ffmpeg(f"-ss 2 -i {ffmpeg(f'-i consult.mkv {COPY} whole.mp4')} {COPY} clip.mp4")
    assert (
        "only a clip, 0:02.0 to 0:06.0 of"
        in treekeccak("verify", clip, "--manifest", MANIFEST).stdout
    )
    check(clip, "intact", "--from", "2.1")
    check(clip, "incomplete", "--from", "1")


def test_clip_of_silence_and_a_still_picture():
    record(f"{picture('black')} ! {X264} tune=zerolatency", f"{sound('silence')} ! opusenc")
    check(ffmpeg(f"-i consult.mkv -ss 2 -t 2 {COPY} clip.mkv"), "intact", "--excerpt")


def test_a_top_does_not_vouch_for_part_of_a_segment(consult):
    clip = consult.keep(lambda packet: packet.time_us < 3_100_000)
    clip = consult.splice(len(clip.packets), len(consult.packets)).write()
    check(clip, "intact", "--excerpt", "--trust", "clinic.pub")
    check(clip, "incomplete", "--excerpt", "--expect", recorded_top())
    check("consult.mkv", "intact", "--expect", recorded_top())


def test_frames_that_never_came_are_a_gap():
    parts = f"{picture(count=30)} ! c. {picture('ball timestamp-offset=500000000', 30)} ! c."
    record(f"concat name=c {parts} c. ! {X264} tune=zerolatency", f"{sound(count=125)} ! opusenc")
    for path in ("consult.mkv", ffmpeg(f"-i consult.mkv {COPY} copy.mp4")):
        assert places(check(path, "intact")["gaps"]) == [("gap", 0, 10, 15)]
    assert "0:01.0 to 0:01.5 of track 0: the source" in treekeccak("verify", "consult.mkv").stdout


@pytest.mark.parametrize("container", ["mkv", "ts"])
@pytest.mark.parametrize("lines", [4, 12], ids=["file-is-ahead", "manifest-is-ahead"])
def test_crash_is_incomplete(consult, lines, container):
    path = Path(ffmpeg(f"-i consult.mkv {COPY} crashed.{container}"))
    Path(MANIFEST).write_text("".join(Path(MANIFEST).read_text().splitlines(True)[:lines]))
    whole = path.read_bytes()
    for size in range(len(whole) // 2, len(whole) // 2 + 3000, 997):
        path.write_bytes(whole[:size])
        check(path, "incomplete", "--excerpt")


def test_rotation_that_was_recorded_must_stay():
    turned = f"{CAMERA} ! taginject tags=image-orientation=rotate-90"
    record(turned)
    for degrees, verdict in ((0, "incomplete"), (270, "intact"), (90, "modified")):
        check(ffmpeg(f"-i consult.mkv {COPY} -metadata:s:v rotate={degrees} copy.mp4"), verdict)


def test_edit_list_that_was_sealed_must_stay(consult):
    whole = ffmpeg(f"-i consult.mkv {COPY} whole.mp4")
    hiding = ffmpeg(f"-ss 0.7 -i {whole} {COPY} hiding.mp4")
    treekeccak("seal", "--frames", "--force", hiding, "--manifest", MANIFEST)
    check(hiding, "intact")
    check(ffmpeg(f"-i {hiding} {COPY} showing.ts"), "modified")


def test_other_codecs_are_opaque():
    record(CAMERA, f"{sound()} ! lamemp3enc ! mpegaudioparse")
    check("consult.mkv", "intact")
    treekeccak("seal", "--frames", "consult.mkv")
    copy = ffmpeg(f"-i consult.mkv {COPY} copy.ts")
    assert verify(copy, "--manifest", "consult.mkv.tkm")["verdict"] == "intact"


def test_opaque_codec_that_leans_on_its_caps_is_unproved():
    record(CAMERA, f"{sound()} ! flacenc ! flacparse")
    assert places(check("consult.mkv", "incomplete")["not_covered"]) == [("unproved", 1, 0, 60)]


def test_manifest_for_frames_is_found_for_each_copy(consult):
    ffmpeg(f"-i consult.mkv {COPY} consult.ts")
    treekeccak("seal", "consult.mkv")
    assert verify("consult.ts")["manifest"] == MANIFEST
    assert verify("consult.mkv")["covers"] == "file"
    for path, reports in ((".", 3), (MANIFEST, 2)):
        done = treekeccak("verify", path)
        assert (done.returncode, done.stdout.count("INTACT")) == (0, reports)
    Path("consult.ts").unlink()
    Path("consult.mkv").unlink()
    assert verify(MANIFEST)["verdict"] == "unreadable"


def test_a_report_tells_which_of_two_manifests_it_is_by(consult):
    assert f"against      {MANIFEST}" in treekeccak("verify", "consult.mkv").stdout
    treekeccak("seal", "consult.mkv")
    assert "against" not in treekeccak("verify", "consult.mkv").stdout
    assert f"{MANIFEST} lies beside it too" in verify("consult.mkv")["notes"][0]


def test_frames_that_match_nothing_get_no_times(consult):
    damaged = check(ffmpeg("-i consult.mkv -vn sound.wav"), "modified")["damaged"]
    assert all((span["end_us"] or 0) < 7_000_000 for span in damaged)
    assert any(span["start_us"] is None for span in damaged)


def test_playlists_are_not_followed(consult):
    ffmpeg(f"-i consult.mkv {COPY} whole.ts")
    os.mkfifo("pipe.ts")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/whole.ts"
        for target in ("whole.ts", "pipe.ts", url):
            hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{target}\n#EXT-X-ENDLIST\n"
            for name, text in (
                ("a.m3u8", hls),
                ("a.mkv", f"ffconcat version 1.0\nfile {target}\n"),
            ):
                Path(name).write_text(text)
                assert "no container" in check(name, "unreadable")["error"]
                assert treekeccak("seal", "--frames", name).returncode == 2
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_name_like_an_address_is_a_file(consult):
    Path("consult.mkv").rename("concat:a|b")
    check("concat:a|b", "intact")


@pytest.mark.parametrize("container", ["mkv", "mp4", "ts"])
def test_damaged_container_is_never_intact(consult, container):
    path = Path(ffmpeg(f"-i consult.mkv {COPY} copy.{container}"))
    whole = path.read_bytes()
    for start in (0, 40, len(whole) // 2):
        path.write_bytes(whole)
        flip(path, *range(start, len(whole), 211))
        assert verify(path, "--manifest", MANIFEST)["verdict"] in ("modified", "unreadable")


def test_seal_signs_and_replaces_nothing(consult):
    before = snapshot()
    for arguments in (
        ["--manifest", MANIFEST],
        ["--force", "--manifest", "clinic.pem"],
        ["--tree", "x"],
    ):
        assert treekeccak("seal", "--frames", "consult.mkv", *arguments).returncode == 2
    assert treekeccak("seal", "--frames", "clinic.pub").returncode == 2
    assert snapshot() == before
    treekeccak("seal", "--frames", "consult.mkv", "--key", "clinic.pem", "--tree", "turboshake128")
    report = verify("consult.mkv", "--trust", "clinic.pub")
    assert (report["verdict"], report["covers"], report["signed"]) == ("intact", "frames", "all")


def verify_without_ffmpeg(path):
    shutil.copy(BUILD / "core" / "libtreekeccak-core.so", ".")
    Path("ffmpeg.so").write_bytes(b"")
    arguments = [COMMAND, "verify", "--json", "--manifest", MANIFEST, path]
    return json.loads(run(arguments, env={"LD_LIBRARY_PATH": str(Path.cwd())}).stdout)


@pytest.mark.parametrize("tracks", [(CAMERA,), (CAMERA, MICROPHONE)], ids=["one", "two"])
def test_without_ffmpeg_a_container_is_not_called_modified(tracks):
    record(*tracks)
    report = verify_without_ffmpeg("consult.mkv")
    assert report["verdict"] == "unreadable"
    assert "FFmpeg" in report["error"]


def test_without_ffmpeg_a_bare_stream_is_judged():
    record(sound())
    bare = Path(ffmpeg("-i consult.mkv -f s16le bare"))
    assert verify_without_ffmpeg(bare)["verdict"] == "intact"
    bare.write_bytes(bare.read_bytes() + b"more")
    assert verify_without_ffmpeg(bare)["verdict"] == "modified"
