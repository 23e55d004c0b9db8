"""Forgers who have the recording, its manifest and the public key, but not the private one."""

import json
import os
import random
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from reference import verifier
from reference.manifest import ABSENT, SIGNATURE_PREFIX, Builder, receipt_of
from reference.sets import SetBuilder
from reference.signatures import SIGNERS, Signer
from support import (
    EXIT_STATUS,
    gstreamer_env,
    judge,
    manifest_of,
    noise,
    run,
    save,
    treekeccak,
    trusting,
    verify,
)

OK, BAD, OPEN = "intact", "modified", "incomplete"
IDENTITIES = ["3f0c1a52-7c1e-4b0a-9d55-2a6f8e41c7d9", "00000000-1111-4222-8333-444444444444"]
VIDEO = (
    "video/x-raw,format=I420,width=64,height=48,framerate=50/1 ! "
    "x264enc tune=zerolatency speed-preset=ultrafast key-int-max=5 ! h264parse"
)


def sign(builder, signer, /, **fields):
    return builder.add(signer.sign(SIGNATURE_PREFIX + bytes.fromhex(builder.receipt)), **fields)


def launch(pipeline):
    done = run(["gst-launch-1.0", *pipeline.split()], env=gstreamer_env())
    assert done.returncode == 0, done.stderr


def resume(builder, lines):
    """Makes a builder go on from these lines."""
    builder.lines, builder.receipt = list(lines), receipt_of(lines[-1]) if lines else ABSENT
    return builder


def find(lines, **fields):
    """The numbers of the lines that have these fields."""
    return [at for at, line in enumerate(lines) if fields.items() <= json.loads(line).items()]


def rechain(builder, lines):
    for line in lines:
        builder.add(json.loads(line))


def without_signatures(lines):
    return [line for line in lines if json.loads(line)["type"] != "signature"]


@pytest.fixture(scope="module", params=SIGNERS)
def owner(request):
    return Signer(request.param, "owner")


# Recordings of one file


@dataclass
class Genuine:
    """Signed and sealed. Its last rewrite is of segment 0, whose bytes had been `first_header`."""

    owner: Signer
    lines: list[str]
    content: bytes
    first_header: bytes
    sibling: "Genuine | None" = None

    @property
    def forger(self):
        return Signer(self.owner.algorithm, "forger")

    @property
    def patch(self):
        """The number of the line that rewrites segment 0."""
        return find(self.lines, type="rewrite", index=0)[0]

    def upto(self, count):
        """The recording as it was once it had `count` lines."""
        lines = self.lines[:count]
        listing = verifier.Listing(verifier.read_lines("\n".join(lines[1:]).encode()))
        builder = resume(Builder(), lines)
        builder.segments = [(each["size"], each["digest"]) for each in listing.segments]
        builder.content = self.content
        if len(lines) <= self.patch:
            roll_back(self, builder)
        builder.content = builder.content[: listing.size]
        return builder

    def whole(self):
        return self.upto(len(self.lines))

    def before(self, segment):
        return self.upto(find(self.lines, type="segment", index=segment)[0])

    def crashed(self):
        """Three segments, all signed."""
        return self.before(3)

    def pieces(self):
        sizes = [size for size, _ in self.whole().segments]
        return [self.content[sum(sizes[:at]) :][:size] for at, size in enumerate(sizes)]


def by_the_model(owner, number):
    builder, pieces = Builder(recording=IDENTITIES[number]), noise(3000, number)
    sign(builder, owner)
    for offset in range(0, len(pieces), 600):
        builder.segment(pieces[offset : offset + 600])
        sign(builder, owner)
        if offset == 600:
            builder.rewrite(1, {700: b"cluster size"})
            sign(builder, owner)
    builder.rewrite(0, {8: b"duration", 40: b"cues"})
    sign(builder, owner)
    builder.seal()
    sign(builder, owner)
    return Genuine(owner, builder.lines, builder.content, pieces[:600])


