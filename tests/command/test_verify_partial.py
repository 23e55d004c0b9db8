"""`verify` with --from, --to or --segments."""

import os

import pytest
from reference.manifest import Builder
from support import flip, save, sealed, span, treekeccak, verify

PARTS = [
    ("--segments 2", 2, 2),
    ("--segments 0-1", 0, 1),
    ("--segments 3-", 3, 4),
    ("--from 2 --to 4", 1, 1),
    ("--from 1.999999 --to 4.000001", 0, 2),
    ("--from 0:04.5 --to 0:00:05", 2, 2),
    ("--from 6", 3, 4),
    ("--to 2", 0, 0),
    ("--from 9 --to 1:00:00", 4, 4),
]


@pytest.mark.parametrize(("option", "first", "last"), PARTS)
def test_part_is_judged_alone(option, first, last):
    path = save(sealed())
    flip(path, *(index * 1000 for index in range(5) if not first <= index <= last))
    report = verify(path, *option.split())
    assert (report["verdict"], report["intact_segments"]) == ("intact", last - first + 1)
    assert report["checked"] | {"kind": "any"} == span("any", first, last)
    assert "only" in treekeccak("verify", path, *option.split()).stdout.splitlines()[0].split()
    flip(path, last * 1000 + 999)
    assert verify(path, *option.split())["damaged"] == [span("differs", last)]


def test_hours_and_minutes():
    builder = Builder()
    for minute in range(70):
        builder.segment(b"x", start_us=minute * 60_000_000, end_us=(minute + 1) * 60_000_000)
    checked = verify(save(builder), "--from", "12:30", "--to", "1:05:00")["checked"]
    assert (checked["first_segment"], checked["last_segment"]) == (12, 64)


@pytest.mark.parametrize("size", [2000, 6000])
def test_part_ignores_the_end_of_the_file(size):
    path = save(sealed())
    os.truncate(path, size)
    assert verify(path, "--segments", "0-1")["verdict"] == "intact"


@pytest.mark.parametrize(
    ("option", "kinds"),
    [
        ("--from 9", ["appended"]),
        ("--from 9 --to 11", ["appended"]),
        ("--segments 4-", ["appended"]),
        ("--from 9 --to 10", []),
        ("--segments 4", []),
    ],
)
def test_part_that_goes_past_the_end_takes_in_what_was_appended(option, kinds):
    path = save(sealed())
    os.truncate(path, 6000)
    report = verify(path, *option.split())
    assert [each["kind"] for each in report["damaged"]] == kinds
    assert report["verdict"] == ("modified" if kinds else "intact")


@pytest.mark.parametrize("start", [0, 5])
def test_a_late_start_is_noted_where_times_are_named(start):
    builder = Builder()
    builder.segment(b"x", start_us=start * 1_000_000, end_us=7_000_000)
    builder.seal()
    path = save(builder)
    assert verify(path)["notes"] == []
    partial = verify(path, "--from", "6")["notes"]
    assert ["starts at 0:05.0" in note for note in partial] == [True] * (start > 0)
    flip(path, 0)
    assert verify(path)["notes"] == partial


def test_part_that_is_missing():
    path = save(sealed())
    os.truncate(path, 2000)
    assert verify(path, "--segments", "1-2")["damaged"] == [span("missing", 2)]


def test_times_do_not_pick_untimed_segments():
    builder = Builder()
    builder.segment(b"header")
    builder.segment(b"first", start_us=0, end_us=1_000_000)
    builder.segment(b"index")
    builder.seal()
    path = save(builder)
    flip(path, 0, -1)
    report = verify(path, "--from", 0)
    assert (report["verdict"], report["intact_segments"]) == ("intact", 1)


@pytest.mark.parametrize("option", ["--segments 5", "--segments 3-5", "--segments 5-", "--from 10"])
def test_part_that_does_not_exist(option):
    assert verify(save(sealed()), *option.split())["verdict"] == "unreadable"


def test_part_still_needs_a_whole_chain_and_the_expected_hash():
    builder = sealed()
    assert verify(save(builder), "--segments", 0, "--expect", "00" * 32)["verdict"] == "modified"
    builder.lines[4] = builder.lines[4].replace("8000000", "8000001")
    assert verify(save(builder), "--segments", 0)["verdict"] == "modified"
