"""`verify` with a manifest that covers frames, and a headerless file that is the track's stream."""

import pytest
import support
from reference.frames import FramesBuilder
from reference.manifest import ABSENT, top_of
from reference.tree import Tree
from support import (
    SEGMENT_SIZE,
    SEGMENT_US,
    byte_ranges,
    flip,
    judge,
    manifest_of,
    noise,
    save,
    sealed,
    treekeccak,
    verify,
)

FORMAT = "video/raw GRAY8 25x20"
BAD_FIELDS = [
    *((name, bad) for name in ("track", "format", "frames") for bad in (ABSENT, True, None)),
    *(("track", bad) for bad in (-1, "0", 1, 256, 2**32)),
    *(("frames", bad) for bad in (0, -1, "1", 1.0, 2**53)),
    *(("offset", bad) for bad in (0, 1999, 2001)),
    *(("index", bad) for bad in (1, 3)),
    *(("size", bad) for bad in (0, 2**30 + 1)),
    *(("flags", bad) for bad in ("", "4", "10", 1, None)),
    *(("orientation", bad) for bad in ("", 90, "a\nb")),
    *(("delay_us", bad) for bad in (-1, "1")),
]
TIMED = {"start_us": 0, "end_us": 1}
BAD_LISTS = [
    {"times": [0]},
    TIMED,
    *(TIMED | {"times": bad} for bad in ([], [0, 1], [-1], ["0"], 0)),
    *({"marks": bad} for bad in ("", "AAAA", "A" * 22, "A" * 21 + "B==", " " + "A" * 22 + "==", 0)),
]


def span(*arguments):
    return support.span(*arguments) | {"track": 0}


