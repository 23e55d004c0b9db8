"""Verifies a recording while its muxer keeps going back to the header."""

from launching import running
from recording import FILE, PATHS, remux
from support import judge, read_manifest, trusting, verify


def verify_beside(pipeline, *trust):
    verdicts = set()
    with running(pipeline) as launched, trusting(*trust) as options:
        launched.wait_until(lambda: PATHS["manifest"].exists() and read_manifest(PATHS["manifest"]))
        while launched.process.poll() is None:
            report = verify(FILE, *options)
            assert report["verdict"] in ("incomplete", "intact"), report
            verdicts.add(report["verdict"])
        assert launched.finish() == 0
    assert "incomplete" in verdicts, "no check came before the end"
    judge(FILE, "intact", trust=trust)
    assert len(read_manifest(PATHS["manifest"], "rewrite")) > 1


def test_verify_beside_a_robust_mp4_recorder():
    verify_beside(remux("mp4-robust", through="identity sleep-time=15000 !"))


def test_verify_beside_one_that_signs(key):
    pipeline = remux("mp4-robust", f"location={FILE} key={key.path}", "identity sleep-time=4000 !")
    verify_beside(pipeline, key.public)