def by_the_sink(owner, number, folder):
    """A filesink that appends cannot go back, and so keeps the header as it first was."""
    key, path, log = folder / "key.pem", folder / f"{number}.mkv", folder / f"{number}.log"
    key.write_text(owner.private_pem)
    launch(
        f"videotestsrc num-buffers=25 pattern={number} ! {VIDEO} ! "
        "matroskamux min-cluster-duration=0 ! tee name=t ! queue ! "
        f"treekeccaksink location={path} key={key} backend=cpu segment-duration=90000000 "
        f"t. ! queue ! filesink append=true location={log}"
    )
    lines = manifest_of(path).read_text().splitlines()
    first_header = log.read_bytes()[: json.loads(lines[2])["size"]]
    return Genuine(owner, lines, path.read_bytes(), first_header)


@pytest.fixture(scope="module", params=["model", "sink"])
def genuine(request, owner, tmp_path_factory):
    folder = tmp_path_factory.mktemp("genuine")
    first, second = (
        by_the_model(owner, n) if request.param == "model" else by_the_sink(owner, n, folder)
        for n in range(2)
    )
    first.sibling = second
    return first


FORGERIES = {}


def forgery(*verdicts):
    """The verdicts with no option, and under the key, the seal's receipt, the top, and the receipt
    that a witness had when crashed() was all there was."""

    def register(forge):
        FORGERIES[forge.__name__] = (forge, verdicts)
        return forge

    return register


def roll_back(genuine, builder):
    builder.content = genuine.first_header + builder.content[len(genuine.first_header) :]
    return builder


def patch(builder, index=2, **fields):
    offset = sum(size for size, _ in builder.segments[:index])
    builder.rewrite(index, {offset + 20: b"forged"}, **fields)
    return builder


def seal(builder):
    builder.seal()
    return builder


def rebuilt(genuine, signer=None, start=None):
    """A sealed manifest with the genuine header, for the file with a changed segment 2."""
    builder, pieces = start or genuine.upto(1), genuine.pieces()
    pieces[2] = pieces[2][::-1]
    for piece in [*pieces[len(builder.segments) :], None]:
        if signer:
            sign(builder, signer)
        builder.segment(piece) if piece else builder.seal()
    if signer:
        sign(builder, signer)
    return builder


@forgery(OK, OK, OK, OK, OPEN)
def nothing_forged(genuine):
    return genuine.whole()


@forgery(OPEN, OPEN, BAD, BAD, OPEN)
def cut_back_to_what_was_witnessed(genuine):
    return genuine.crashed()


@forgery(OK, BAD, BAD, BAD, BAD)
def rebuilt_chain(genuine):
    return rebuilt(genuine)


@forgery(OK, OPEN, BAD, BAD, BAD)
def rebuilt_after_the_signed_header(genuine):
    return rebuilt(genuine, start=genuine.upto(2))


@forgery(OK, OPEN, BAD, BAD, BAD)
def rebuilt_from_the_changed_segment(genuine):
    return rebuilt(genuine, start=genuine.before(2))


@forgery(BAD, BAD, BAD, BAD, BAD)
def rebuilt_with_the_last_signature_pasted(genuine):
    builder = rebuilt(genuine)
    builder.add_text(genuine.lines[-1])
    return builder


@forgery(BAD, BAD, BAD, BAD, BAD)
def rebuilt_with_the_last_signature_chained(genuine):
    builder = rebuilt(genuine)
    rechain(builder, genuine.lines[-1:])
    return builder


@forgery(BAD, BAD, BAD, BAD, BAD)
def rebuilt_with_the_signed_seal_pasted(genuine):
    builder = rebuilt(genuine)
    return resume(builder, builder.lines[:-1] + genuine.lines[-2:])


