"""Edits to a container that leave each packet as it is: the harmful kinds, and the harmless."""

import re
from pathlib import Path

import pytest
from changes import NULL_PACKET, Changer
from differential import AAC, SOUND, SUBJECTS
from differential import VIDEO as PICTURES
from layouts import TS_PACKET
from support import (
    EXIT_STATUS,
    flip,
    need_program,
    read_manifest,
    run,
    run_ffmpeg,
    treekeccak,
    verify,
)

VIDEO, TRACK_ENTRY, CUE_PLACE, SIMPLE_BLOCK, PIXEL_WIDTH = 0xE0, 0xAE, 0xF1, 0xA3, 0xB0
CUES, CUE_TIME, DURATION, RATE = 0x1C53BB6B, 0xB3, 0x4489, 0xB5
INTERLACING = 0x9A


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


def with_sound_before_the_start(file):
    number = [file.data[block.content] for block, _ in file.find(SIMPLE_BLOCK)].index(0x82)
    return setting(SIMPLE_BLOCK, 1, (-200).to_bytes(2, signed=True), number)(file)


def with_early_decoding(file):
    """Each picture is decoded a second earlier, and shown when it was."""
    data, ctts = bytearray(file.data), file.find(b"ctts")[0][0]
    for at in (*range(ctts.content + 12, ctts.end, 8), file.find(b"elst")[0][0].content + 12):
        data[at : at + 4] = (int.from_bytes(data[at : at + 4]) + 10240).to_bytes(4)
    return data


def with_seek_points_swapped(file):
    at = file.find(b"tfra")[0][0].content + 16
    rows = file.data[at + 19 : at + 38] + file.data[at : at + 19]
    return setting(b"tfra", 16, rows)(file)


def with_clock(change):
    """Changes each packet of a transport stream that has the program's clock."""

    def edit(file):
        data = bytearray(file.data)
        for at in range(0, len(data), TS_PACKET):
            if data[at + 3] & 0x20 and data[at + 4] and data[at + 5] & 0x10:
                data[at + 5 : at + 12] = change(int.from_bytes(data[at + 5 : at + 12])).to_bytes(7)
        return data

    return edit


def with_sound_last(file):
    packets = [file.data[at : at + TS_PACKET] for at in range(0, len(file.data), TS_PACKET)]
    return b"".join(sorted(packets, key=lambda packet: packet[1] & 0x1F == 1 and packet[2] == 1))


def edited(subject, name, edit):
    original = subject(name)
    path = Path(f"edited{original.suffix}")
    path.write_bytes(edit(Changer(original)))
    assert path.read_bytes() != original.read_bytes()
    return path


def report_on(subject, name, edit):
    return verify(edited(subject, name, edit), "--manifest", f"{name}.tkm")


CLEAN_APERTURE = box(b"clap", "00000020 00000001" * 2 + "00000000 00000001" * 2)
TURNING_NOTE = box(b"XMP_", b"<tiff:Orientation>6</tiff:Orientation>".hex())
DOUBTFUL = {
    "second moov": ("plain.mp4", after(b"moov"), "moov"),
    "second edit list": ("plain.mp4", after(b"edts"), "edts"),
    "second size table": ("plain.mp4", after(b"stsz"), "stsz"),
    "unknown box": ("plain.mp4", after(b"stts", box(b"zzzz")), "zzzz"),
    "clean aperture": ("plain.mp4", after(b"avcC", CLEAN_APERTURE), "clap"),
    "disabled track": ("plain.mp4", setting(b"tkhd", 3, b"\0", 1), "switched off"),
    "chapter track": ("plain.mp4", after(b"tkhd", box(b"tref", "0000000c 63686170 00000002")), "."),
    "preview": ("plain.mp4", setting(b"mvhd", 16, (20000).to_bytes(4)), "shorter"),
    "turned in XMP": ("plain.mp4", after(b"meta", TURNING_NOTE), "turns"),
    "early decoding": ("plain.mp4", with_early_decoding, "decoded far"),
    "order of seek points": ("fragmented.mp4", with_seek_points_swapped, "tfra"),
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
    "sound before the start": ("plain.mkv", with_sound_before_the_start, "before the start"),
    "order in AVI": ("plain.avi", after(b"strh", b"JUNK" + bytes(4)), "strf"),
    "error bit": ("plain.ts", with_error_bit, "packet"),
    "late clock": ("plain.ts", with_clock(lambda field: field + (100000 << 15)), "clock"),
    "no clock": ("plain.ts", with_clock(lambda field: field >> 48 << 48 ^ 0x10 << 48), "clock"),
    "sound last": ("plain.ts", with_sound_last, "clock"),
    "index of AVI": ("plain.avi", setting(b"idx1", 8, b"\x40"), "idx1"),
    "name of Opus": ("plain.webm", replacing(b"OpusHead", b"OpusHeat"), "Opus header"),
    "version of Opus": ("plain.webm", replacing(b"OpusHead\1", b"OpusHead\x10"), "Opus header"),
    "too few speakers": ("plain.wav", setting(b"fmt ", 20, b"\1"), "speakers"),
    "too many speakers": ("plain.wav", setting(b"fmt ", 20, b"\7"), "speakers"),
    "second format": ("plain.wav", after(b"fmt "), "fmt"),
}


