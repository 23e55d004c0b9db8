"""The samples that are shell scripts."""

import re

import pytest
from support import BUILD, TESTS, command_on_path, gstreamer_env, need_demuxer, run


def sample(name, *arguments):
    env = gstreamer_env() | command_on_path() | {"TREEKECCAK_BUILD": str(BUILD)}
    return run([TESTS.parent / "samples" / name, *arguments], env=env)


@pytest.mark.parametrize(
    ("mode", "status", "counts"),
    [
        ("clean", 0, "241 found"),
        ("lossy", 3, r"\d+ found, \d+ missing"),
        ("altered", 1, "240 found, 1 altered"),
    ],
)
def test_call_sample(mode, status, counts):
    done = sample("call/run.sh", mode, 3)
    assert done.returncode == status, done
    assert re.fullmatch(rf"the call: \w+ \({counts}\)", done.stdout.splitlines()[-1]), done


def test_archive_sample():
    need_demuxer()
    done = sample("archive.sh")
    assert done.returncode == 0, done.stderr
    verdicts = [line.split()[1] for line in done.stdout.splitlines()]
    assert verdicts == ["INTACT", "INTACT", "INCOMPLETE", "MODIFIED"]


def test_sample_before_the_encoder():
    need_demuxer()
    done = sample("before-encoder.sh")
    assert (done.returncode, done.stdout.count("INTACT")) == (0, 2)


def test_demo_shows_the_damage():
    done = sample("demo.sh")
    assert done.returncode == 0, done.stderr
    assert "consult.mkv: INTACT  all 6 segments are intact, 0:00.0 to 0:10.0" in done.stdout
    assert re.search(r"edited.mkv: MODIFIED .* to 0:06.0 differs \(segment 3\)", done.stdout)
