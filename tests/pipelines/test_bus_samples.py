"""The samples in C and Python that read hashes from the bus."""

import pytest
from support import TESTS, gstreamer_env, read_manifest, run, verify

SAMPLES = TESTS.parent / "samples" / "bus"


@pytest.fixture(params=["c", "python"])
def sample(request):
    if request.param == "python":
        return ["/usr/bin/python3", SAMPLES / "hashes.py"]
    flags = run(["pkg-config", "--cflags", "--libs", "gstreamer-1.0"]).stdout.split()
    done = run(["cc", "-Wall", "-Werror", SAMPLES / "hashes.c", "-o", "hashes", *flags])
    assert done.returncode == 0, done.stderr
    return ["./hashes"]


def test_prints_the_hashes_of_the_manifest(sample):
    done = run([*sample, "consult.mkv"], env=gstreamer_env())
    assert done.returncode == 0, done.stderr
    printed = dict(line.rsplit(" ", 1) for line in done.stdout.splitlines())

    report = verify("consult.mkv", "--expect", printed.pop("receipt"))
    assert (report["verdict"], report["top"]) == ("intact", printed.pop("top"))
    lines = read_manifest("consult.mkv.tkm", "segment") + read_manifest(
        "consult.mkv.tkm", "rewrite"
    )
    assert printed == {f"segment {line['index']}": line["digest"] for line in lines}


def test_says_why_it_cannot_record(sample):
    done = run([*sample, "absent/consult.mkv"], env=gstreamer_env())
    assert (done.returncode, done.stdout) == (1, "")
    assert "absent/consult.mkv" in done.stderr