@pytest.mark.parametrize(("name", "edit", "named"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_doubtful_structure_is_named(subject, name, edit, named):
    report = report_on(subject, name, edit)
    doubts = [span for span in report["not_covered"] if span["kind"] == "unaccounted"]
    assert report["verdict"] != "intact"
    assert any(re.search(named, span["cause"]) for span in doubts), doubts
    assert all(span["offset"] is not None for span in doubts)


def test_sound_that_lies_far_before_its_pictures(subject):
    run_ffmpeg(f"-i {subject('plain.mkv')} -c copy -audio_preload 2000000 copy.mkv")
    report = verify("copy.mkv", "--manifest", "plain.mkv.tkm")
    assert report["verdict"] == "incomplete"
    assert "far from its pictures" in report["not_covered"][0]["cause"]


def test_two_boxes_that_give_other_colours():
    run_ffmpeg(f"{PICTURES} -c:v libvpx-vp9 -color_primaries 1 -color_trc 1 -colorspace 1 vp9.mp4")
    treekeccak("seal", "--frames", "vp9.mp4")
    Path("other.mp4").write_bytes(Path("vp9.mp4").read_bytes())
    flip(Path("other.mp4"), Path("vp9.mp4").read_bytes().index(b"vpcC") + 11)
    report = verify("other.mp4", "--manifest", "vp9.mp4.tkm")
    assert any("vpcC" in span["cause"] for span in report["not_covered"])


def test_lace_that_claims_another_length():
    need_program("mkvmerge")
    run_ffmpeg(f"{SOUND} {AAC} sound.mp4")
    treekeccak("seal", "--frames", "sound.mp4")
    run(["mkvmerge", "-o", "laced.mkv", "sound.mp4"])
    assert verify("laced.mkv", "--manifest", "sound.mp4.tkm")["verdict"] == "intact"
    Path("slow.mkv").write_bytes(setting(0x23E383, 0, b"\4")(Changer(Path("laced.mkv"))))
    report = verify("slow.mkv", "--manifest", "sound.mp4.tkm")
    assert any("laced" in span["cause"] for span in report["not_covered"])


def with_many_edits(file):
    elst, around = file.find(b"elst")[0]
    rows = f"00000000 {1001:08x}" + "00000bb8 00000000 00010000" * 1001
    return file.splice(around, elst.start, elst.end, box(b"elst", rows))


@pytest.mark.parametrize(
    ("name", "edit", "named"),
    [
        ("plain.mp4", with_many_edits, "1000 edits"),
        ("plain.mp4", setting(b"stsz", 4, bytes.fromhex("00000001 03000000")), "more samples"),
        ("fragmented.mp4", setting(b"trun", 4, bytes.fromhex("03000000")), "more samples"),
    ],
    ids=["edits", "samples", "samples of a fragment"],
)
def test_tables_past_their_limits_are_refused(subject, name, edit, named):
    done = treekeccak("verify", edited(subject, name, edit), "--manifest", f"{name}.tkm")
    assert done.returncode == EXIT_STATUS["unreadable"]
    assert named in done.stdout + done.stderr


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
    "interlaced": ("plain.mkv", setting(INTERLACING, 0, b"\1"), "unstated"),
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


def test_a_top_alone_does_not_vouch_for_what_is_hidden(subject):
    run_ffmpeg(f"-ss 0.6 -i {subject('plain.mp4')} -an -c copy hiding.mp4")
    treekeccak("seal", "--frames", "hiding.mp4")
    seal = read_manifest("hiding.mp4.tkm")[-1]
    assert verify("hiding.mp4", "--expect", seal["receipt"])["verdict"] == "intact"
    assert verify("hiding.mp4", "--expect", seal["top"])["verdict"] == "incomplete"


def test_manifest_without_traits_says_so():
    folder = Path(__file__).parents[1] / "released" / "format-1"
    report = verify(folder / "call.mkv")
    assert report["verdict"] == "intact"
    assert any("colours" in sentence for sentence in report["left_open"] + report["notes"])
