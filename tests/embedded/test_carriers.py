"""A manifest at the end of its own recording."""

import base64
import hashlib
import json
import shutil
from pathlib import Path

import pytest
from browser import posted_by
from command.authority import Authority, serving
from evidence.hospital import appending, check, drive, fields_in, refusal, succeed, values_of
from launching import SETUPS, Setup, error_of, launch, try_launch
from playing.players import by_gstreamer
from reference.carriers import embed
from reference.evidence import Value
from support import (
    command_on_path,
    flip,
    gstreamer_env,
    manifest_of,
    need_demuxer,
    read_manifest,
    run,
    run_ffmpeg,
    snapshot,
    treekeccak,
    verify_many,
)

TRUSTED = "--trust=clinic.pub"
OWN = "key=clinic.pem durable=false segment-duration=1000000000 fields=f,patient=P-9"
MUXERS = {
    "plain.mp4": SETUPS["mp4"],
    "fragments.mp4": SETUPS["mp4-fragmented"],
    "faststart.mp4": SETUPS["mp4-faststart"],
    "sound.mov": SETUPS["mov"],
    "sized.mkv": SETUPS["mkv"],
    "live.webm": SETUPS["webm-streamable"],
    "packets.ts": SETUPS["ts"],
    "timed.m2ts": Setup("mpegtsmux m2ts-mode=true", False),
}
KINDS = ["fragments.mp4", "sized.mkv", "packets.ts"]
DISCOVER = """
import gi, sys
gi.require_version("GstPbutils", "1.0")
from gi.repository import Gst, GstPbutils
Gst.init(None)
print(GstPbutils.Discoverer().discover_uri(Gst.filename_to_uri(sys.argv[1])).get_duration())
"""


@pytest.fixture(scope="session")
def first_recordings(tmp_path_factory):
    """Each is recorded with its manifest inside, beside the bytes that a filesink got."""
    folder = tmp_path_factory.mktemp("carriers")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        succeed("keygen", "clinic")
        Path("sent").mkdir()
        for name, setup in MUXERS.items():
            sinks = (
                f"tee name=t ! queue ! treekeccaksink location=sent/{name} manifest={name}.tkm "
                f"embed=true {OWN} t. ! queue ! filesink location={name}"
            )
            launch(setup.pipeline(sinks))
    return folder


@pytest.fixture(autouse=True)
def recordings(first_recordings):
    shutil.copytree(first_recordings, ".", dirs_exist_ok=True)


def forged(name, lines=None, values=b"", content=None):
    path = Path("sent", name)
    lines = lines or manifest_of(name).read_bytes()
    path.write_bytes(embed(content or Path(name).read_bytes(), lines, values))
    return path


def frames_of(path):
    done = run(["ffmpeg", "-v", "warning", "-i", path, "-f", "framemd5", "-"])
    return done.returncode, done.stdout, done.stderr.count("\n")


@pytest.mark.parametrize("name", MUXERS)
def test_the_sink_and_the_command_write_what_the_format_says(name):
    original, lines, sent = (
        Path(name).read_bytes(),
        manifest_of(name).read_bytes(),
        Path("sent", name),
    )
    assert sent.read_bytes() == embed(original, lines)
    report = check(sent, "intact", TRUSTED, "--sha256")
    assert (report["embedded"], report["manifest"], report["size"]) == (
        "file",
        str(sent),
        len(original),
    )
    assert report["sha256"] == hashlib.sha256(sent.read_bytes()).hexdigest()
    assert fields_in(report) == {"patient": None}

    succeed("embed", name, "-o", "again")
    assert Path("again").read_bytes() == sent.read_bytes()
    succeed("extract", sent, "-o", "back")
    assert (Path("back").read_bytes(), manifest_of("back").read_bytes()) == (original, lines)


@pytest.mark.parametrize("name", MUXERS)
def test_it_plays_as_before(name):
    assert frames_of(f"sent/{name}") == frames_of(name)
    before, after = by_gstreamer(name), by_gstreamer(f"sent/{name}")
    assert after[0].pictures == before[0].pictures != []
    assert len(after[0].sound) == len(before[0].sound) > 0


