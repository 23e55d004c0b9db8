"""treekeccakverify in pipelines."""

from pathlib import Path

import pytest
from consults import CAMERA, MANIFEST, X264, picture, record, sound
from launching import launch, messages, running, try_launch
from support import flip, save, sealed, treekeccak

PLAYER = (
    "filesrc location={path} ! matroskademux name=d "
    "d.video_0 ! queue ! v.sink_0 v.src_0 ! fakesink "
    "d.audio_0 ! queue ! v.sink_1 v.src_1 ! fakesink"
)
FROM_FILE = "filesrc location=records blocksize=700 ! v.records"


def receiver(path="consult.mkv", properties="", records=FROM_FILE):
    return f"treekeccakverify name=v {properties} {records} {PLAYER.format(path=path)}"


def send(pairs=range(99)):
    """Writes the records with these numbers, counting the header as 0."""
    lines = Path(MANIFEST).read_text().splitlines(True)
    Path("records").write_text("".join("".join(lines[2 * n : 2 * n + 2]) for n in pairs))


def watch(*arguments, **options):
    output = launch(receiver(*arguments, **options), "-m")
    return messages(output, "verdict"), messages(output, "summary")[-1]


def troubles(verdicts):
    """(track, start in seconds, what is wrong)."""
    return sorted(
        (each["track"], round(each.get("start", -1e9) / 1e9), {name: each[name]})
        for each in verdicts
        for name in ("missing", "altered", "added", "unlisted")
        if each[name]
    )


@pytest.mark.parametrize("source", ["pad", "manifest"])
def test_intact(consult, source):
    send()
    options = {"records": ""} if source == "manifest" else {}
    properties = "trust=clinic.pub strict=true fatal=true " + f"manifest={MANIFEST}" * bool(options)
    verdicts, summary = watch(properties=properties, **options)
    assert sorted(each["index"] for each in verdicts) == list(range(7))
    assert (summary["verdict"], summary["found"], summary["trusted"]) == ("intact", 481, "true")


def test_right_behind_the_sender(backend):
    output = launch(
        f"treekeccak name=t tree=turboshake128 treekeccakverify name=v backend={backend} "
        f"t.records ! v.records {CAMERA} ! t.sink_0 t.src_0 ! v.sink_0 v.src_0 ! fakesink "
        f"{picture()} ! t.sink_1 t.src_1 ! v.sink_1 v.src_1 ! fakesink "
        f"{sound()} ! t.sink_2 t.src_2 ! v.sink_2 v.src_2 ! fakesink",
        "-m",
    )
    (summary,) = messages(output, "summary")
    assert (summary["verdict"], summary["top"]) == ("intact", messages(output, "seal")[0]["top"])


def test_missing_is_told_from_altered_in_one_segment(consult):
    send()
    lost, changed = consult.find(0, 70), consult.find(0, 90)
    media = consult.splice(changed, changed + 1, consult.packets[changed].flipped())
    verdicts, summary = watch(media.splice(lost, lost + 1).write())
    (damaged,) = (each for each in verdicts if each["verdict"] != "intact")
    counts = [damaged[name] for name in ("track", "found", "missing", "altered")]
    assert (counts, summary["verdict"]) == ([0, 58, 1, 1], "modified")


def test_late_join_finds_its_place(consult):
    send(range(3, 99))
    verdicts, summary = watch(consult.splice(0, consult.find(0, 30)).write(), "trust=clinic.pub")
    assert [each["verdict"] for each in verdicts if "index" in each] == ["intact"] * 5
    assert (summary["verdict"], summary["altered"], summary["added"]) == ("incomplete", 0, 0)
    assert summary["unlisted"] > 0


