"""`info`: the back ends and CPU kernels of this machine."""

import json
from pathlib import Path

from support import NO_GPU, info, treekeccak


def test_info_without_a_gpu():
    report = json.loads(treekeccak("info", "--json", env=NO_GPU).stdout)
    assert (report["devices"], "cpu" in report["backends"]) == ([], True)
    text = treekeccak("info", env=NO_GPU).stdout
    for fact in (report["version"], report["cpu"]["kernel"], report["cuda_error"]):
        assert fact in text


def test_info_on_a_working_backend(backend):
    assert backend in info()["backends"]
    assert (info()["cuda_error"] is None) == bool(info()["devices"])
    assert all(isinstance(device, str) and device for device in info()["devices"])


def test_info_offers_the_kernels_that_this_cpu_runs():
    flags = Path("/proc/cpuinfo").read_text().split()
    vector = [name for name, flag in (("avx2", "avx2"), ("avx512", "avx512f")) if flag in flags]
    assert sorted(info()["cpu"]["kernels"]) == sorted(["portable", *vector])
