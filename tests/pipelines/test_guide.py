"""Follows the guide from its first command to its last, in one folder."""

from manual import examples
from shell import type_in
from support import need_program, verify

GUIDE = examples("guide.md")


def test_the_five_tasks():
    need_program("openssl")
    recording, *others = GUIDE
    type_in(recording.lines, live=True, segments=4)
    for example in others:
        printed = type_in(example.lines)
        assert ": INTACT" in printed or example.lines[-1].startswith("openssl")
    assert verify("to-send.mkv")["fields"][0]["value"] is None
    assert verify("piece.mkv", "--trust=clinic.pub")["verdict"] == "incomplete"
