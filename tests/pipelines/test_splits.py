"""The sink inside splitmuxsink. The sources are live, since that element can hang at the end of
others, whatever its sink."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest
from launching import decoded_frames, error_of, launch, messages, running, try_launch
from reference.sets import set_top_of
from support import (
    EXIT_STATUS,
    gstreamer_env,
    json_lines,
    judge,
    read_manifest,
    run,
    snapshot,
    treekeccak,
)

GOP = 10
SET_MANIFEST = Path("c0.mp4.tks")
MODES = ["reused", "async"]


def video(frames):
    return (
        f"videotestsrc is-live=true pattern=ball num-buffers={frames} ! "
        "video/x-raw,format=I420,width=160,height=120,framerate=50/1 ! "
        f"x264enc tune=zerolatency speed-preset=ultrafast key-int-max={GOP} ! h264parse ! s.video"
    )


def sound(buffers):
    return (
        f"audiotestsrc is-live=true samplesperbuffer=960 num-buffers={buffers} ! "
        "audio/x-raw,rate=48000 ! opusenc ! s.audio_0"
    )


def split(mode, options="", sink=(), location="c%d.mp4"):
    """A file for each group of pictures. Each of `sink` is NAME=VALUE."""
    if mode == "async":
        properties = ",".join(["properties", *sink])
        how = f"async-finalize=true sink-factory=treekeccaksink sink-properties={properties}"
    else:
        how = f'sink="{" ".join(["treekeccaksink", *sink])}"'
    return f"splitmuxsink name=s location={location} max-size-time=250000000 {options} {how}"


def muxed_by(mode, muxer):
    return f"muxer-factory={muxer}" if mode == "async" else f"muxer={muxer}"


def set_report(verdict, *arguments):
    done = treekeccak("verify", "--json", ".", *arguments)
    assert done.returncode == EXIT_STATUS[verdict], done
    (report,) = [r for r in json_lines(done.stdout) if r["covers"] == "set"]
    return report


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("muxer", ["mp4mux", "matroskamux", "mpegtsmux"])
def test_each_part_verifies_alone_and_all_under_one_receipt(mode, muxer, backend):
    options = muxed_by(mode, muxer)
    output = launch(f"{video(40)} {sound(40)} {split(mode, options, [f'backend={backend}'])}", "-m")

    (final,) = messages(output, "set")
    seals = sorted(messages(output, "seal"), key=lambda seal: seal["part"])
    assert [seal["location"] for seal in seals] == [f"c{i}.mp4" for i in range(final["parts"])]
    assert final["top"] == set_top_of(
        (seal["size"], seal["top"], seal["location"]) for seal in seals
    )
    assert sum(decoded_frames(seal["location"])["video"] for seal in seals) == 40

    report = set_report("intact", "--expect", final["receipt"])
    assert (len(report["parts"]), report["ending"]) == (4, "eos")
    for seal in seals:
        part = judge(Path(seal["location"]), "intact", expect=seal["receipt"])
        assert (part["set"], part["part"]) == (report["recording"], seal["part"])
        set_report("incomplete", "--expect", seal["set-receipt"])


@pytest.mark.parametrize(
    ("mode", "sources"),
    [
        *((mode, video(frames)) for mode in MODES for frames in (5, 20, 21, 29)),
        *((mode, sound(40)) for mode in MODES),
        # In its other mode, splitmuxsink hangs once a stream has ended early.
        ("reused", f"{video(40)} {sound(5)}"),
    ],
    ids=lambda text: "-".join(re.findall(r"reused|async|\w+src|(?<=buffers=)\d+", text)),
)
def test_the_final_receipt_comes_with_the_last_part(mode, sources):
    output = launch(f"{sources} {split(mode)}", "-m")
    (final,) = messages(output, "set")
    assert final["parts"] == len(list(Path().glob("*.mp4")))
    set_report("intact", "--expect", final["receipt"])


@pytest.mark.parametrize("mode", MODES)
def test_max_files(mode):
    launch(f"{video(50)} {split(mode, 'max-files=3')}")
    states = [part["state"] for part in set_report("intact")["parts"]]
    assert states == ["rotated"] * 2 + ["in-place"] * 3


@pytest.mark.parametrize("mode", MODES)
def test_signed(mode, key):
    launch(f"{video(20)} {split(mode, sink=[f'key={key.path}'])}")
    assert set_report("intact")["signers"] == [key.public]


def test_muxer_that_is_flushed_and_not_reset():
    launch(f"{video(30)} {split('reused', 'reset-muxer=false muxer=mpegtsmux')}")
    assert len(set_report("intact")["parts"]) == 3


def test_parts_in_folders_of_their_own_and_with_odd_names():
    for index in range(3):
        Path(f"day{index}").mkdir()
    launch(f"{video(30)} {split('reused', location='day%d/é%%.mp4')}")
    names = [line["name"] for line in read_manifest("day0/é%.mp4.tks", "part")]
    assert names == ["%C3%A9%25.mp4", "../day1/%C3%A9%25.mp4", "../day2/%C3%A9%25.mp4"]
    assert [part["state"] for part in set_report("intact")["parts"]] == ["in-place"] * 3


def test_recording_again_replaces_the_set():
    launch(f"{video(20)} {split('reused')}")
    first = set_report("intact")["recording"]
    launch(f"{video(30)} {split('reused')}")
    assert set_report("intact")["recording"] != first


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("ending", ["eos", "stopped", None])
def test_endings(mode, ending):
    with running(f"{video(-1)} {split(mode)}", *(["-e"] if ending == "eos" else [])) as launched:
        launched.wait_until(lambda: len(messages(launched.output, "seal")) >= 2)
        launched.wait_until(lambda: len(read_manifest(SET_MANIFEST, "part")) >= 3)
        launched.process.send_signal(signal.SIGINT if ending else signal.SIGKILL)
        launched.process.wait()
    assert set_report("intact" if ending else "incomplete")["ending"] == ending


def test_verify_beside_a_recorder_that_rotates():
    with running(f"{video(150)} {split('reused', 'max-files=2')}") as launched:
        launched.wait_until(lambda: len(messages(launched.output, "seal")) >= 2)
        statuses = set()
        while launched.process.poll() is None:
            done = treekeccak("verify", ".")
            statuses.add(done.returncode)
            assert statuses <= {EXIT_STATUS["incomplete"], EXIT_STATUS["intact"]}, done.stdout
    assert EXIT_STATUS["incomplete"] in statuses, "no check came before the end"
    set_report("intact")


def test_kill_before_the_first_byte_of_a_part():
    """With faststart, that byte comes only at the part's end."""
    splitter = split("reused", 'muxer="mp4mux faststart=true"')
    with running(f"{video(-1)} {splitter}") as launched:
        launched.wait_until(lambda: launched.output.count("fragment-opened") >= 3)
    assert set_report("incomplete")["ending"] is None


