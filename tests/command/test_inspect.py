"""`inspect`: what a manifest says, without its recording."""

import json

import pytest
from reference.sets import SetBuilder
from support import manifest_of, save, sealed, treekeccak, unsealed, verify


def inspect(status, *arguments):
    done = treekeccak("inspect", "--json", *arguments)
    assert done.returncode == status, done
    return json.loads(done.stdout)


@pytest.mark.parametrize(("make", "status"), [(sealed, 0), (unsealed, 3)])
def test_has_the_facts_of_verify_but_no_verdict(make, status):
    builder = make()
    builder.sign()
    path = save(builder)
    checked = verify(path)
    path.unlink()

    for name in (path, manifest_of(path)):
        found = inspect(status, name)
        for key in ("recording", "created", "tree", "top", "receipt", "segments", "signers"):
            assert found[key] == checked[key]
        assert (found["verdict"], found["content"]) == (None, None)

    text = treekeccak("inspect", path).stdout
    assert (
        "it lists 5,000 bytes in 5 segments, 0:00.0 to 0:10.0; the recording was not read" in text
    )
    assert "intact" not in text.lower()


def test_bad_manifests():
    builder = sealed()
    path = save(builder)
    assert inspect(0, path, "--expect", builder.top)["expected"] == "content"
    assert inspect(1, path, "--expect", sealed(4).top)["verdict"] == "modified"
    manifest_of(path).write_text(builder.text.replace('"index":1', '"index":7'))
    assert inspect(1, path)["faults"]
    assert "version 2" in inspect(2, save(sealed(version=2)))["error"]
    assert "no manifest" in inspect(2, "absent")["error"]


def test_set(tmp_path):
    builder = SetBuilder()
    builder.open(0, "c0.mp4")
    (tmp_path / "c0.mp4.tks").write_text(builder.text)
    assert "there is no seal; it lists 1 part" in treekeccak("inspect", "c0.mp4.tks").stdout
