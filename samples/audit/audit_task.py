"""Checks groups of files. It is sent to the workers, and so imports no other file of the sample.

`verify` is given a folder of links, laid out like the tree but with that group alone in it. So the
command applies its own rules for folders, and none of them has to be repeated here. Objects in S3
cannot be linked to, so those are named one by one.
"""

import contextlib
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
MEDIA = re.compile(
    r"(?i)\.(3gp|aac|aiff?|asf|avi|caf|flac|flv|h26[45]|ivf|m2ts|m4[avs]|mj2|mjpe?g|mk[av]|mov|"
    r"mp[234g]|mpeg|mts|mxf|nut|og[agv]|opus|ts|wav|webm|wmv|y4m|yuv)\Z"
)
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


def name_objects(urls: list[str]) -> list[str]:
    """A manifest stands for its recording, and one of frames for all media of its name."""
    manifests = [url for url in urls if url.endswith(".tkm")]
    has_frames = any(url.endswith(".frames.tkm") for url in manifests)
    return manifests + [
        url
        for url in urls
        if not url.endswith((".tkm", ".tkm.values"))
        and f"{url}.tkm" not in manifests
        and not (has_frames and MEDIA.search(url))
    ]


@dataclass(frozen=True)
class Checker:
    argv: list[str]  # all but the path
    root: str  # the tree's real path, or a prefix in S3
    tree: str  # its name in reports
    # Left out of the fingerprint, so that an audit which resumes with more time keeps its results.
    timeout: int | None = field(repr=False)

    @property
    def is_remote(self) -> bool:
        return self.root.startswith("s3://")

    def name(self, path: str) -> str:
        if path == self.root or self.is_remote:
            return path if self.is_remote else self.tree
        return os.path.join(self.tree, os.path.relpath(path, self.root))

    def fail(self, files: list[str], error: str) -> list[Report]:
        named = (path for path in files if not path.endswith((".frames.tkm", ".values")))
        paths = {path.removesuffix(".tkm") for path in named}
        return [unreadable(self.name(path), error) for path in sorted(paths or files)]

    def check(self, groups: list[list[str]]) -> list[list[Report]]:
        """The reports of each group, from one run. Raises an exception if that broke off."""
        return self.check_objects(groups) if self.is_remote else self.check_files(groups)

    def check_files(self, groups: list[list[str]]) -> list[list[Report]]:
        found: list[list[Report]] = [[] for _ in groups]
        with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as mirror:
            views = [f"{mirror}/{number}{self.root}" for number in range(len(groups))]
            for number, files in enumerate(groups):
                link(files, f"{mirror}/{number}")
            for report in self.verify(views):
                number = int(report["path"].removeprefix(printable(mirror)).split("/")[1])
                # A note beside the recordings is no finding, though a folder of nothing else is.
                if not str(report["error"]).startswith(NO_MANIFEST) or any(
                    path.endswith((".tkm", ".tks")) for path in groups[number]
                ):
                    found[number].append(self.rename(report, views[number]))
        return found

    def check_objects(self, groups: list[list[str]]) -> list[list[Report]]:
        found: list[list[Report]] = [[] for _ in groups]
        owners = {
            name.rstrip("/"): number
            for number, urls in enumerate(groups)
            for url in urls
            for name in (url, url.removesuffix(".tkm"))
        }
        named = [url for urls in groups for url in name_objects(urls)]
        for report in self.verify(named) if named else []:
            path = owner = report["path"]
            while owner not in owners and owner:
                owner = owner.rpartition("/")[0]
            is_note = str(report["error"]).startswith("There is no manifest at ")
            if not is_note or MEDIA.search(path):
                found[owners[owner]].append(report)
        return found

    def verify(self, paths: list[str]) -> list[Report]:
        done = run([*self.argv, *paths], self.timeout)
        with contextlib.suppress(ValueError, KeyError, TypeError):
            reports = [json.loads(line) for line in done.stdout.splitlines()]
            if done.returncode == exit_status(report["verdict"] for report in reports):
                return reports
        said = done.stderr.decode(errors="replace").strip()[-500:]
        said = said if self.is_remote else self.rename(said, paths[0])
        raise RuntimeError(f"{self.argv[0]} broke off with status {done.returncode}. {said}")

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
