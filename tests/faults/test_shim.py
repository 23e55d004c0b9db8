"""The journal misses nothing, so the tests that rest on it can fail."""

import pytest
from disk import Disk
from recording import FILE, PATHS, record, record_with_fault
from support import judge


@pytest.mark.parametrize("muxer", ["mkv", "mp4-robust"])
def test_the_journal_rebuilds_both_files_and_all_is_synced_at_the_end(muxer):
    run, disk = record(muxer), Disk({})
    assert run.status == 0, run.stderr
    judge(FILE, "intact")
    for call in run.calls:
        disk.do(call)
    for target, path in PATHS.items():
        assert disk.files[target].all_dropped() == path.read_bytes()


def test_a_torn_write_leaves_its_first_half():
    record("ts")
    header = PATHS["manifest"].read_bytes().splitlines(keepends=True)[0]
    record_with_fault("ts", 0, fault="tear", only="write manifest")
    assert PATHS["manifest"].stat().st_size == len(header) // 2
