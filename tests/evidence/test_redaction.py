"""Copies that leave out spans or tracks, under a signed reason."""

import json
import shutil
from pathlib import Path

import pytest
from hospital import check, fields_in, refusal, seal, succeed, values_of
from launching import H264, OPUS, launch
from playing.players import by_gstreamer
from support import (
    flip,
    manifest_of,
    need_demuxer,
    read_manifest,
    run,
    snapshot,
    treekeccak,
)

SIGNED = ["--key=office.pem", "--reason=A third person"]
TRUSTED = ["--trust=clinic.pub", "--redactor=office.pub"]
SPANS = ["--span=1.2-2.5", "--span=4.1-4.3"]
OWN = "key=clinic.pem segment-duration=1000000000 durable=false fields=f,patient=P-9"
PICTURE = (
    "videotestsrc pattern=snow num-buffers=70 ! "
    "video/x-raw,format=I420,width=64,height=48,framerate=10/1 ! "
    + H264.format(gop=10, options="bframes=2 option-string=scenecut=0")
)
SOUND = (
    "audiotestsrc wave=white-noise num-buffers=350 samplesperbuffer=960 ! "
    "audio/x-raw,format=S16LE,rate=48000,channels=1"
)
BYTES = {
    "bytes.mkv": "matroskamux",
    "bytes.ts": "mpegtsmux",
    "bytes.mp4": "mp4mux fragment-duration=1000",
}
FRAMES = {
    "frames.mkv": ("matroskamux", OPUS),
    "frames.mp4": ("mp4mux", "audioconvert ! avenc_aac"),
    "frames.mov": ("qtmux", "identity"),
}


@pytest.fixture(scope="session")
def first_recordings(tmp_path_factory):
    """Seven seconds of noise, so that no packet is like another."""
    folder = tmp_path_factory.mktemp("recordings")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        succeed("keygen", "clinic")
        succeed("keygen", "office")
        for name, muxer in (BYTES | {"plain.mp4": "mp4mux"}).items():
            tracks = f"{PICTURE} ! queue ! mux. {SOUND} ! {OPUS} ! queue ! mux."
            launch(f"{tracks} {muxer} name=mux ! treekeccaksink location={name} {OWN}")
        for name, (muxer, encoder) in FRAMES.items():
            launch(
                f"treekeccak name=t manifest={name}.tkm {OWN} {muxer} name=mux ! "
                f"filesink location={name} {PICTURE} ! video/x-h264,stream-format=avc ! t.sink_0 "
                f"t.src_0 ! queue ! mux. {SOUND} ! {encoder} ! t.sink_1 t.src_1 ! queue ! mux."
            )
    return folder


@pytest.fixture(autouse=True)
def recordings(first_recordings):
    need_demuxer()
    shutil.copytree(first_recordings, ".", dirs_exist_ok=True)


def packets(path):
    """(kind, seconds from the start, 24 bytes of it) for each packet, hidden or not."""
    shown = ["-show_entries", "packet=codec_type,pts_time,data", "-show_data", "-of", "json"]
    found = json.loads(run(["ffprobe", "-v", "error", *shown, path]).stdout)["packets"]
    start = min(float(each["pts_time"]) for each in found)
    for each in found:
        data = bytes.fromhex("".join(line[10:49] for line in each["data"].splitlines()))
        yield each["codec_type"], float(each["pts_time"]) - start, data[-28:-4]


def stored(path):
    """Its bytes, but for the headers that split the packets of a transport stream."""
    content = Path(path).read_bytes()
    if not path.endswith(".ts"):
        return content
    cells = (content[at : at + 188] for at in range(0, len(content), 188))
    return b"".join(cell[5 + cell[4] if cell[3] & 0x20 else 4 :] for cell in cells)


def pictures(path):
    done = run(
        [
            "ffmpeg",
            "-v",
            "error",
            "-i",
            path,
            "-an",
            "-fps_mode",
            "passthrough",
            "-f",
            "framemd5",
            "-",
        ]
    )
    assert done.returncode == 0 and "h264" not in done.stderr, done.stderr
    return [line.split()[-1] for line in done.stdout.splitlines() if not line.startswith("#")]


