"""An `excerpt` line excuses nothing but what it leaves out."""

import pytest
from catalogue import (
    rewrite_and_seal_appended,
    rewrite_appended_that_excuses_a_whole_segment,
    segment_and_seal_appended,
)
from forging import BAD, OK, OPEN, rebuilt
from reference.manifest import receipt_of
from support import save, trusting, verify


def as_excerpt(builder, first=2, last=2):
    sizes = [size for size, _ in builder.segments]
    held = builder.content[sum(sizes[:first]) : sum(sizes[: last + 1])]
    builder.content = builder.content[: sizes[0]] + held
    builder.add({"type": "excerpt", "critical": True, "header": 1, "first": first, "last": last})
    return builder


def excerpt_line_that_excuses_a_cut(genuine):
    """No one signs an excerpt line, so this is a true excerpt, but only to whoever asks for one."""
    return as_excerpt(genuine.whole(), 1, 2)


def excerpt_of_other_segments_than_it_says(genuine):
    builder = as_excerpt(genuine.whole())
    builder.content = as_excerpt(genuine.whole(), 3, 3).content
    return builder


def excerpt_with_bytes_appended(genuine):
    builder = as_excerpt(genuine.whole())
    builder.content += b"an afterword"
    return builder


def excerpt_of_an_unsigned_rewrite(genuine):
    return as_excerpt(rewrite_and_seal_appended(genuine))


def excerpt_of_an_unsigned_rewrite_in_flight(genuine):
    return as_excerpt(rewrite_appended_that_excuses_a_whole_segment(genuine))


def excerpt_of_an_unsigned_segment(genuine):
    return as_excerpt(segment_and_seal_appended(genuine), 3, 3)


def excerpt_of_a_rebuilt_chain(genuine):
    return as_excerpt(rebuilt(genuine))


# The verdicts under the key and under the seal's receipt, then the same with --excerpt.
EXCERPT_FORGERIES = {
    excerpt_line_that_excuses_a_cut: (OPEN, OPEN, OK, OK),
    excerpt_of_other_segments_than_it_says: (BAD, BAD, BAD, BAD),
    excerpt_with_bytes_appended: (BAD, BAD, BAD, BAD),
    excerpt_of_an_unsigned_rewrite: (BAD, BAD, BAD, BAD),
    excerpt_of_an_unsigned_rewrite_in_flight: (BAD, BAD, BAD, BAD),
    excerpt_of_an_unsigned_segment: (OPEN, BAD, OPEN, BAD),
    excerpt_of_a_rebuilt_chain: (BAD, BAD, BAD, BAD),
}


@pytest.mark.parametrize("forge", EXCERPT_FORGERIES)
def test_forged_excerpt(forge, genuine):
    path, receipt = save(forge(genuine)), ["--expect", receipt_of(genuine.lines[-2])]
    with trusting(genuine.owner.public) as key:
        choices = [key, receipt, [*key, "--excerpt"], [*receipt, "--excerpt"]]
        verdicts = tuple(verify(path, *options)["verdict"] for options in choices)
    assert verdicts == EXCERPT_FORGERIES[forge]