def test_lost_record_leaves_its_frames_unlisted(consult):
    lines = Path(MANIFEST).read_text().splitlines()
    lost = [n // 2 for n, line in enumerate(lines) if '"track":0' in line][1]
    send(n for n in range(99) if n != lost)
    verdicts, summary = watch(properties="trust=clinic.pub")
    assert (troubles(verdicts), summary["verdict"]) == ([(0, -1, {"unlisted": 60})], "incomplete")


@pytest.mark.parametrize("forgery", ["other-key", "unsigned", "edited", "other-call", "other-seal"])
def test_forged_records_are_faults(consult, forgery):
    send()
    lines = Path("records").read_text().splitlines(True)
    if forgery == "other-key":
        treekeccak("keygen", "other")
        record(properties="key=other.pem")
        send()
    elif forgery == "other-call":
        record(path="other.mkv", properties="key=clinic.pem")
        lines[4:] = Path(MANIFEST).read_text().splitlines(True)[4:]
    elif forgery == "other-seal":
        record(path="other.mkv", properties="key=clinic.pem")
        lines[4:4] = Path(MANIFEST).read_text().splitlines(True)[-2:]
    elif forgery == "unsigned":
        del lines[3]
    else:
        lines[2] = lines[2].replace('"start_us":0', '"start_us":1')
    if forgery != "other-key":
        Path("records").write_text("".join(lines))
    output = launch(receiver(properties="trust=clinic.pub"), "-m")
    summary = messages(output, "summary")[-1]
    assert (summary["verdict"], summary["trusted"], summary["altered"]) == ("modified", "false", 0)
    assert len(messages(output, "fault")) == summary["faults"] > 0


def test_manifest_that_no_trusted_key_signed(consult):
    treekeccak("keygen", "other")
    _, summary = watch(properties=f"manifest={MANIFEST} trust=other.pub", records="")
    assert (summary["verdict"], summary["found"]) == ("modified", 0)


def test_records_may_come_after_the_media(consult):
    send()
    with running(receiver(records="fdsrc ! v.records")) as launched:
        launched.wait_until(lambda: "PLAYING" in launched.output)
        launched.feed(Path("records").read_bytes())
        assert launched.finish() == 0
        assert messages(launched.output, "summary")[-1]["verdict"] == "intact"


def test_waiting_for_records_is_bounded(consult):
    with running(
        receiver(properties="max-wait=200000000", records="fdsrc ! v.records")
    ) as launched:
        assert launched.finish() == 0
        summary = messages(launched.output, "summary")[-1]
        assert (summary["verdict"], summary["unlisted"]) == ("incomplete", 481)


@pytest.mark.parametrize(
    ("edit", "properties", "fails"),
    [
        ("altered", "", False),
        ("altered", "fatal=true", True),
        ("lost", "fatal=true", False),
        ("lost", "fatal=true strict=true", True),
    ],
)
def test_fatal(consult, edit, properties, fails):
    send()
    at = consult.find(1, 120)
    others = [consult.packets[at].flipped()] if edit == "altered" else []
    done = try_launch(receiver(consult.splice(at, at + 1, *others).write(), properties))
    assert (done.returncode != 0) == fails
    assert ("is not as it was sent" in done.stderr + done.stdout) == (fails or edit == "altered")


def test_change_of_resolution_over_rtp():
    parts = (f"{picture(count=20, size=f'width={w},height=120')} ! c." for w in (160, 96, 160))
    output = launch(
        f"treekeccak name=t treekeccakverify name=v t.records ! v.records concat name=c "
        f"{' '.join(parts)} c. ! {X264} ! t.sink_0 t.src_0 ! rtph264pay ! rtph264depay ! "
        "v.sink_0 v.src_0 ! fakesink",
        "-m",
    )
    (summary,) = messages(output, "summary")
    assert (summary["verdict"], summary["segments"]) == ("intact", 3)


def test_new_parameter_sets_that_are_lost_leave_frames_missing():
    parts = (f"{picture(count=20, size=f'width={w},height=120')} ! c." for w in (160, 96))
    encoder = (
        f"concat name=c {' '.join(parts)} c. ! {X264} ! video/x-h264,stream-format=byte-stream"
    )
    launch(f"{encoder} ! treekeccak manifest={MANIFEST} ! filesink location=sent")
    units = Path("sent").read_bytes().split(b"\0\0\1")
    del units[[n for n, unit in enumerate(units) if unit[:1] == b"\x67"][-1]]
    Path("received").write_bytes(b"\0\0\1".join(units))
    source = "filesrc location=received ! h264parse ! video/x-h264,alignment=au"
    output = launch(f"{source} ! treekeccakverify manifest={MANIFEST} ! fakesink", "-m")
    summary = messages(output, "summary")[-1]
    assert (summary["verdict"], summary["found"], summary["missing"]) == ("incomplete", 20, 20)


@pytest.mark.parametrize(
    ("properties", "records", "reason"),
    [
        ("manifest=absent.tkm", "", "absent.tkm"),
        ("manifest=file.tkm", "", "does not cover frames"),
        ("trust=absent.pub", FROM_FILE, "absent.pub"),
        (f"manifest={MANIFEST}", FROM_FILE, "one or the other"),
        ("", "filesrc location=file.tkm ! v.records", 'covers "file"'),
    ],
)
def test_errors_are_told(consult, properties, records, reason):
    send()
    save(sealed(), "file")
    done = try_launch(receiver(properties=properties, records=records))
    assert (done.returncode != 0, reason in done.stderr) == (True, True)


def test_damaged_records_are_never_intact(consult):
    send()
    flip(Path("records"), *range(300, Path("records").stat().st_size, 1501))
    assert watch()[1]["verdict"] != "intact"
