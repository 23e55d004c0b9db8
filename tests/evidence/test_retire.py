"""Deleting parts of a set under a notice."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from hospital import refusal, succeed
from reference.sets import SetBuilder
from support import (
    COMMAND,
    TIMEOUT,
    flip,
    manifest_of,
    noise,
    read_manifest,
    save,
    save_set,
    snapshot,
    treekeccak,
    verify_many,
)

SET = Path("ward/0.mkv.tks")
NOTICE = [SET, "--reason=Policy 7", "--key=office.pem"]
TRUSTED = "--retirer=office.pub"
DAY_US = 24 * 3600 * 10**6


@pytest.fixture(autouse=True)
def ward(keys):
    save_set(SET, [f"{number}.mkv" for number in range(4)])


def audit(*options):
    report = verify_many("ward", *options)[-1]
    return report["verdict"], [part["state"] for part in report["parts"]]


def files():
    return sorted(path.name for path in Path("ward").rglob("*.mkv"))


def move(old, new):
    for suffix in ("", ".tkm"):
        Path(f"{old}{suffix}").rename(f"{new}{suffix}")


def test_an_audit_tells_deleted_by_policy_from_missing():
    assert succeed("retire", *NOTICE, "--parts=0-1").count("RETIRED") == 2
    assert sorted(snapshot("ward")) == [
        str(SET),
        *(f"ward/{n}.mkv{s}" for n in (2, 3) for s in ("", ".tkm")),
    ]
    assert audit(TRUSTED) == ("intact", ["retired"] * 2 + ["in-place"] * 2)
    for options in ([], ["--retirer=clinic.pub"], ["--redactor=office.pub"]):
        assert audit(*options) == ("incomplete", ["retired-untrusted"] * 2 + ["in-place"] * 2)

    (notice,) = verify_many(SET, TRUSTED)[-1]["notices"]
    assert (notice["parts"], notice["reason"], notice["trusted"]) == (
        [0, 1],
        "Policy 7",
        "office.pub",
    )
    printed = succeed("verify", SET, TRUSTED)
    assert all(words in printed for words in (notice["time"], "office.pub", "deleted by policy"))

    for suffix in ("", ".tkm"):
        Path(f"ward/2.mkv{suffix}").unlink()
    assert audit(TRUSTED) == ("modified", ["retired", "retired", "missing", "in-place"])
    assert "would hide that" in refusal("retire", *NOTICE, "--parts=2")
    assert len(read_manifest(SET, "retirement")) == 1


def test_notices_add_up_and_the_sets_receipt_stays():
    receipt = verify_many(SET)[-1]["receipt"]
    succeed("retire", *NOTICE, "--parts=0")
    succeed("retire", *NOTICE, "--parts=0-")
    assert [line["parts"] for line in read_manifest(SET, "retirement")] == [[0], [1, 2, 3]]
    assert audit(TRUSTED, "--expect", receipt) == ("intact", ["retired"] * 4)


def test_a_dry_run_changes_nothing():
    before = snapshot()
    assert succeed("retire", *NOTICE, "--parts=1-", "--dry-run").count("DUE") == 3
    assert snapshot() == before


def test_before_goes_by_the_end_of_each_part(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    builder = SetBuilder()
    for index in range(4):
        part = builder.open(index, f"{index}.mkv")
        part.segment(noise(500, index))
        part.seal(clock=[(index + 1) * DAY_US + 1, 0])
        builder.close(index, part)
        save(part, f"ward/{index}.mkv")
    SET.write_text(builder.text)
    succeed("retire", *NOTICE, "--before=1970-01-04")
    assert files() == ["2.mkv", "3.mkv"]
    succeed("retire", *NOTICE, "--before=1970-01-04T01:00:01+01:00")
    assert files() == ["3.mkv"]


def test_a_part_is_found_by_its_header_whatever_its_name():
    Path("ward/old").mkdir()
    move("ward/0.mkv", "ward/old/first.mkv")
    move("ward/3.mkv", "ward/0.mkv")
    succeed("retire", *NOTICE, "--parts=0")
    assert files() == ["0.mkv", "1.mkv", "2.mkv"]
    succeed("verify", "ward/0.mkv")


def test_a_copy_of_the_set_in_a_subfolder_keeps_its_parts():
    shutil.copytree("ward", "copy")
    Path("copy").rename("ward/copy")
    move("ward/0.mkv", "lost.mkv")
    refusal("retire", *NOTICE, "--parts=0")
    assert Path("ward/copy/0.mkv").exists()


def test_a_copy_that_is_held_outlasts_any_number_of_runs():
    Path("ward/held").mkdir()
    for suffix in ("", ".tkm"):
        shutil.copy(f"ward/0.mkv{suffix}", "ward/held")
    for _ in range(2):
        succeed("retire", *NOTICE, "--parts=0")
    assert Path("ward/held/0.mkv").exists() and not Path("ward/0.mkv").exists()
    assert "still there as ward/held/0.mkv" in verify_many(SET, TRUSTED)[-1]["notes"][0]


@pytest.mark.parametrize("kept", ["ward/0.mkv.tkm", "ward/decoy.tkm", "elsewhere.tkm"])
def test_nothing_may_stand_under_the_name_of_a_retired_part(kept):
    lines = manifest_of("ward/0.mkv").read_text()
    succeed("retire", *NOTICE, "--parts=0")
    Path("ward/0.mkv").write_text("another patient")
    Path(kept).write_text(lines)
    assert treekeccak("verify", SET, TRUSTED).returncode in (1, 2)


def replace_with_foreign():
    save_set("other/0.mkv.tks", ["0.mkv"], identity="00000000-1111-4222-8333-444444444444")
    move("other/0.mkv", "ward/0.mkv")


def reseal():
    part = SetBuilder().open(0, "0.mkv")
    part.segment(b"another recording")
    part.seal()
    save(part, "ward/0.mkv")


def link():
    Path("ward/0.mkv").rename("elsewhere")
    Path("ward/0.mkv").symlink_to("../elsewhere")


@pytest.mark.parametrize(
    "change",
    [
        lambda: flip(Path("ward/0.mkv"), 9),
        lambda: shutil.copy("ward/3.mkv", "ward/0.mkv"),
        lambda: manifest_of("ward/0.mkv").unlink(),
        lambda: Path("ward/0.mkv").unlink(),
        replace_with_foreign,
        reseal,
        link,
    ],
    ids=["damaged", "overwritten", "no manifest", "no file", "foreign", "resealed", "link"],
)
def test_only_the_very_part_is_deleted(change):
    change()
    before = snapshot()
    assert "Part 0 stays" in refusal("retire", *NOTICE, "--parts=0-1")
    assert sorted(before.keys() - snapshot().keys()) == ["ward/1.mkv", "ward/1.mkv.tkm"]
    assert [line["parts"] for line in read_manifest(SET, "retirement")] == [[1]]


def test_a_name_in_the_manifest_does_not_reach_another_file():
    Path("diary").write_text("not a part")
    SET.unlink()
    builder = SetBuilder()
    part = builder.open(0, "../diary")
    part.segment(b"not a part")
    part.seal()
    builder.close(0, part)
    SET.write_text(builder.text)
    refusal("retire", *NOTICE, "--parts=0")
    assert Path("diary").exists()


def traced(*options):
    """Runs `retire` under strace, and returns its status and its calls that change the disk."""
    calls = ["-e", "trace=pwrite64,fsync,fdatasync,unlink,unlinkat", "-y", "-o", "trace"]
    command = [COMMAND, "retire", *NOTICE, "--parts=0-1", "--threads=1"]
    done = subprocess.run(["strace", *calls, *options, *command], timeout=TIMEOUT, check=False)
    return done.returncode, Path("trace").read_text().splitlines()


@pytest.mark.unsanitized
def test_the_notice_is_durable_before_anything_is_deleted():
    status, calls = traced()
    first = next(at for at, call in enumerate(calls) if call.startswith("unlink"))
    on_set = [call.partition("(")[0] for call in calls[:first] if ".tks>" in call]
    assert status == 0 and on_set[0] == "pwrite64" and on_set[-1] in ("fsync", "fdatasync")
    assert not any(".tks>" in call for call in calls[first:])


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "fault",
    [
        *(f"unlink,unlinkat:signal=KILL:when={number}" for number in range(1, 7)),
        "pwrite64:signal=KILL",
        "pwrite64:error=ENOSPC",
        "fdatasync:signal=KILL",
        "fdatasync:error=EIO",
    ],
)
def test_a_crash_loses_nothing_that_was_to_be_kept_and_the_same_call_ends_it(fault):
    kept = {path: data for path, data in snapshot("ward").items() if path[5] in "23"}
    status, _ = traced("-e", f"inject={fault}")
    assert status == (-signal.SIGKILL if "KILL" in fault else 2)
    assert fault.startswith("unlink") or len(files()) == 4
    assert verify_many(SET, TRUSTED)[-1]["verdict"] == "intact"

    succeed("retire", *NOTICE, "--parts=0-1")
    assert snapshot("ward") == kept | {str(SET): SET.read_bytes()}
    assert audit(TRUSTED) == ("intact", ["retired"] * 2 + ["in-place"] * 2)


@pytest.mark.parametrize("torn", [20, 400])
def test_a_torn_notice_retires_nothing_and_is_given_again(torn):
    before = snapshot("ward")
    succeed("retire", *NOTICE, "--parts=0")
    text = SET.read_bytes()[:-torn]
    for path, data in (before | {SET: text}).items():
        Path(path).write_bytes(data)
    assert audit(TRUSTED) == ("intact", ["in-place"] * 4)
    succeed("retire", *NOTICE, "--parts=0")
    assert audit(TRUSTED) == ("intact", ["retired"] + ["in-place"] * 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*NOTICE], "--parts or --before"),
        ([*NOTICE, "--parts=4-"], "none of those parts"),
        ([*NOTICE, "--before=31.01.2026"], "such as 2026-01-31"),
        ([SET, "--parts=0", "--reason=", "--key=office.pem"], "is empty"),
        ([SET, "--parts=0", "--reason=a", "--key=office.pub"], "not a private key"),
        (["ward/0.mkv", *NOTICE[1:], "--parts=0"], "ends in .tks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_change_nothing(arguments, cause):
    before = snapshot()
    assert cause in refusal("retire", *arguments)
    assert snapshot() == before