@pytest.mark.parametrize("mode", MODES)
def test_size_limit_at_the_seal_of_the_set_is_an_error_and_not_a_signal(mode):
    tiny = video(150).replace(
        "width=160,height=120,framerate=50", "width=16,height=16,framerate=500"
    )
    pipeline = f"{tiny} {split(mode, sink=['durable=false'])}".replace("=250000000", "=25000000")
    launch(pipeline)
    limit = SET_MANIFEST.stat().st_size - 20
    assert (
        max(path.stat().st_size for path in Path().glob("*.mp4*") if path != SET_MANIFEST) < limit
    )

    # ORC would be the first to meet the limit.
    env = gstreamer_env() | {"ORC_CODE": "backup", "GST_REGISTRY_UPDATE": "no"}
    done = run(["prlimit", f"--fsize={limit}", "gst-launch-1.0", *pipeline.split()], env=env)
    assert f'"{SET_MANIFEST}": File too large' in done.stderr
    set_report("incomplete")


@pytest.mark.parametrize("state", ["READY", "NULL"])
def test_each_start_of_a_pipeline_is_a_set_of_its_own(state):
    script = ["/usr/bin/python3", Path(__file__).with_name("restart.py")]
    done = run([*script, f"{video(-1)} {split('reused')}", state], env=gstreamer_env())
    assert done.returncode == 0, done.stderr
    receipts = done.stdout.split()
    assert len(set(receipts)) == 4
    for index, receipt in enumerate(receipts):
        with contextlib.chdir(f"kept{index}"):
            assert [part["part"] for part in set_report("intact", "--expect", receipt)["parts"]][
                :2
            ] == [0, 1]


