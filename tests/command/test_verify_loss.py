"""A file that only lacks frames may have been cut, or may be what a receiver got."""

import pytest
from support import run_ffmpeg, treekeccak, verify


@pytest.mark.parametrize(
    ("edit", "may_be_loss"),
    [
        ("drop=eq(n\\,15)", True),
        ("drop=lt(n\\,13)", True),
        ("amount=eq(n\\,15)", False),
        ("drop=eq(n\\,5):amount=eq(n\\,35)", False),
    ],
    ids=["one-missing", "late-start", "altered", "missing-and-altered"],
)
def test_the_report_says_where_loss_would_look_the_same(edit, may_be_loss):
    run_ffmpeg("-f lavfi -i testsrc=d=4:r=10:s=32x32 -c:v mpeg4 -g 10 -sc_threshold 1e9 sent.mkv")
    assert treekeccak("seal", "--frames", "sent.mkv").returncode == 0
    run_ffmpeg(f"-i sent.mkv -c copy -copyinkf -bsf:v noise={edit} received.mkv")

    report = verify("received.mkv", "--manifest", "sent.mkv.tkm")
    assert report["verdict"] == "modified"
    assert any("loss on the way" in note for note in report["notes"]) == may_be_loss
