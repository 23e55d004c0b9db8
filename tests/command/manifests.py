"""Ways to spoil a manifest or save it again, for the command and for samples/verify.py alike."""

import base64
import codecs
import json

from reference.manifest import ABSENT, Builder
from support import sealed, unsealed

WRONG_HASH = "ab" * 32

WRITERS = {
    "segment": lambda builder, **fields: builder.segment(b"data", **fields),
    "rewrite": lambda builder, **fields: builder.rewrite(1, {1010: b"patch"}, **fields),
    "seal": Builder.seal,
    "signature": Builder.sign,
}

REQUIRED = {
    "segment": ["type", "prev", "index", "offset", "size", "digest"],
    "rewrite": ["prev", "index", "digest", "changed", "rest"],
    "seal": ["prev", "segments", "size", "top", "ending"],
    "signature": ["prev", "algorithm", "key", "value"],
}

# Each is the last line of a manifest that has two good segments before it.
BAD_LINES = [
    *(
        (kind, {name: bad})
        for kind in REQUIRED
        for name in REQUIRED[kind]
        for bad in (ABSENT, True)
    ),
    *(("segment", {"index": bad}) for bad in (1, 3, -2, "2", 2.0, None)),
    *(("segment", {"offset": bad}) for bad in (0, 1999, 2001, 2**53, 2**64 + 2000)),
    *(("segment", {"size": bad}) for bad in (0, -4, 2**30 + 1, 2**32 + 4)),
    *(("segment", {"digest": bad}) for bad in ("", "ab" * 31, "ab" * 33, "zz" * 32)),
    ("segment", {"start_us": 0}),
    ("segment", {"end_us": 5}),
    ("segment", {"start_us": "0", "end_us": 5}),
    ("segment", {"start_us": None, "end_us": None}),
    ("segment", {"start_us": 0, "end_us": 2**53}),
    ("rewrite", {"index": 2}),
    ("rewrite", {"index": 2**32 + 1}),
    *(
        ("rewrite", {"changed": bad})
        for bad in ([[999, 5]], [[1996, 5]], [[10, 5]], [[1010, 2**53 - 1]], [[1010, -1]])
    ),
    *(
        ("rewrite", {"changed": bad})
        for bad in ([1010, 5], [[1010]], [[1010, 5, 0]], [["1010", 5]])
    ),
    *(("seal", {"segments": bad}) for bad in (1, 3)),
    *(("seal", {"size": bad}) for bad in (1999, 2001)),
    ("seal", {"top": WRONG_HASH}),
    ("seal", {"top": unsealed(2).top.upper()}),
    ("seal", {"top": unsealed(2).top + "\0"}),
    ("seal", {"ending": "crashed"}),
    ("seal", {"ending": "eos\0"}),
    ("seal", {"prev": WRONG_HASH}),
    *(("signature", {"value": bad}) for bad in ("", "!", base64.b64encode(bytes(64)).decode())),
    *(("signature", {"key": bad}) for bad in ("", "AAAA")),
    ("signature", {"algorithm": "ecdsa-p256-sha256"}),
]

CHAIN_EDITS = {
    "removed": lambda lines: lines[:2] + lines[3:],
    "repeated": lambda lines: lines[:3] + lines[2:],
    "swapped": lambda lines: [*lines[:2], lines[3], lines[2], *lines[4:]],
    "retimed": lambda lines: [
        line.replace('"end_us":4000000', '"end_us":4000001') for line in lines
    ],
    "backdated": lambda lines: [lines[0].replace("2026", "2025"), *lines[1:]],
    "respaced": lambda lines: [*lines[:2], lines[2].replace(",", ", "), *lines[3:]],
    "garbled": lambda lines: [*lines[:2], lines[2][:40], *lines[3:]],
}

SAVES = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank-lines": lambda text: ("\r\n" + text.replace("\n", "\r\n \t\r\n\r\n")).encode(),
    "bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16-le": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.replace("\n", "\r\n").encode("utf-16-be"),
    "utf-16-le-unmarked": lambda text: ("\r\n" + text).encode("utf-16-le"),
    "utf-16-be-unmarked": lambda text: text.rstrip().encode("utf-16-be"),
}


def describe(value):
    if not isinstance(value, dict):
        return None
    return ",".join(f"{n}={'absent' if v is ABSENT else repr(v)[:24]}" for n, v in value.items())


def compact(value, **options):
    return json.dumps(value, separators=(",", ":"), **options)


def continued_after_its_seal(kind):
    builder = sealed()
    content = builder.content
    (WRITERS | {"header": Builder.header})[kind](builder)
    builder.content = content
    return builder
