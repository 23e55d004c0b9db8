"""Huge and absurd input under a limit on the address space, with the threads of a large host."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support import (
    COMMAND,
    need_demuxer,
    noise,
    run,
    run_ffmpeg,
    save,
    sealed,
    treekeccak,
    unsealed,
)

pytestmark = pytest.mark.unsanitized  # AddressSanitizer reserves terabytes

LARGEST = 2**53 - 1
WIDEST_TREE = "shake256-h18-d2-b65416"


def limited(*arguments, mebibytes=256):
    """Work that grows with a number in the input, and not with the input, runs into TIMEOUT."""
    limit = ["prlimit", f"--as={mebibytes << 20}"]
    return run([*limit, COMMAND, *arguments, "--backend", "cpu", "--threads", "64"])


def limited_report(path, **options):
    done = limited("verify", "--json", path, **options)
    assert done.stdout, done
    return json.loads(done.stdout)


def append_zeros(path, size):
    with Path(path).open("ab") as file:
        file.truncate(file.tell() + size)


def test_ordinary_work_fits():
    Path("clip").write_bytes(noise(1 << 20))
    append_zeros("clip", 300 << 20)
    assert limited("seal", "--segment-size", "1M", "clip").returncode == 0
    assert limited_report("clip")["intact_segments"] == 301
    assert limited("sum", "clip").stdout == treekeccak("sum", "clip").stdout


@pytest.mark.parametrize(
    ("write", "fields"),
    [
        ("segment", {"size": 2**30}),
        ("segment", {"size": LARGEST}),
        ("segment", {"offset": LARGEST}),
        ("segment", {"index": LARGEST}),
        ("seal", {"segments": LARGEST}),
        ("seal", {"size": LARGEST}),
        ("rewrite", {"index": LARGEST}),
        ("rewrite", {"changed": [[0, LARGEST]]}),
    ],
    ids=str,
)
def test_absurd_number(write, fields):
    builder = unsealed()
    given = {"segment": [b"data"], "seal": [], "rewrite": [0, {0: builder.content[:1]}]}
    getattr(builder, write)(*given[write], **fields)
    report = limited_report(save(builder))
    assert (report["verdict"], report["intact_segments"] >= 5) == ("modified", True)


def test_terabytes_listed_for_a_small_file():
    builder = unsealed(0)
    for index in range(5000):
        fields = {"type": "segment", "index": index, "offset": index << 30, "size": 1 << 30}
        builder.add(fields, digest="ab" * 32)
    (missing,) = limited_report(save(builder))["damaged"]
    assert (missing["kind"], missing["size"]) == ("missing", 5000 << 30)


def test_widest_tree():
    Path("clip").write_bytes(noise(100))
    assert treekeccak("seal", "--tree", WIDEST_TREE, "--segment-size", "1", "clip").returncode == 0
    report = limited_report("clip")
    assert report["verdict"] == "intact" or "memory" in report["error"]


@pytest.mark.parametrize(
    ("value", "verdict"),
    [("[" + "{}," * 349_000 + "{}]", "intact"), ("[" * 500_000 + "]" * 500_000, "modified")],
    ids=["wide", "deep"],
)
def test_lines_that_swell_when_parsed(value, verdict):
    builder = sealed()
    for _ in range(4):
        builder.add_text('{"type":"remark","prev":"PREV","value":' + value + "}")
    assert limited_report(save(builder))["verdict"] == verdict


@pytest.mark.parametrize(("lines", "verdict"), [(3, "modified"), (0, "unreadable")])
def test_line_longer_than_the_memory(lines, verdict):
    builder = sealed()
    del builder.lines[lines:]
    path = save(builder)
    append_zeros(f"{path}.tkm", 300 << 20)
    assert limited_report(path)["verdict"] == verdict


def test_list_without_end():
    done = limited("sum", "--check", "/dev/zero")
    assert (done.returncode, "over 1 MiB" in done.stderr) == (2, True)


def test_lack_of_memory_is_no_verdict():
    builder = sealed()
    builder.add_text('{"type":"remark","prev":"PREV","value":[' + "{}," * 349_000 + "{}]}")
    done = limited("verify", save(builder), mebibytes=64)
    assert (done.returncode, done.stdout, "not enough memory" in done.stderr) == (2, "", True)


def test_three_days_with_every_second_segment_damaged():
    """A tenth of a month's segments, under a limit that is lower to match."""
    count = 130_000
    Path("clip").write_bytes(bytes(count))
    tree = "turboshake128-h1-d2-b168"
    assert treekeccak("seal", "--tree", tree, "--segment-size", "1", "clip").returncode == 0
    assert limited_report("clip", mebibytes=64)["intact_segments"] == count

    Path("clip").write_bytes(b"\0\1" * (count // 2))
    damaged = limited_report("clip", mebibytes=64)["damaged"]
    assert [span["first_segment"] for span in damaged] == list(range(1, count, 2))
    done = limited("verify", "clip", mebibytes=64)
    assert (done.returncode, "64,999 more places" in done.stdout) == (1, True)
    assert done.stdout.count("\n") < 30


def alike_to_glib(number):
    """Strings of equal length with one g_str_hash()."""
    return f"{number:018b}".replace("0", "Ez").replace("1", "FY")


@pytest.mark.parametrize(
    ("covers", "fields"),
    [
        ("file", lambda number: {"index": number << 32}),
        ("frames", lambda number: {"track": 0, "frames": 1, "format": alike_to_glib(number)}),
        ("set", lambda number: {"type": "part", "index": number, "name": alike_to_glib(number)}),
    ],
    ids=["indices", "formats", "names"],
)
def test_keys_that_are_made_to_collide(covers, fields):
    """In one bucket, these would take many minutes."""
    builder = unsealed(0, covers=covers)
    segment = {"type": "segment", "index": 0, "offset": 0, "size": 1, "digest": "ab" * 32}
    count = 250_000 if covers == "file" else 100_000
    base = {} if covers == "set" else segment
    builder.lines += (json.dumps(base | fields(number)) for number in range(count))
    path = save(builder)
    if covers == "set":
        path = Path(f"{path}.tkm").rename("consult.tks")
    assert limited("verify", path).returncode == 1


def peak_mebibytes(*arguments):
    process = subprocess.Popen([COMMAND, *arguments, "--backend", "cpu"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


def test_picture_past_the_limit_is_refused():
    need_demuxer()
    run_ffmpeg("-f lavfi -i color=size=16000x8000:rate=1:duration=1 -c:v ffv1 huge.mkv")
    done = treekeccak("seal", "--frames", "huge.mkv")
    assert (done.returncode, "16000x8000" in done.stderr) == (2, True)


def test_a_long_still_takes_no_more_memory_than_a_short_one():
    need_demuxer()
    peaks = []
    for seconds in (1, 10):
        run_ffmpeg(f"-f lavfi -i color=size=1280x720:duration={seconds} -c:v ffv1 {seconds}.mkv")
        assert treekeccak("seal", "--frames", f"{seconds}.mkv").returncode == 0
        peaks.append(peak_mebibytes("verify", f"{seconds}.mkv"))
    assert peaks[1] < peaks[0] + 20