@forgery(BAD, BAD, BAD, BAD, BAD)
def rebuilt_with_the_genuine_top(genuine):
    builder = rebuilt(genuine)
    resume(builder, builder.lines[:-1]).seal(top=genuine.whole().top)
    return builder


@forgery(BAD, BAD, BAD, BAD, BAD)
def rebuilt_before_the_genuine_manifest(genuine):
    builder = rebuilt(genuine)
    return resume(builder, builder.lines + genuine.lines)


@forgery(OK, BAD, BAD, OK, BAD)
def signatures_stripped(genuine):
    builder = resume(genuine.whole(), [])
    rechain(builder, without_signatures(genuine.lines))
    return builder


@forgery(BAD, BAD, BAD, BAD, BAD)
def signatures_stripped_without_a_new_chain(genuine):
    return resume(genuine.whole(), without_signatures(genuine.lines))


@forgery(OK, OPEN, OK, OK, OPEN)
def last_signature_stripped(genuine):
    return genuine.upto(len(genuine.lines) - 1)


@forgery(OK, OPEN, BAD, OK, OPEN)
def another_ending_in_the_seal(genuine):
    builder = genuine.upto(len(genuine.lines) - 2)
    builder.seal(ending="stopped")
    return builder


@forgery(OK, BAD, BAD, BAD, BAD)
def signed_by_another_key(genuine):
    return rebuilt(genuine, genuine.forger)


@forgery(OK, BAD, BAD, BAD, BAD)
def signed_by_a_key_of_the_other_algorithm(genuine):
    (algorithm,) = SIGNERS.keys() - {genuine.owner.algorithm}
    return rebuilt(genuine, Signer(algorithm, "forger"))


@forgery(OK, OPEN, BAD, BAD, BAD)
def another_key_takes_over(genuine):
    return rebuilt(genuine, genuine.forger, genuine.before(2))


@forgery(OK, BAD, BAD, BAD, BAD)
def trusted_key_and_hashes_merely_mentioned(genuine):
    builder, whole = rebuilt(genuine), genuine.whole()
    pasted = json.loads(genuine.lines[-1])
    builder.add(pasted, type="remark", receipt=pasted["prev"], top=whole.top)
    sign(builder, genuine.forger, signer=genuine.owner.public, trusted=True)
    return builder


@forgery(BAD, BAD, BAD, BAD, BAD)
def trusted_key_on_the_forgers_signature(genuine):
    builder = rebuilt(genuine)
    sign(builder, genuine.forger, key=genuine.owner.public)
    return builder


@forgery(OK, BAD, BAD, BAD, BAD)
def trusted_key_under_an_unknown_algorithm(genuine):
    builder = rebuilt(genuine)
    builder.add(json.loads(genuine.lines[-1]), algorithm="none")
    return builder


@forgery(OK, OPEN, BAD, BAD, BAD)
def emptied_and_sealed(genuine):
    return seal(genuine.upto(1))


@forgery(OPEN, OPEN, BAD, BAD, OPEN)
def segment_appended(genuine):
    builder = genuine.crashed()
    builder.segment(b"what never happened")
    return builder


@forgery(OK, OPEN, BAD, BAD, OPEN)
def segment_and_seal_appended(genuine):
    return seal(segment_appended(genuine))


@forgery(OK, OPEN, BAD, BAD, OPEN)
def seal_appended(genuine):
    return seal(genuine.crashed())


@forgery(OPEN, BAD, BAD, BAD, OPEN)
def rewrite_appended(genuine):
    return patch(genuine.crashed())


@forgery(OK, BAD, BAD, BAD, OPEN)
def rewrite_and_seal_appended(genuine):
    return seal(rewrite_appended(genuine))


@forgery(OK, BAD, BAD, BAD, OPEN)
def rewrite_and_seal_appended_and_signed_by_another_key(genuine):
    builder = rewrite_and_seal_appended(genuine)
    sign(builder, genuine.forger)
    return builder


