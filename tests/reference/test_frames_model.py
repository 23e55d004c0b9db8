"""The model of frames against cases that are small enough to work out from the format's text."""

import hashlib

import pytest

from .frames import FramesBuilder, Video
from .tree import DEFAULT_TREE


def test_padding_goes_and_subsampled_sizes_round_up():
    memory = b"abc.def.ghi..JKLM..NOPQ"
    assert Video("NV12", 3, 3).canonical(memory, [0, 13], [4, 6]) == b"abcdefghiJKLMNOPQ"


@pytest.mark.parametrize(
    ("layout", "width", "row"),
    [
        ("YUY2", 2, "ffffffff"),
        ("YUY2", 3, "ffffffff ffff00ff"),
        ("UYVY", 1, "ffffff00"),
        ("Y210", 1, "ffffffff 0000ffff"),
        ("v210", 1, "ffffff3f 00000000 00000000 00000000"),
        ("v210", 3, "ffffff3f ffffff3f ff030000 00000000"),
        ("v210", 5, "ffffff3f ffffff3f ffffff3f ffff0f00"),
        ("v210", 6, "ffffffff ffffffff ffffffff ffffffff"),
        ("RGBx", 1, "ffffffff"),
    ],
)
def test_last_group_of_a_row(layout, width, row):
    assert Video(layout, width, 1).canonical(b"\xff" * 32, [0], [32]) == bytes.fromhex(row)


def test_top():
    builder = FramesBuilder()
    builder.frames("fmt", [b"ab", b"cd"], 7)
    digest = bytes.fromhex(DEFAULT_TREE.digest(b"abcdfmt\3\0\0\0"))
    track = hashlib.shake_256(b"\4\0\0\0\0\0\0\0" + digest).digest(32)
    top = hashlib.shake_256(b"treekeccak-frames-top-v1\7\0\0\0" + track).hexdigest(32)
    assert builder.top == top


def test_top_does_not_depend_on_interleaving():
    tops = set()
    for tracks in ([0, 0, 1], [0, 1, 0], [1, 0, 0]):
        builder = FramesBuilder()
        for track in tracks:
            builder.frames("fmt", [bytes([track])], track)
        tops.add(builder.top)
    assert len(tops) == 1
