"""Folders of split recordings that the model wrote, and what is done to them afterwards."""

import json
import shutil
from pathlib import Path

import pytest
from manifests import describe
from reference.manifest import ABSENT, Builder
from reference.sets import SET, SetBuilder
from support import (
    flip,
    manifest_of,
    noise,
    save,
    sealed,
    treekeccak,
    verify,
)
from visits import COUNT, FOLDER, add_part, audit, judge_set, make_set, name, store

OTHER_SET = "00000000-1111-4222-8333-444444444444"


def oddities(report):
    return {part["part"]: part["state"] for part in report["parts"] if part["state"] != "in-place"}


def move(source, target, with_manifest=True):
    Path(source).rename(target)
    if with_manifest:
        manifest_of(source).rename(manifest_of(target))


def remove(path):
    path.unlink()
    manifest_of(path).unlink()


@pytest.mark.parametrize("path", [FOLDER, FOLDER / "c0.mp4.tks", "."])
def test_whole_set(path):
    builder = make_set()
    *parts, whole = audit("intact", path=path)
    assert [(each["set"], each["part"]) for each in parts] == [(SET, i) for i in range(COUNT)]
    assert (whole["recording"], whole["top"], whole["receipt"]) == (
        SET,
        builder.top,
        builder.receipt,
    )
    assert [each["verdict"] for each in whole["parts"]] == ["intact"] * COUNT


def test_a_part_verifies_alone_and_says_what_it_is():
    make_set()
    move(name(2), "alone.mp4")
    report = verify("alone.mp4")
    assert (report["verdict"], report["set"], report["part"]) == ("intact", SET, 2)
    assert any("other parts" in sentence for sentence in report["left_open"])


@pytest.mark.parametrize("with_manifest", [True, False])
@pytest.mark.parametrize("index", [0, 2, COUNT - 1])
def test_missing_part_is_named(index, with_manifest):
    make_set()
    remove(name(index)) if with_manifest else name(index).unlink()
    assert oddities(judge_set("modified")) == {index: "missing"}
    words = f"MODIFIED  part {index} ({name(index)}) is missing; the other 4 parts are intact"
    assert f"c0.mp4.tks: {words}" in treekeccak("verify", FOLDER).stdout


@pytest.mark.parametrize("with_manifest", [True, False])
def test_swapped_parts(with_manifest):
    make_set()
    for source, target in ((name(1), "spare"), (name(3), name(1)), ("spare", name(3))):
        move(source, target, with_manifest)
    report = judge_set("modified")
    assert oddities(report) == {1: "swapped", 3: "swapped"}
    assert (report["parts"][1]["found"], report["parts"][1]["holds"]) == (str(name(3)), 3)


@pytest.mark.parametrize("with_manifest", [True, False])
def test_part_renamed_into_the_place_of_another(with_manifest):
    make_set()
    move(name(4), name(3), with_manifest)
    report = judge_set("modified")
    lost, moved = report["parts"][3:]
    assert (moved["state"], moved["found"]) == ("misplaced", str(name(3)))
    assert (lost["verdict"], lost["holds"]) == ("modified", 4)


def test_part_copied_over_another():
    make_set()
    shutil.copy(name(1), name(2))
    shutil.copy(manifest_of(name(1)), manifest_of(name(2)))
    report = judge_set("modified")
    assert (oddities(report), report["parts"][2]["holds"]) == ({2: "missing"}, 1)


@pytest.mark.parametrize("of_a_set", [True, False])
def test_part_from_another_recording(of_a_set):
    make_set()
    make_set(OTHER_SET, folder=Path("other"))
    move("other/c2.mp4" if of_a_set else save(sealed()), name(2))
    assert oddities(judge_set("modified")) == {2: "foreign"}


def test_part_with_a_rebuilt_manifest():
    make_set()
    forged = Builder(set=SET, part=2)
    forged.segment(noise(1000))
    forged.seal()
    assert verify(save(forged, name(2)))["verdict"] == "intact"
    assert oddities(judge_set("modified")) == {2: "resealed"}


def test_part_cut_back_to_look_like_a_crash():
    make_set()
    manifest = manifest_of(name(4))
    manifest.write_text("".join(manifest.read_text().splitlines(keepends=True)[:2]))
    assert oddities(judge_set("modified")) == {4: "resealed"}


def save_excerpt(index, path, segments=1):
    part = add_part(SetBuilder(), index, folder=Path("whole"))
    part.add({"type": "excerpt", "critical": True, "header": 0, "first": 0, "last": segments - 1})
    part.content = part.content[: 500 * segments]
    save(part, path)