@forgery(OPEN, BAD, BAD, BAD, OPEN)
def rewrite_appended_that_excuses_a_whole_segment(genuine):
    """It keeps the signed digest, and its `rest` fits any bytes."""
    builder = genuine.crashed()
    size, digest = builder.segments[2]
    builder.rewrite(2, {len(builder.content) - size: noise(size, "forged")}, digest=digest)
    return builder


@forgery(OPEN, OPEN, BAD, BAD, OPEN)
def rewrite_appended_but_not_carried_out(genuine):
    builder = rewrite_appended(genuine)
    builder.content = genuine.crashed().content
    return builder


@forgery(OK, BAD, BAD, BAD, OPEN)
def rewrite_in_the_place_of_the_seal(genuine):
    return seal(patch(genuine.upto(len(genuine.lines) - 2)))


@forgery(OPEN, BAD, BAD, BAD, OPEN)
def signed_rewrite_repeated_with_wider_ranges(genuine):
    builder = genuine.upto(genuine.patch + 2)
    size, digest = builder.segments[0]
    builder.rewrite(0, {0: noise(size, "forged")}, digest=digest)
    return builder


@forgery(BAD, BAD, BAD, BAD, BAD)
def rolled_back(genuine):
    return roll_back(genuine, genuine.whole())


@forgery(OPEN, OPEN, BAD, BAD, OPEN)
def rolled_back_as_if_the_rewrite_were_in_flight(genuine):
    return roll_back(genuine, genuine.upto(genuine.patch + 2))


@forgery(OK, OPEN, BAD, BAD, OPEN)
def rolled_back_and_sealed_without_the_rewrite(genuine):
    return seal(genuine.upto(genuine.patch))


@forgery(OK, OPEN, BAD, BAD, OPEN)
def rolled_back_by_a_second_rewrite(genuine):
    builder = genuine.upto(genuine.patch + 2)
    builder.rewrite(0, {0: genuine.first_header})
    return seal(builder)


@forgery(BAD, BAD, BAD, BAD, BAD)
def rolled_back_with_the_rewrite_taken_out(genuine):
    lines = genuine.lines[: genuine.patch] + genuine.lines[genuine.patch + 2 :]
    return resume(rolled_back(genuine), lines)


def with_a_duplicate(builder, name, value, first):
    """Gives the last line a second `name`. Parsers differ in which of the two they keep."""
    *lines, last = builder.lines
    member = f'"{name}":"{value}"'
    return resume(
        builder, [*lines, f"{{{member},{last[1:]}" if first else f"{last[:-1]},{member}}}"]
    )


def two_keys(genuine, first):
    return with_a_duplicate(signed_by_another_key(genuine), "key", genuine.owner.public, first)


def two_links(genuine, first):
    """The signature is right for one `prev`, and the chain for the other."""
    builder = rebuilt_with_the_last_signature_chained(genuine)
    return with_a_duplicate(builder, "prev", receipt_of(genuine.lines[-2]), first)


def two_tops(genuine, first):
    return with_a_duplicate(rebuilt(genuine), "top", genuine.whole().top, first)


for double in (two_keys, two_links, two_tops):
    for is_first in (True, False):
        FORGERIES[f"{double.__name__}_the_genuine_one_{'first' if is_first else 'last'}"] = (
            lambda genuine, double=double, is_first=is_first: double(genuine, is_first),
            (BAD,) * 5,
        )


@forgery(BAD, BAD, BAD, BAD, BAD)
def end_of_the_file_cut(genuine):
    builder = genuine.whole()
    builder.content = b"".join(genuine.pieces()[:-1])
    return builder


@forgery(OPEN, OPEN, BAD, BAD, BAD)
def end_of_both_cut(genuine):
    return genuine.before(2)


@forgery(OK, OPEN, BAD, BAD, BAD)
def end_of_both_cut_and_sealed(genuine):
    return seal(genuine.before(2))


