"""The includes keep the layers in the order that docs/architecture.md gives."""

import os
import re

import pytest
from support import TESTS

ROOT = TESTS.parent
SEARCHED = [
    ROOT / name for name in ("core", "core/include", "cuda", "cuda/papers", "gst-plugin", "tools")
]
BELOW_THE_PATHS = [
    "include",
    "base",
    "hash",
    "evidence",
    "context",
    "frames",
    "container",
    "manifest",
]
CORE = [f"core/{name}" for name in BELOW_THE_PATHS]
VERIFY = [*CORE, "core/verify"]
PUBLIC = ["core/include", "core/base"]
FRONT_END = [*PUBLIC, "tools/process", "tools/report", "tools/command"]

# What a folder or a file may include, beside its own folder. The longest match counts.
ALLOWED = {
    "cuda": [],
    "cuda/papers": ["cuda"],
    **{folder: CORE[:place] for place, folder in enumerate(CORE)},
    "core/hash": [*PUBLIC, "cuda"],
    "core/record": CORE,
    "core/verify": [*VERIFY, "core/verify/file", "core/verify/frames", "core/verify/set"],
    "core/verify/follow": VERIFY,
    "core/verify/file": VERIFY,
    "core/verify/set": VERIFY,
    "core/verify/frames": [*VERIFY, "core/verify/follow"],
    "core/verify/live": [*VERIFY, "core/verify/follow"],
    "core/report": VERIFY,
    "core/api": [*VERIFY, "core/verify/frames", "core/verify/set", "core/record", "core/report"],
    "gst-plugin": [*CORE, "core/record", "core/verify/live"],
    "tools/report": [*PUBLIC, "tools/process"],
    **{
        f"tools/command/{name}": FRONT_END
        for name in (
            "verify.c",
            "seal.c",
            "excerpt.c",
            "export.c",
            "retire.c",
            "embed.c",
            "inspect.c",
            "check-options.c",
            "command.h",
        )
    },
}

# Only these parts may know the libraries that they stand for.
LIBRARIES = {
    "gst/": ("gst-plugin/", "tools/bench/"),
    "libav": ("core/container/ffmpeg/",),
    "cuda_runtime": ("cuda/", "tools/papers/"),
    "openssl/": ("core/evidence/", "core/base/digest.c", "gst-plugin/plugin.c", "tools/"),
}


def sources():
    found = [
        path
        for top in ("core", "cuda", "gst-plugin", "tools")
        for path in (ROOT / top).rglob("*")
        if path.suffix in (".c", ".h", ".cu", ".cuh")
    ]
    assert len(found) > 200
    return {str(path.relative_to(ROOT)): path.read_text() for path in found}


def room_of(path):
    """The longest entry of the table that holds it."""
    rooms = [room for room in ALLOWED if f"{path}/".startswith(f"{room}/")]
    return max(rooms, key=len, default=os.path.dirname(path))


def included_by(path, text):
    for name in re.findall(r'(?m)^#\s*include "(.*\.(?:h|cuh))"', text):
        places = [(ROOT / path).parent, *SEARCHED]
        found = [place / name for place in places if (place / name).exists()]
        assert found, f"{path} includes {name}, which is not found"
        yield str(found[0].resolve().relative_to(ROOT))


def violations(files):
    for path, text in files.items():
        room = room_of(path)
        for header in included_by(path, text):
            if (
                room in ALLOWED
                and room_of(header) not in [room, *ALLOWED[room]]
                and not (room.startswith("tools/") and os.path.dirname(header) in ALLOWED[room])
            ):
                yield path, header
        for library, users in LIBRARIES.items():
            if f"#include <{library}" in text and not path.startswith(users):
                yield path, library


def test_no_layer_includes_one_above_it():
    assert list(violations(sources())) == []


def test_each_folder_of_core_has_a_place():
    assert {room_of(path) for path in sources() if path.startswith("core/")} <= set(ALLOWED)


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("core/record/writer.c", '#include "verify/judge.h"'),
        ("core/verify/judge.c", '#include "record/writer.h"'),
        ("core/evidence/key.c", '#include "manifest/line.h"'),
        ("core/verify/file/compare.c", '#include "verify/frames/compare.h"'),
        ("tools/command/verify.c", '#include "verify/checker.h"'),
        ("tools/report/page.c", '#include "verify/result.h"'),
        ("cuda/gpu.c", '#include "base/error.h"'),
        ("core/hash/tree.c", "#include <gst/gst.h>"),
    ],
)
def test_a_stray_include_is_found(path, line):
    assert len(list(violations({path: line}))) == 1


def test_core_never_prints_or_exits_and_names_no_option():
    forbidden = (
        r'\b(f?printf|f?puts|g_print\w*|perror|_?exit|abort|g_error|g_assert\w*) \(|"[^"\n]*--[a-z]'
    )
    found = {
        path: match[0]
        for path, text in sources().items()
        if path.startswith("core/") and (match := re.search(forbidden, text))
    }
    assert found == {}
