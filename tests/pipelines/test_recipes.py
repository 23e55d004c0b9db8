"""Runs each block of commands in docs/recipes.md, with test sources for the devices."""

import re
import signal
import subprocess
import time
from os import environ
from pathlib import Path

import pytest
from launching import launch
from support import COMMAND, TESTS, TIMEOUT, assert_clean, gstreamer_env, need_demuxer

MANUAL = (TESTS.parent / "docs" / "recipes.md").read_text().replace("\\\n", "")
RECIPES = dict(re.findall(r"## (.*)\n\n((?:    .*\n)+)", MANUAL))
CAMERA_URL = "rtsp://camera.example.org/stream"
STAND_INS = {
    "v4l2src": "videotestsrc is-live=true",
    "pulsesrc": "audiotestsrc is-live=true",
    "samples/": f"/usr/bin/python3 {TESTS.parent}/samples/",
}


@pytest.fixture
def stand_ins(recipe):
    if CAMERA_URL not in recipe:
        yield STAND_INS
        return
    script = ["/usr/bin/python3", Path(__file__).with_name("camera.py")]
    with subprocess.Popen(script, stdout=subprocess.PIPE, env=environ | gstreamer_env()) as camera:
        yield STAND_INS | {CAMERA_URL: camera.stdout.readline().decode().strip()}
        camera.kill()


def has_recorded():
    return any(path.read_bytes().count(b'"segment"') >= 2 for path in Path().rglob("*.tkm"))


def type_in(line):
    """A recording gets its Ctrl-C once it has listed some segments."""
    records = "gst-launch" in line or "hls.py" in line
    env = environ | {"PATH": f"{COMMAND.parent}:{environ['PATH']}"}
    # The camera needs no proxy, and libproxy throws exceptions that a preloaded ASan cannot take.
    env["GIO_USE_PROXY_RESOLVER"] = "dummy"
    with subprocess.Popen(
        f"exec {line}",
        shell=True,
        env=env | (gstreamer_env() if records else {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            deadline = time.monotonic() + TIMEOUT
            while records and process.poll() is None and not has_recorded():
                assert time.monotonic() < deadline, line
                time.sleep(0.05)
            if records:
                process.send_signal(signal.SIGINT)
            output = process.communicate(timeout=TIMEOUT)[0]
        finally:
            process.kill()
    assert_clean(process.returncode, output)
    assert process.returncode == 0, f"{line}\n{output}"


def test_every_command_is_in_a_recipe():
    assert "".join(RECIPES.values()) == "".join(re.findall(r"(?m)^    .*\n", MANUAL))


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_recipe_ends_in_an_intact_recording(recipe, stand_ins):
    if "frames.tkm" in recipe:
        need_demuxer()
    if "old/" in recipe:
        Path("old").mkdir()
        launch("audiotestsrc num-buffers=10 ! matroskamux ! filesink location=old/first.mkv")
    for shown, used in stand_ins.items():
        recipe = recipe.replace(shown, used)

    lines = recipe.splitlines()
    assert lines[-1].split()[:2] == ["treekeccak", "verify"]
    for line in lines:
        type_in(line)
