"""Edits to a container that leave each packet as it is: the harmful kinds, and the harmless."""

import re
from pathlib import Path

import pytest
from changes import NULL_PACKET, Changer
from differential import SUBJECTS
from layouts import TS_PACKET
from support import read_manifest, run_ffmpeg, treekeccak, verify

VIDEO, TRACK_ENTRY, CUE_PLACE, SIMPLE_BLOCK, PIXEL_WIDTH = 0xE0, 0xAE, 0xF1, 0xA3, 0xB0
CUES, CUE_TIME, DURATION, RATE = 0x1C53BB6B, 0xB3, 0x4489, 0xB5


def box(kind, content=""):
    return (8 + len(bytes.fromhex(content))).to_bytes(4) + kind + bytes.fromhex(content)


def after(kind, new=None, number=0):
    """Puts `new` behind a part, or else a copy of that part."""

    def edit(file):
        part, around = file.find(kind)[number]
        return file.splice(around, part.end, part.end, new or file.data[part.start : part.end])

    return edit


def setting(kind, at, new, number=0):
    """`at` counts from the start of the part's content."""

    def edit(file):
        start = file.find(kind)[number][0].content + at
        return file.data[:start] + new + file.data[start + len(new) :]

    return edit


def blanking(kind):
    return lambda file: file.blank(*file.find(kind)[0])


def replacing(old, new):
    return lambda file: file.data.replace(old, new)


def without_keyframe_flags(file):
    data = bytearray(file.data)
    for block, _ in file.find(SIMPLE_BLOCK)[1:]:
        data[block.content + 3] &= 0x7F if data[block.content] == 0x81 else 0xFF
    return data


def with_error_bit(file):
    data = bytearray(file.data)
    data[file.find((0x100, 0x40))[12][0].start + 1] |= 0x80
    return data


def with_null_packets(file):
    return file.data[: 9 * TS_PACKET] + NULL_PACKET * 3 + file.data[9 * TS_PACKET :]


def edited(subject, name, edit):
    original = subject(name)
    path = Path(f"edited{original.suffix}")
    path.write_bytes(edit(Changer(original)))
    assert path.read_bytes() != original.read_bytes()
    return path


def report_on(subject, name, edit):
    return verify(edited(subject, name, edit), "--manifest", f"{name}.tkm")


CLEAN_APERTURE = box(b"clap", "00000020 00000001" * 2 + "00000000 00000001" * 2)
DOUBTFUL = {
    "second moov": ("plain.mp4", after(b"moov"), "moov"),
    "second edit list": ("plain.mp4", after(b"edts"), "edts"),
    "second size table": ("plain.mp4", after(b"stsz"), "stsz"),
    "unknown box": ("plain.mp4", after(b"stts", box(b"zzzz")), "zzzz"),
    "clean aperture": ("plain.mp4", after(b"avcC", CLEAN_APERTURE), "clap"),
    "disabled track": ("plain.mp4", setting(b"tkhd", 3, b"\0", 1), "switched off"),
    "chapter track": ("plain.mp4", after(b"tkhd", box(b"tref", "0000000c 63686170 00000002")), "."),
    "seek point": ("fragmented.mp4", setting(b"tfra", 31, b"\1"), "tfra"),
    "second picture": ("plain.mkv", after(VIDEO), "Video"),
    "crop": ("plain.mkv", after(PIXEL_WIDTH, bytes.fromhex("54aa8110")), "PixelCropBottom"),
    "stereo": ("plain.mkv", after(PIXEL_WIDTH, bytes.fromhex("53b88101")), "StereoMode"),
    "alpha": ("plain.webm", after(PIXEL_WIDTH, bytes.fromhex("53c08101")), "AlphaMode"),
    "cue": ("plain.mkv", setting(CUE_PLACE, 0, b"\1", 1), "Cue"),
    "late cue": ("plain.mkv", setting(CUE_TIME, 0, b"\x16"), "Cues"),
    "lost cues": ("plain.mkv", lambda file: file.remove(*file.find(CUES)[0]), "SeekHead"),
    "no duration": ("plain.webm", blanking(DURATION), "duration"),
    "rate of Opus": ("plain.webm", blanking(RATE), "Opus"),
    "order in AVI": ("plain.avi", after(b"strh", b"JUNK" + bytes(4)), "strf"),
    "error bit": ("plain.ts", with_error_bit, "packet"),
    "index of AVI": ("plain.avi", setting(b"idx1", 8, b"\x40"), "idx1"),
    "second format": ("plain.wav", after(b"fmt "), "fmt"),
}