@forgery(OPEN, OPEN, BAD, BAD, BAD)
def manifest_cut_to_its_header_beside_another_file(genuine):
    builder = genuine.upto(1)
    builder.content = genuine.sibling.content
    return builder


@forgery(BAD, BAD, BAD, BAD, BAD)
def rewrite_after_the_seal(genuine):
    return patch(genuine.whole())


@forgery(BAD, BAD, BAD, BAD, BAD)
def rewrite_and_second_seal_after_the_seal(genuine):
    return seal(patch(genuine.whole()))


@forgery(BAD, BAD, BAD, BAD, BAD)
def second_seal(genuine):
    return seal(genuine.whole())


@forgery(BAD, BAD, BAD, BAD, BAD)
def segment_and_second_seal_after_the_seal(genuine):
    builder = genuine.whole()
    builder.segment(b"an afterword")
    return seal(builder)


def spliced(genuine):
    """Segment 3 of the other recording after three of this one, and that segment's signature."""
    builder, other = genuine.crashed(), genuine.sibling
    builder.segment(other.pieces()[3])
    return builder, other.lines[find(other.lines, type="segment", index=3)[0] + 1]


@forgery(OK, OPEN, BAD, BAD, OPEN)
def segment_of_another_recording(genuine):
    return seal(spliced(genuine)[0])


@forgery(BAD, BAD, BAD, BAD, BAD)
def segment_of_another_recording_with_its_signature_pasted(genuine):
    builder, signature = spliced(genuine)
    builder.add_text(signature)
    return seal(builder)


@forgery(BAD, BAD, BAD, BAD, BAD)
def segment_of_another_recording_with_its_signature_chained(genuine):
    builder, signature = spliced(genuine)
    rechain(builder, [signature])
    return seal(builder)


@forgery(BAD, BAD, BAD, BAD, BAD)
def another_recording_under_this_signed_header(genuine):
    return resume(genuine.sibling.whole(), genuine.lines[:2] + genuine.sibling.lines[2:])


@forgery(OK, OK, BAD, BAD, BAD)
def another_recording_as_a_whole(genuine):
    """The key did sign it. Only its `recording` and `created` show that it is another."""
    return genuine.sibling.whole()


def verdicts_on(paths, expect=None, trust=()):
    """For each path, the verdict of the command, from one call for all, and that of the model."""
    with trusting(*trust) as options:
        options += ["--expect", expect] if expect else []
        reports = treekeccak("verify", "--json", *options, *paths).stdout.splitlines()
    files = [(path.read_bytes(), manifest_of(path).read_bytes()) for path in paths]
    models = [verifier.verify(*each, expect, trust).verdict for each in files]
    commands = [json.loads(report)["verdict"] for report in reports]
    return dict(zip(paths, zip(commands, models, strict=True), strict=True))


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


def test_a_line_that_only_a_lax_parser_can_read_has_no_receipt():
    """Jansson drops a zero byte after a number. To other readers, the chain breaks there."""
    builder = Builder()
    builder.add_text('{"type":"remark","a":1\0,"prev":"PREV"}')
    judge(save(seal(builder)), BAD)


# Random forgeries


