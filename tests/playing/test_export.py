"""`export` writes what is proved, and nothing else."""

import json
from pathlib import Path

import players
import pytest
from changes import Changer
from differential import SOUND, VIDEO
from support import flip, read_manifest, run, run_ffmpeg, snapshot, treekeccak, verify


def export(*arguments):
    done = treekeccak("export", "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def pictures(path):
    return [digest for digest, *_ in players.by_ffmpeg(path, 0, True, False).pictures]


def refused(*arguments):
    before = snapshot()
    done = treekeccak("export", *arguments)
    assert (done.returncode, done.stdout, snapshot()) == (2, "", before)
    return done.stderr


@pytest.fixture
def damaged():
    """Nine seconds, with a keyframe in each and a changed picture in the fourth."""
    video, sound = VIDEO.replace("duration=3", "duration=9"), SOUND.replace("d=3", "d=9")
    run_ffmpeg(f"{video} {sound} -c:v libx264 -g 10 -sc_threshold 0 -bf 0 -c:a aac whole.mkv")
    assert treekeccak("seal", "--frames", "whole.mkv", "--manifest", "a.frames.tkm").returncode == 0
    Path("a.mkv").write_bytes(Path("whole.mkv").read_bytes())
    probe = ["ffprobe", "-of", "json", "-select_streams", "v", "-show_packets", "a.mkv"]
    packet = json.loads(run(probe).stdout)["packets"][35]
    flip(Path("a.mkv"), int(packet["pos"]) + int(packet["size"]) // 2)
    return pictures("whole.mkv")


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "MOV", "ts"])
def test_whole_recording(subject, suffix):
    export(subject("plain.mp4"), f"out.{suffix}")
    assert verify(f"out.{suffix}", "--manifest", "plain.mp4.tkm")["verdict"] == "intact"
    assert pictures(f"out.{suffix}") == pictures("plain.mp4")


def test_doubtful_structure_and_titles_stay_behind(subject):
    file = Changer(subject("plain.mp4"))
    part, around = file.find(b"edts")[0]
    odd = file.splice(around, part.end, part.end, file.data[part.start : part.end])
    Path("plain.mp4").write_bytes(odd)
    assert "incomplete" in export("plain.mp4", "out.mp4")["notes"][-1]
    assert verify("out.mp4", "--manifest", "plain.mp4.tkm")["verdict"] == "intact"
    assert b"Consult" not in Path("out.mp4").read_bytes()


def test_added_track_and_changed_shape_stay_behind(subject):
    run_ffmpeg(f"-i {subject('plain.mp4')} -map 0 -map 0:a -c copy -aspect 3 forged.mp4")
    export("--manifest", "plain.mp4.tkm", "forged.mp4", "out.mp4")
    assert verify("out.mp4", "--manifest", "plain.mp4.tkm")["verdict"] == "intact"


def test_longest_run_is_written_and_the_other_is_listed(damaged):
    report = export("a.mkv", "out.mkv")
    assert pictures("out.mkv") == damaged[40:]
    (other,) = report["other_runs"]
    assert other["start_us"] < 1e5 < 3e6 < other["end_us"] < 3.6e6
    assert verify("out.mkv", "--manifest", "a.frames.tkm", "--excerpt")["verdict"] == "intact"
    assert "--from" in treekeccak("export", "a.mkv", "again.mkv").stdout


def test_from_names_a_run(damaged):
    export("--from", "0:01", "a.mkv", "out.mkv")
    shown = pictures("out.mkv")
    assert shown == damaged[: len(shown)]
    assert 30 <= len(shown) <= 35
    assert "No proved run" in refused("--from", "1:00", "a.mkv", "late.mkv")


@pytest.mark.parametrize(("suffix", "count"), [("mp4", 24), ("mkv", 20)])
def test_hidden_frames_stay_hidden(subject, suffix, count):
    run_ffmpeg(f"-ss 0.6 -i {subject('plain.mp4')} -an -c copy clip.mp4")
    assert treekeccak("seal", "--frames", "clip.mp4").returncode == 0
    run_ffmpeg("-ignore_editlist 1 -i clip.mp4 -c copy revealed.mp4")
    for source in ("clip", "revealed"):
        export("--manifest", "clip.mp4.tkm", f"{source}.mp4", f"{source}-out.{suffix}")
        assert pictures(f"{source}-out.{suffix}") == pictures("plain.mp4")[-count:]


def test_trust_is_that_of_verify(subject):
    for name in ("clinic", "other"):
        treekeccak("keygen", name)
    treekeccak("seal", "--frames", "--force", "--key", "clinic.pem", subject("plain.mkv"))
    assert "manifest" in refused("--trust", "other.pub", "plain.mkv", "out.mkv")
    assert "manifest" in refused("--expect", "0" * 64, "plain.mkv", "out.mkv")
    assert export("--trust", "clinic.pub", "plain.mkv", "out.mkv")["signed"] == "all"


def test_frames_that_no_trusted_key_has_signed_are_left_out(damaged):
    treekeccak("keygen", "clinic")
    treekeccak("seal", "--frames", "--key", "clinic.pem", "whole.mkv")
    lines = Path("whole.mkv.tkm").read_text().splitlines(keepends=True)
    Path("whole.mkv.tkm").write_text("".join(lines[:11]))
    signed = read_manifest("whole.mkv.tkm", "segment")[:-1]
    export("--trust", "clinic.pub", "whole.mkv", "out.mkv")
    shown = pictures("out.mkv")
    assert shown == damaged[: len(shown)]
    assert 10 < len(shown) < sum(line["frames"] for line in signed if line["track"] == 0)


def test_refusals(subject):
    Path("taken.mkv").write_text("mine")
    assert "exists" in refused(subject("plain.mkv"), "taken.mkv")
    assert "exists" in refused("plain.mkv", "plain.mkv")
    assert "must end in" in refused("plain.mkv", "out.avi")
    assert refused("plain.mkv", "out.webm")
    assert "No run" in refused("--manifest", "plain.mkv.tkm", subject("plain.ivf"), "out.mkv")
    treekeccak("seal", "--force", "plain.mkv")
    assert "covers its bytes" in refused("plain.mkv", "out.mkv")


def test_export_is_as_private_as_its_recording(subject):
    subject("plain.mkv").chmod(0o600)
    export("plain.mkv", "out.mkv")
    assert Path("out.mkv").stat().st_mode & 0o777 == 0o600
