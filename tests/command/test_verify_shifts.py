"""Bytes cut out of a recording or put into it."""

import random

import pytest
from reference.manifest import ABSENT, Builder
from support import SEGMENT_SIZE, judge, noise, save, sealed, span, treekeccak, unsealed

COUNT = 20


def edit(path, *edits):
    """Each edit is (offset in the original, bytes removed, bytes added)."""
    content = path.read_bytes()
    for offset, removed, added in sorted(edits, reverse=True):
        content = content[:offset] + noise(added, "added") + content[offset + removed :]
    path.write_bytes(content)
    return path


def shift(change, first, last=None):
    return span("cut" if change < 0 else "inserted", first, last) | {"change": change}


@pytest.mark.parametrize("make", [sealed, unsealed])
@pytest.mark.parametrize(
    ("edits", "damaged"),
    [
        ([(5500, 1, 0)], [shift(-1, 5)]),
        ([(5500, 0, 1)], [shift(1, 5)]),
        ([(5500, 3000, 0)], [shift(-3000, 5, 8)]),
        ([(5000, 2000, 0)], [shift(-2000, 5, 6)]),
        ([(0, 1500, 0)], [shift(-1500, 0, 1)]),
        ([(5500, 200, 3_000_000)], [shift(2_999_800, 5)]),
        ([(2500, 100, 0), (9500, 0, 100)], [shift(-100, 2), shift(100, 9)]),
        (
            [(2500, 7, 0), (4500, 9, 0), (9500, 1, 1)],
            [shift(-7, 2), shift(-9, 4), span("differs", 9)],
        ),
    ],
)
def test_later_segments_are_recognised(make, edits, damaged, backend):
    report = judge(edit(save(make(COUNT)), *edits), "modified", "--backend", backend)
    assert (report["damaged"], report["not_covered"]) == (damaged, [])
    assert (
        report["intact_segments"] == COUNT - sum(each["size"] for each in damaged) // SEGMENT_SIZE
    )


@pytest.mark.parametrize("make", [sealed, unsealed])
@pytest.mark.parametrize("offset", [0, 5000])
def test_bytes_between_two_segments_are_damage_though_every_segment_is_whole(make, offset):
    report = judge(edit(save(make(COUNT)), (offset, 0, 42)), "modified")
    (found,) = report["damaged"]
    assert (found["kind"], found["offset"], found["size"], found["change"]) == (
        "inserted",
        offset,
        42,
        42,
    )
    assert (found["start_us"], report["intact_segments"]) == (offset * 2000, COUNT)


def test_what_follows_the_last_shifted_segment():
    end = COUNT * SEGMENT_SIZE
    report = judge(edit(save(sealed(COUNT)), (5500, 10, 0), (end, 0, 30)), "modified")
    assert [(each["kind"], each["size"]) for each in report["damaged"]] == [
        ("cut", 1000),
        ("appended", 30),
    ]

    report = judge(edit(save(sealed(COUNT)), (5500, 0, 4000), (end - 1500, 1500, 0)), "modified")
    assert report["damaged"] == [shift(4000, 5), span("missing", COUNT - 2, COUNT - 1)]

    report = judge(edit(save(unsealed(COUNT)), (5500, 10, 0), (end, 0, 30)), "modified")
    assert [(each["offset"], each["size"]) for each in report["not_covered"]] == [(end - 10, 30)]


@pytest.mark.parametrize("anchor", [ABSENT, "text", 2**53 - 1, 7])
def test_one_edit_in_a_sealed_file_needs_no_anchors(anchor):
    builder = Builder()
    for index in range(COUNT):
        builder.segment(noise(SEGMENT_SIZE, index), anchor=anchor)
    builder.seal()
    judge(save(builder), "intact")
    report = judge(edit(save(builder), (5500, 10, 0)), "modified")
    assert [(each["first_segment"], each["change"]) for each in report["damaged"]] == [(5, -10)]


def test_content_that_repeats():
    builder = Builder()
    for index in range(COUNT):
        builder.segment(bytes([index]) + b"\xff" * 999)
    report = judge(edit(save(builder), (5500, 0, 50_000)), "modified")
    assert report["intact_segments"] >= 5


@pytest.mark.parametrize("seed", range(20))
def test_random_edits_cost_only_the_segments_that_they_touch(seed):
    chance = random.Random(seed)
    touched = sorted(chance.sample(range(0, 58, 2), 6))
    edits = [
        (i * SEGMENT_SIZE + 100, chance.randrange(1, 800), chance.randrange(2000)) for i in touched
    ]
    report = judge(edit(save(sealed(60)), *edits), "modified")
    found = [(each["first_segment"], each.get("change", 0)) for each in report["damaged"]]
    assert found == [(offset // SEGMENT_SIZE, added - removed) for offset, removed, added in edits]


def test_in_words():
    path = edit(save(sealed(COUNT)), (5500, 1200, 0), (9000, 0, 1))
    assert treekeccak("verify", path).stdout.splitlines()[:3] == [
        "consult.mkv: MODIFIED  1,200 bytes were cut out of 0:10.0 to 0:14.0 (segments 5 to 6), "
        "with damage in 1 more place; the other 18 segments are intact",
        "  damaged      0:10.0 to 0:14.0 (segments 5 to 6), bytes 5,000 to 6,999: "
        "1,200 bytes were cut out",
        "  damaged      1 byte was put in at 0:18.0, before byte 9,000",
    ]