def mutate(genuine, rng):
    """Edits the lines of a recording at some stage, then goes on as a recorder would."""
    builder = genuine.upto(rng.choice([len(genuine.lines), rng.randint(1, len(genuine.lines))]))
    lines, signers = list(builder.lines), [genuine.owner, genuine.forger]
    at, other = rng.randint(1, len(lines)), rng.randrange(len(lines))
    head, tail = lines[:at], lines[at:]
    tail = rng.choice(
        [
            *[tail] * 6,
            tail[1:],
            tail[2:],
            tail[1::-1] + tail[2:],
            [lines[other], *tail],
            [rng.choice(genuine.sibling.lines), *tail[1:]],
            ['{"type":"remark"}', *tail],
            without_signatures(tail),
        ]
    )
    resume(builder, head)
    mending = rng.choice(["none", "chain", *signers])
    for line in tail:
        if mending == "none":
            builder.add_text(line)
        elif mending in signers and json.loads(line)["type"] == "signature":
            sign(builder, mending)
        else:
            rechain(builder, [line])

    def rewrite():
        if builder.segments:
            content = builder.content
            patch(builder, rng.randrange(len(builder.segments)))
            builder.content = rng.choice([content, builder.content])

    steps = [
        lambda: builder.segment(rng.randbytes(50)),
        lambda: sign(builder, rng.choice(signers)),
        lambda: sign(builder, genuine.owner, algorithm="unknown"),
        lambda: builder.lines.append(rng.choice(lines)[:40]),
        builder.seal,
        rewrite,
    ]
    for step in rng.choices(steps, k=rng.randrange(4)):
        step()
    return roll_back(genuine, builder) if rng.random() < 0.1 else builder


def test_random_forgeries_get_the_verdict_of_the_model(owner):
    genuine, rng = by_the_model(owner, 0), random.Random(owner.algorithm)
    genuine.sibling = by_the_model(owner, 1)
    paths = [save(mutate(genuine, rng), f"forgery-{number}") for number in range(60)]
    plain, seen = verdicts_on(paths), set()
    for expect, trust in [
        (None, []),
        (None, [owner.public]),
        (None, [genuine.forger.public, owner.public]),
        (genuine.whole().top, []),
        (receipt_of(genuine.lines[genuine.patch - 2]), []),
        (receipt_of(genuine.lines[2]), [owner.public]),
    ]:
        for path, (command, model) in verdicts_on(paths, expect, trust).items():
            assert command == model, (path, expect, trust)
            seen.add((plain[path][0], command))
    assert seen == {(OK, OK), (OK, OPEN), (OK, BAD), (OPEN, OPEN), (OPEN, BAD), (BAD, BAD)}


# Sets, of the three parts c0.mkv to c2.mkv

SET_MANIFEST = Path("c0.mkv.tks")


def write_set_by_the_model(owner, number, folder):
    builder = SetBuilder(IDENTITIES[number])
    sign(builder, owner)
    for index in range(3):
        part = builder.open(index, f"c{index}.mkv")
        sign(builder, owner)
        sign(part, owner)
        part.segment(noise(500, f"{number} {index}"))
        sign(part, owner)
        builder.close(index, seal(part))
        sign(builder, owner)
        sign(part, owner)
        save(part, folder / f"c{index}.mkv")
    sign(seal(builder), owner)
    (folder / SET_MANIFEST).write_text(builder.text)


def write_set_by_the_sink(owner, number, folder):
    """The source is live, since splitmuxsink can hang at the end of others."""
    key = folder.with_suffix(".pem")
    key.write_text(owner.private_pem)
    launch(
        f"videotestsrc is-live=true num-buffers=15 pattern={number} ! {VIDEO} ! "
        f"splitmuxsink location={folder}/c%d.mkv max-size-time=150000000 muxer=matroskamux "
        f'sink="treekeccaksink backend=cpu key={key}"'
    )


@dataclass
class GenuineSet:
    owner: Signer
    folder: Path
    sibling: Path

    @property
    def lines(self):
        return (self.folder / SET_MANIFEST).read_text().splitlines()

    def upto(self, count):
        builder = resume(SetBuilder(json.loads(self.lines[0])["recording"]), self.lines[:count])
        closes = (json.loads(builder.lines[at]) for at in find(builder.lines, type="close"))
        builder.closed = {c["index"]: (c["size"], c["top"], f"c{c['index']}.mkv") for c in closes}
        return builder

    def before(self, part):
        return self.upto(find(self.lines, type="part", index=part)[0])


