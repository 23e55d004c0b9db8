"""Runs the examples of the manual's other pages, and checks what the pages say of them."""

import json
import re
import socket
from pathlib import Path

import pytest
from command.authority import NAME, Authority, serving
from launching import SECOND, launch, messages
from manual import runs
from shell import PYTHON, server, started, type_in
from support import (
    bindings_env,
    flip,
    manifest_of,
    need_demuxer,
    need_program,
    read_manifest,
    run,
    save,
    sealed,
    treekeccak,
    verify,
)

CONSULT = Path("consult.mkv")
X264 = "x264enc tune=zerolatency speed-preset=ultrafast threads=1"


def picture(seconds, rate=30, layout="I420"):
    return (
        f"videotestsrc pattern=ball num-buffers={seconds * rate} ! "
        f"video/x-raw,format={layout},width=64,height=48,framerate={rate}/1"
    )


CODED = f"{picture(5)} ! {X264} key-int-max=60 ! h264parse"
DEVICES = {
    "v4l2src": picture(5, layout="YUY2"),
    "pulsesrc": "audiotestsrc num-buffers=250 samplesperbuffer=960 ! audio/x-raw,rate=48000",
    "autovideosink": "fakesink",
}


def behind(source):
    """The stand-in for the beginning of a pipeline that a page leaves out."""
    return {"...": f"gst-launch-1.0 {source}"}


