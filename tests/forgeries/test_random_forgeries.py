"""Seeded edits of signed manifests get the verdict of the model."""

import json
import random

from forging import (
    BAD,
    OK,
    OPEN,
    by_the_model,
    patch,
    rechain,
    resume,
    roll_back,
    sign,
    verdicts_on,
    without_signatures,
)
from reference.manifest import receipt_of
from support import save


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