@pytest.mark.parametrize(("name", "edit", "named"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_doubtful_structure_is_named(subject, name, edit, named):
    report = report_on(subject, name, edit)
    doubts = [span for span in report["not_covered"] if span["kind"] == "unaccounted"]
    assert report["verdict"] != "intact"
    assert any(re.search(named, span["cause"]) and span["offset"] > 0 for span in doubts), doubts


def test_a_doubt_alone_is_incomplete_with_its_place_and_a_way_out(subject):
    path = edited(subject, "plain.mp4", after(b"edts"))
    second = Changer(path).find(b"edts")[1][0]
    report = verify(path, "--manifest", "plain.mp4.tkm")
    assert (report["verdict"], report["not_covered"][0]["offset"]) == ("incomplete", second.start)
    assert "treekeccak export" in treekeccak("verify", path, "--manifest", "plain.mp4.tkm").stdout


HARMFUL = {
    "narrower": ("plain.webm", setting(PIXEL_WIDTH, 0, b"\x20"), "misstated"),
    "other shape": ("plain.mp4", setting(b"pasp", 3, b"\3"), "misstated"),
    "colours": ("plain.mp4", after(b"avcC", box(b"colr", "6e636c78 000900100009 80")), "misstated"),
    "other speakers": ("plain.wav", setting(b"fmt ", 20, b"\x0c"), "misstated"),
    "high band": ("plain.mp4", replacing(b"\x56\xe5\0", b"\x56\xe5\x80"), "unstated"),
    "no keyframes": ("plain.mkv", without_keyframe_flags, "misflagged"),
}


@pytest.mark.parametrize(("name", "edit", "kind"), HARMFUL.values(), ids=HARMFUL)
def test_change_of_how_it_is_shown(subject, name, edit, kind):
    report = report_on(subject, name, edit)
    assert report["verdict"] == ("modified" if kind == "misstated" else "incomplete")
    assert kind in {span["kind"] for span in report["damaged"] + report["not_covered"]}


TITLED = [name for name in SUBJECTS if name.endswith(("mp4", "mov", "mkv", "webm", "avi", "flv"))]
HARMLESS = {
    **{f"title of {name}": (name, replacing(b"Consult", b"Renamed")) for name in TITLED},
    "free box": ("plain.mp4", after(b"mvhd", box(b"free", "00" * 40))),
    "free box at the end": ("plain.mp4", after(b"moov", box(b"skip", "ab" * 40))),
    "maker's notes": ("plain.mp4", after(b"meta", box(b"CNTH", "ab" * 40))),
    "tags made void": ("plain.mkv", blanking(0x7373)),
    "null packets": ("plain.ts", with_null_packets),
    "junk": ("plain.wav", after(b"fmt ", b"JUNK\4\0\0\0junk")),
}


@pytest.mark.parametrize(("name", "edit"), HARMLESS.values(), ids=HARMLESS)
def test_harmless_change(subject, name, edit):
    report = report_on(subject, name, edit)
    assert (report["verdict"], report["not_covered"]) == ("intact", [])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain.mp4", "-movflags faststart"),
        ("plain.mp4", "-movflags frag_keyframe+delay_moov+default_base_moof+global_sidx"),
        ("plain.mkv", "-reserve_index_space 999"),
    ],
)
def test_moved_index(subject, name, options):
    run_ffmpeg(f"-i {subject(name)} -c copy {options} moved-{name}")
    assert verify(f"moved-{name}", "--manifest", f"{name}.tkm")["verdict"] == "intact"


def test_odd_source_is_intact_against_itself_alone(subject):
    odd = edited(subject, "plain.mp4", after(b"edts"))
    assert treekeccak("seal", "--frames", odd).returncode == 0
    header, *_, seal = read_manifest(f"{odd}.tkm")
    digest = treekeccak("sum", odd).stdout.split()[0]
    assert header["source"] == {"size": odd.stat().st_size, "digest": digest}

    report = verify(odd, "--expect", seal["receipt"])
    assert report["verdict"] == "intact"
    assert "edts" in report["notes"][0]
    assert verify(odd, "--expect", seal["top"])["verdict"] == "incomplete"

    odd.write_bytes(odd.read_bytes().replace(b"Consult", b"Renamed"))
    assert verify(odd)["verdict"] == "incomplete"


def test_a_top_alone_does_not_vouch_for_traits(subject):
    """Anyone can seal an edited file anew, and it then has the same top."""
    path = edited(subject, *HARMFUL["narrower"][:2])
    assert treekeccak("seal", "--frames", path).returncode == 0
    report = verify(path, "--expect", read_manifest("plain.webm.tkm")[-1]["top"])
    assert (report["expected"], report["verdict"]) == ("content", "incomplete")


def test_manifest_without_traits_says_so():
    folder = Path(__file__).parents[1] / "released" / "format-1"
    report = verify(folder / "call.mkv")
    assert report["verdict"] == "intact"
    assert any("colours" in sentence for sentence in report["left_open"] + report["notes"])
