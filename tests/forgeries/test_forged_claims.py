"""Each claim beside the content: swapped, dropped, replayed from another recording, and signed by
another key."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from forging import BAD, IDENTITIES, OK, OPEN, find, rechain, resume
from reference.evidence import (
    REDACTION_PREFIX,
    RETIREMENT_PREFIX,
    Value,
    add_cuts,
    add_late_signature,
    add_marker,
    add_retirement,
    add_signature,
    commitments,
)
from reference.manifest import ABSENT, SIGNATURE_PREFIX, Builder
from reference.sets import SetBuilder
from reference.signatures import Signer
from support import noise, save, trusting, verify, verify_many

RECORDER, OFFICE, FORGER = (Signer("ed25519", name) for name in ("recorder", "office", "forger"))
LINKS = ["aa" * 32, "bb" * 32]
GIVEN, WITHDRAWN = Value("consent given"), Value("consent withdrawn")


def fields_of(number):
    return [Value(f"C-{number}", "consult"), Value(f"P-{number}", "patient")]


def genuine(number=0, **header):
    context = {"fields": commitments(*fields_of(number)), "follows": {"receipt": LINKS[number]}}
    builder = Builder(recording=IDENTITIES[number], **context, **header)
    add_signature(builder, RECORDER)
    for index in range(4):
        times = {"start_us": index * 10**6, "end_us": (index + 1) * 10**6}
        builder.segment(noise(100, 4 * number + index), **times, clock=[10**15 + index, index])
        add_signature(builder, RECORDER)
        if index in (0, 2):
            add_marker(builder, WITHDRAWN if index else GIVEN, index * 10**6)
            add_signature(builder, RECORDER)
    builder.seal()
    add_signature(builder, RECORDER)
    return builder


@dataclass
class Trust:
    options: list

    def check(self, builder, *options, values=None):
        path = save(builder)
        values = [*fields_of(0), GIVEN, WITHDRAWN] if values is None else values
        Path(f"{path}.tkm.values").write_text("".join(value.line() for value in values))
        return verify(path, *self.options, *options)


@pytest.fixture
def trust():
    with trusting(RECORDER.public, OFFICE.public) as (_, recorder, _, office):
        yield Trust(["--trust", recorder, "--redactor", office, "--retirer", office])


def edit(kind, number=0, **fields):
    def apply(lines):
        at = find(lines, type=kind)[number]
        changed = {k: v for k, v in (json.loads(lines[at]) | fields).items() if v is not ABSENT}
        return [*lines[:at], json.dumps(changed, separators=(",", ":")), *lines[at + 1 :]]

    return apply


def drop(kind, number):
    return lambda lines: [
        line for at, line in enumerate(lines) if at != find(lines, type=kind)[number]
    ]


EDITS = {
    "fields swapped": edit(
        "header",
        fields=dict(zip(["patient", "consult"], commitments(*fields_of(0)).values(), strict=True)),
    ),
    "a field dropped": edit("header", fields=commitments(fields_of(0)[0])),
    "fields replayed": edit("header", fields=commitments(*fields_of(1))),
    "link dropped": edit("header", follows=ABSENT),
    "link replayed": edit("header", follows={"receipt": LINKS[1]}),
    "token claimed": edit("header", token=True),
    "marker swapped": edit("marker", 1, commitment=GIVEN.commitment),
    "marker moved": edit("marker", 1, time_us=3_900_000),
    "marker dropped": drop("marker", 1),
    "clock set back": edit("segment", 2, clock=[10**14, 2]),
    "clock dropped": edit("segment", 2, clock=ABSENT),
}


def test_the_genuine_recording(trust):
    report = trust.check(genuine(), "--require=patient=P-0", "--follows", LINKS[0])
    assert report["verdict"] == OK
    assert [marker["value"] for marker in report["markers"]] == [GIVEN.text, WITHDRAWN.text]


@pytest.mark.parametrize("name", EDITS)
def test_an_edited_claim(trust, name):
    """As it is, with the chain mended, and with another key's signatures from there on."""
    original = genuine()
    lines = EDITS[name](original.lines)
    same = next(at for at, line in enumerate(lines) if line != original.lines[at])
    forged = [
        resume(Builder(), lines),
        resume(Builder(), lines[:same]),
        resume(Builder(), lines[:same]),
    ]
    rechain(forged[1], lines[same:])
    for line in map(json.loads, lines[same:]):
        add_signature(forged[2], FORGER) if line["type"] == "signature" else forged[2].add(line)

    for builder in forged:
        builder.content = original.content
    assert [trust.check(each, values=[])["verdict"] for each in forged] == [
        BAD,
        BAD,
        OPEN if same else BAD,
    ]


