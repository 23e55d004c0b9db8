"""Checks one group of files. It is sent to the workers, and so imports no other file of the sample.

`verify` is given a folder of links, laid out like the tree but with that group alone in it. So the
command applies its own rules for folders, and none of them has to be repeated here.
"""

import json
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from distributed import get_worker

Report = dict[str, Any]

EXIT_STATUS = {"modified": 1, "unreadable": 2, "incomplete": 3, "intact": 0}  # the worst first
NO_MANIFEST = "There is no manifest in "
NULL_KEYS = (
    "manifest recording created tree covers set part top receipt ending excerpt size checked clip "
    "expected signed stamped follows clock sha256 embedded"
)
LIST_KEYS = (
    "signers trusted timestamps faults notes parts left_open damaged not_covered not_vouched gaps "
    "fields markers required certificates notices"
)


def exit_status(verdicts: Iterable[str]) -> int:
    return EXIT_STATUS[min(verdicts, key=list(EXIT_STATUS).index)]


def printable(text: str) -> str:
    """As in the command's JSON, U+FFFD stands for each byte that is not UTF-8."""
    return re.sub("[\udc80-\udcff]", "\ufffd", text)


def unreadable(path: str, error: str) -> Report:
    """A report with all the keys that the command's have."""
    return {
        "path": printable(path),
        "verdict": "unreadable",
        "content": "unreadable",
        "error": printable(error),
        "sealed_later": False,
        "segments": 0,
        "intact_segments": 0,
        **dict.fromkeys(NULL_KEYS.split()),
        **{key: [] for key in LIST_KEYS.split()},
    }


def link(files: list[str], mirror: str) -> None:
    """All folders come first, so that nothing is ever made through a link, in the archive."""
    for path in files:
        os.makedirs(mirror + os.path.dirname(path), exist_ok=True)
    for path in files:
        if not os.path.lexists(mirror + path):
            os.symlink(path, mirror + path)


def run(argv: list[str], timeout: float | None) -> subprocess.CompletedProcess[bytes]:
    """subprocess.run() waits for what it has killed, which a stuck read can keep alive for ever."""
    pipe = subprocess.PIPE
    process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe)
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        process.kill()
        threading.Thread(target=process.communicate, daemon=True).start()
        raise TimeoutError(f"Not checked: {argv[0]} was killed after {timeout} s") from None
    return subprocess.CompletedProcess(argv, process.returncode, stdout, stderr)


@dataclass(frozen=True)
class Checker:
    argv: list[str]  # all but the path
    root: str  # the tree's real path
    tree: str  # its name in reports
    # Left out of the fingerprint, so that an audit which resumes with more time keeps its results.
    timeout: int | None = field(repr=False)

    def name(self, path: str) -> str:
        if path == self.root:
            return self.tree
        return os.path.join(self.tree, os.path.relpath(path, self.root))

    def fail(self, files: list[str], error: str) -> list[Report]:
        named = (path for path in files if not path.endswith((".frames.tkm", ".values")))
        paths = {path.removesuffix(".tkm") for path in named}
        return [unreadable(self.name(path), error) for path in sorted(paths or files)]

    def check(self, files: list[str]) -> list[Report]:
        """Raises an exception unless the command ran to its end."""
        with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as mirror:
            link(files, mirror)
            view = mirror + self.root
            done = run([*self.argv, view], self.timeout)

        try:
            reports = [self.rename(json.loads(line), view) for line in done.stdout.splitlines()]
            finished = done.returncode == exit_status(report["verdict"] for report in reports)
        except (ValueError, KeyError, TypeError):
            finished = False
        if not finished:
            said = self.rename(done.stderr.decode(errors="replace").strip()[-500:], view)
            raise RuntimeError(f"{self.argv[0]} broke off with status {done.returncode}. {said}")

        if any(path.endswith((".tkm", ".tks")) for path in files):
            return reports
        # A note beside the recordings is no finding, though a folder of nothing else would be.
        return [report for report in reports if not str(report["error"]).startswith(NO_MANIFEST)]

    def rename(self, value: Any, view: str) -> Any:
        """Puts the tree's name for that of the links, in paths and in sentences."""
        if isinstance(value, dict):
            return {key: self.rename(each, view) for key, each in value.items()}
        if isinstance(value, list):
            return [self.rename(each, view) for each in value]
        if isinstance(value, str):
            old, new = printable(view), printable(self.tree)
            return value.replace(os.path.join(old, ""), os.path.join(new, "")).replace(old, new)
        return value
