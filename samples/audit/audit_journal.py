"""The results so far of an audit: a line of JSON for each group of files, under its fingerprint."""

import contextlib
import fcntl
import json
import os
from typing import BinaryIO

from audit_task import Report


class Journal:
    """Only the lines' offsets are held in memory. A line that a crash loses is worked out again."""

    def __init__(self, file: BinaryIO) -> None:
        """`file` is open to read and append."""
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RuntimeError(f'Another audit is using "{file.name}"') from None
        self.file = file
        self.offsets: dict[str, int] = {}

        end = file.seek(0)
        for line in file:
            if not line.endswith(b"\n"):
                break
            with contextlib.suppress(ValueError, KeyError, TypeError):
                key, reports = json.loads(line)
                # What could not be read may be readable now.
                if not any(report["error"] for report in reports):
                    self.offsets[key] = end
            end += len(line)
        file.truncate(end)

    def __contains__(self, key: str) -> bool:
        return key in self.offsets

    def __getitem__(self, key: str) -> list[Report]:
        self.file.seek(self.offsets[key])
        reports: list[Report] = json.loads(self.file.readline())[1]
        return reports

    def __setitem__(self, key: str, reports: list[Report]) -> None:
        self.offsets[key] = self.file.seek(0, os.SEEK_END)
        self.file.write(json.dumps([key, reports]).encode() + b"\n")
        self.file.flush()