@pytest.mark.parametrize(
    "value",
    [
        Value("P-1", "patient"),
        Value("P-0", "consult"),
        Value("P-0", "patient", bytes(16)),
        Value("P-0"),
        Value("consent renewed"),
    ],
    ids=repr,
)
def test_a_value_that_fits_no_commitment(trust, value):
    report = trust.check(genuine(), values=[value])
    assert report["verdict"] == BAD
    assert not any(each["value"] for each in report["fields"] + report["markers"])


def test_the_values_of_another_recording_disclose_nothing(trust):
    report = trust.check(genuine(1), "--require=patient=P-0")
    assert (report["verdict"], report["required"][0]["state"]) == (OPEN, "withheld")


def test_a_commitment_under_another_name_discloses_nothing(trust):
    builder = Builder(fields={"patient": Value("P-0", "consult").commitment})
    builder.seal()
    report = trust.check(builder, values=[Value("P-0", "consult"), Value("P-0", "patient")])
    assert report["fields"][0]["value"] is None


def test_a_marker_after_the_seal_or_the_last_signature(trust):
    builder = genuine()
    add_marker(builder, GIVEN, 3_000_000)
    assert trust.check(builder)["verdict"] == BAD

    resume(builder, builder.lines[:-3])
    add_marker(builder, GIVEN, 3_000_000)
    add_signature(builder, FORGER)
    report = trust.check(builder)
    assert report["verdict"] == OPEN
    assert [marker["vouched"] for marker in report["markers"]] == [True, True, False]


def test_a_late_signature_vouches_only_for_the_line_that_it_names(trust):
    builder = Builder(token=True)
    first = builder.segment(b"genuine")
    builder.segment(b"forged")
    builder.seal()
    add_late_signature(builder, RECORDER, first)
    report = trust.check(builder, values=[])
    assert (report["verdict"], report["not_vouched"][0]["first_segment"]) == (OPEN, 1)

    add_late_signature(builder, RECORDER, genuine(1).receipt)
    assert trust.check(builder, values=[])["verdict"] == BAD


def without(builder, *segments):
    pieces = (builder.content[100 * at :][:100] for at in range(4) if at not in segments)
    builder.content = b"".join(pieces)
    return builder


def redacted(signer=OFFICE, number=0):
    builder = genuine(number)
    add_cuts(builder, signer, [[1, 1]])
    return without(builder, 1)


def endorsed_as(signer, prefix, kind):
    builder = redacted(None)
    add_signature(builder, signer, prefix, type=kind)
    return builder


def with_notice_of(other):
    builder = without(genuine(), 1)
    rechain(builder, other.lines[-2:])
    return builder


def with_edited_notice(**fields):
    builder, lines = genuine(), edit("cuts", **fields)(redacted().lines)
    rechain(builder, lines[-2:])
    return without(builder, json.loads(lines[-2])["cuts"][0]["segments"][0][0])


def without_notice():
    return without(genuine(), 1)


def redacted_again():
    builder = genuine()
    add_cuts(builder, OFFICE, [[1, 1]])
    add_cuts(builder, FORGER, [[2, 2]])
    return without(builder, 1, 2)


def forged_by_the_office(signs):
    """It goes on from the genuine header, and then redacts what it has made up."""
    builder = resume(Builder(), genuine().lines[:2])
    for index in range(4):
        builder.segment(noise(100, f"forged {index}"), start_us=index, end_us=index + 1)
    builder.seal()
    if signs:
        add_signature(builder, OFFICE)
    add_cuts(builder, OFFICE, [[1, 1]])
    return without(builder, 1)


