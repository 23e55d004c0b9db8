"""Full disks, I/O errors and size limits are errors that name the path, and spoil nothing."""

import errno
import os

import pytest
from launching import messages
from recording import FILE, PATHS, assert_covers, record, record_with_fault, remux
from support import gstreamer_env, judge, read_manifest, run, verify

POSITIONS = 5


def assert_names(stderr, path, code):
    assert "ERROR: from element /GstPipeline:pipeline0/GstTreeKeccakSink" in stderr, stderr
    assert f'"{path}": {os.strerror(code)}' in stderr, stderr


@pytest.mark.parametrize("fault", ["ENOSPC", "EIO"])
@pytest.mark.parametrize("target", ["file", "manifest"])
@pytest.mark.parametrize("call", ["write", "sync"])
@pytest.mark.parametrize("muxer", ["mkv", "mp4-robust"])
def test_a_failed_call(muxer, call, target, fault):
    only = f"{call} {target}"
    last = record(muxer).count(only) - 1
    for after in sorted({last * step // (POSITIONS - 1) for step in range(POSITIONS)}):
        failed = record_with_fault(muxer, after, fault=fault, only=only)
        assert failed.status != 0
        assert_names(failed.stderr, PATHS[target], getattr(errno, fault))
        assert messages(failed.stdout, "seal") == []

        since = failed.calls[[each.name for each in failed.calls].index("fault") + 1 :]
        assert "manifest" not in {each.target for each in since}

        lines, report = read_manifest(PATHS["manifest"]), verify(FILE)
        if (target, after) == ("manifest", 0):
            assert (FILE.exists(), report["verdict"]) == (False, "unreadable")
            continue
        # A seal whose sync failed can still be read, and all that it covers is durable.
        is_sealed = only == "sync manifest" and lines[-1]["type"] == "seal"
        assert report["verdict"] == ("intact" if is_sealed else "incomplete"), report
        assert_covers(report, messages(failed.stdout, "segment"))


@pytest.mark.parametrize(("target", "verdict"), [("file", "incomplete"), ("manifest", "intact")])
def test_a_write_that_fails_only_at_the_close(target, verdict):
    """The manifest is closed after its seal, which is then not announced."""
    failed = record("ts", "durable=false", fault="ENOSPC", after=0, only=f"close {target}")
    assert failed.status != 0
    assert_names(failed.stderr, PATHS[target], errno.ENOSPC)
    assert messages(failed.stdout, "seal") == []
    judge(FILE, verdict)


@pytest.mark.parametrize(("timeout", "verdict"), [(0, "incomplete"), (60_000, "intact")])
def test_a_denied_write_is_tried_again_on_request(timeout, verdict):
    patience = f"max-transient-error-timeout={timeout}"
    assert record("ts", patience, fault="EACCES", after=1, only="write file").struck
    judge(FILE, verdict)


def test_with_o_sync_each_write_is_synced():
    calls = record("ts", "o-sync=true durable=false buffer-size=4096").calls
    names = [each.name for each in calls if each.target == "file"]
    assert names.count("write") > 10
    assert "write write" not in " ".join(names)


def test_a_failed_sync_of_the_folder():
    failed = record_with_fault("mkv", 0, fault="EIO", only="sync folder")
    assert failed.status != 0
    assert_names(failed.stderr, os.getcwd(), errno.EIO)
    assert verify(FILE)["verdict"] == "unreadable"


@pytest.mark.parametrize(("target", "size"), [("file", 4096), ("manifest", 64)])
def test_a_file_size_limit_is_an_error_and_not_a_signal(target, size):
    """With segments shorter than their lines, the manifest reaches the limit first."""
    limit = 20_000
    pipeline = remux("ts", f"location={FILE} segment-size={size} durable=false")
    done = run(
        ["prlimit", f"--fsize={limit}", "gst-launch-1.0", *pipeline.split()], env=gstreamer_env()
    )
    assert done.returncode != 0
    assert_names(done.stderr, PATHS[target], errno.EFBIG)
    assert PATHS[target].stat().st_size == limit
    judge(FILE, "incomplete")
