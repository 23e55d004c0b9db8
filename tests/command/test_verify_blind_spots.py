"""Ways in which damage might get past `verify` unread."""

import json

import pytest
from support import flip, manifest_of, save, sealed, treekeccak, verify


def test_a_manifest_stands_for_its_recording_even_if_it_has_one_itself():
    path = save(sealed())
    save(sealed(), "other")
    manifest_of("other").rename(manifest_of(manifest_of(path)))
    flip(path, 10)
    report = verify(manifest_of(path))
    assert (report["path"], report["verdict"]) == ("consult.mkv", "modified")


def test_seal_skips_manifests():
    path = save(sealed())
    assert treekeccak("seal", manifest_of(path)).returncode == 0
    assert not manifest_of(manifest_of(path)).exists()


def test_deleting_a_manifest_fails_its_folder():
    save(sealed(), "archive/a.mkv")
    manifest_of(save(sealed(), "archive/b.MP4")).unlink()
    done = treekeccak("verify", "--json", "archive")
    verdicts = [json.loads(line)["verdict"] for line in done.stdout.splitlines()]
    assert (verdicts, done.returncode) == (["intact", "unreadable"], 2)


@pytest.mark.parametrize("field", ['"n":1e999', r'"n":"\ud800"', r'"\u0000":1', f'"n":{2**70}'])
def test_json_that_the_parser_refuses_is_not_taken_for_torn(field):
    builder = sealed()
    builder.add_text('{"type":"x","critical":true,' + field + ',"prev":"PREV"}')
    assert verify(save(builder))["verdict"] == "modified"
