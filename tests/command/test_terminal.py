"""What a person at a terminal gets, and a pipe does not: progress, colour and Ctrl-C."""

import contextlib
import os
import pty
import re
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest
from launching import launch
from support import COMMAND, TIMEOUT, flip, need_demuxer, save, sealed, treekeccak, verify

ERASE = "\r\033[K"
STATUS = r"(\d+)%  [\d.]+ of 68.72 GB  [1-9]\d* MB/s  \d+:\d\d:\d\d left"
HUGE = 1 << 36
SLOWLY = ["--backend", "cpu", "--threads", "1"]


class Terminal:
    def __init__(self, arguments, env, **streams):
        self.screen, far_end = pty.openpty()
        self.text = ""
        self.process = subprocess.Popen(
            [COMMAND, *arguments],
            env=os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env,
            **{"stdout": far_end, "stderr": far_end} | streams,
        )
        os.close(far_end)

    def read(self, until=None):
        """Up to a pattern, or to the end."""
        deadline = time.monotonic() + TIMEOUT
        with contextlib.suppress(OSError):
            while not (until and re.search(until, self.text)):
                left = deadline - time.monotonic()
                assert left > 0 and select.select([self.screen], [], [], left)[0], self.text
                self.text += os.read(self.screen, 4096).decode()
        assert not until or re.search(until, self.text), self.text
        return self.text


@contextlib.contextmanager
def on_terminal(*arguments, env=None, **streams):
    terminal = Terminal(arguments, env or {}, **streams)
    with terminal.process:
        try:
            yield terminal
        finally:
            terminal.process.kill()
            os.close(terminal.screen)


def huge(name="huge"):
    with Path(name).open("wb") as file:
        file.truncate(HUGE)
    return name


@pytest.mark.parametrize("command", ["sum", "seal"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_progress_and_then_a_clean_end_by_a_signal(command, number):
    usual = signal.signal(number, signal.SIG_DFL)
    with on_terminal(command, *SLOWLY, huge()) as terminal:
        signal.signal(number, usual)
        terminal.read(until=STATUS)
        terminal.process.send_signal(number)
        assert terminal.read().endswith(ERASE)
        assert terminal.process.wait() == -number
    assert os.listdir() == ["huge"]


def test_progress_of_a_folder_counts_its_recordings():
    Path("archive").mkdir()
    huge("archive/notes")
    with Path("archive/0").open("wb") as file:
        file.truncate(1 << 26)
    assert treekeccak("seal", "archive/0").returncode == 0
    for number in range(1, 1024):
        for suffix in ("", ".tkm"):
            os.link(f"archive/0{suffix}", f"archive/{number}{suffix}")

    with on_terminal("verify", *SLOWLY, "archive") as terminal:
        text = terminal.read(until=f"(?s){STATUS}.*INTACT")
    for line in text.split("\r\n")[:-1]:
        assert re.match(r"archive/\d+: \S*INTACT|  [a-z]", line.rpartition(ERASE)[2]), line


def test_progress_of_the_frames_in_a_container():
    """FFmpeg reads on through the zeros after the last frame, in search of another."""
    need_demuxer()
    launch(
        "videotestsrc num-buffers=5 ! jpegenc ! treekeccak manifest=huge.frames.tkm ! "
        "matroskamux streamable=true ! filesink location=huge.mkv"
    )
    report = verify("huge.mkv")
    assert (report["verdict"], report["covers"]) == ("intact", "frames")
    os.truncate("huge.mkv", HUGE)

    with on_terminal("verify", *SLOWLY, "huge.mkv") as terminal:
        terminal.read(until=STATUS)


@pytest.mark.parametrize(
    ("options", "env", "streams", "is_shown"),
    [
        ([], {}, {}, True),
        ([], {}, {"stdout": subprocess.DEVNULL}, True),
        ([], {}, {"stdout": subprocess.PIPE}, False),
        ([], {"TERM": "dumb"}, {}, False),
        (["--quiet"], {}, {}, False),
    ],
    ids=["terminal", "file", "pipe", "dumb", "quiet"],
)
def test_who_gets_progress(options, env, streams, is_shown):
    """A second command, started later, shows when progress would have been drawn."""
    with on_terminal("sum", *options, env=env, stdin=subprocess.PIPE, **streams) as terminal:
        terminal.process.stdin.write(bytes(1 << 20))  # more than a pipe holds, so it is reading
        terminal.process.stdin.flush()
        with on_terminal("sum", stdin=subprocess.PIPE) as later:
            later.read(until="(?s)MB/s.*MB/s")
        terminal.process.stdin.close()
        assert ("MB/s" in terminal.read()) == (ERASE in terminal.text) == is_shown
        assert terminal.process.wait() == 0


@pytest.mark.parametrize(
    ("env", "intact", "modified"),
    [
        ({}, "\033[1;36mINTACT\033[0m", "\033[1;31mMODIFIED\033[0m"),
        ({"NO_COLOR": "1"}, "INTACT", "MODIFIED"),
        ({"TERM": "dumb"}, "INTACT", "MODIFIED"),
    ],
)
def test_colour(env, intact, modified):
    save(sealed(), "good")
    flip(save(sealed(), "bad"), 5)
    with on_terminal("verify", "good", "bad", env=env) as terminal:
        assert re.findall(r"(?:good|bad): (\S+)", terminal.read()) == [intact, modified]
    assert "\033" not in treekeccak("verify", "good", "bad", env={"TERM": "xterm"} | env).stdout


def test_only_what_is_vouched_for_is_green():
    builder = sealed()
    with on_terminal("verify", save(builder), "--expect", builder.receipt) as terminal:
        assert "\033[1;32mINTACT" in terminal.read()
