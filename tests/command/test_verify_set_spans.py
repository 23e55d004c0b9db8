"""`verify --from --to` on a split recording."""

import pytest
from reference.manifest import Builder
from reference.sets import SetBuilder
from support import SEGMENT_US, flip, manifest_of, save, treekeccak
from visits import COUNT, FOLDER, add_part, audit, judge_set, make_set, name, store

SPAN = ("--from", "7", "--to", "9")  # the end of part 1 and the start of part 2


@pytest.mark.parametrize("path", [FOLDER, FOLDER / "c0.mp4.tks"])
def test_a_span_reads_only_its_parts(path):
    make_set()
    flip(name(0), 0), flip(name(1), 0), flip(name(2), 999), flip(name(4), 0)
    *parts, whole = audit("intact", *SPAN, path=path)
    assert [(each["part"], each["intact_segments"]) for each in parts] == [(1, 1), (2, 1)]
    assert [part["verdict"] for part in whole["parts"]] == [None, "intact", "intact", None, None]
    assert (whole["checked"]["start_us"], whole["checked"]["end_us"]) == (6_000_000, 10_000_000)
    assert (
        "INTACT  checked only 0:06.0 to 0:10.0: all 2 parts are intact there, "
        "beside 3 parts that were not read"
    ) in treekeccak("verify", path, *SPAN).stdout

    flip(name(2), 0)
    assert judge_set("modified", *SPAN, path=path)["parts"][2]["verdict"] == "modified"


@pytest.mark.parametrize("index", range(COUNT))
def test_a_span_misses_no_lost_part(index):
    """Nothing tells which times it had."""
    make_set()
    name(index).unlink()
    manifest_of(name(index)).unlink()
    assert judge_set("modified", *SPAN)["parts"][index]["state"] == "missing"


def test_a_part_cannot_be_moved_out_of_a_span():
    builder = make_set()
    forged = Builder(set=builder.identity, part=2)
    forged.segment(b"other", start_us=90 * SEGMENT_US, end_us=91 * SEGMENT_US)
    forged.seal()
    save(forged, name(2))
    assert judge_set("modified", *SPAN)["parts"][2]["state"] == "resealed"


def test_a_span_after_the_end_of_a_set():
    make_set()
    assert "No part of" in judge_set("unreadable", "--from", "30")["error"]


@pytest.mark.parametrize(
    ("step", "verdict"),
    [(0, "unreadable"), (20_000, "unreadable"), (2 * SEGMENT_US - 100_000, "intact")],
)
def test_a_span_needs_times_that_run_on(step, verdict):
    """Or else 0:03 to 0:06 would pass without the start of the second part being read."""
    builder = SetBuilder()
    for index in range(COUNT):
        add_part(builder, index, step=step)
    builder.seal()
    store(builder)
    span = ["--from", "3", "--to", "6"]
    assert (judge_set(verdict, *span)["checked"] is None) == (verdict == "unreadable")
    judge_set("intact")
    flip(name(0), 999)
    judge_set("modified", *span)


def test_a_span_of_a_set_that_crashed_as_a_part_began():
    builder = make_set(seal=False)
    save(builder.open(COUNT, name(COUNT).name), name(COUNT))
    store(builder)
    assert judge_set("incomplete", *SPAN)["error"] is None


def make_ring(names=2, keeps_first=False, **options):
    builder = SetBuilder()
    for index in range(COUNT):
        add_part(builder, index, names=names, **options)
        if keeps_first and index == 0:
            for path in (name(0), manifest_of(name(0))):
                path.rename(path.with_name(f"kept-{path.name}"))
    builder.seal()
    store(builder)


@pytest.mark.parametrize(
    ("keeps_first", "span", "verdict", "holes"),
    [
        (False, "--to 13", "incomplete", [(0, 12)]),
        (False, "--from 11 --to 13", "incomplete", [(11, 12)]),
        (False, "--from 12", "intact", []),
        (False, "--from 1 --to 2", "unreadable", [(1, 2)]),
        (True, "--from 1 --to 5", "incomplete", [(4, 5)]),
        (True, "--from 5 --to 13", "incomplete", [(5, 12)]),
        (True, "--to 4", "intact", []),
    ],
)
def test_a_span_that_begins_or_ends_in_what_was_rotated_out(keeps_first, span, verdict, holes):
    make_ring(keeps_first=keeps_first)
    found = judge_set(verdict, *span.split())["not_covered"]
    assert [(each["start_us"] / 1e6, each["end_us"] / 1e6) for each in found] == holes


def test_the_last_part_of_a_ring_does_not_pass_for_the_first():
    make_ring(names=1, step=0)
    assert "count their time anew" in judge_set("unreadable", "--to", "2")["error"]


def test_a_span_names_what_was_rotated_out_of_it():
    make_ring(keeps_first=True)
    (hole,) = judge_set("incomplete", "--from", "1")["not_covered"]
    assert (hole["kind"], hole["start_us"], hole["end_us"]) == ("rotated", 4_000_000, 12_000_000)
    assert "0:04.0 to 0:12.0 was rotated out;" in treekeccak("verify", FOLDER, "--from", "1").stdout
    assert judge_set("intact", "--from", "13")["not_covered"] == []
    assert judge_set("intact")["not_covered"] == []


def test_a_span_reads_a_part_without_times_whole():
    builder = make_set(seal=False)
    part = builder.open(COUNT, name(COUNT).name)
    part.segment(b"a header, or media from a muxer that gives no times")
    part.seal()
    builder.close(COUNT, part)
    builder.seal()
    store(builder)
    save(part, name(COUNT))
    assert judge_set("intact", *SPAN)["parts"][COUNT]["verdict"] == "intact"
    flip(name(COUNT), 0)
    judge_set("modified", *SPAN)
