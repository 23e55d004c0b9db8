"""Forgeries of a signed set of the three parts c0.mkv to c2.mkv."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from forging import (
    BAD,
    IDENTITIES,
    OK,
    OPEN,
    VIDEO,
    find,
    rechain,
    resume,
    seal,
    sign,
    without_signatures,
)
from launching import launch
from reference.manifest import receipt_of
from reference.sets import SetBuilder
from reference.signatures import Signer
from support import manifest_of, noise, save, trusting, verify_many

SET_MANIFEST = Path("c0.mkv.tks")


def write_set_by_the_model(owner, number, folder):
    builder = SetBuilder(IDENTITIES[number])
    sign(builder, owner)
    for index in range(3):
        part = builder.open(index, f"c{index}.mkv")
        sign(builder, owner)
        sign(part, owner)
        part.segment(noise(500, f"{number} {index}"))
        sign(part, owner)
        builder.close(index, seal(part))
        sign(builder, owner)
        sign(part, owner)
        save(part, folder / f"c{index}.mkv")
    sign(seal(builder), owner)
    (folder / SET_MANIFEST).write_text(builder.text)


def write_set_by_the_sink(owner, number, folder):
    """The source is live, since splitmuxsink can hang at the end of others."""
    key = folder.with_suffix(".pem")
    key.write_text(owner.private_pem)
    launch(
        f"videotestsrc is-live=true num-buffers=15 pattern={number} ! {VIDEO} ! "
        f"splitmuxsink location={folder}/c%d.mkv max-size-time=150000000 muxer=matroskamux "
        f'sink="treekeccaksink backend=cpu key={key}"'
    )


@dataclass
class GenuineSet:
    owner: Signer
    folder: Path
    sibling: Path

    @property
    def lines(self):
        return (self.folder / SET_MANIFEST).read_text().splitlines()

    def upto(self, count):
        builder = resume(SetBuilder(json.loads(self.lines[0])["recording"]), self.lines[:count])
        closes = (json.loads(builder.lines[at]) for at in find(builder.lines, type="close"))
        builder.closed = {c["index"]: (c["size"], c["top"], f"c{c['index']}.mkv") for c in closes}
        return builder

    def before(self, part):
        return self.upto(find(self.lines, type="part", index=part)[0])


@pytest.fixture(scope="module", params=["model", "sink"])
def genuine_set(request, owner, tmp_path_factory):
    write = write_set_by_the_model if request.param == "model" else write_set_by_the_sink
    folders = [tmp_path_factory.mktemp("set") for _ in range(2)]
    for number, folder in enumerate(folders):
        write(owner, number, folder)
    return GenuineSet(owner, *folders)


def delete(name):
    os.remove(name)
    os.remove(manifest_of(name))


def add_part(builder, index, name):
    part = builder.open(index, name)
    part.segment(b"what never happened")
    builder.close(index, seal(part))
    save(part, name)
    return builder


def set_as_it_was(genuine):
    return genuine.upto(None)


def set_signatures_stripped(genuine):
    builder = resume(genuine.upto(None), [])
    rechain(builder, without_signatures(genuine.lines))
    return builder


def set_with_a_part_replaced(genuine):
    return seal(add_part(genuine.before(2), 2, "c2.mkv"))


def set_with_a_part_appended(genuine):
    return seal(add_part(genuine.upto(-2), 3, "c3.mkv"))


def set_with_its_last_part_cut(genuine):
    delete("c2.mkv")
    return seal(genuine.before(2))


def set_with_a_part_of_another_set(genuine):
    for name in ("c1.mkv", "c1.mkv.tkm"):
        shutil.copy(genuine.sibling / name, name)
    return genuine.upto(None)


def set_with_a_deleted_part_called_rotated(genuine):
    delete("c1.mkv")
    builder = genuine.upto(-2)
    builder.open(3, "c1.mkv")
    return builder


def set_with_a_deleted_part_called_rotated_after_the_seal(genuine):
    delete("c1.mkv")
    builder = genuine.upto(None)
    builder.open(3, "c1.mkv")
    return builder


def set_with_a_part_rotated_out_by_a_forged_one(genuine):
    return seal(add_part(genuine.upto(-2), 3, "c1.mkv"))


def set_with_a_rotation_signed_by_another_key(genuine):
    builder = set_with_a_deleted_part_called_rotated(genuine)
    sign(builder, Signer(genuine.owner.algorithm, "forger"))
    return builder


# The verdicts on the set with no option, and under the key, the seal's receipt and the top.
SET_FORGERIES = {
    set_as_it_was: (OK, OK, OK, OK),
    set_signatures_stripped: (OK, BAD, BAD, OK),
    set_with_a_part_replaced: (OK, BAD, BAD, BAD),
    set_with_a_part_appended: (OK, BAD, BAD, BAD),
    set_with_its_last_part_cut: (OK, OPEN, BAD, BAD),
    set_with_a_part_of_another_set: (BAD, BAD, BAD, BAD),
    set_with_a_deleted_part_called_rotated: (OPEN, BAD, BAD, BAD),
    set_with_a_deleted_part_called_rotated_after_the_seal: (BAD, BAD, BAD, BAD),
    set_with_a_part_rotated_out_by_a_forged_one: (OK, BAD, BAD, BAD),
    set_with_a_rotation_signed_by_another_key: (OPEN, BAD, BAD, BAD),
}


@pytest.mark.parametrize("forge", SET_FORGERIES)
def test_forged_set(forge, genuine_set):
    shutil.copytree(genuine_set.folder, ".", dirs_exist_ok=True)
    SET_MANIFEST.write_text(forge(genuine_set).text)
    genuine_seal, verdicts = genuine_set.lines[-2], []
    hashes = (receipt_of(genuine_seal), json.loads(genuine_seal)["top"])
    with trusting(genuine_set.owner.public) as key:
        for options in ([], key, *(["--expect", each] for each in hashes)):
            verdicts.append(verify_many(SET_MANIFEST, *options)[-1]["verdict"])
    assert tuple(verdicts) == SET_FORGERIES[forge]