def test_one_manifest_cannot_serve_all_parts():
    done = try_launch(f"{video(20)} {split('reused', sink=['manifest=all.tkm'])}")
    assert done.returncode != 0
    assert 'leave out "manifest"' in done.stderr
    assert os.listdir() == []


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("muxer", ["mp4mux", "matroskamux"])
def test_a_span_of_time_runs_through_the_parts(mode, muxer):
    launch(f"{video(40)} {split(mode, muxed_by(mode, muxer))}")
    (segment, *_) = [line for line in read_manifest("c2.mp4.tkm") if "start_us" in line]
    span = ["--from", segment["start_us"] / 1e6 + 0.05, "--to", segment["end_us"] / 1e6 - 0.05]
    verdicts = [part["verdict"] for part in set_report("intact", *span)["parts"]]
    assert verdicts == [None, None, "intact", None]


@pytest.mark.parametrize("mode", MODES)
def test_a_span_of_transport_streams_is_asked_of_one_part(mode):
    launch(f"{video(40)} {split(mode, muxed_by(mode, 'mpegtsmux'))}")
    span = ["--from", "0.1", "--to", "0.3"]
    assert "count their time anew" in set_report("unreadable", *span)["error"]
    assert treekeccak("verify", "c2.mp4", *span).returncode == EXIT_STATUS["intact"]


@pytest.mark.parametrize("mode", MODES)
def test_a_location_without_a_number_is_refused(mode):
    assert "with a number in it" in error_of(f"{video(20)} {split(mode, location='c.mp4')}")
    assert os.listdir() == []


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("removed", ["", "c0.mp4 c0.mp4.tkm", "c0.mp4 c0.mp4.tkm c0.mp4.tks"])
def test_without_overwrite_an_earlier_set_stays(mode, removed):
    pipeline = f"{video(30)} {split(mode, sink=['overwrite=false'])}"
    launch(pipeline)
    set_report("intact")
    for path in removed.split():
        Path(path).unlink()
    before = snapshot()
    assert '"overwrite" is off' in error_of(pipeline)
    assert snapshot().items() >= before.items()


@pytest.mark.parametrize("mode", MODES)
def test_a_part_does_not_replace_the_one_before(mode):
    """Nothing at the start shows that this pattern has no number."""
    assert "would replace" in error_of(f"{video(30)} {split(mode, location='c%%.mp4')}")
    assert judge(Path("c%.mp4"), "intact")["part"] == 0


def test_a_ring_of_one_file_is_meant():
    launch(f"{video(30)} {split('reused', 'max-files=1', location='c.mp4')}")
    assert [part["state"] for part in set_report("intact")["parts"]] == ["rotated"] * 2 + [
        "in-place"
    ]


def test_a_ring_needs_overwrite():
    pipeline = f"{video(30)} {split('reused', 'max-files=2', ['overwrite=false'])}"
    assert '"max-files" replaces' in error_of(pipeline)
    assert os.listdir() == []


def test_an_application_may_name_the_parts():
    pipeline = f"{video(30)} {split('reused', location='c0.mp4')}"
    done = run(
        ["/usr/bin/python3", Path(__file__).with_name("naming.py"), pipeline], env=gstreamer_env()
    )
    assert done.returncode == 0, done.stderr
    assert len(set_report("intact")["parts"]) == 3


@pytest.mark.parametrize("mode", MODES)
def test_a_piped_passphrase_signs_every_part(mode):
    treekeccak("keygen", "clinic", env={"TREEKECCAK_PASSPHRASE": "open up"})
    sinks = split(mode, sink=["key=clinic.pem", "passphrase-file=/dev/stdin"])
    line = ["gst-launch-1.0", *f"{video(25)} {sinks}".split()]
    done = run(line, env=gstreamer_env(), stdin=b"open up\n")
    assert done.returncode == 0, done.stderr
    assert len(set_report("intact", "--trust", "clinic.pub")["parts"]) > 1
