"""That the benchmarks run and check their digests. Their speeds are not judged here."""

import json
import sys

import pytest
from support import BUILD, TESTS, info, json_lines, run, treekeccak


def test_bench_stands_each_back_end_beside_a_peer(backend):
    done = treekeccak("bench", "--json", "--size=32M", "--runs=1", "--backend", backend)
    assert done.returncode == 0, done.stderr
    figures = {each["id"]: each for each in json_lines(done.stdout)}

    kernels = {f"cpu-{kernel}" for kernel in info()["cpu"]["kernels"]}
    wanted = {"cpu": {"openssl-sha3-256", *kernels}, "cuda": {"cuda-link", "cuda-pinned"}}
    assert wanted[backend] <= figures.keys()
    assert all(0 < each["least"] <= each["median"] <= each["most"] for each in figures.values())


@pytest.mark.unsanitized
def test_script_writes_its_figures(tmp_path):
    script, target = TESTS.parent / "tools" / "bench" / "run.py", tmp_path / "figures.json"
    suites = ["verify", "raw_file", "images"]
    done = run(
        [sys.executable, script, BUILD, target, "--shrink=400", "--runs=1", "--only", *suites]
    )
    assert done.returncode == 0, done.stderr

    results = json.loads(target.read_text())
    assert results["host"]["cores"] == info()["cpu"]["threads"]
    wanted = {"verify-cpu", "verify-sum", "raw-synced-filesink", "raw-synced-cpu", "images-seal"}
    assert wanted <= {each["id"] for each in results["figures"]}
