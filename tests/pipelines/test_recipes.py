"""Runs each block of commands in docs/recipes.md, with test sources for the devices."""

from pathlib import Path

import pytest
from launching import launch
from manual import runs
from shell import server, type_in
from support import need_demuxer

CAMERA_URL = "rtsp://camera.example.org/stream"
DEVICES = {"v4l2src": "videotestsrc is-live=true", "pulsesrc": "audiotestsrc is-live=true"}


@pytest.fixture
def stand_ins(example):
    if CAMERA_URL not in example:
        yield DEVICES
        return
    with server("camera.py", is_pipeline=True) as url:
        yield DEVICES | {CAMERA_URL: url}


@runs("recipes.md")
def test_recipe_ends_in_an_intact_recording(example, stand_ins):
    if "frames.tkm" in example:
        need_demuxer()
    if "old/" in example:
        Path("old").mkdir()
        launch("audiotestsrc num-buffers=10 ! matroskamux ! filesink location=old/first.mkv")

    assert example.lines[-1].split()[:2] == ["treekeccak", "verify"]
    output = type_in(example.lines, stand_ins, live=True)
    assert output == "" if "--quiet" in example else ": INTACT" in output
