"""Types in the manual's commands, with stand-ins for the devices and hosts that they name."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

from launching import Running, need_elements
from support import TESTS, command_on_path, gstreamer_env, need_program

PYTHON = "/usr/bin/python3"
PIPELINE = re.compile(r"gst-launch|upload\.py|witness\.py record")
OUTSIDE = re.compile(r"\bsudo\b|(?<!file)(?<!s3)://(?!(127\.0\.0\.1|localhost):)|(?<![^\s=])[/~]")


def environment(is_pipeline):
    # The servers need no proxy, and libproxy throws exceptions that a preloaded ASan cannot take.
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    env |= command_on_path() | {"GIO_USE_PROXY_RESOLVER": "dummy"}
    return env | (gstreamer_env() if is_pipeline else {})


def replace(line, stand_ins):
    for shown, used in stand_ins.items():
        line = line.replace(shown, used)
    assert not OUTSIDE.search(line), f"this reaches out of the test, and needs a stand-in: {line}"
    return line.replace("samples/", f"{PYTHON} {TESTS.parent}/samples/")


def need_parts(line):
    for program in {"ffmpeg", "openssl"}.intersection(line.split()):
        need_program(program)
    need_elements(line)


class Typed(Running):
    """A line of shell in the background."""

    def __init__(self, line, output):
        process = subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", line],
            env=environment(PIPELINE.search(line)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
        super().__init__(process, output)
        self.line = line

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def last_output(self, status=0):
        assert self.finish() == status, f"{self.line}\n{self.output}"
        return self.output


@contextlib.contextmanager
def started(line, stand_ins):
    line = replace(line, stand_ins)
    need_parts(line)
    with tempfile.TemporaryFile() as output:
        typed = Typed(line, output)
        with typed.process:
            try:
                yield typed
            finally:
                if typed.process.poll() is None:
                    os.killpg(typed.process.pid, signal.SIGKILL)


def has_recorded(segments=2):
    return any(path.read_bytes().count(b'"segment"') >= segments for path in Path().rglob("*.tkm"))


def type_in(lines, stand_ins=None, *, status=0, live=False, segments=2):
    """Returns what the last line printed. It must exit with `status`, and the others with 0.

    A `live` recording gets its Ctrl-C once it has listed some segments."""
    for number, line in enumerate(lines, 1):
        with started(line, stand_ins or {}) as typed:
            if live and PIPELINE.search(line):
                typed.wait_until(lambda: has_recorded(segments))
                typed.press_ctrl_c()
            output = typed.last_output(status if number == len(lines) else 0)
    return output


@contextlib.contextmanager
def server(script, is_pipeline=False):
    """Starts a script of this folder, and yields the address that it prints."""
    argv, env = [PYTHON, Path(__file__).with_name(script)], environment(is_pipeline)
    with subprocess.Popen(argv, stdout=subprocess.PIPE, env=env, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address, f"{script} did not start"
            yield address
        finally:
            process.kill()
