"""A FIFO or the standard output as `location`."""

import os
import signal
import subprocess
import time

import pytest
from launching import SETUPS, launch, running, try_launch
from recording import FILE, PATHS, remux
from support import TIMEOUT, judge, noise, read_manifest

MUXERS = ["ts", "mp4", "mkv", "mkv-streamable"]
MANIFEST = f"manifest={PATHS['manifest']}"


@pytest.fixture
def start_reader():
    """Makes "fifo", and starts a command that copies from it to FILE."""
    os.mkfifo("fifo")
    readers = []

    def start(*command):
        with FILE.open("wb") as copy:
            readers.append(subprocess.Popen([*command, "fifo"], stdout=copy))
        return readers[-1]

    yield start
    for reader in readers:
        reader.kill()
        reader.wait()


@pytest.mark.parametrize("muxer", MUXERS)
def test_a_fifo(muxer, start_reader):
    reader = start_reader("cat")
    launch(remux(muxer, f"location=fifo {MANIFEST}"))
    assert reader.wait(TIMEOUT) == 0
    assert judge(FILE, "intact")["size"] > 100_000


@pytest.mark.parametrize("muxer", MUXERS)
def test_the_standard_output(muxer):
    printed = launch(remux(muxer, f"location=/dev/stdout {MANIFEST}"), "-q")
    FILE.write_bytes(printed.encode(errors="surrogateescape"))
    assert judge(FILE, "intact")["size"] > 100_000


def test_a_muxer_that_must_seek_is_an_error(start_reader):
    start_reader("cat")
    done = try_launch(SETUPS["wav"].pipeline(f"treekeccaksink location=fifo {MANIFEST}"))
    assert done.returncode != 0
    assert 'Cannot follow the muxer back or forth in "fifo"' in done.stderr


def test_a_reader_that_leaves_is_an_error_and_not_a_signal(start_reader):
    reader = start_reader("head", "-c", "2000")
    properties = f"location=fifo {MANIFEST} backend=cpu segment-duration=0 segment-size=1000"
    with running(f"fdsrc ! treekeccaksink {properties}") as launched:
        launched.feed(noise(2000))
        assert reader.wait(TIMEOUT) == 0
        launched.feed(noise(1000))
        launched.process.stdin.close()
        assert launched.finish() != 0
        assert 'Cannot write to "fifo": Broken pipe' in launched.output
    assert judge(FILE, "incomplete")["intact_segments"] == 2


def test_a_reader_that_stalls_does_not_keep_the_pipeline_from_stopping():
    os.mkfifo("fifo")
    reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    source = "fakesrc sizetype=fixed sizemax=100000 filltype=zero"
    with running(f"{source} ! treekeccaksink location=fifo {MANIFEST} backend=cpu") as launched:
        launched.wait_until(lambda: "New clock" in launched.output)
        launched.process.send_signal(signal.SIGINT)
        launched.finish()
    os.close(reader)
    assert read_manifest(PATHS["manifest"], "seal") == []


def test_large_buffers_wait_for_a_slow_disk_before_their_segment_ends():
    os.mkfifo("fifo")
    reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    source = f"fakesrc sizetype=fixed sizemax={1 << 20} filltype=zero silent=false"
    sink = f"treekeccaksink location=fifo {MANIFEST} segment-size={256 << 20}"
    with running(f"{source} ! {sink}", "-v") as launched:
        launched.wait_until(
            lambda: launched.output.count("GstFakeSrc:fakesrc0: last-message") >= 60
        )
        time.sleep(0.5)
        assert launched.output.count("GstFakeSrc:fakesrc0: last-message") <= 66
    os.close(reader)