@pytest.fixture(scope="module", params=["model", "sink"])
def genuine_set(request, owner, tmp_path_factory):
    write = write_set_by_the_model if request.param == "model" else write_set_by_the_sink
    folders = [tmp_path_factory.mktemp("set") for _ in range(2)]
    for number, folder in enumerate(folders):
        write(owner, number, folder)
    return GenuineSet(owner, *folders)


def delete(name):
    os.remove(name)
    os.remove(manifest_of(name))


def add_part(builder, index, name):
    part = builder.open(index, name)
    part.segment(b"what never happened")
    builder.close(index, seal(part))
    save(part, name)
    return builder


def set_as_it_was(genuine):
    return genuine.upto(None)


def set_signatures_stripped(genuine):
    builder = resume(genuine.upto(None), [])
    rechain(builder, without_signatures(genuine.lines))
    return builder


def set_with_a_part_replaced(genuine):
    return seal(add_part(genuine.before(2), 2, "c2.mkv"))


def set_with_a_part_appended(genuine):
    return seal(add_part(genuine.upto(-2), 3, "c3.mkv"))


def set_with_its_last_part_cut(genuine):
    delete("c2.mkv")
    return seal(genuine.before(2))


def set_with_a_part_of_another_set(genuine):
    for name in ("c1.mkv", "c1.mkv.tkm"):
        shutil.copy(genuine.sibling / name, name)
    return genuine.upto(None)


def set_with_a_deleted_part_called_rotated(genuine):
    delete("c1.mkv")
    builder = genuine.upto(-2)
    builder.open(3, "c1.mkv")
    return builder


def set_with_a_deleted_part_called_rotated_after_the_seal(genuine):
    delete("c1.mkv")
    builder = genuine.upto(None)
    builder.open(3, "c1.mkv")
    return builder


def set_with_a_part_rotated_out_by_a_forged_one(genuine):
    return seal(add_part(genuine.upto(-2), 3, "c1.mkv"))


def set_with_a_rotation_signed_by_another_key(genuine):
    builder = set_with_a_deleted_part_called_rotated(genuine)
    sign(builder, Signer(genuine.owner.algorithm, "forger"))
    return builder


# The verdicts on the set with no option, and under the key, the seal's receipt and the top.
SET_FORGERIES = {
    set_as_it_was: (OK, OK, OK, OK),
    set_signatures_stripped: (OK, BAD, BAD, OK),
    set_with_a_part_replaced: (OK, BAD, BAD, BAD),
    set_with_a_part_appended: (OK, BAD, BAD, BAD),
    set_with_its_last_part_cut: (OK, OPEN, BAD, BAD),
    set_with_a_part_of_another_set: (BAD, BAD, BAD, BAD),
    set_with_a_deleted_part_called_rotated: (OPEN, BAD, BAD, BAD),
    set_with_a_deleted_part_called_rotated_after_the_seal: (BAD, BAD, BAD, BAD),
    set_with_a_part_rotated_out_by_a_forged_one: (OK, BAD, BAD, BAD),
    set_with_a_rotation_signed_by_another_key: (OPEN, BAD, BAD, BAD),
}


@pytest.mark.parametrize("forge", SET_FORGERIES)
def test_forged_set(forge, genuine_set):
    shutil.copytree(genuine_set.folder, ".", dirs_exist_ok=True)
    SET_MANIFEST.write_text(forge(genuine_set).text)
    genuine_seal, verdicts = genuine_set.lines[-2], []
    hashes = (receipt_of(genuine_seal), json.loads(genuine_seal)["top"])
    with trusting(genuine_set.owner.public) as key:
        for options in ([], key, *(["--expect", each] for each in hashes)):
            done = treekeccak("verify", "--json", SET_MANIFEST, *options)
            verdicts.append(json.loads(done.stdout.splitlines()[-1])["verdict"])
            assert done.returncode == EXIT_STATUS[verdicts[-1]], done
    assert tuple(verdicts) == SET_FORGERIES[forge]
