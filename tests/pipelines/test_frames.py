"""The sink on raw video, PCM and packets, with no muxer before it."""

from pathlib import Path

import pytest
from consults import ffmpeg
from feeding import (
    CUDA_MEMORY,
    FRAME_RATE,
    FRAME_US,
    Feed,
    assert_lists,
    assert_records,
    assert_videos_match,
    pcm_feed,
    sink,
    times,
    top,
    video_feed,
)
from launching import SECOND, error_of, launch, messages, tags, try_launch
from reference.coded import canonical
from reference.frames import LAYOUTS, FramesBuilder, Video
from reference.keccak import shake256
from reference.tree import Tree
from support import (
    judge,
    manifest_of,
    noise,
    read_manifest,
    require_gpu,
    save,
    sealed,
    snapshot,
    verify,
)

SMALL = Video("NV12", 33, 17)
FFMPEG_LAYOUTS = {
    "I420": "yuv420p",
    "YUV9": "yuv410p",
    "A420": "yuva420p",
    "I422_10LE": "yuv422p10le",
    "Y444_16LE": "yuv444p16le",
    "NV12": "nv12",
    "P010_10LE": "p010le",
    "GRAY16_BE": "gray16be",
    "RGB": "rgb24",
    "BGRA": "bgra",
}
PCM_SAMPLE_SIZES = {"U8": 1, "S16LE": 2, "S16BE": 2, "S24LE": 3, "S32LE": 4, "F32LE": 4, "F64LE": 8}


def ffmpeg_pattern(size, pixel_format, output):
    ffmpeg(f"-f lavfi -i testsrc=size={size} -frames:v 5 -pix_fmt {pixel_format} {output}")


