"""A file that is cut while the command reads it."""

import os
from pathlib import Path

import pytest
from support import BUILD, noise, preloading, treekeccak

SIZE = 8 << 20
SHIM = BUILD / "tests" / "cut-on-read.so"


@pytest.mark.parametrize("call", ["verify clip", "seal --force clip", "sum clip", "sum -c list"])
@pytest.mark.parametrize(
    ("size", "left"),
    [(SIZE, 0), (SIZE, SIZE // 2), (SIZE, SIZE - 1), (100_000, 5000)],
    ids=["mapped-emptied", "mapped-halved", "mapped-last-byte", "read"],
)
def test_is_an_error_that_says_so(call, size, left, backend):
    Path("clip").write_bytes(noise(size))
    assert treekeccak("seal", "--segment-size", "1M", "clip").returncode == 0
    Path("list").write_text(treekeccak("sum", "clip").stdout)
    manifest = Path("clip.tkm").read_bytes()

    env = preloading(SHIM) | {"CUT_PATH": "clip", "CUT_SIZE": str(left)}
    done = treekeccak(*call.split(), "--backend", backend, "--threads", "4", env=env)
    assert Path("clip").stat().st_size == left
    assert done.returncode == (1 if call == "sum -c list" else 2), done
    assert '"clip": The file shrank while it was being read' in done.stderr
    assert (sorted(os.listdir()), Path("clip.tkm").read_bytes()) == (
        ["clip", "clip.tkm", "list"],
        manifest,
    )
