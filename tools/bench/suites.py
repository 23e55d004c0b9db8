"""The speed of each part of TreeKeccak by itself."""

import datetime
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import Figure, Program, Usage, figure, race

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))

from reference.tree import Tree

MIB = 1 << 20
FRAME_SIZE = 3840 * 2160 * 3 // 2
FULL_HD = "width=1920,height=1080"
CAPS_4K = "video/x-raw,format=NV12,width=3840,height=2160,framerate=60/1"


def launch(id: str, work: str, pipeline: str) -> Program:
    return Program(id, work, ["gst-launch-1.0", "-q", *pipeline.split()])


def installed(programs: list[Program]) -> list[Program]:
    return [program for program in programs if shutil.which(str(program.argv[0]))]


def seconds(usage: Usage) -> float:
    return usage.seconds


class Bench:
    """Each suite is a method that yields figures. Its files are in the working folder."""

    def __init__(self, build: Path, runs: int, shrink: int) -> None:
        self.tools = build / "tools"
        self.command = self.tools / "treekeccak"
        self.runs = runs
        self.shrink = shrink
        self.info = json.loads(self.output(self.command, "info", "--json"))
        self.kernels = [name for name in self.info["cpu"]["kernels"] if name != "portable"]
        self.has_gpu = bool(self.info["devices"])

    def output(self, *argv: object) -> str:
        return Program("", "", argv).run().output

    def random_file(self, size: int) -> Path:
        path, size = Path(f"random-{size}"), size // self.shrink
        block = random.Random(size).randbytes(min(size, 64 * MIB + 1))
        with path.open("wb") as file:
            for done in range(0, size, len(block)):
                file.write(memoryview(block)[: size - done])
            file.flush()
            os.fsync(file.fileno())
        return path

    def sums(self, prefix: str, path: Path, tree: str, cores: int | None) -> list[Program]:
        """`sum` with each vector kernel, each held to the portable one."""
        argv = [self.command, "sum", "--backend", "cpu", "--tree", tree, path]

        def with_kernel(name: str, cores: int | None) -> Program:
            work = f"treekeccak sum, {tree}, {name}"
            return Program(f"{prefix}-{name}", work, argv, {"TREEKECCAK_CPU_KERNEL": name}, cores)

        expected = with_kernel("portable", None).run().output
        if any(with_kernel(name, None).run().output != expected for name in self.kernels):
            sys.exit(f"The kernels disagree on {tree}")
        return [with_kernel(name, cores) for name in self.kernels]

    def race_over(self, path: Path, programs: list[Program]) -> list[Figure]:
        size = path.stat().st_size
        figures = race(installed(programs), self.runs, "GB/s", lambda it: size / it.seconds / 1e9)
        path.unlink()
        return figures

    def json_lines(self, *argv: object) -> Iterator[Figure]:
        lines = self.output(*argv).splitlines()
        return (json.loads(line) for line in lines if line.startswith("{"))

    def library(self) -> Iterator[Figure]:
        size = max(1024 // self.shrink, 32)
        yield from self.json_lines(
            self.command, "bench", "--json", f"--runs={self.runs}", f"--size={size}M"
        )

    def element(self) -> Iterator[Figure]:
        backend = "cuda" if self.has_gpu else "cpu"
        yield from self.json_lines(self.tools / "element-bench", backend, self.runs)

    def one_core(self) -> Iterator[Figure]:
        path = self.random_file(32 * FRAME_SIZE)
        if Tree.parse("shake256").digest(path.read_bytes()) not in self.output(
            self.command, "sum", path
        ):
            sys.exit("The command disagrees with the Python reference")

        frames = "-f rawvideo -pix_fmt nv12 -s 3840x2160"
        framehash = f"ffmpeg -v error {frames} -i {path} -c copy -f framehash -"
        peers = {
            "sha3-256": ("openssl dgst -sha3-256", f"openssl dgst -sha3-256 {path}"),
            "sha256": ("openssl dgst -sha256", f"openssl dgst -sha256 {path}"),
            "framehash": ("ffmpeg -f framehash", framehash),
            "b3sum": ("b3sum", f"b3sum {path}"),
        }
        programs = self.sums("one-core", path, "shake256", 1)
        programs += self.sums("one-core-turbo", path, "turboshake128", 1)[:1]
        for id, (work, line) in peers.items():
            programs.append(Program(f"one-core-{id}", work, line.split(), cores=1))
        yield from self.race_over(path, programs)

    def all_cores(self) -> Iterator[Figure]:
        path = self.random_file(4096 * MIB)
        programs = self.sums("all-cores", path, "turboshake128", None)
        programs.append(Program("all-cores-b3sum", "b3sum", ["b3sum", path]))

        hidden = {"LD_PRELOAD": str(self.tools / "hide-avx512.so")}
        if "avx512" in self.kernels and not subprocess.run(["true"], env=hidden).returncode:
            programs.append(Program("all-cores-b3sum-avx2", "b3sum, avx2", ["b3sum", path], hidden))
        yield from self.race_over(path, programs)

    def verify(self) -> Iterator[Figure]:
        path, tiny = self.random_file(2 * 10**9), self.random_file(500_000)
        self.output(self.command, "seal", "--force", "--segment-size=500000", path, tiny)

        def ours(id: str, job: str, backend: str, file: Path, cores: int | None = None) -> Program:
            work = f"treekeccak {job} --backend {backend}, {file.stat().st_size:,} bytes"
            return Program(id, work, [self.command, job, "--backend", backend, file], cores=cores)

        sha256 = ["openssl", "dgst", "-sha256", path]
        programs = [
            ours("verify-cpu", "verify", "cpu", path),
            ours("verify-sum", "sum", "cpu", path),
            ours("verify-two-cores", "verify", "cpu", path, 2),
            Program("verify-sha256", "openssl dgst -sha256", sha256, cores=2),
        ]
        if self.has_gpu:
            programs.append(ours("verify-cuda", "verify", "cuda", path))
            programs.append(ours("verify-cuda-start", "verify", "cuda", tiny))
        yield from race(installed(programs), self.runs, "s", seconds)
        path.unlink()

    def encode(self, frames: int) -> Path:
        """H.264 at 2 Mbit/s, which makes segments of about 500 KB."""
        path = Path(f"h264-{frames}.mkv")
        if not path.exists():
            launch("", "", f"""
                videotestsrc pattern=snow num-buffers={frames // self.shrink}
                ! video/x-raw,format=I420,width=160,height=120,framerate=30/1
                ! x264enc speed-preset=ultrafast bitrate=2000 key-int-max=60
                ! matroskamux ! filesink location={path}""").run()  # fmt: skip
        return path

    def remux(self, id: str, frames: int, sink: str) -> Program:
        source = f"filesrc location={self.encode(frames)} ! matroskademux ! matroskamux"
        return launch(id, sink, f"{source} ! {sink} location={id}.mkv")

    def record(self) -> Iterator[Figure]:
        megabytes = self.encode(36000).stat().st_size / 1e6
        programs = [
            self.remux("record-filesink", 36000, "filesink"),
            self.remux("record-cpu", 36000, "treekeccaksink backend=cpu"),
        ]
        yield from race(programs, self.runs, "ms/MB", lambda it: 1e3 * it.cpu_seconds / megabytes)
        self.output(self.command, "verify", "record-cpu.mkv")

    def memory(self) -> Iterator[Figure]:
        sink = "treekeccaksink backend=cpu"
        for times in (1, 10):
            count = max(times * 400 // self.shrink, 1)
            flood = f"fakesrc sizetype=fixed sizemax={MIB} filltype=zero num-buffers={count}"
            video = f"videotestsrc pattern=black num-buffers={count // 10 + 1} ! {CAPS_4K}"
            for program in (
                self.remux("h264", times * 3600, sink),
                launch("flood", "bytes as fast as they come", f"{flood} ! {sink} location=flood"),
                launch("4k", "4K frames", f"{video} ! {sink}"),
            ):
                work = f"{program.work}, length {times}"
                yield figure(
                    f"memory-{program.id}-{times}", work, "MiB", [program.watch().host_memory]
                )

    def consult(self, name: str, size: str, kbits: int, seconds: int) -> Path:
        """H.264 and Opus. One stretch of ten seconds is encoded, and then repeated."""
        stretch, path = Path(f"{name}-stretch.mkv"), Path(f"{name}.mkv")
        launch("", "", f"""
            videotestsrc pattern=snow num-buffers=300
            ! video/x-raw,format=I420,width=480,height=270,framerate=30/1 ! videoscale
            ! video/x-raw,{size} ! x264enc speed-preset=ultrafast bitrate={kbits} key-int-max=60
            ! queue ! matroskamux name=mux ! filesink location={stretch}
            audiotestsrc wave=pink-noise num-buffers=499 samplesperbuffer=960 ! opusenc
            ! queue max-size-time=0 ! mux.""").run()  # fmt: skip
        repeats = max(seconds // 10 // self.shrink - 1, 0)
        if repeats == 0:
            return stretch
        self.output(
            *f"ffmpeg -v error -y -stream_loop {repeats} -i {stretch} -c copy {path}".split()
        )
        return path

    def filter(self) -> Iterator[Figure]:
        path = self.consult("filter", FULL_HD, 8000, 10)
        yield from self.json_lines(self.tools / "filter-bench", path)

    def frames(self) -> Iterator[Figure]:
        if not shutil.which("ffmpeg"):
            return
        for name, size, kbits in (("1080p", FULL_HD, 8000), ("360p", "width=640,height=360", 500)):
            path = self.consult(name, size, kbits, 600)
            self.output(self.command, "seal", "--frames", "--force", path)
            about = f"{path.stat().st_size:,} bytes"
            ours = [self.command, "verify", "--backend", "cpu", path]
            peer = f"ffmpeg -v error -i {path} -map 0 -c copy -f framehash -".split()
            programs = [
                Program(f"frames-{name}", f"treekeccak verify, {about}", ours),
                Program(f"frames-{name}-one-core", f"the same on one core, {about}", ours, cores=1),
                Program(f"frames-{name}-framehash", f"ffmpeg -f framehash, {about}", peer),
            ]
            yield from race(programs, self.runs, "s", seconds)
            path.unlink()

    def describe_host(self) -> dict[str, object]:
        models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        versions = {
            "openssl": "version",
            "b3sum": "--version",
            "ffmpeg": "-version",
            "gst-launch-1.0": "--gst-version",
        }
        return {
            "date": datetime.date.today().isoformat(),
            "cpu": models[0] if models else "unknown",
            "cores": self.info["cpu"]["threads"],
            "gpus": self.info["devices"],
            "kernel": os.uname().release,
            "programs": [
                " ".join(self.output(name, flag).split()[: 5 if "gst" in name else 3])
                for name, flag in versions.items()
                if shutil.which(name)
            ],
        }