def keygen(*options):
    done = treekeccak("keygen", "clinic", *options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def seal_signed(path):
    Path(path).write_text("a recording")
    assert treekeccak("seal", "--key", "clinic.pem", path).returncode == 0


def assert_shown(output, example):
    """The sizes of an encoder's output vary with its version and its threads."""
    printed = [line.strip() for line in output.splitlines()[: len(example.lines)]]
    ours, theirs = (
        [re.sub(r"bytes [\d,]+ to [\d,]+", "bytes", line) for line in lines]
        for lines in (printed, example.lines)
    )
    assert ours == theirs


@runs("README.md", "gst-launch")
@runs("README.md", ": INTACT", "before")
@runs("README.md", ": MODIFIED", "after")
def test_first_recording_gets_the_reports_that_are_shown(example, before, after):
    assert_shown(type_in(example.lines, {"is-live=true": "num-buffers=210"}), before)
    flip(Path("consult.mp4"), read_manifest("consult.mp4.tkm", "segment")[2]["offset"])
    assert_shown(type_in(example.lines[-1:], status=1), after)


@runs("element.md", "treekeccaksink location=")
def test_sink_writes_a_file_and_its_manifest(example):
    type_in(example.lines, DEVICES)
    report = verify(CONSULT)
    assert (report["verdict"], report["covers"], report["ending"]) == ("intact", "file", "eos")


@runs("gsttreekeccak.c gsttreekeccaksink.c")
def test_launch_line_of_an_element_records_until_ctrl_c(example):
    type_in(example.lines, {"x264enc": "x264enc speed-preset=ultrafast"}, live=True)
    (path,) = Path().glob("consult.m??")
    assert verify(path)["verdict"] == "intact"


@runs("element.md", "splitmuxsink")
def test_split_recording_is_a_signed_set(example):
    """splitmuxsink can hang at the end of a source that is not live, whatever its sink."""
    keygen()
    live = picture(1).replace("videotestsrc", "videotestsrc is-live=true")
    stand_ins = behind(f"{live} ! {X264} key-int-max=10") | {str(600 * SECOND): str(SECOND // 2)}
    for line in example.lines:
        type_in([line], stand_ins)
        done = treekeccak("verify", "--json", "--trust", "clinic.pub", "consult000.mp4.tks")
        *parts, whole = map(json.loads, done.stdout.splitlines())
        assert (done.returncode, whole["signed"], whole["ending"]) == (0, "all", "eos")
        names = [Path(part["path"]).name for part in parts]
        assert names == [f"consult00{number}.mp4" for number in range(3)]
        for path in Path().glob("consult*"):
            path.unlink()


@runs("element.md", "filesink location=")
def test_sink_covers_what_a_filesink_writes(example):
    type_in(example.lines, behind(CODED))
    assert verify(CONSULT)["verdict"] == "intact"


@runs("element.md", "camera.tkm")
def test_sink_covers_the_frames_of_a_camera(example):
    type_in(example.lines, DEVICES)
    launch(f"{DEVICES['v4l2src']} ! filesink location=camera")
    report = verify("camera")
    assert (report["verdict"], report["covers"]) == ("intact", "frames")


@runs("frames.md", "t.sink_0", "recording")
@runs("frames.md", "ffmpeg -i", "repacking")
def test_frames_are_intact_in_another_container(recording, repacking):
    keygen()
    type_in(recording.lines, DEVICES)
    assert verify(CONSULT)["verdict"] == "intact"
    assert {line["track"] for line in read_manifest("consult.frames.tkm", "segment")} == {0, 1}
    need_demuxer()
    assert type_in(repacking.lines).startswith("archived.mp4: INTACT")


@runs("frames.md", "giosink")
def test_filter_covers_the_file_of_another_sink(example, tmp_path):
    type_in(example.lines, behind(CODED) | {"smb://archive": tmp_path.as_uri()})
    report = verify("consult.mp4")
    assert (report["verdict"], report["covers"]) == ("intact", "file")


def free_ports():
    with socket.socket(type=socket.SOCK_DGRAM) as one, socket.socket(type=one.type) as other:
        for each in (one, other):
            each.bind(("127.0.0.1", 0))
        return one.getsockname()[1], other.getsockname()[1]


@runs("frames.md gsttreekeccakverify.c", "udpsrc")
def test_call_is_verified_as_it_plays(example):
    keygen()
    media, records = free_ports()
    ports = {
        "port=5000": f"address=127.0.0.1 reuse=false port={media}",
        "port=5004": f"address=127.0.0.1 reuse=false port={records}",
    }
    (line,) = example.lines
    with started(line, DEVICES | ports) as receiver:
        receiver.wait_until(lambda: "PLAYING" in receiver.output)
        launch(
            f"treekeccak name=t key=clinic.pem segment-duration={SECOND // 2} "
            f"{picture(1)} ! {X264} key-int-max=15 ! t.sink_0 "
            f"t.src_0 ! rtph264pay config-interval=-1 ! udpsink host=127.0.0.1 port={media} "
            f"t.records ! udpsink host=127.0.0.1 port={records} async=false"
        )
        receiver.wait_until(lambda: messages(receiver.output, "summary"))
        receiver.press_ctrl_c()
        summary = messages(receiver.last_output(), "summary")[0]
    assert (summary["verdict"], summary["found"], summary["trusted"]) == ("intact", 30, "true")


@runs("command.md", "treekeccak excerpt")
def test_excerpt_holds_its_minute(example):
    keygen()
    launch(
        f"{picture(14 * 60, rate=1)} ! {X264} key-int-max=2 ! h264parse ! matroskamux ! "
        f"treekeccaksink location={CONSULT} key=clinic.pem durable=false"
    )
    assert type_in(example.lines).startswith("minute.mkv: INTACT")
    held = verify("minute.mkv")["excerpt"]
    assert (held["start_us"], held["end_us"]) == pytest.approx((720e6, 780e6), abs=2e6)


@runs("security.md", "treekeccak keygen")
def test_signed_recording_is_trusted(example):
    assert type_in(example.lines, {"...": CODED}).startswith("consult.mkv: INTACT")
    assert verify(CONSULT, "--trust", "clinic.pub")["signed"] == "all"


@runs("security.md", "witness.py")
def test_witness_shows_a_cut(example):
    stand_ins = {"...": CODED, "/witness/": ""}
    assert type_in(example.lines, stand_ins).startswith("consult.mkv: INTACT")

    manifest = manifest_of(CONSULT)
    manifest.write_text("".join(manifest.read_text().splitlines(keepends=True)[:-1]))
    assert verify(CONSULT)["verdict"] == "incomplete"
    assert type_in(example.lines[-1:], stand_ins, status=1).startswith("consult.mkv: MODIFIED")


@runs("security.md", "treekeccak stamp")
def test_timestamp_is_required_and_confirmed(example, tmp_path_factory, monkeypatch):
    need_program("openssl")
    authority = Authority(tmp_path_factory.mktemp("authority"))
    Path("tsa-root.pem").write_bytes(authority.ca.read_bytes())
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.ca))
    save(sealed(), CONSULT)

    assert type_in(example.lines[-1:], status=1).startswith("consult.mkv: MODIFIED")
    with serving(authority.answer, authority) as url:
        output = type_in(example.lines, {"https://tsa.example.org/": f"'{url}'"})
    assert output.startswith("consult.mkv: INTACT") and NAME in output


@runs("security.md", ">statement", "unpacking")
@runs("security.md", "-verify", "check")
def test_openssl_alone_checks_a_signature(unpacking, check):
    keygen("--algorithm", "ed25519" if "pkeyutl" in check else "ecdsa-p256-sha256")
    seal_signed(CONSULT)
    assert json.loads(type_in(unpacking.lines))["type"] == "seal"
    assert "Verified" in type_in(check.lines)

    manifest = manifest_of(CONSULT)
    manifest.write_text(manifest.read_text().replace('"eos"', '"stopped"'))
    assert "failure" in type_in(unpacking.lines + check.lines, status=1).lower()


@runs("security.md", "sha256sum")
def test_openssl_alone_gives_the_fingerprint(example):
    printed = keygen()
    assert re.fullmatch(r"([0-9a-f]{64})  -\n", type_in(example.lines))[1] in printed


@runs("archive.md", "audit.py")
def test_audit_gives_the_reports_of_verify(example, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    keygen()
    for folder in ("archive", "keys"):
        Path(folder).mkdir()
    Path("clinic.pub").rename("keys/clinic.pub")
    for name in ("good", "bad"):
        seal_signed(f"archive/{name}.mkv")
    flip(Path("archive/bad.mkv"), 0)

    with server("cluster.py") as address:
        for line in example.lines:
            output = type_in([line], {"/srv/": "", "tcp://head:8786": address}, status=1)
            assert "1 intact" in output and "1 modified" in output
            trust = ["--trust", tmp_path / "keys"] if "--trust" in line else []
            expected = treekeccak("verify", "--json", *trust, "archive").stdout.splitlines()
            assert sorted(Path("audit.jsonl").read_text().splitlines()) == sorted(expected)
            Path("audit.jsonl").unlink()


@pytest.mark.unsanitized
@runs("library.md", "import gi")
def test_library_gives_the_report_of_verify(example):
    keygen()
    seal_signed(CONSULT)
    done = run([PYTHON, "-c", "\n".join(example.lines)], env=bindings_env())
    assert json.loads(done.stdout) == verify(CONSULT.resolve())
