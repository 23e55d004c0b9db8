"""Records under the shim, and reads its journal."""

import functools
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from disk import Call, read_journal
from launching import SECOND, SETUPS, launch, messages
from support import (
    BUILD,
    TIMEOUT,
    assert_clean,
    gstreamer_env,
    manifest_of,
    preloading,
    verify_many,
)

SHIM = BUILD / "tests" / "fault-shim.so"
FILE = Path("consult")
PATHS = {"file": FILE, "manifest": manifest_of(FILE)}
QUEUE = "queue max-size-time=0 max-size-buffers=0"

# A sync of the folder, and the write of the header.
CALLS_UP_TO_HEADER = 2


@functools.cache
def clip_folder():
    """Encodes once. The folder lasts as long as the cache holds it."""
    folder = tempfile.TemporaryDirectory()
    launch(SETUPS["mkv"].pipeline(f"filesink location={folder.name}/clip"))
    return folder


def remux(muxer, properties=f"location={FILE}", through=""):
    return (
        f"filesrc location={clip_folder().name}/clip ! matroskademux name=clip "
        f"clip.video_0 ! {QUEUE} ! h264parse ! {through} mux. clip.audio_0 ! {QUEUE} ! "
        "audio/x-opus ! mux. "
        f"{SETUPS[muxer].muxer} name=mux ! "
        f"treekeccaksink backend=cpu segment-duration={SECOND} {properties}"
    )


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    calls: list[Call]

    @property
    def struck(self):
        return any(call.name == "fault" for call in self.calls)

    def count(self, only=None):
        """The calls that the shim counts towards a fault."""
        kinds = [f"{c.name} {c.target}" for c in self.calls if c.name in ("write", "sync")]
        return kinds.count(only) if only else len(kinds)


def record(muxer, properties="", **fault):
    """Records FILE. The keywords are shim.c's: fault, after and only."""
    pipeline = remux(muxer, f"location={FILE} {properties}")
    journal = Path("journal")
    journal.write_bytes(b"")
    settings = PATHS | {"folder": ".", "journal": journal} | fault
    env = gstreamer_env() | {f"SHIM_{name.upper()}": str(to) for name, to in settings.items()}
    env |= preloading(SHIM)
    done = subprocess.run(
        ["gst-launch-1.0", "-m", *pipeline.split()],
        capture_output=True,
        text=True,
        env=os.environ | env,
        timeout=TIMEOUT,
        check=False,
    )
    killing = fault.get("fault") in ("kill", "tear")
    assert_clean(0 if killing else done.returncode, done.stderr)
    return Run(done.returncode, done.stdout, done.stderr, read_journal(journal))


def record_with_fault(muxer, after, first=0, **fault):
    """The sink gathers writes by the clock, so a run may end before its fault. It is then
    repeated with an earlier one."""
    for position in range(after, first - 1, -1):
        for path in PATHS.values():
            path.unlink(missing_ok=True)
        run = record(muxer, after=position, **fault)
        if run.struck:
            return run
    pytest.fail(f"the fault never struck: {run.stderr}")


def verify_all(paths, *options):
    reports = verify_many("--backend", "cpu", *options, *paths)
    assert [report["path"] for report in reports] == list(map(str, paths))
    return reports


def receipts_in(output):
    """(kind, receipt) for each that the sink posted. That of the seal comes last."""
    kinds = ("segment", "rewrite", "seal")
    return [(kind, message["receipt"]) for kind in kinds for message in messages(output, kind)]


def assert_covers(report, segments):
    """These segment lines are checked and whole, but for the ranges of one patch in flight."""
    end = sum(segment["size"] for segment in segments)
    patched = [span for span in report["not_covered"] if span["kind"] == "rewriting"]
    others = [span for span in report["not_covered"] if span not in patched]
    assert report["segments"] >= len(segments), report
    assert report["intact_segments"] == report["segments"] - bool(patched), report
    assert all(span["kind"] == "unlisted" and span["offset"] >= end for span in others), report
