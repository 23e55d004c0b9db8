"""Verifies the disk as a power cut could leave it, after each write and sync of a recording."""

import json
from pathlib import Path

import pytest
from disk import states_after_cuts
from recording import FILE, PATHS, assert_covers, record, verify_all
from support import manifest_of


def contents():
    return {target: path.read_bytes() for target, path in PATHS.items() if path.exists()}


def journal_of(muxer, properties=""):
    run = record(muxer, properties)
    assert run.status == 0, run.stderr
    return run.calls


def verify_cuts(calls, old, seed):
    """Each distinct state, with the report on it."""
    states = list(dict.fromkeys(states_after_cuts(calls, old, seed)))
    paths = [Path(f"state-{number}") for number in range(len(states))]
    for state, path in zip(states, paths, strict=True):
        for place, content in ((path, state.file), (manifest_of(path), state.manifest)):
            if content is not None:
                place.write_bytes(content)
    return list(zip(states, verify_all(paths), strict=True))


def assert_survives_cuts(muxer, properties=""):
    old = contents()
    calls = journal_of(muxer, properties)
    final = contents()
    results = verify_cuts(calls, old, muxer)

    for state, report in results:
        assert report["verdict"] != "modified", report
        if report["verdict"] == "intact":
            is_old = {"file": state.file, "manifest": state.manifest} == old
            assert is_old or state.file == final["file"], report
        if state.durable_manifest not in (b"", old.get("manifest")):
            lines = [json.loads(line) for line in state.durable_manifest.splitlines()]
            is_sealed = any(line["type"] == "seal" for line in lines)
            assert report["verdict"] in ("intact", "intact" if is_sealed else "incomplete"), report
            assert_covers(report, [line for line in lines if line["type"] == "segment"])

    reports = [report for _, report in results]
    assert {report["verdict"] for report in reports} == {"unreadable", "incomplete", "intact"}
    assert reports[-1]["verdict"] == "intact" and reports[-1]["segments"] >= 5
    return reports


@pytest.mark.parametrize("muxer", ["mkv", "ts", "mp4-fragmented", "mp4-robust", "mp4"])
def test_a_cut_never_looks_like_tampering(muxer):
    reports = assert_survives_cuts(muxer)
    gaps = {span["kind"] for report in reports for span in report["not_covered"]}
    assert gaps == ({"unlisted"} if muxer == "ts" else {"unlisted", "rewriting"})


@pytest.mark.parametrize("muxer", ["mkv", "ts", "mp4-fragmented"])
def test_cuts_while_the_manifest_is_embedded(muxer):
    assert_survives_cuts(muxer, "embed=true")
    manifest_of(FILE).unlink()
    assert verify_all([FILE])[0]["verdict"] == "intact"


def test_cuts_in_a_signed_recording(key):
    reports = assert_survives_cuts("mkv", f"key={key.path}")
    assert reports[-1]["signers"] == [key.public]


def test_cuts_in_a_recording_over_an_older_one():
    journal_of("ts")
    reports = assert_survives_cuts("mp4-robust")
    assert len({report["top"] for report in reports if report["verdict"] == "intact"}) == 2


@pytest.mark.parametrize("targets", ["file", "manifest", "file manifest folder"])
def test_the_check_fails_without_the_syncs(targets):
    calls = [c for c in journal_of("mkv") if c.name != "sync" or c.target not in targets.split()]
    assert "modified" in {report["verdict"] for _, report in verify_cuts(calls, {}, targets)}


def test_a_cut_can_look_like_tampering_where_durable_is_off():
    calls = journal_of("mkv", "durable=false")
    assert "sync" not in {call.name for call in calls}
    assert "modified" in {report["verdict"] for _, report in verify_cuts(calls, {}, "off")}
