"""The treekeccak filter in pipelines."""

import json
import signal
from pathlib import Path

import pytest
from consults import CAMERA, MANIFEST, MICROPHONE, X264, check, picture, record, sound
from feeding import CUDA_MEMORY, assert_lists, pcm_feed, sink, top, video_feed
from launching import SETUPS, launch, messages, running, tags, try_launch
from reference.frames import FramesBuilder, Video
from support import judge, need_program, read_manifest, require_gpu, run


def test_tracks_go_under_one_seal_and_one_key(key, backend):
    feeds = {3: video_feed(Video("NV12", 320, 180), count=60), 7: pcm_feed("S16LE", 2, 2, 40_000)}
    feeds[255] = video_feed(Video("RGB", 33, 17), count=60)
    branches = (f"{feed.source} ! t.sink_{n} t.src_{n} ! fakesink" for n, feed in feeds.items())
    properties = f"manifest={MANIFEST} key={key.path} backend={backend}"
    output = launch(f"treekeccak name=t {properties} {' '.join(branches)}", "-m")
    model = FramesBuilder()
    for number, feed in feeds.items():
        for form, frames in feed.cut(16_000 if number == 7 else 50):
            model.frames(form, frames, number)
    (seal,) = messages(output, "seal")
    assert seal["top"] == model.top
    assert [(each["track"], each["digest"]) for each in messages(output, "segment")] == [
        (line["track"], line["digest"]) for line in read_manifest(MANIFEST, "segment")
    ]
    assert {line["key"] for line in read_manifest(MANIFEST, "signature")} == {key.public}


def test_coded_tracks_have_one_top_on_each_back_end(backend):
    tracks = (CAMERA, f"{sound('sine')} ! opusenc")
    one, other = (record(*tracks, properties=f"backend={each}") for each in (backend, "cpu"))
    assert messages(one, "seal")[0]["top"] == messages(other, "seal")[0]["top"]


def test_frames_in_cuda_memory_stay_there(backend):
    require_gpu()
    feed = video_feed(Video("NV12", 640, 360))
    launch(
        f"{feed.source} ! cudaupload ! {CUDA_MEMORY} ! "
        f"treekeccak manifest=clip.tkm backend={backend} ! "
        f"{CUDA_MEMORY} ! cudadownload ! video/x-raw ! {sink('after', 'backend=cpu')}"
    )
    assert_lists("clip", feed.cut(5), on_device=backend == "cuda")
    assert top("after") == top("clip")


def test_what_passes_is_what_the_sink_hashes():
    launch(f"{CAMERA} ! treekeccak manifest=first.tkm ! {sink('second')}")
    assert top("first") == top("second")


def test_goes_behind_a_demuxer(consult):
    launch("filesrc location=consult.mkv ! matroskademux ! treekeccak manifest=a.tkm ! fakesink")
    assert len(read_manifest("a.tkm", "seal")) == 1


@pytest.mark.parametrize("name", ["mp4", "mp4-fragmented", "mkv", "ts", "wav"])
def test_covers_the_file_of_another_sink(name, backend):
    rest = f"treekeccak manifest=file.tkm backend={backend} ! filesink location=file"
    launch(SETUPS[name].pipeline(rest))
    assert judge(Path("file"), "intact", "--backend", "cpu")["covers"] == "file"


def test_tags_reach_a_sink_downstream():
    output = launch(f"{CAMERA} ! treekeccak name=t manifest=a.tkm ! fakesink name=last", "-m")
    posted = "".join(line for line in output.splitlines() if '"last" (tag)' in line)
    hashes = [line["digest"] for line in read_manifest("a.tkm", "segment")]
    assert [each for each in (*hashes, top("a")) if each not in posted] == []


def test_tags_are_printed_although_a_muxer_swallows_them():
    output = launch(f"{CAMERA} ! treekeccak manifest=a.tkm ! mp4mux ! fakesink", "-t")
    assert tags(output, "treekeccak-top-hash") == [top("a")]


def comment_of(path):
    need_program("ffprobe")
    found = json.loads(run(["ffprobe", "-show_format", "-of", "json", path]).stdout)["format"]
    return next((v for k, v in found.get("tags", {}).items() if "comment" in k.lower()), None)


@pytest.mark.parametrize("muxer", ["mp4mux", "matroskamux"])
def test_top_goes_into_the_comment_on_request(muxer):
    record(muxer=muxer)
    assert comment_of("consult.mkv") is None
    (seal,) = messages(record(muxer=muxer, properties="comment=true"), "seal")
    assert comment_of("consult.mkv") == seal["top"]

    tagged = f"{CAMERA} ! taginject tags=comment=knee"
    (seal,) = messages(record(tagged, MICROPHONE, muxer=muxer, properties="comment=true"), "seal")
    assert comment_of("consult.mkv").replace("\\", "").strip('"') == f"knee; {seal['top']}"


def test_records_are_the_manifest_in_datagrams(key):
    many = f"{picture(count=2000, size='width=16,height=16')} ! treekeccak name=t"
    properties = f"manifest=a.tkm key={key.path} segment-duration=0"
    launch(f"{many} {properties} ! fakesink t.records ! multifilesink location=record-%d")
    records = [path.read_bytes() for path in sorted(Path().glob("record-*"))]
    assert b"".join(records) == Path("a.tkm").read_bytes()
    assert [each.count(b"\n") for each in records] == [2] * 4
    assert 50_000 < max(map(len, records)) < 65_507


def test_stop_without_eos_is_not_tampering():
    live = (track.replace("src ", "src is-live=true ") for track in (picture(), sound()))
    encoders = (f"{X264} tune=zerolatency", "opusenc")
    branches = " ".join(
        f"{source} ! {encoder} ! t.sink_{n} t.src_{n} ! queue ! mux."
        for n, (source, encoder) in enumerate(zip(live, encoders, strict=True))
    )
    with running(
        f"treekeccak name=t manifest={MANIFEST} segment-duration=200000000 "
        f"matroskamux name=mux ! filesink location=consult.mkv {branches}"
    ) as launched:
        launched.wait_for_segments(6)
        launched.process.send_signal(signal.SIGINT)
        launched.finish()
    assert check("consult.mkv", "incomplete")["ending"] == "stopped"


@pytest.mark.parametrize(
    ("properties", "reason"),
    [("tree=sha256", "sha256"), ("manifest=no/such.tkm", "no/such"), ("covers=file", "one pair")],
)
def test_errors_are_told(properties, reason):
    branches = f"{picture(count=3)} ! t. t. ! fakesink {sound(count=3)} ! t. t. ! fakesink"
    done = try_launch(f"treekeccak name=t {properties} {branches}")
    assert (done.returncode != 0, reason in done.stderr) == (True, True)