def assert_holds(name, copy, gone, kept):
    """Both are lists of (start, end), in seconds."""
    content, own = stored(copy), [each for each in packets(name) if len(each[2]) == 24]
    for spans, is_there in ((gone, False), (kept, True)):
        for start, end in spans:
            within = [(kind, data) for kind, time, data in own if start <= time < end]
            assert {kind for kind, _ in within} == {"video", "audio"}
            assert {data in content for _, data in within} == {is_there}, (start, end)


def count_played(path):
    return len(by_gstreamer(path)[0].pictures)


def assert_plays(name, copy):
    """Each picture that is left is shown, and looks as it did."""
    content = stored(copy)
    coded = sorted((time, data) for kind, time, data in packets(name) if kind == "video")
    left = [
        shown for (_, data), shown in zip(coded, pictures(name), strict=True) if data in content
    ]
    assert pictures(copy) == left
    assert count_played(name) - count_played(copy) == len(coded) - len(left)


@pytest.mark.parametrize("name", [*BYTES, *FRAMES])
def test_redact_leaves_no_packet_of_a_cut_and_plays(name):
    copy, before = "copy." + name.partition(".")[2].replace("mov", "mkv"), snapshot()
    reasons = ["--reason=One", "--reason=Two"]
    printed = succeed("redact", name, *SPANS, "--key=office.pem", *reasons, "-o", copy)
    assert before.items() <= snapshot().items() and not values_of(copy).exists()
    assert printed.index(": One") < printed.index(": Two")

    report = check(copy, "intact", *TRUSTED)
    end = max(span["end_us"] for span in report["not_covered"]) / 1e6
    assert_holds(name, copy, gone=[(1.2, 2.5), (4.1, 4.3)], kept=[(end + 0.03, 7)])
    assert_plays(name, copy)

    (notice,) = report["notices"]
    for span in (span for cut in notice["cuts"] for span in cut["spans"]):
        start, end = span["start_us"] / 1e6, span["end_us"] / 1e6
        assert_holds(
            name, copy, gone=[(start + 0.03, end - 0.03)] * (span["track"] is None), kept=[]
        )
    check(copy, "incomplete", *TRUSTED, "--from=1.9", "--to=1.95")
    assert (notice["type"], notice["trusted"]) == ("redaction", "office.pub")
    assert [cut["reason"] for cut in notice["cuts"]] == ["One", "Two"]
    assert {span["kind"] for span in report["not_covered"]} == {"redacted"}
    assert fields_in(report) == {"patient": None}
    check(copy, "incomplete", "--trust=clinic.pub")
    check(copy, "incomplete", "--trust=clinic.pub", "--excerpt")

    flip(Path(copy), Path(copy).read_bytes().index(next(p[2] for p in packets(name) if p[1] > 6)))
    check(copy, "modified", *TRUSTED)


@pytest.mark.parametrize("name", [*BYTES, "frames.mkv", "frames.mp4"])
def test_an_excerpt_of_several_spans(name):
    copy = name.replace(".", "-excerpt.")
    succeed("excerpt", name, "--span=5.4-", "--span=1.3-1.8", *SIGNED)
    assert_holds(name, copy, gone=[(3.25, 3.75)], kept=[(1.3, 1.8), (5.4, 6.8)])
    check(copy, "intact", *TRUSTED)
    assert_plays(name, copy)


@pytest.mark.parametrize(("track", "kind"), [(0, "video"), (1, "audio")])
@pytest.mark.parametrize("name", FRAMES)
def test_all_but_a_track(name, track, kind):
    copy = name.replace(".", "-redacted.")
    succeed("redact", name, f"--track={track}", *SIGNED)
    content = stored(copy)
    assert all(
        (data in content) == (own != kind) for own, _, data in packets(name) if len(data) == 24
    )
    assert kind not in {own for own, *_ in packets(copy)}
    (notice,) = check(copy, "intact", *TRUSTED)["notices"]
    assert [span["track"] for span in notice["cuts"][0]["spans"]] == [track]


