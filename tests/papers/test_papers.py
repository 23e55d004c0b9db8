"""treekeccak-papers on files. tests/papers/test-papers.c holds each of its kernels to the CPU."""

import struct
from pathlib import Path

import pytest
from reference.sevestre import envelope_of, keystream
from support import (
    BUILD,
    NO_GPU,
    flip,
    json_lines,
    noise,
    pattern,
    require_gpu,
    run,
    snapshot,
    tree_vectors,
)

PAPERS = BUILD / "tools" / "papers" / "treekeccak-papers"
NONCE = bytes(range(32))

pytestmark = pytest.mark.skipif(not PAPERS.exists(), reason="it is built only with CUDA")


def papers(*arguments, status=0, **options):
    done = run([PAPERS, *arguments], **options)
    assert (done.returncode, "patient data" in done.stderr) == (status, True), done
    return done


@pytest.fixture
def schedule(backend):
    return ["--schedule", "cpu" if backend == "cpu" else "streams"]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--team sheets --launcher manager --root-on-gpu",
        "--team planes --plain-layout --no-prefetch --streams 4",
        "--team lanes --loop while --launcher graph --streams 2",
        "--team shuffles --loop unrolled",
        "--team interleaved --loop pairs",
    ],
)
def test_lee_on_cuda_gives_the_vectors(options):
    require_gpu()
    vectors = tree_vectors()["keccak576-h6-d4-b128"]
    for size in vectors:
        Path(str(size)).write_bytes(pattern(size))
    lines = papers("lee", *options.split(), *vectors).stdout.splitlines()
    assert lines == [f"{digest}  {size}" for size, digest in vectors.items()]


def test_tree_of_a_file(schedule):
    Path("counting").write_bytes(struct.pack("<2097152I", *range(2097152)))
    assert papers("tree800", *schedule, "counting").stdout.startswith("fb666e59 681f9624 ")
    assert papers("tree800", *schedule, "--mode=2", "counting").stdout.startswith("e77eb081 ")
    for size in (0, 4 << 20, (8 << 20) + 1):
        Path("odd").write_bytes(bytes(size))
        assert "no padding" in papers("tree800", *schedule, "odd", status=2).stderr


@pytest.mark.parametrize("options", [[], ["--xor-on-cpu"]])
def test_cipher_is_the_model_past_4_gib(schedule, options):
    Path("key").write_bytes(noise(32))
    Path("zeros").write_bytes(bytes(100))
    offset = (4 << 30) - 50
    keyed = ["--key", "key", "--nonce", NONCE.hex(), "--offset", offset]
    papers("cipher", *schedule, *options, *keyed, "zeros", "out")
    assert Path("out").read_bytes() == keystream(noise(32), NONCE, offset, 100)


def test_random(schedule):
    Path("seed").write_bytes(noise(64))
    for name, options in (("a", []), ("b", []), ("seeded", ["--key", "seed"])):
        papers("random", *schedule, *options, "1K", name)
    assert Path("a").read_bytes() != Path("b").read_bytes()
    assert Path("seeded").read_bytes() == keystream(noise(64)[:32], noise(64)[32:], 0, 1024)


def test_envelope_is_the_model_and_releases_nothing_that_is_forged(schedule):
    Path("key").write_bytes(noise(64))
    Path("plain").write_bytes(noise(77, 1))
    for name in ("sealed", "again"):
        papers("encrypt", *schedule, "--key", "key", "plain", name)
    sealed = Path("sealed").read_bytes()
    assert sealed == envelope_of(noise(64), sealed[8:40], noise(77, 1))
    assert sealed[8:40] != Path("again").read_bytes()[8:40]

    papers("decrypt", *schedule, "--key", "key", "sealed", "opened")
    assert Path("opened").read_bytes() == noise(77, 1)
    flip(Path("sealed"), 50)
    before = snapshot()
    papers("decrypt", *schedule, "--key", "key", "sealed", "forged", status=1)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("lee file", "GPU"),
        ("lee --team many file", "one of"),
        ("lee --streams 0 file", "--streams"),
        ("lee", "usage"),
        ("tree800 --mode 3 file", "1 or 2"),
        ("tree800 --schedule cpu absent", "absent"),
        ("cipher --schedule cpu --key file file out", "32 bytes"),
        ("encrypt --schedule cpu --key twins file out", "same"),
        ("encrypt --schedule cpu --key file file twins", "exists"),
        ("decrypt --schedule cpu --key file file out", "not what"),
        ("reproduce --size 1M", "multiple"),
    ],
)
def test_bad_input_changes_nothing(line, reason):
    Path("file").write_bytes(noise(64))
    Path("twins").write_bytes(noise(32) * 2)
    before = snapshot()
    assert reason in papers(*line.split(), status=2, env=NO_GPU).stderr
    assert snapshot() == before


def test_experiments_run_on_cuda():
    require_gpu()
    done = papers("reproduce", "--size", "16M", "--runs", "1", "--json")
    figures = {each["id"]: each["median"] for each in json_lines(done.stdout)}
    assert {"mode1/cpu", "mode2/streams", "keystream/streams"} <= figures.keys()
    assert "figure12/one/manager/h6/16777216/copied" in figures
    assert min(figures.values()) > 0
