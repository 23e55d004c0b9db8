"""`verify --expect`: what a receipt or a top, kept elsewhere, vouches for."""

import pytest
from reference.manifest import Builder, receipt_of
from support import extend, flip, judge, save, sealed, span, unsealed


def test_receipt_of_the_seal_vouches_for_everything():
    builder = sealed()
    report = judge(save(builder), "intact", expect=builder.receipt)
    assert (report["expected"], report["not_vouched"], report["left_open"]) == ("all", [], [])


def test_receipt_of_a_line_after_the_seal():
    builder = sealed()
    receipt = builder.sign()
    assert judge(save(builder), "intact", expect=receipt)["expected"] == "all"


def test_top_vouches_for_the_content_alone():
    original, retimed = sealed(), Builder(recording="00000000-0000-4000-8000-000000000000")
    for offset in range(0, 5000, 1000):
        retimed.segment(original.content[offset : offset + 1000])
    retimed.seal()
    assert judge(save(retimed), "intact", expect=original.top)["expected"] == "content"
    assert judge(save(retimed), "modified", expect=original.receipt)["expected"] == "nothing"


@pytest.mark.parametrize("kept", ["receipt", "top"])
def test_forged_file_with_a_fresh_manifest(kept):
    forged = unsealed(4)
    forged.segment(b"another ending")
    forged.seal()
    path = save(forged)
    judge(path, "intact")
    assert judge(path, "modified", expect=getattr(sealed(), kept))["expected"] == "nothing"


@pytest.mark.parametrize("kept", ["receipt", "top"])
def test_deliberate_cut(kept):
    path = save(unsealed(3))
    judge(path, "incomplete")
    assert judge(path, "modified", expect=getattr(sealed(), kept))["expected"] == "nothing"


@pytest.mark.parametrize("kept", ["receipt", "top"])
def test_a_right_value_does_not_excuse_damage(kept):
    builder = sealed()
    path = save(builder)
    flip(path, 2000)
    assert judge(path, "modified", expect=getattr(builder, kept))["damaged"] == [span("differs", 2)]


def test_top_needs_a_seal():
    builder = unsealed()
    assert judge(save(builder), "modified", expect=builder.top)["expected"] == "nothing"


def test_top_copied_into_a_seal_that_it_does_not_fit():
    forged, top = unsealed(4), sealed().top
    forged.seal(top=top)
    assert judge(save(forged), "modified", expect=top)["expected"] == "nothing"


@pytest.mark.parametrize("count", [0, 2, 5])
def test_unvouched_seal_leaves_it_incomplete(count):
    builder = sealed()
    report = judge(save(builder), "incomplete", expect=receipt_of(builder.lines[count]))
    unvouched = [(each["first_segment"], each["last_segment"]) for each in report["not_vouched"]]
    assert (report["expected"], unvouched) == ("part", [(count, 4)] if count < 5 else [])


def test_damage_after_the_vouched_lines_still_counts():
    builder = sealed()
    path = save(builder)
    flip(path, 4000)
    report = judge(path, "modified", expect=receipt_of(builder.lines[2]))
    assert report["damaged"] == [span("differs", 4)]


@pytest.mark.parametrize(("line", "vouched"), [(1, "part"), (3, "nothing"), (-1, "nothing")])
def test_receipt_after_a_break_vouches_for_nothing(line, vouched):
    builder = sealed()
    builder.lines[2] = builder.lines[2].replace("4000000", "4000001")
    report = judge(save(builder), "modified", expect=receipt_of(builder.lines[line]))
    assert report["expected"] == vouched


def test_segment_rewritten_after_the_receipt_is_not_vouched_for():
    builder = unsealed()
    witnessed = builder.receipt
    builder.rewrite(1, {1500: b"patch"})
    builder.seal()
    report = judge(save(builder), "incomplete", expect=witnessed)
    assert [each | {"kind": "any"} for each in report["not_vouched"]] == [span("any", 1)]
    assert (report["damaged"], report["expected"]) == ([], "part")


def test_segment_rewritten_before_the_receipt_is_vouched_for():
    builder = unsealed(2)
    builder.rewrite(0, {0: b"patch"})
    extend(builder, 1)
    assert judge(save(builder), "incomplete", expect=builder.receipt)["not_vouched"] == []


def test_rewrite_beyond_a_break_is_no_excuse():
    builder = unsealed()
    witnessed = builder.receipt
    builder.rewrite(1, {1500: b"patch"}, prev="00" * 32)
    builder.seal()
    assert judge(save(builder), "modified", expect=witnessed)["faults"] != []


def test_a_hash_that_is_only_mentioned_vouches_for_nothing():
    builder = sealed()
    assert judge(save(builder), "modified", expect=builder.segments[0][1])["expected"] == "nothing"
