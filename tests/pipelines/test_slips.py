"""Easy slips in a pipeline, which must not cost a recording or pass for protection."""

from pathlib import Path

import pytest
from consults import CAMERA, picture
from launching import error_of, launch, try_launch
from support import judge, save, sealed, snapshot

FILE = Path("consult.mkv")
BYTES = "fakesrc num-buffers=3 sizetype=fixed"


@pytest.mark.parametrize("element", ["treekeccaksink {}", "treekeccak {} ! fakesink"])
def test_a_manifest_replaces_only_a_manifest(element):
    save(sealed(), FILE)
    before = snapshot()
    assert "is not a manifest" in error_of(f"{BYTES} ! {element.format(f'manifest={FILE}')}")
    assert snapshot() == before

    Path("damaged.tkm").write_text("?")
    for name in ("log.jsonl", "log.jsonl", "damaged.tkm"):
        launch(f"{BYTES} ! {element.format(f'manifest={name}')}")


@pytest.mark.parametrize("removed", [None, "consult.mkv", "consult.mkv.tkm"])
def test_without_overwrite_an_earlier_recording_stays(removed):
    pipeline = f"{BYTES} ! treekeccaksink location={FILE} overwrite=false"
    launch(pipeline)
    assert not judge(FILE, "intact")["sealed_later"]
    if removed:
        Path(removed).unlink()
    before = snapshot()
    assert '"overwrite" is off' in error_of(pipeline)
    assert snapshot() == before


def test_a_key_with_nothing_to_keep(key):
    assert "nothing signed" in error_of(f"{BYTES} ! treekeccaksink key={key.path}")
    filter = f"{CAMERA} ! treekeccak name=t key={key.path} ! fakesink"
    assert "nothing signed" in launch(filter)
    assert "WARNING" not in launch(f"{filter} t.records ! fakesink async=false")


def test_a_verifier_without_records():
    verifier = "treekeccakverify max-wait=100000000"
    assert "nothing was checked" in launch(f"{CAMERA} ! {verifier} ! fakesink")


def test_refused_caps_are_one_error():
    done = try_launch(f"{picture(layout='RGB8P')} ! treekeccaksink")
    assert done.stderr.count("has no canonical form") == 1


def test_the_log_tells_where_a_file_can_be_cut():
    pipeline = f"{CAMERA} ! matroskamux ! treekeccaksink location={FILE}"
    log = try_launch(pipeline, env={"GST_DEBUG": "treekeccak:6"}).stderr
    assert f"opened file {FILE}" in log and "finishing at the end" in log
    assert log.count("a place to cut") == 3