def test_chromium_plays_it_as_before():
    names = [
        f"{folder}{name}"
        for name in [*KINDS[:2], "plain.mp4", "live.webm"]
        for folder in ("", "sent/")
    ]
    files = json.dumps([base64.b64encode(Path(name).read_bytes()).decode() for name in names])
    page = f"""<script type=module>
        const play = text => new Promise(done => {{
          const video = document.createElement("video");
          const bytes = Uint8Array.from(atob(text), letter => letter.charCodeAt());
          video.src = URL.createObjectURL(new Blob([bytes]));
          Object.assign(video, {{muted: true, playbackRate: 16}});
          video.onended = video.onerror = () => done([video.error?.message, video.currentTime]);
          video.play();
        }});
        fetch("/", {{method: "POST", body: JSON.stringify(await Promise.all({files}.map(play)))}});
    </script>"""
    ends = json.loads(posted_by(page, "--autoplay-policy=no-user-gesture-required"))
    assert all(error is None and end == pytest.approx(7, abs=0.4) for error, end in ends), ends


def test_the_index_of_fragments_stays_last():
    run_ffmpeg("-i sized.mkv -an -c copy -movflags frag_keyframe+empty_moov indexed.mp4")
    succeed("seal", "indexed.mp4")
    succeed("embed", "indexed.mp4", "-o", "sent.mp4")
    before, after = (
        run(["/usr/bin/python3", "-c", DISCOVER, name], env=gstreamer_env()).stdout
        for name in ("indexed.mp4", "sent.mp4")
    )
    assert before == after != ""
    check("sent.mp4", "intact")


@pytest.mark.parametrize("name", KINDS)
def test_damage_is_placed_as_in_the_original(name, backend):
    sent, segment = Path("sent", name), read_manifest(manifest_of(name), "segment")[3]
    for path in (sent, Path(name)):
        content = path.read_bytes()
        path.write_bytes(content[: segment["offset"] + 9] + content[segment["offset"] + 197 :])
    wanted = check(name, "modified")["damaged"]
    assert wanted[0]["kind"] == "cut"
    report = check(sent, "modified", "--backend", backend)
    assert (report["damaged"], report["faults"]) == (wanted, [])


@pytest.mark.parametrize("name", [*KINDS, "timed.m2ts"])
def test_no_byte_of_a_carrier_can_change(name):
    content, start = Path("sent", name).read_bytes(), Path(name).stat().st_size
    places = [*range(start, start + 200), *range(start + 200, len(content), 211)]
    places += [*range(len(content) - 200, len(content)), *range(30, 60)]
    paths = [Path(f"{place}.flipped") for place in set(places)]
    for path in paths:
        path.write_bytes(content)
        flip(path, int(path.stem))
    assert {report["verdict"] for report in verify_many(*paths)} <= {"modified", "unreadable"}


HIDING = {
    "torn line": lambda lines: lines + b'{"type":"times',
    "blank line": lambda lines: lines + b"\n",
    "crlf": lambda lines: lines.replace(b"\n", b"\r\n"),
    "mark": lambda lines: b"\xef\xbb\xbf" + lines,
    "spaces": lambda lines: lines[:-1] + b"  \n",
    "no last newline": lambda lines: lines[:-1],
    "unknown field": lambda lines: lines[:-2] + b',"note":"hidden"}\n',
    "escape": lambda lines: b'"\\u0074ype"'.join(lines.rsplit(b'"type"', 1)),
}


@pytest.mark.parametrize("way", HIDING)
def test_what_a_side_file_may_have_and_a_carrier_may_not(way):
    name = "sized.mkv"
    manifest_of(name).write_bytes(HIDING[way](manifest_of(name).read_bytes()))
    check(name, "intact", TRUSTED)
    assert "not just a sound manifest" in check(forged(name), "modified", TRUSTED)["faults"][0]

    done = treekeccak("embed", name, "-o", "tidied")
    assert done.returncode == (2 if way in ("unknown field", "escape") else 0), done
    assert done.returncode == 2 or check("tidied", "intact", TRUSTED)


@pytest.mark.parametrize(
    "line",
    [{"type": "note"}, {"type": "signature", "algorithm": "x", "key": "AA==", "value": "AA=="}],
)
def test_a_carrier_has_no_line_that_a_reader_skips(line):
    with appending("sized.mkv.tkm") as builder:
        builder.add(line)
    check("sized.mkv", "intact", TRUSTED)
    check(forged("sized.mkv"), "modified", TRUSTED)
    assert "would not have written" in refusal("embed", "sized.mkv")


