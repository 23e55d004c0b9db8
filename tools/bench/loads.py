"""Whole loads as users have them, from launch to exit, each beside its peer."""

import os
import random
import re
import resource
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from suites import CAPS_4K, FRAME_SIZE, Bench, installed, launch, seconds
from timing import Figure, Program, figure, race

OUT = Path("out")
CONSULT_SECONDS = 12
SEGMENT_SECONDS = 2
KEYS = {
    "ed25519": ("ED25519", "ed25519"),
    "p256": ("EC -pkeyopt ec_paramgen_curve:P-256", "ecdsap256"),
    "p384": ("EC -pkeyopt ec_paramgen_curve:P-384", "ecdsap384"),
    **{f"rsa{n}": (f"RSA -pkeyopt rsa_keygen_bits:{n}", f"rsa{n}") for n in (2048, 3072, 4096)},
}


def empty_out() -> None:
    """No run pays for what the one before has left unwritten."""
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    os.sync()


class Loads(Bench):
    def backends(self) -> list[str]:
        return ["cpu", "auto"] if self.has_gpu else ["cpu"]

    def sinks(self, properties: str = "") -> dict[str, str]:
        ours = {name: f"treekeccaksink backend={name} {properties}" for name in self.backends()}
        return {"filesink": "filesink"} | {name: sink.strip() for name, sink in ours.items()}

    def record_to_out(self, id: str, sources: list[str]) -> Iterator[Figure]:
        """One process for all sources. Either nobody syncs, or all is on the disk at the exit."""
        paths = [OUT / f"{number}.bin" for number in range(len(sources))]
        for kind, properties in (("unsynced", "durable=false"), ("synced", "")):
            programs = []
            for name, sink in self.sinks(properties).items():
                pairs = zip(sources, paths, strict=True)
                pipeline = " ".join(f"{source} ! {sink} location={path}" for source, path in pairs)
                program = launch(f"{id}-{kind}-{name}", sink, pipeline)
                if (kind, name) == ("synced", "filesink"):
                    line = f"{shlex.join(map(str, program.argv))} && sync --file-system {OUT}"
                    program = Program(program.id, "filesink, then sync", ["sh", "-c", line])
                programs.append(replace(program, prepare=empty_out))
            yield from race(programs, self.runs, "s", seconds)
            self.output(self.command, "verify", OUT)
        empty_out()

    def recordings(self) -> Iterator[Figure]:
        """Two minutes of H.264 at 2 Mbit/s, as fast as they go."""
        source = f"filesrc location={self.encode(3600)} ! matroskademux ! matroskamux"
        for count in (1, 64):
            yield from self.record_to_out(f"recordings-{count}", count * [source])

    def consults(self) -> Iterator[Figure]:
        """Live and signed, at 2 Mbit/s in 30 buffers a second."""
        count, most_files = 1000 // self.shrink, resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self.output(self.command, "keygen", "clinic")
        source = (
            "fakesrc sizetype=fixed sizemax=8333 filltype=zero datarate=250000 format=time "
            f"sync=true num-buffers={30 * CONSULT_SECONDS}"
        )
        for name, sink in self.sinks("key=clinic.pem").items():
            id, work = f"consults-{name}", f"{count} for {CONSULT_SECONDS} s, {sink}"
            pipelines = [f"{source} ! {sink} location={OUT}/{n}.bin" for n in range(count)]
            crowd = Program(id, work, [self.tools / "crowd-bench", *pipelines], prepare=empty_out)
            peaks = crowd.watch(self.has_gpu)
            if name != "filesink":
                self.output(self.command, "verify", OUT)
            yield figure(f"{id}-time", work, "CPU s", [peaks.cpu_seconds])
            yield figure(f"{id}-host", work, "MiB", [peaks.host_memory])
            yield figure(f"{id}-gpu", work, "MiB", [peaks.gpu_memory])

    def keys(self) -> Iterator[Figure]:
        """A consult has a signed segment every 2 s. Its signing is the time that a key adds."""
        count, path = max(4000 // self.shrink, 50), Path("segments.bin")
        path.write_bytes(bytes(1024 * count))
        seal = [self.command, "seal", "--force", "--threads=1", "--segment-size=1K", path]
        programs = [Program("keys-none", "no key", seal)]
        for name, (kind, _) in KEYS.items():
            self.output("openssl", "genpkey", "-quiet", "-algorithm", *kind.split(), "-out", name)
            programs.append(Program(f"keys-{name}", name, [*seal, "--key", name]))
        plain, *signed = race(programs, self.runs, "CPU s", lambda usage: usage.cpu_seconds)
        self.output(self.command, "verify", path)

        for (name, (_, peer)), each in zip(KEYS.items(), signed, strict=True):
            costs = (
                max(each[which] - plain["median"], 1e-6) for which in ("median", "least", "most")
            )
            rates = [SEGMENT_SECONDS * count / cost for cost in costs]
            yield figure(f"keys-{name}", name, "consults", rates) | {"runs": self.runs}
            table = self.output("openssl", "speed", "-mr", "-seconds", "1", peer)
            rate = float(re.findall(r"(?m)^\+F.*?:(\d+\.\d+)", table)[0])
            yield figure(
                f"keys-{name}-openssl", "openssl speed", "consults", [SEGMENT_SECONDS * rate]
            )

    def raw_file(self) -> Iterator[Figure]:
        frames = 5 * 10**9 // FRAME_SIZE // self.shrink
        source = f"videotestsrc pattern=black num-buffers={frames} ! {CAPS_4K} ! queue"
        yield from self.record_to_out("raw", [source])

    def long_recording(self) -> Iterator[Figure]:
        path = self.random_file(17 * 10**9)
        self.output(self.command, "seal", "--segment-size=2M", path)
        turbo = ["--manifest", "turbo.tkm", path]
        self.output(self.command, "seal", "--segment-size=2M", "--tree=turboshake128", *turbo)

        def ours(id: str, backend: str, *words: object, cores: int | None = None) -> Program:
            work = f"treekeccak verify --backend {backend}, {path.stat().st_size:,} bytes"
            argv = [self.command, "verify", "--backend", backend, *words]
            return Program(f"long-{id}{backend}", work, argv, cores=cores)

        programs = [ours("", name, path) for name in self.backends() + ["cuda"] * self.has_gpu]
        programs += [
            ours("turbo-", "auto", *turbo),
            Program("long-b3sum", "b3sum", ["b3sum", path]),
        ]
        programs += [ours("four-cores-", name, path, cores=4) for name in self.backends()]
        programs.append(Program("long-four-cores-b3sum", "b3sum", ["b3sum", path], cores=4))
        yield from race(installed(programs), self.runs, "s", seconds)
        path.unlink()

    def images(self) -> Iterator[Figure]:
        empty_out()
        paths = [OUT / f"{n}.png" for n in range(8192 // self.shrink)]
        block = random.Random(0).randbytes(512_000 + len(paths))
        for n, path in enumerate(paths):
            path.write_bytes(block[n : n + 512_000])

        def unseal() -> None:
            for manifest in OUT.glob("*.tkm"):
                manifest.unlink()
            os.sync()

        def ours(job: str, *files: Path) -> Program:
            work = f"treekeccak {job}, {len(paths)} files of 512 KB"
            return Program(f"images-{job}", work, [self.command, job, *files])

        programs = [ours("seal", *paths), ours("verify", OUT), ours("sum", *paths)]
        programs[0].prepare = unseal
        programs.append(Program("images-b3sum", "b3sum", ["b3sum", *paths]))
        yield from race(installed(programs), self.runs, "s", seconds)
        empty_out()