@pytest.mark.parametrize("options", [[], ["--excerpt"]], ids=str)
def test_part_cut_down_to_an_excerpt(options):
    make_set()
    save_excerpt(2, name(2))
    assert oddities(judge_set("modified", *options)) == {2: "resealed"}


@pytest.mark.parametrize("segments", [1, 2])
def test_an_excerpt_is_not_taken_for_its_part(segments):
    make_set(names=3)
    save_excerpt(0, FOLDER / "a.mp4", segments)
    save_excerpt(2, FOLDER / "b.mp4", segments)
    move(name(2), FOLDER / "renamed.mp4")
    assert oddities(judge_set("intact", "--excerpt")) == {0: "rotated", 1: "rotated", 2: "renamed"}
    assert sum(each["excerpt"] is not None for each in audit("intact", "--excerpt")) == 2
    remove(FOLDER / "renamed.mp4")
    assert oddities(judge_set("modified", "--excerpt"))[2] == "missing"


@pytest.mark.parametrize(("segments", "verdict"), [(1, "incomplete"), (2, "unreadable")])
def test_an_excerpt_needs_no_set_unless_it_passes_for_the_whole_part(segments, verdict):
    save_excerpt(1, FOLDER / "a.mp4", segments)
    audit("intact", "--excerpt")
    audit(verdict)
    audit("unreadable", "--to", "6")


def test_damage_within_a_part():
    make_set()
    flip(name(1), 700)
    reports = audit("modified")
    assert [each["verdict"] for each in reports[-1]["parts"]].count("modified") == 1
    assert [span["first_segment"] for span in reports[1]["damaged"]] == [1]


def test_renaming_and_moving_are_no_damage():
    make_set()
    (FOLDER / "later").mkdir()
    move(name(0), FOLDER / "first.mp4")
    move(name(4), FOLDER / "later" / "c4.mp4")
    (FOLDER / "c0.mp4.tks").rename(FOLDER / "index.tks")
    FOLDER.rename("archive")
    assert oddities(judge_set("intact", path="archive")) == {0: "renamed", 4: "renamed"}


@pytest.mark.parametrize("stand_in", ["forged", "copy"])
def test_nothing_else_may_have_the_name_of_a_part_that_was_moved(stand_in):
    receipt = make_set().receipt
    move(name(1), FOLDER / ".hidden")
    shutil.copy(name(2), name(1))
    if stand_in == "copy":
        shutil.copy(manifest_of(name(2)), manifest_of(name(1)))
    report = judge_set("modified", "--expect", receipt, path=FOLDER / "c0.mp4.tks")
    assert oddities(report) == {1: "misplaced"}


def test_top_pins_the_names_and_so_the_rotation():
    top, forged = make_set().top, SetBuilder()
    remove(name(1))
    for index in range(COUNT):
        forged.open(index, f"c{2 if index == 1 else index}.mp4")
        forged.close(index, add_part(SetBuilder(), index, folder=Path("scratch")))
    forged.seal()
    store(forged)
    assert oddities(judge_set("intact")) == {1: "rotated"}
    judge_set("modified", "--expect", top)


def test_order_of_the_lines_does_not_decide_which_part_is_rotated():
    builder = SetBuilder()
    add_part(builder, 1, names=1)
    add_part(builder, 0, names=1)
    builder.seal()
    store(builder)
    assert oddities(judge_set("modified")) == {1: "missing"}


def test_copy_of_the_manifest_of_a_set_is_no_damage():
    make_set()
    (FOLDER / "backup").mkdir()
    shutil.copy(FOLDER / "c0.mp4.tks", FOLDER / "backup")
    assert [each["covers"] for each in audit("intact")].count("set") == 2


def test_copy_of_a_set_in_a_subfolder():
    make_set()
    shutil.copytree(FOLDER, "copy")
    Path("copy").rename(FOLDER / "backup")
    remove(name(1))
    reports = {each["path"]: each for each in audit("modified") if each["covers"] == "set"}
    assert reports[f"{FOLDER}/backup/c0.mp4.tks"]["verdict"] == "intact"
    assert oddities(reports[f"{FOLDER}/c0.mp4.tks"]) == {1: "missing"}


def test_rotation_is_not_loss():
    make_set(names=3)
    assert oddities(judge_set("intact")) == {0: "rotated", 1: "rotated"}
    assert "after 2 parts that the recorder rotated out" in treekeccak("verify", FOLDER).stdout
    remove(name(2))
    assert oddities(judge_set("modified")) == {0: "rotated", 1: "rotated", 2: "missing"}