@pytest.mark.parametrize("name", ["bytes.mkv", "frames.mkv"])
def test_a_copy_that_still_has_what_it_says_is_cut_is_modified(name):
    succeed("redact", name, *SPANS, *SIGNED, "-o", "copy.mkv")
    check(name, "modified", *TRUSTED, "--manifest=copy.mkv.tkm")


@pytest.mark.parametrize("name", ["bytes.mkv", "frames.mkv"])
def test_a_copy_that_lacks_more_than_it_says_is_not_intact(name):
    succeed("redact", name, SPANS[0], *SIGNED, "-o", "signed.mkv")
    for more in ("--span=4.1-4.2", "--span=6.1-", "--span=-0.5", "--span=3.1-3.2"):
        succeed("redact", name, SPANS[0], more, *SIGNED, "-o", "shorter.mkv", "--force")
        done = treekeccak("verify", "shorter.mkv", *TRUSTED, "--manifest=signed.mkv.tkm")
        assert done.returncode in (1, 3), done.stdout


def test_a_reason_stays_text():
    reason = "<script>\x1b[2J\n  trust"
    printed = succeed("redact", "bytes.ts", SPANS[0], "--key=office.pem", "--reason", reason)
    printed += succeed("verify", "bytes-redacted.ts", *TRUSTED, "--html=page.html")
    assert "\x1b" not in printed and printed.count("\n  trust") == 1
    assert "&lt;script&gt;" in Path("page.html").read_text()
    assert read_manifest(manifest_of("bytes-redacted.ts"), "cuts")[0]["cuts"][0]["reason"] == reason


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("redact bytes.mkv --span=1-2 --key=office.pem", "needs a --reason"),
        ("redact bytes.mkv --span=1-2 --reason=a", "a --key"),
        ("redact bytes.mkv --span=1-2 --key=office.pem --reason=", "is empty"),
        ("redact bytes.mkv --span=1-2 SIGNED --reason=b", "2 reasons for 1"),
        ("redact bytes.mkv --span=2-1 SIGNED", "two times"),
        ("redact bytes.mkv --span=1-2 --span=9-10 SIGNED", "No segment lies"),
        ("redact bytes.mkv --span=0- SIGNED", "Nothing would be left of it"),
        ("redact bytes.mkv --track=0 SIGNED", "knows tracks"),
        ("redact frames.mkv --track=2 SIGNED", "no track 2"),
        ("redact plain.mp4 --span=1-2 SIGNED", "is not fragmented"),
        ("redact frames.mov --span=1-2 SIGNED", "try another"),
        ("redact bytes.mkv --span=1-2 SIGNED -o copy.mp4", "needs the suffix"),
        ("redact bytes.mkv --span=1-2 SIGNED -o frames.mkv --force", "not an excerpt"),
        ("redact bytes.mkv SIGNED" + " --span=1-2" * 101, "1 to 100"),
        ("excerpt bytes.mkv --span=1-2 --span=4-5", "needs --key"),
        ("excerpt bytes.mkv --span=0- SIGNED", "Nothing would be left out"),
    ],
    ids=lambda value: value[:50],
)
def test_refusals_write_nothing(arguments, cause):
    before = snapshot()
    assert cause in refusal(*arguments.replace("SIGNED", "--key=office.pem --reason=a").split())
    assert snapshot() == before


def test_what_cannot_be_redacted():
    succeed("redact", "bytes.mkv", SPANS[0], *SIGNED)
    assert "redacted already" in refusal("redact", "bytes-redacted.mkv", SPANS[1], *SIGNED)
    assert "sealed later" in refusal("redact", seal(), SPANS[0], *SIGNED)
    flip(Path("bytes.mkv"), Path("bytes.mkv").stat().st_size // 2)
    assert "differs" in refusal("redact", "bytes.mkv", SPANS[0], *SIGNED, "--force")
