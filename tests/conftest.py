"""Fixtures of the black-box tests.

TREEKECCAK_BUILD           the build folder (default: build/ in the repository)
TREEKECCAK_PRELOAD         LD_PRELOAD for the GStreamer tools, where the plugin is sanitized
TREEKECCAK_REQUIRE_GPU=1   the cuda tests fail without a GPU, instead of skipping
TREEKECCAK_MAY_LACK        elements whose absence skips a test, instead of failing it
TREEKECCAK_PUBLIC_VECTORS  a folder of the published Keccak vectors, to test the model with
"""

import base64
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

pytest.register_assert_rewrite(
    "authority", "consults", "feeding", "launching", "recording", "support"
)

import support  # noqa: E402 (its asserts are only rewritten after the line above)


def pytest_runtest_setup(item):
    if item.get_closest_marker("unsanitized") and "TREEKECCAK_PRELOAD" in os.environ:
        pytest.skip("it needs a build without sanitizers")


@pytest.fixture(scope="session", autouse=True)
def private_gstreamer(tmp_path_factory):
    os.environ["GST_PLUGIN_PATH"] = str(support.BUILD / "gst-plugin")
    os.environ["GST_REGISTRY"] = str(tmp_path_factory.mktemp("registry") / "registry.bin")
    os.environ["LC_ALL"] = "C.UTF-8"
    for name in ("GST_PLUGIN_PATH_1_0", "GST_REGISTRY_1_0", "LANGUAGE"):
        os.environ.pop(name, None)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda":
        support.require_gpu()
    return request.param


@dataclass
class Key:
    algorithm: str
    path: Path
    public: str


@pytest.fixture(params=["ed25519", "ecdsa-p256-sha256"])
def key(request, tmp_path_factory):
    """A fresh private key in PEM, made by OpenSSL."""
    kind = (
        ["ED25519"] if request.param == "ed25519" else ["EC", "-pkeyopt", "ec_paramgen_curve:P-256"]
    )
    support.need_program("openssl")
    folder = tmp_path_factory.mktemp("key")
    private, public = folder / "key.pem", folder / "key.der"
    support.run(["openssl", "genpkey", "-algorithm", *kind, "-out", private])
    support.run(["openssl", "pkey", "-in", private, "-pubout", "-outform", "DER", "-out", public])
    return Key(request.param, private, base64.b64encode(public.read_bytes()).decode())


@pytest.fixture(scope="session")
def poor_disk(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "poor-disk.so"
    support.need_program("cc")
    source = support.TESTS / "command" / "poor-disk.c"
    done = support.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source])
    assert done.returncode == 0, done.stderr
    return support.preloading(library)
