"""Calls from Chromium to the recorder of samples/webrtc, and files from its MediaRecorder."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from browser import chromium_line, posted_by
from support import (
    TESTS,
    TIMEOUT,
    flip,
    need_demuxer,
    need_program,
    read_manifest,
    run,
    run_ffmpeg,
    treekeccak,
    verify,
    verify_many,
)
from webrtc_rig import FLAGS

TRACKS = ["caller-picture", "caller-sound", "recorder-picture", "recorder-sound"]
CONSULT = '<b>4711</b>, "Zoë"'
BINDINGS = "import gi; gi.require_version('GstWebRTC', '1.0')"
ALONE = ["unshare", "-rn" if os.geteuid() else "-n", "sh", "-c", 'ip link set lo up && "$@"', "-"]


@pytest.fixture(autouse=True)
def clinic():
    need_demuxer()
    need_program("ffprobe")
    treekeccak("keygen", "clinic")


def play(*scenario):
    """ICE offers every address that it finds, so a call gets a network with only loopback."""
    if not shutil.which("unshare") or run([*ALONE, "true"]).returncode:
        pytest.skip("no network namespace can be made here")
    if run([sys.executable, "-c", BINDINGS]).returncode:
        pytest.skip("GStreamer's WebRTC library has no introspection data")
    line = [*ALONE, sys.executable, "-B", TESTS / "services" / "webrtc_calls.py", *scenario]
    env = os.environ | {"PYTHONPATH": str(TESTS)}
    with open("seen.json", "w") as out, open("scenario.err", "w") as err:
        process = subprocess.Popen(line, stdout=out, stderr=err, env=env, start_new_session=True)
    try:
        assert process.wait(3 * TIMEOUT) == 0, Path("scenario.err").read_text()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    return json.loads(Path("seen.json").read_text())


def need_browser():
    chromium_line()
    pytest.importorskip("selenium.webdriver")


def probe(path, section, entries):
    done = run(
        ["ffprobe", "-v", "error", "-of", "json", "-show_entries", f"{section}={entries}", path]
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)[f"{section}s"]


def packets(path):
    run_ffmpeg(f"-y -i {path} -map 0:0 -c copy -f data packets.bin")
    with open("packets.bin", "rb") as data:
        return [
            data.read(int(each["size"]))
            for each in probe(path, "packet", "size,stream_index")
            if each["stream_index"] == 0
        ]


def change_a_byte(path):
    packet = max(packets(path)[1:], key=len)
    flip(path, path.read_bytes().index(packet) + len(packet) - 2)


def verdicts(folder, *options):
    files = sorted(folder.glob("*.mkv"))
    reports = verify_many("--manifest", folder / "call.tkm", "--trust=clinic.pub", *options, *files)
    return {Path(report["path"]).stem: report["verdict"] for report in reports}


def all_are(verdict):
    return dict.fromkeys(TRACKS, verdict)


@pytest.mark.parametrize("codec", ["VP8", "H264"])
def test_rough_call(codec):
    need_browser()
    seen = play("rough", codec, CONSULT)
    [folder] = Path("calls").iterdir()
    files = {track: folder / f"{track}.mkv" for track in TRACKS}
    assert seen["status"] == f"{CONSULT}: connected."
    assert seen["end"] == f"Sealed as {folder.name}."

    segments, [seal] = (read_manifest(folder / "call.tkm", kind) for kind in ("segment", "seal"))
    listed = [[TRACKS[segment["track"]], segment["receipt"]] for segment in segments]
    assert [row[::2] for row in seen["rows"]] == [*listed, ["seal", seal["receipt"]]]
    vouched = [f"--expect={seen['rows'][-1][2]}", f"--require=consult={CONSULT}"]
    assert verdicts(folder, *vouched) == all_are("intact")

    codecs = [probe(path, "stream", "codec_name")[0]["codec_name"] for path in files.values()]
    assert codecs == [codec.lower(), "opus"] * 2
    stored = {track: [each[-12:].hex() for each in packets(files[track])] for track in TRACKS}
    for track in TRACKS[:2]:
        sent = seen["tails"][track]
        assert set(stored[track]) <= set(sent), "the caller's frames were not encoded anew"
        places = [sent.index(tail) for tail in stored[track] if sent.count(tail) == 1]
        assert set(sent[places[0] : places[-1]]) - set(stored[track]), "some were lost on the way"
    for track in TRACKS[2:]:
        assert set() < set(seen["tails"][track]) <= set(stored[track])
    assert seen["decoded"] > 0

    assert "caller-picture" not in seen["before_camera"]
    starts = [float(probe(files[t], "packet", "pts_time")[0]["pts_time"]) for t in TRACKS[:2]]
    assert starts[0] > starts[1] + 0.5
    widths = [frame["width"] for frame in probe(files["caller-picture"], "frame", "width")]
    assert widths[0] > widths[-1]
    assert seen["muted_packets_a_second"] < 25, "without DTX it is 50"
    times = [float(each["pts_time"]) for each in probe(files["caller-sound"], "packet", "pts_time")]
    assert sum(later - earlier > 0.3 for earlier, later in itertools.pairwise(times)) >= 2

    inputs = " ".join(f"-i {path}" for path in files.values())
    run_ffmpeg(f"-copyts {inputs} -map 0 -map 1 -map 2 -map 3 -c copy whole.mkv")
    assert verify("whole.mkv", "--manifest", folder / "call.tkm")["verdict"] == "intact"

    for track, path in files.items():
        original = path.read_bytes()
        change_a_byte(path)
        assert verdicts(folder) == all_are("intact") | {track: "modified"}
        path.write_bytes(original)
    files["caller-sound"].unlink()
    assert set(verdicts(folder).values()) == {"modified"}


def test_dropped_calls_are_joined_again():
    need_browser()
    seen = play("dropped")
    reloaded, crashed, cut_off = (Path("calls", name) for name in seen["names"])
    assert seen["end"] == f"The call was dropped. Sealed as {cut_off.name}."
    assert set(verdicts(reloaded).values()) == {"intact"}
    assert verdicts(crashed, f"--follows={reloaded}/call.tkm") == all_are("incomplete")
    assert set(verdicts(cut_off, f"--follows={crashed}/call.tkm").values()) == {"intact"}
    assert set(verdicts(cut_off, f"--follows={reloaded}/call.tkm").values()) == {"modified"}

    seal = read_manifest(reloaded / "call.tkm", "seal")[0]
    report = verify_many("--manifest", crashed / "call.tkm", *crashed.glob("*.mkv"))[0]
    assert report["follows"]["receipt"] == seal["receipt"]


def test_a_broken_camera_ends_the_call_and_says_why():
    need_browser()
    seen = play("broken_camera")
    assert seen["errors"][0] == "Resource not found."
    assert seen["end"].startswith("Resource not found. ")
    assert all("modified" not in verdicts(folder).values() for folder in Path("calls").iterdir())


def test_bad_requests_are_refused_and_leave_nothing():
    Path("calls").mkdir()
    Path("elsewhere").mkdir()
    Path("consult.bin").write_bytes(b"consult")
    assert treekeccak("seal", "consult.bin", "--manifest=elsewhere/call.tkm").returncode == 0
    seen = play("requests")
    assert seen.pop("calls") == [200] * 4 + [503]
    assert {name: status for name, status in seen.items() if status != 400} == {
        "source": 404,
        "no call": 404,
        "other host": 403,
        "form": 415,
        "long": 413,
        "negative length": 411,
        "hang up": 200,
        "next call": 200,
    }
    assert list(Path("calls").iterdir()) == []


RECORDER = """<script type="module">
const camera = await navigator.mediaDevices.getUserMedia({video: {width: 160}, audio: true});
const recorder = new MediaRecorder(camera, {mimeType: "%s", videoKeyFrameIntervalDuration: 300});
const chunks = [];
recorder.ondataavailable = ({data}) => {
  if (data.size && chunks.push(data) == 4) recorder.stop();
};
recorder.onstop = () => fetch("/", {method: "POST", body: new Blob(chunks)});
recorder.start(250);
</script>"""


@pytest.mark.parametrize(
    ("name", "kind", "codec"),
    [
        ("vp8.webm", "video/webm;codecs=vp8,opus", "vp8"),
        ("h264.mkv", "video/x-matroska;codecs=avc1,opus", "h264"),
        ("h264.mp4", "video/mp4;codecs=avc1,opus", "h264"),
    ],
    ids=["WebM", "Matroska", "MP4"],
)
def test_chunks_from_a_media_recorder(name, kind, codec):
    path = Path(name)
    path.write_bytes(posted_by(RECORDER % kind, *FLAGS))
    assert {each["codec_name"] for each in probe(path, "stream", "codec_name")} == {codec, "opus"}
    manifests = {"bytes.tkm": [], "frames.tkm": ["--frames"]}
    for manifest, options in manifests.items():
        done = treekeccak("seal", path, "--key=clinic.pem", "--manifest", manifest, *options)
        assert done.returncode == 0, done.stderr

    def judged():
        return [verify(path, "--trust=clinic.pub", "--manifest", m)["verdict"] for m in manifests]

    assert judged() == ["intact"] * 2
    change_a_byte(path)
    assert judged() == ["modified"] * 2
