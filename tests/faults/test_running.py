"""Verifies a recording while its muxer keeps going back to the header."""

from launching import running
from recording import FILE, PATHS, remux
from support import judge, read_manifest, verify


def test_verify_beside_a_robust_mp4_recorder():
    pipeline = remux("mp4-robust", through="identity sleep-time=15000 !")
    with running(pipeline) as launched:
        launched.wait_until(lambda: PATHS["manifest"].exists() and read_manifest(PATHS["manifest"]))
        while launched.process.poll() is None:
            report = verify(FILE)
            assert report["verdict"] in ("incomplete", "intact"), report
        assert launched.finish() == 0
    judge(FILE, "intact")
    assert len(read_manifest(PATHS["manifest"], "rewrite")) > 1