def h264(count, gop, size="width=160,height=120"):
    return (
        f"videotestsrc pattern=ball num-buffers={count} ! "
        f"video/x-raw,format=I420,{size},framerate={FRAME_RATE}/1 ! "
        f"x264enc speed-preset=ultrafast tune=zerolatency threads=1 key-int-max={gop} ! h264parse"
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_at_any_size(layout):
    sizes = [(1, 1), (2, 2), (33, 17), (34, 3), (35, 6), (48, 4)]
    assert_videos_match([Video(layout, *size) for size in sizes], "cpu")


@pytest.mark.parametrize(
    ("through", "padding"),
    [("", 24), ("", 0), ("", 1), ("tee !", 24)],
    ids=["padded", "tight", "misaligned", "tee"],
)
def test_stride_leaves_no_trace(through, padding, backend):
    layouts = ["I420", "NV12", "P010_10LE", "Y444_16LE", "GRAY8", "RGB", "YUY2", "Y210", "v210"]
    videos = [Video(layout, 161, 91) for layout in layouts]
    assert_videos_match(videos, backend, through, padding=padding)


def test_segments_longer_than_a_stripe_of_the_tree(backend):
    feed = video_feed(Video("NV12", 1921, 1081), count=12)
    launch(f"{feed.source} ! {sink('clip', f'backend={backend}')}")
    assert_lists("clip", feed.cut(10))


def test_source_that_draws_into_buffers_from_the_sink(backend):
    source = "videotestsrc pattern=ball num-buffers=60 ! video/x-raw,format=NV12,width=64,height=48"
    launch(f"{source} ! {sink('clip', f'backend={backend}')} {source} ! filesink location=clip")
    assert judge(Path("clip"), "intact", "--backend", "cpu")["size"] == 60 * 64 * 48 * 3 // 2


def test_another_tree(backend):
    feed, tree = video_feed(SMALL), "turboshake128-h2-d2-b168"
    launch(f"{feed.source} ! {sink('clip', f'backend={backend} tree={tree}')}")
    builder = FramesBuilder(Tree.parse(tree))
    builder.frames(feed.format, feed.frames)
    assert top("clip") == builder.top


@pytest.mark.parametrize("layout", ["NV12_64Z32", "RGB8P", "UYVP", "NV12_10LE32", "IYU1"])
def test_layout_without_a_canonical_form_is_named(layout):
    assert layout in error_of(
        f"videotestsrc num-buffers=1 ! video/x-raw,format={layout} ! {sink('clip')}"
    )


@pytest.mark.parametrize("layout", FFMPEG_LAYOUTS)
def test_stream_is_what_ffmpeg_writes(layout):
    ffmpeg_pattern("35x19", FFMPEG_LAYOUTS[layout], "-f rawvideo clip")
    feed = video_feed(Video(layout, 35, 19), padding=0, content=Path("clip").read_bytes())
    assert len(feed.frames) == 5
    launch(f"{feed.source} ! {sink('clip')}")
    judge(Path("clip"), "intact")


@pytest.mark.parametrize(
    ("encoder", "decoder", "size", "pixel_format"),
    [
        ("libx264", "h264parse ! avdec_h264", "322x182", "yuv420p"),
        ("libx264", "h264parse ! avdec_h264", "322x182", "yuv422p10le"),
        ("libx264", "h264parse ! avdec_h264", "161x91", "yuv444p"),
        ("libvpx-vp9", "avdec_vp9", "161x91", "yuv420p"),
    ],
)
def test_decoded_frames_verify_against_those_of_ffmpeg(encoder, decoder, size, pixel_format):
    ffmpeg_pattern(size, pixel_format, f"-c:v {encoder} coded.mkv")
    ffmpeg("-i coded.mkv -f rawvideo clip")
    launch(f"filesrc location=coded.mkv ! matroskademux ! {decoder} ! {sink('clip')}")
    judge(Path("clip"), "intact")
    lossy = verify("coded.mkv", "--manifest", manifest_of("clip"))
    assert (lossy["verdict"], "lossless" in lossy["notes"][0]) == ("modified", True)


@pytest.mark.parametrize(
    ("size", "duration", "count"),
    [(0.5, 0, 1), (1, 0, 1), (3, 0, 3), (3.9, 0, 3), (99, 4, 4), (99, 3.5, 4), (2, 4, 2)],
)
def test_video_is_cut_by_size_and_duration_in_frames(size, duration, count):
    feed = video_feed(SMALL, count=10)
    limits = (
        f"segment-size={int(size * len(feed.frames[0]))} "
        f"segment-duration={int(duration * FRAME_US * 1000)}"
    )
    launch(f"{feed.source} ! {sink('clip', limits)}")
    assert_records("clip", feed.cut(count))
    assert times("clip") == [
        (first * FRAME_US, min(first + count, 10) * FRAME_US) for first in range(0, 10, count)
    ]


def test_change_of_format_starts_a_segment(backend):
    feeds = [
        video_feed(Video("I420", 32, 16)),
        video_feed(Video("I420", 16, 32)),
        video_feed(Video("YUY2", 161, 91)),
        video_feed(SMALL),
    ]
    restrided = video_feed(SMALL, padding=8)
    sources = " ".join(f"{feed.source} ! all." for feed in [*feeds, restrided])
    launch(f"concat name=all ! {sink('clip', f'backend={backend}')} {sources}")
    feeds[-1].frames += restrided.frames
    assert_records("clip", [(feed.format, feed.frames) for feed in feeds])


def test_change_of_frame_rate_alone_does_not():
    feed = video_feed(SMALL)
    faster = feed.source.replace(f"framerate={FRAME_RATE}/1", "framerate=50/1")
    launch(f"concat name=all ! {sink('clip')} {feed.source} ! all. {faster} ! all.")
    assert_records("clip", [(feed.format, feed.frames * 2)])


def test_messages_and_tags_repeat_the_manifest():
    output = launch(f"{video_feed(SMALL, count=60).source} ! {sink('clip')}", "-m", "-t")
    lines, found = read_manifest("clip.tkm", "segment"), messages(output, "segment")
    assert len(lines) == 2
    for message, line in zip(found, lines, strict=True):
        expected = {n: line[n] for n in ("index", "offset", "size", "frames", "digest", "receipt")}
        expected |= {"start": line["start_us"] * 1000, "end": line["end_us"] * 1000}
        message["format"] = message["format"].replace("\\", "")
        assert message.pop("backend") in ("cpu", "cuda")
        assert message == expected | {"track": 0, "format": SMALL.format}
    (seal,) = read_manifest("clip.tkm", "seal")
    assert messages(output, "seal") == [
        {n: seal[n] for n in ("segments", "size", "top", "receipt")}
    ]
    assert tags(output, "treekeccak-top-hash") == [seal["top"]]


def test_no_manifest_is_needed():
    feed, builder = video_feed(SMALL), FramesBuilder()
    builder.frames(feed.format, feed.frames)
    before = snapshot()
    (seal,) = messages(launch(f"{feed.source} ! treekeccaksink", "-m"), "seal")
    assert (seal["top"], snapshot()) == (builder.top, before)


def test_signed(key):
    feed = video_feed(SMALL)
    launch(f"{feed.source} ! {sink('clip', f'key={key.path}')}")
    Path("clip").write_bytes(b"".join(feed.frames))
    assert judge(Path("clip"), "intact")["signers"] == [key.public]


def test_frames_with_a_location_is_an_error_that_leaves_files_alone():
    path, source = save(sealed()), video_feed(SMALL).source
    before = snapshot()
    assert "location" in error_of(f"{source} ! treekeccaksink covers=frames location={path}")
    assert snapshot() == before


@pytest.mark.parametrize("properties", ["covers=file", "location=written"])
def test_raw_video_as_a_file_keeps_its_padding(properties):
    source = "videotestsrc num-buffers=5 ! video/x-raw,format=I420,width=33,height=17"
    launch(
        f"{source} ! tee name=t ! queue ! {sink('clip', properties)} t. ! filesink location=clip"
    )
    assert judge(Path("clip"), "intact")["covers"] == "file"


@pytest.mark.parametrize("layout", PCM_SAMPLE_SIZES)
def test_pcm_is_cut_at_the_sample_whatever_the_buffers(layout):
    feeds = {
        f"{channels}-{block}": pcm_feed(layout, PCM_SAMPLE_SIZES[layout], channels, 5000, block)
        for channels in (1, 2, 6)
        for block in (101, 4096, 1 << 20)
    }
    limits = f"segment-duration={SECOND // 4}"
    launch(" ".join(f"{feed.source} ! {sink(name, limits)}" for name, feed in feeds.items()))
    for name, feed in feeds.items():
        assert_lists(name, feed.cut(2000))
        assert times(name) == [(0, 250_000), (250_000, 500_000), (500_000, 625_000)]


@pytest.mark.parametrize(("size", "count"), [(6005, 1000), (5, 1)])
def test_pcm_is_cut_by_size_at_a_whole_frame(size, count, backend):
    feed = pcm_feed("S24LE", 3, 2, 7 * count + count // 2)
    launch(f"{feed.source} ! {sink('sound', f'segment-size={size} backend={backend}')}")
    assert_records("sound", feed.cut(count))


@pytest.mark.parametrize("layout", ["U8", "S16LE", "S24LE", "S32LE"])
def test_planar_pcm_is_interleaved_first(layout):
    feed = pcm_feed(layout, PCM_SAMPLE_SIZES[layout], 2, 5000)
    planar = f"audioconvert dithering=none ! audio/x-raw,format={layout},layout=non-interleaved"
    launch(f"{feed.source} ! {planar} ! {sink('sound', f'segment-duration={SECOND // 4}')}")
    assert_records("sound", feed.cut(2000))


def test_buffer_size_and_planes_leave_no_trace_in_a_tone(backend):
    sources = {
        f"{layout}-{samples}": f"audiotestsrc samplesperbuffer={samples} "
        f"num-buffers={110_250 // samples} ! audio/x-raw,format=F32LE,rate=44100,channels=2,"
        f"layout={layout}"
        for layout in ("interleaved", "non-interleaved")
        for samples in (49, 1050, 110_250)
    }
    launch(" ".join(f"{s} ! {sink(name, f'backend={backend}')}" for name, s in sources.items()))
    assert len({top(name) for name in sources}) == 1
    segments = read_manifest("interleaved-49.tkm", "segment")
    assert [line["frames"] for line in segments] == [88_200, 22_050]


def test_change_of_sample_format_starts_a_segment():
    feeds = [pcm_feed("S16LE", 2, 2, 900), pcm_feed("S16LE", 2, 2, 900, rate=16000)]
    feeds.append(pcm_feed("S32LE", 4, 1, 900))
    sources = " ".join(f"{feed.source} ! all." for feed in feeds)
    launch(f"concat name=all ! {sink('sound')} {sources}")
    assert_records("sound", [(feed.format, feed.frames) for feed in feeds])


@pytest.mark.parametrize(("gop", "count"), [(25, 25), (10, 30), (250, 50)])
def test_opaque_video_is_cut_at_keyframes(gop, count, backend):
    limits = f"segment-duration={SECOND} backend={backend}"
    launch(
        f"{h264(110, gop)} ! video/x-h264,stream-format=byte-stream ! "
        "capssetter join=false replace=true caps=video/x-other,width=160,height=120 ! "
        f"tee name=t ! queue ! {sink('clip', limits)} "
        "t. ! queue ! multifilesink location=packet-%03d"
    )
    packets = [canonical(path.read_bytes()) for path in sorted(Path().glob("packet-*"))]
    assert len(packets) == 110
    form = "opaque video/x-other width=160 height=120"
    assert_records("clip", Feed("", form, packets).cut(count))


@pytest.mark.parametrize(
    ("caps", "form"),
    [
        (
            "video/x-bayer,height=2,width=4,format=bggr",
            "video/x-bayer format=bggr width=4 height=2",
        ),
        ("audio/x-gsm,channels=1,rate=8000", "audio/x-gsm rate=8000 channels=1"),
        (
            "video/x-divx,codec_data=(buffer)616263",
            f"video/x-divx codec_data={shake256(b'abc', 32).hex()}",
        ),
    ],
)
def test_opaque_format_has_what_decides_the_picture(caps, form):
    Path("source").write_bytes(noise(8))
    launch(f"filesrc location=source ! {caps} ! {sink('clip')}")
    assert_records("clip", [(f"opaque {form}", [canonical(noise(8))])])


@pytest.mark.parametrize(
    ("layout", "height", "fits"), [("I420", 8, True), ("I420", 6, False), ("UYVY", 6, True)]
)
def test_interlaced_chroma_rows_come_in_pairs(layout, height, fits):
    caps = f"video/x-raw,format={layout},width=8,height={height},interlace-mode=interleaved"
    done = try_launch(f"videotestsrc num-buffers=1 ! {caps} ! {sink('clip')}")
    assert (done.returncode == 0, "Interlaced video" in done.stderr) == (fits, not fits)


def test_buffers_without_caps_are_packets_of_unknown_type():
    content = noise(2500)
    Path("source").write_bytes(content)
    launch(f"filesrc location=source blocksize=1000 ! {sink('clip', 'covers=frames')}")
    packets = [canonical(content[at : at + 1000]) for at in (0, 1000, 2000)]
    assert_records("clip", [("opaque unknown", packets)])


def test_sinks_of_all_kinds_share_a_process(backend):
    feeds = {f"clip-{i}": video_feed(Video("NV12", 320 + i, 180), count=60) for i in range(6)}
    sound = pcm_feed("S16LE", 2, 2, 40_000)
    Path("source").write_bytes(noise(100_000))
    branches = [
        f"{feed.source} ! {sink(name, f'backend={backend}')}"
        for name, feed in (feeds | {"sound": sound}).items()
    ]
    file = f"filesrc location=source ! treekeccaksink location=file backend={backend}"
    launch(" ".join([*branches, file]))
    for name, feed in feeds.items():
        assert_lists(name, feed.cut(2 * FRAME_RATE))
    assert_lists("sound", sound.cut(16_000))
    judge(Path("file"), "intact", "--backend", "cpu")


@pytest.mark.parametrize("size", [(640, 360), (161, 91)], ids=["even", "odd"])
def test_cuda_memory_gives_the_digests_of_the_model(size, backend):
    require_gpu()
    layouts = ["NV12", "I420", "P010_10LE", "Y444", "Y444_16LE", "BGRA", "RGB"]
    if backend == "cpu" and size[1] % 2:
        # GStreamer 1.22 starts its V plane in the middle of a row, and does not download that.
        layouts.remove("I420")
    videos = [Video(layout, *size) for layout in layouts]
    assert_videos_match(videos, backend, f"cudaupload ! {CUDA_MEMORY} !")


def test_cuda_memory_from_the_decoder_gives_the_top_of_system_memory(backend):
    require_gpu()
    launch(f"{h264(60, 25, 'width=322,height=182')} ! matroskamux ! filesink location=coded.mkv")
    decoder = "filesrc location=coded.mkv ! matroskademux ! h264parse ! nvh264dec"
    launch(f"{decoder} ! video/x-raw ! {sink('host', 'backend=cpu')}")
    launch(f"{decoder} ! {CUDA_MEMORY} ! {sink('device', f'backend={backend}')}")
    segments = read_manifest("device.tkm", "segment")
    assert {line["format"] for line in segments} == {"video/raw NV12 322x182"}
    assert sum(line["frames"] for line in segments) == 60
    assert top("device") == top("host")
