"""Runs whole programs in turns, so that a machine's moods touch each of them alike."""

import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Figure = dict[str, Any]


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float
    output: str


@dataclass
class Peaks:
    cpu_seconds: float
    host_memory: float = 0  # in MiB
    gpu_memory: float = 0


def require_success(process: subprocess.Popen[bytes], wait_status: int) -> None:
    process.returncode = os.waitstatus_to_exitcode(wait_status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)


def gpu_memory_in_use() -> int:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(query).split())) if shutil.which(query[0]) else 0


@dataclass
class Program:
    id: str
    work: str
    argv: Sequence[object]
    env: dict[str, str] = field(default_factory=dict)
    cores: int | None = None
    prepare: Callable[[], object] = lambda: None  # before each run, and not timed

    def watch(self, with_gpu: bool = False) -> Peaks:
        """Looks on from outside, since a child's ru_maxrss starts at its parent's."""
        peaks, others = Peaks(0), gpu_memory_in_use() if with_gpu else 0
        self.prepare()
        process = subprocess.Popen([str(word) for word in self.argv])
        while (ended := os.wait4(process.pid, os.WNOHANG))[0] == 0:
            status = Path(f"/proc/{process.pid}/status").read_text()
            for kib in re.findall(r"VmHWM:\s*(\d+)", status):
                peaks.host_memory = max(peaks.host_memory, int(kib) / 1024)
            if with_gpu:
                peaks.gpu_memory = max(peaks.gpu_memory, gpu_memory_in_use() - others)
            time.sleep(0.5 if with_gpu else 0.002)

        require_success(process, ended[1])
        peaks.cpu_seconds = ended[2].ru_utime + ended[2].ru_stime
        return peaks

    def run(self) -> Usage:
        """Runs it to its end, which must be a success."""
        self.prepare()
        allowed = sorted(os.sched_getaffinity(0))
        with tempfile.TemporaryFile("w+") as output:
            os.sched_setaffinity(0, allowed[: self.cores])
            start = time.perf_counter()
            process = subprocess.Popen(
                [str(word) for word in self.argv], env=os.environ | self.env, stdout=output
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            os.sched_setaffinity(0, allowed)

            require_success(process, status)
            output.seek(0)
            return Usage(seconds, usage.ru_utime + usage.ru_stime, output.read())


def figure(id: str, work: str, unit: str, values: Sequence[float]) -> Figure:
    """The same record as `treekeccak bench --json` prints."""
    summary = {"median": statistics.median(values), "least": min(values), "most": max(values)}
    rounded = {name: float(f"{value:.4g}") for name, value in summary.items()}
    return {"id": id, "work": work, "unit": unit, **rounded, "runs": len(values)}


def race(
    programs: Sequence[Program],
    runs: int,
    unit: str,
    read: Callable[[Usage], float],
    warm_ups: int = 1,
) -> list[Figure]:
    rounds = [[read(each.run()) for each in programs] for _ in range(warm_ups + runs)][warm_ups:]
    columns = zip(programs, zip(*rounds, strict=True), strict=True)
    return [figure(program.id, program.work, unit, values) for program, values in columns]