REDACTIONS = {
    "genuine": (redacted, OK),
    "unsigned": (lambda: redacted(None), OPEN),
    "by another key": (lambda: redacted(FORGER), OPEN),
    "by the recorder": (lambda: redacted(RECORDER), OPEN),
    "signed as content": (lambda: endorsed_as(OFFICE, SIGNATURE_PREFIX, "signature"), OPEN),
    "in the domain of content": (lambda: endorsed_as(OFFICE, SIGNATURE_PREFIX, "endorsement"), BAD),
    "in that of retirements": (lambda: endorsed_as(OFFICE, RETIREMENT_PREFIX, "endorsement"), BAD),
    "passed off as a signature": (
        lambda: endorsed_as(RECORDER, REDACTION_PREFIX, "signature"),
        BAD,
    ),
    "replayed": (lambda: with_notice_of(redacted(number=1)), BAD),
    "another reason": (
        lambda: with_edited_notice(cuts=[{"reason": "x", "segments": [[1, 1]]}]),
        BAD,
    ),
    "another span": (
        lambda: with_edited_notice(cuts=[{"reason": "A third person", "segments": [[2, 2]]}]),
        BAD,
    ),
    "backdated": (lambda: with_edited_notice(time="2020-01-01T00:00:00Z"), BAD),
    "dropped": (without_notice, BAD),
    "widened by a second": (redacted_again, BAD),
    "of content that the office made up": (lambda: forged_by_the_office(False), OPEN),
    "and signed": (lambda: forged_by_the_office(True), OPEN),
}


@pytest.mark.parametrize("name", REDACTIONS)
def test_redaction(trust, name):
    forge, verdict = REDACTIONS[name]
    assert trust.check(forge(), values=[])["verdict"] == verdict


def test_an_endorsement_by_a_recorders_key_vouches_for_no_content():
    with trusting(RECORDER.public, OFFICE.public) as options:
        report = verify(save(forged_by_the_office(False)), *options, "--redactor", options[-1])
    assert (report["verdict"], report["signed"]) == (OPEN, "part")


def ward(identity=IDENTITIES[0]):
    """A signed set of three parts, of which the first is gone."""
    builder = SetBuilder(identity)
    for index in range(3):
        part = builder.open(index, f"{index}.mkv")
        part.segment(noise(100, index))
        part.seal()
        builder.close(index, part)
        add_signature(part, RECORDER)
        if index > 0 and identity == IDENTITIES[0]:
            save(part, f"{index}.mkv")
    builder.seal()
    add_signature(builder, RECORDER)
    return builder


def retired(signer=OFFICE, parts=(0,), **options):
    builder = ward(**options)
    add_retirement(builder, signer, list(parts))
    return builder


def with_lines(lines):
    builder = ward()
    rechain(builder, lines[-2:])
    return builder


def endorsed_as_a_cut():
    builder = retired(None)
    add_signature(builder, OFFICE, REDACTION_PREFIX, type="endorsement")
    return builder


def added_after_a_trusted_one():
    builder = retired(parts=[1])
    add_retirement(builder, FORGER, [0])
    return builder


RETIREMENTS = {
    "genuine": (retired, OK),
    "dropped": (ward, BAD),
    "unsigned": (lambda: retired(None), BAD),
    "by another key": (lambda: retired(FORGER), OPEN),
    "by the recorder": (lambda: retired(RECORDER), OPEN),
    "of another part": (lambda: retired(parts=[1]), BAD),
    "of a part that is not listed": (lambda: retired(parts=[0, 3]), BAD),
    "swapped": (lambda: with_lines(edit("retirement", parts=[0])(retired(parts=[1]).lines)), BAD),
    "replayed": (lambda: with_lines(retired(identity=IDENTITIES[1]).lines), BAD),
    "in the domain of cuts": (endorsed_as_a_cut, BAD),
    "added after a trusted one": (added_after_a_trusted_one, OPEN),
}


@pytest.mark.parametrize("name", RETIREMENTS)
def test_retirement(trust, name):
    forge, verdict = RETIREMENTS[name]
    Path("0.mkv.tks").write_text(forge().text)
    assert verify_many("0.mkv.tks", *trust.options)[-1]["verdict"] == verdict
