"""The command and the model on each forgery of the catalogue."""

import pytest
from catalogue import (
    FORGERIES,
    another_recording_as_a_whole,
    end_of_both_cut,
    end_of_both_cut_and_sealed,
    last_signature_stripped,
    nothing_forged,
    rebuilt_with_the_last_signature_pasted,
    rolled_back_by_a_second_rewrite,
    seal_appended,
    signatures_stripped,
    signed_by_another_key,
    trusted_key_under_an_unknown_algorithm,
)
from forging import BAD, OK, OPEN, seal, verdicts_on
from reference.manifest import Builder, receipt_of
from support import judge, save, trusting, verify


@pytest.fixture(scope="module")
def outcomes(genuine, tmp_path_factory):
    """For each forgery, the verdicts of the command and those of the model."""
    folder = tmp_path_factory.mktemp("forgeries")
    paths = [save(forge(genuine), folder / name) for name, (forge, _) in FORGERIES.items()]
    receipt, witnessed = receipt_of(genuine.lines[-2]), receipt_of(genuine.crashed().lines[-2])
    columns = [verdicts_on(paths), verdicts_on(paths, trust=[genuine.owner.public])]
    columns += [verdicts_on(paths, kept) for kept in (receipt, genuine.whole().top, witnessed)]
    return {p.name: zip(*(column[p] for column in columns), strict=True) for p in paths}


@pytest.mark.parametrize("name", FORGERIES)
def test_forgery(name, outcomes):
    (_, verdicts), (command, model) = FORGERIES[name], outcomes[name]
    assert model == verdicts, "the model disagrees with the test"
    assert command == verdicts


@pytest.mark.parametrize(
    ("forge", "content", "signed"),
    [
        (nothing_forged, OK, "all"),
        (seal_appended, OK, "part"),
        (signed_by_another_key, OK, "nothing"),
        (trusted_key_under_an_unknown_algorithm, OK, "nothing"),
        (rebuilt_with_the_last_signature_pasted, BAD, "nothing"),
    ],
)
def test_the_report_names_only_a_key_that_vouches(forge, content, signed, genuine):
    with trusting(genuine.owner.public) as options:
        report = verify(save(forge(genuine)), *options)
    assert (report["content"], report["signed"]) == (content, signed)
    keys = [] if signed == "nothing" else [genuine.owner.public]
    assert [each["key"] for each in report["trusted"]] == keys


@pytest.mark.parametrize(
    ("forge", "verdict"),
    [
        (signatures_stripped, BAD),
        (another_recording_as_a_whole, BAD),
        (last_signature_stripped, OPEN),
    ],
)
def test_given_a_key_and_a_top_the_worse_verdict_stands(forge, verdict, genuine):
    judge(save(forge(genuine)), verdict, trust=[genuine.owner.public], expect=genuine.whole().top)


def test_bytes_that_a_signed_rewrite_leaves_open_are_marked(genuine):
    """Segment 0 matches only the signed `rest`, and an unsigned rewrite and seal hide that."""
    path = save(rolled_back_by_a_second_rewrite(genuine))
    report = judge(path, OPEN, trust=[genuine.owner.public])
    assert 0 in [span["first_segment"] for span in report["not_covered"] + report["not_vouched"]]


@pytest.mark.parametrize("forge", [end_of_both_cut, end_of_both_cut_and_sealed])
def test_a_deliberate_cut_is_said_to_be_left_open(forge, genuine):
    report = judge(save(forge(genuine)), OPEN, trust=[genuine.owner.public])
    assert any("cut" in sentence for sentence in report["left_open"]), report["left_open"]


def test_a_line_that_only_a_lax_parser_can_read_has_no_receipt():
    """Jansson drops a zero byte after a number. To other readers, the chain breaks there."""
    builder = Builder()
    builder.add_text('{"type":"remark","a":1\0,"prev":"PREV"}')
    judge(save(seal(builder)), BAD)