def test_rotated_part_cannot_stand_in_for_its_successor():
    builder = SetBuilder()
    old = add_part(builder, 0, names=1)
    add_part(builder, 1, names=1)
    builder.seal()
    store(builder)
    save(old, name(0))
    report = judge_set("modified")
    assert (oddities(report), report["parts"][1]["holds"]) == ({1: "missing"}, 0)


def test_without_its_manifest_a_set_cannot_be_checked():
    make_set()
    remove(name(4))
    (FOLDER / "c0.mp4.tks").unlink()
    (error,) = [each["error"] for each in audit("unreadable") if each["error"]]
    assert SET in error


def test_files_without_a_manifest_are_listed():
    make_set()
    manifest_of(name(1)).unlink()
    (FOLDER / "notes.txt").write_text("seen by the night shift")
    assert oddities(judge_set("unreadable")) == {1: "no-manifest"}
    assert "notes.txt" in treekeccak("verify", FOLDER).stderr


@pytest.mark.parametrize("remains", ["nothing", "empty", "old", "begun", "sealed"])
def test_crash_in_the_last_part(remains):
    builder = make_set(seal=False)
    part = add_part(builder, COUNT, COUNT + 1, close=False)
    store(builder)
    if remains == "nothing":
        remove(name(COUNT))
    elif remains == "empty":
        manifest_of(name(COUNT)).write_text("")
    elif remains == "old":
        save(sealed(), name(COUNT))
    elif remains == "sealed":
        part.seal()
        save(part, name(COUNT))
    expected = {} if remains in ("begun", "sealed") else {COUNT: "not-begun"}
    assert oddities(judge_set("incomplete")) == expected


def test_loss_shows_after_a_crash_too():
    make_set(seal=False)
    remove(name(4))
    assert oddities(judge_set("modified")) == {4: "missing"}


@pytest.mark.parametrize("seal", [True, False])
def test_part_that_the_set_does_not_list(seal):
    make_set(seal=seal)
    add_part(SetBuilder(), COUNT, COUNT + 1)
    assert oddities(judge_set("modified" if seal else "incomplete")) == {COUNT: "unlisted"}


@pytest.mark.parametrize(("what", "vouched"), [("receipt", "all"), ("top", "content")])
def test_one_hash_vouches_for_all_parts(what, vouched):
    expect = getattr(make_set(), what)
    assert {each["expected"] for each in audit("intact", "--expect", expect)} == {vouched}

    shutil.rmtree(FOLDER)
    shorter = SetBuilder()
    for index in range(COUNT - 1):
        add_part(shorter, index)
    shorter.seal()
    store(shorter)
    judge_set("intact")
    assert judge_set("modified", "--expect", expect)["expected"] == "nothing"


def test_receipt_from_before_the_seal():
    make_set()
    second_close = json.loads((FOLDER / "c0.mp4.tks").read_text().splitlines()[5])["prev"]
    vouched = [each["expected"] for each in audit("incomplete", "--expect", second_close)]
    assert vouched == ["all", "all", None, None, None, "part"]


@pytest.mark.parametrize(
    "fields",
    [{"parts": 4}, {"parts": ABSENT}, {"size": 1}, {"top": "0" * 64}],
    ids=describe,
)
def test_seal_that_disagrees(fields):
    builder = make_set(seal=False)
    builder.seal(**fields)
    store(builder)
    assert judge_set("modified")["faults"]


@pytest.mark.parametrize(
    "forge",
    [
        lambda set_: set_.open(1, "again.mp4"),
        lambda set_: set_.open(9, "/etc/hostname"),
        lambda set_: set_.open(9, "x", name="%00"),
        lambda set_: set_.close(1, sealed()),
        lambda set_: set_.close(9, sealed()),
        lambda set_: (set_.open(9, "open.mp4"), set_.seal()),
        lambda set_: (set_.seal(), set_.open(9, "c0.mp4")),
    ],
)
def test_lines_that_break_the_rules(forge):
    builder = make_set(seal=False)
    forge(builder)
    store(builder)
    assert judge_set("modified")["faults"]


def test_manifests_of_sets_and_of_recordings_are_not_taken_for_each_other():
    empty = SetBuilder()
    empty.seal()
    assert "that of a set" in verify(save(empty))["error"]
    Path("plain.tks").write_text(sealed().text)
    assert "not that of a set" in verify("plain.tks")["error"]


def test_a_set_has_no_segments_of_its_own():
    make_set()
    assert "one of its files" in verify(FOLDER / "c0.mp4.tks", "--segments", "1")["error"]
    verdicts = [each["verdict"] for each in audit("unreadable", "--segments", "1")]
    assert sorted(verdicts) == ["intact"] * COUNT + ["unreadable"]