def clip(count=5, tree="shake256"):
    """A FramesBuilder with `count` segments of two frames, placed as span() expects."""
    builder = FramesBuilder(Tree.parse(tree))
    for index in range(count):
        times = {"start_us": index * SEGMENT_US, "end_us": (index + 1) * SEGMENT_US}
        builder.frames(FORMAT, [noise(SEGMENT_SIZE // 2, 2 * index + i) for i in (0, 1)], **times)
    return builder


def save_sealed(builder, **fields):
    builder.seal(**fields)
    return save(builder, "clip.raw")


def assert_at_fault(path):
    assert judge(path, "modified")["faults"] != []


@pytest.mark.parametrize("tree", ["shake256", "turboshake128", "keccak576-h2-d2-b128"])
def test_intact(tree, backend):
    builder = clip(tree=tree)
    report = judge(save_sealed(builder), "intact", "--backend", backend)
    expected = {"covers": "frames", "top": builder.top, "receipt": builder.receipt}
    expected |= {"segments": 5, "intact_segments": 5, "size": 5000, "faults": [], "notes": []}
    assert {name: report[name] for name in expected} == expected


def test_report_always_says_what_is_covered():
    assert verify(save(sealed()))["covers"] == "file"
    assert verify("absent")["covers"] is None


def test_manifest_elsewhere():
    path = save_sealed(clip())
    manifest_of(path).rename("kept")
    done = treekeccak("verify", path, "--manifest", "kept")
    assert (done.returncode, done.stdout.split()[:2]) == (0, ["clip.raw:", "INTACT"])


def test_no_frames():
    assert judge(save_sealed(clip(0)), "intact")["segments"] == 0


def test_format_may_straddle_any_boundary_of_the_tree(backend):
    builder = FramesBuilder(Tree.parse("shake256-h1-d2-b136"))
    for size in range(1, 300):
        builder.frames("x" * (size % 255 + 1), [noise(size, size)])
        builder.frames(FORMAT, [noise(size, size)])
    judge(save_sealed(builder), "intact", "--backend", backend)


def test_damage_is_placed_in_time(backend):
    path = save_sealed(clip())
    flip(path, 0, 2999, 3000)
    report = judge(path, "modified", "--backend", backend)
    assert report["damaged"] == [span("differs", 0), span("differs", 2, 3)]


def test_damage_everywhere_in_a_file_of_the_right_size():
    path = save_sealed(clip())
    path.write_bytes(noise(5000, 99))
    assert judge(path, "modified")["damaged"] == [span("differs", 0, 4)]


def test_cut_short():
    path = save_sealed(clip())
    path.write_bytes(path.read_bytes()[:3000])
    assert judge(path, "modified")["damaged"] == [span("missing", 3, 4)]


@pytest.mark.parametrize(
    ("is_sealed", "verdict", "key", "kind"),
    [(True, "modified", "damaged", "appended"), (False, "incomplete", "not_covered", "unlisted")],
)
def test_frames_after_the_last_segment(is_sealed, verdict, key, kind):
    builder = clip()
    path = save_sealed(builder) if is_sealed else save(builder)
    path.write_bytes(builder.content + noise(500))
    assert byte_ranges(judge(path, verdict)[key]) == [(kind, 5000, 500)]


def test_the_same_bytes_in_another_format_differ():
    builder = clip(2)
    builder.frames(FORMAT, [noise(500)], format="video/raw GRAY8 20x25")
    report = judge(save_sealed(builder), "modified")
    assert (byte_ranges(report["damaged"]), report["faults"]) == ([("differs", 2000, 500)], [])


def test_partial_check():
    path = save_sealed(clip())
    flip(path, 0)
    assert verify(path, "--from", "2.5")["verdict"] == "intact"
    assert verify(path, "--to", "1")["verdict"] == "modified"
    assert verify(path, "--segments", "0")["verdict"] == "modified"


def test_expect():
    builder = clip()
    before_seal = builder.receipt
    path = save_sealed(builder)
    assert judge(path, "intact", expect=builder.top)["expected"] == "content"
    assert judge(path, "intact", expect=builder.receipt)["expected"] == "all"
    assert judge(path, "incomplete", expect=before_seal)["expected"] == "part"
    assert judge(path, "modified", expect=clip(4).top)["expected"] == "nothing"


def test_a_container_is_not_taken_for_damage():
    path = save_sealed(clip())
    path.write_bytes(b"\0\0\0\x14ftypisom" + path.read_bytes())
    report = judge(path, "unreadable")
    assert (bool(report["error"]), report["damaged"]) == (True, [])


def test_the_only_track_may_have_any_number():
    builder = FramesBuilder()
    builder.frames(FORMAT, [noise(500)], 255)
    judge(save_sealed(builder), "intact")


def test_several_tracks_cannot_be_one_file():
    builder = FramesBuilder()
    for track in (3, 0, 3, 255, 0):
        builder.frames(FORMAT, [noise(500, track)], track)
    report = judge(save_sealed(builder), "unreadable")
    assert ("track" in report["error"], report["faults"]) == (True, [])


@pytest.mark.parametrize(
    ("name", "bad"), BAD_FIELDS, ids=lambda v: "absent" if v is ABSENT else None
)
def test_segment_that_breaks_the_rules(name, bad):
    builder = clip(2)
    builder.frames(FORMAT, [noise(500)], **{name: bad})
    assert_at_fault(save(builder))


@pytest.mark.parametrize("fields", BAD_LISTS, ids=str)
def test_list_of_frames_that_breaks_the_rules(fields):
    builder = clip(2)
    builder.frames(FORMAT, [noise(500)], flags="1", marks="A" * 22 + "==")
    assert judge(save(builder), "incomplete")["faults"] == []
    builder.frames(FORMAT, [noise(500)], flags="1", **fields)
    assert_at_fault(save(builder))


@pytest.mark.parametrize(
    "form", ["x" * 256, "a\nb", "a\0", "a\x7f", "é"], ids=["long", "lf", "nul", "del", "accent"]
)
def test_illegal_format_with_the_right_digest(form):
    builder = clip(2)
    builder.frames(form, [noise(500)])
    assert_at_fault(save_sealed(builder))


def test_track_past_the_last():
    builder = FramesBuilder()
    builder.frames(FORMAT, [noise(500)], 256)
    assert_at_fault(save_sealed(builder))


def test_rewrite_breaks_the_rules():
    builder = clip()
    builder.rewrite(1, {1010: builder.content[1010:1015]}, digest=builder.parts[1][2])
    assert_at_fault(save_sealed(builder))


@pytest.mark.parametrize(
    "fields",
    [{"top": top_of(part[1:] for part in clip().parts)}, {"size": 4999}, {"segments": 4}],
    ids=["top-of-a-file", "size", "segments"],
)
def test_seal_that_disagrees(fields):
    assert_at_fault(save_sealed(clip(), **fields))


@pytest.mark.parametrize("fields", [{"top": clip().top}, {"size": 5000}], ids=["top", "size"])
def test_seal_that_leaves_a_track_out(fields):
    builder = clip()
    builder.frames(FORMAT, [noise(500)], 1)
    assert_at_fault(save_sealed(builder, **fields))


def test_broken_chain():
    builder = clip()
    builder.lines[2] = builder.lines[2].replace('"frames":2', '"frames":3')
    assert_at_fault(save_sealed(builder))


@pytest.mark.parametrize("vouch", [None, "top", "receipt"])
def test_frames_that_could_not_be_hashed_are_never_intact(vouch):
    builder = FramesBuilder()
    for index, fields in enumerate([{}, {"digest": None}, {}]):
        builder.frames("video/raw GRAY8 10x10", [noise(100, index)], **fields)
    builder.seal()
    path = save(builder)
    flip(path, 150)
    report = judge(path, "incomplete", expect=vouch and getattr(builder, vouch))
    assert [(each["kind"], each["offset"]) for each in report["not_covered"]] == [("lost", 100)]
    assert "could not hash 1 segment; the other 2" in treekeccak("verify", path).stdout
    flip(path, 250)
    judge(path, "modified")