def test_values_go_in_only_when_asked():
    assert b"P-9" not in Path("sent/sized.mkv").read_bytes()
    succeed("embed", "sized.mkv", "--with-values", "-o", "told.mkv")
    check("told.mkv", "intact", TRUSTED, "--require=patient=P-9")
    assert "P-9" in succeed("inspect", "told.mkv")
    succeed("extract", "told.mkv", "-o", "back.mkv")
    values = values_of("back.mkv").read_bytes()
    assert values == values_of("sized.mkv").read_bytes()

    for more in (b"hidden\n", values, Value("x", "patient").line().encode()):
        check(forged("sized.mkv", values=values + more), "modified", TRUSTED)

    launch(
        SETUPS["ts"].pipeline(f"treekeccaksink location=own.ts {OWN} embed=true embed-values=true")
    )
    check(Path("own.ts").rename("mailed.ts"), "intact", TRUSTED, "--require=patient=P-9")


@pytest.mark.parametrize("name", KINDS)
def test_excerpts(name):
    succeed("excerpt", f"sent/{name}", "--from=2.5", "--to=4", "-o", "piece")
    before = frames_of("piece")
    succeed("embed", "piece")
    manifest_of("piece").unlink()
    check("piece", "incomplete", TRUSTED)
    check("piece", "intact", TRUSTED, "--excerpt")
    assert frames_of("piece")[:2] == before[:2]


@pytest.mark.parametrize("name", KINDS)
def test_a_carrier_cannot_stand_in_for_the_rest_of_a_packet(name):
    Path(name).write_bytes(Path(name).read_bytes()[:20001])
    succeed("seal", "--force", name)
    assert "ends within" in refusal("embed", name)
    check(forged(name), "modified")


def test_a_side_file_and_a_carrier():
    sent = Path("sent/sized.mkv")
    lines = manifest_of("sized.mkv").read_text().splitlines(keepends=True)
    manifest_of(sent).write_text("".join(lines))
    assert check(sent, "intact", TRUSTED)["notes"] == []

    manifest_of(sent).write_text("".join(lines[:-2]))
    assert "goes on further" in check(sent, "incomplete")["notes"][0]

    succeed("seal", "--force", "sized.mkv")
    shutil.copy("sized.mkv.tkm", manifest_of(sent))
    assert "disagrees" in check(sent, "modified")["faults"][0]

    succeed("seal", "--force", sent)
    assert check(sent, "intact")["size"] == sent.stat().st_size


def test_a_carrier_adds_no_claim_to_a_manifest_that_was_kept_elsewhere():
    succeed("excerpt", "sized.mkv", "--to=3", "-o", "piece.mkv")
    succeed("embed", "piece.mkv")
    check("piece.mkv", "modified", "--excerpt", "--manifest=sized.mkv.tkm")


def test_a_carrier_never_replaces_the_manifest_beside_it():
    succeed("seal", "--force", "live.webm")
    succeed("embed", "live.webm", "--force", "-o", "sized.mkv")
    assert "It is modified" in refusal("embed", "sized.mkv", "--key=clinic.pem", "-o", "signed")

    succeed("seal", "--force", "--key=clinic.pem", "sized.mkv")
    succeed("embed", "sized.mkv", "-o", "again.mkv")
    check("again.mkv", "intact", TRUSTED)


def test_a_copy_of_a_file_with_values_has_none_unasked():
    succeed("embed", "sized.mkv", "--with-values", "-o", "told.mkv")
    succeed("embed", "told.mkv", "--key=clinic.pem")
    succeed("embed", "told.mkv", "-o", "silent.mkv")
    succeed("embed", "told.mkv", "--with-values", "-o", "again.mkv")
    has_value = [b"P-9" in Path(f"{n}.mkv").read_bytes() for n in ("told", "silent", "again")]
    assert has_value == [True, False, True]


