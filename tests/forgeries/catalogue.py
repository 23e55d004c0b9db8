"""Forgeries of a recording of one file, each with the verdicts that it must get."""

import json

from forging import (
    BAD,
    OK,
    OPEN,
    find,
    patch,
    rebuilt,
    rechain,
    resume,
    roll_back,
    seal,
    sign,
    without_signatures,
)
from reference.manifest import receipt_of
from reference.signatures import SIGNERS, Signer
from support import noise

FORGERIES = {}


def forgery(*verdicts):
    """The verdicts with no option, and under the key, the seal's receipt, the top, and the receipt
    that a witness had when crashed() was all there was."""

    def register(forge):
        FORGERIES[forge.__name__] = (forge, verdicts)
        return forge

    return register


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