def test_a_later_signature_and_timestamp():
    sent, authority = Path("sent/fragments.mp4"), Authority(Path.cwd())
    sent.chmod(0o640)
    Path("link.mp4").symlink_to(sent)
    succeed("keygen", "archive")
    succeed("embed", "link.mp4", "--key=archive.pem")
    with serving(authority.answer) as url:
        succeed("stamp", "link.mp4", "--authority", url)
    succeed("stamp", sent, "--request=request", "--renew")
    Path("reply").write_bytes(authority.answer(Path("request").read_bytes()))
    succeed("stamp", sent, "--reply=reply")

    assert Path("link.mp4").is_symlink() and sent.stat().st_mode & 0o777 == 0o640
    for _ in range(2):
        report = check(sent, "intact", "--trust=archive.pub", "--ca", authority.ca)
        assert (len(report["timestamps"]), report["notes"]) == (2, [])
        shutil.copy("fragments.mp4.tkm", manifest_of(sent))
    succeed("extract", sent, "-o", "back")
    assert Path("back").read_bytes() == Path("fragments.mp4").read_bytes()


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "fault", ["pwrite64:signal=KILL:when=3", "rename:signal=KILL", "fsync:error=EIO"]
)
def test_a_crash_while_lines_are_added_leaves_the_file_as_it_was(fault):
    sent = Path("sent/sized.mkv")
    before = sent.read_bytes()
    line = f"strace -o trace -e inject={fault} treekeccak embed {sent} --key=clinic.pem; echo $?"
    assert run(["sh", "-c", line], env=command_on_path()).stdout in ("137\n", "2\n")
    assert sent.read_bytes() == before


def test_a_manifest_of_frames_can_be_carried():
    need_demuxer()
    succeed("seal", "--frames", "--force", "sized.mkv")
    succeed("embed", "sized.mkv", "-o", "frames.mkv")
    assert check("frames.mkv", "intact")["covers"] == "frames"


def test_a_folder_and_a_set_need_no_side_files():
    assert {report["verdict"] for report in verify_many("sent", TRUSTED)} == {"intact"}

    Path("ward").mkdir()
    pipeline = (
        "videotestsrc is-live=true ! video/x-raw,format=I420,width=64,height=48,framerate=50/1 ! "
        "x264enc tune=zerolatency key-int-max=5 ! h264parse ! splitmuxsink location=ward/%d.mp4 "
        'max-size-time=200000000 sink="treekeccaksink embed=true durable=false"'
    )
    drive(pipeline, 'wait_for("treekeccak-seal"); wait_for("treekeccak-seal"); end()')
    for path in Path("ward").glob("*.tkm"):
        path.unlink()
    Path("ward/1.mp4").rename("ward/moved.mp4")
    whole = verify_many("ward")[-1]
    assert (whole["verdict"], whole["parts"][1]["state"]) == ("intact", "renamed")
    Path("ward/0.mp4.tks").unlink()
    assert treekeccak("verify", "ward").returncode == 2


@pytest.mark.parametrize(
    ("muxer", "kind"), [("avi", "AVI"), ("wav", "WAV"), ("flv", "FLV"), ("ogg", "Ogg")]
)
def test_other_containers_are_refused_by_name(muxer, kind):
    assert "cannot carry" in error_of(
        SETUPS[muxer].pipeline("treekeccaksink location=x embed=true")
    )
    assert not Path("x").exists()
    launch(SETUPS[muxer].pipeline("treekeccaksink location=x durable=false"))
    assert f"{kind} cannot carry" in refusal("embed", "x")


def test_refusals_write_nothing():
    flip(Path("sized.mkv"), 5000)
    lines = manifest_of("packets.ts").read_text().splitlines(keepends=True)
    manifest_of("packets.ts").write_text("".join(lines[:-2]))
    before = snapshot()
    assert "It is modified" in refusal("embed", "sized.mkv")
    assert "no seal" in refusal("embed", "packets.ts")
    assert "exists" in refusal("embed", "plain.mp4", "-o", "sound.mov")
    assert "exists" in refusal("extract", "sent/plain.mp4", "-o", "sound.mov")
    assert "like a manifest" in refusal("embed", "plain.mp4", "--force", "-o", "plain.mp4.tkm")
    assert "has none" in refusal("extract", "plain.mp4", "-o", "new")
    assert "extracted first" in refusal("stamp", "sent/plain.mp4.tkm", "--request=request")
    assert 'no "location"' in error_of("fakesrc ! treekeccaksink embed=true")
    assert snapshot() == before


def test_a_stream_that_cannot_take_it_is_still_sealed():
    done = try_launch("filesrc location=clinic.pub ! treekeccaksink location=x embed=true")
    assert done.returncode == 0 and "cannot carry" in done.stdout + done.stderr
    check("x", "intact")
