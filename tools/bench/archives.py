"""Archives that are not on this disk, or not for one machine."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from carried import Carried
from loads import OUT, empty_out
from suites import seconds
from timing import Figure, Program, figure, race

ROOT = Path(__file__).resolve().parents[2]


class Archives(Carried):
    def remote(self) -> Iterator[Figure]:
        """A signed-for object of 2 GB in MinIO on loopback, which shares the cores."""
        minio = shutil.which("minio", path=f"{ROOT}/build-servers/minio/bin:{os.environ['PATH']}")
        if not minio:
            return
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        url, path = f"http://{address}", self.random_file(2 * 10**9)
        own = {"MINIO_ROOT_USER": "bench", "MINIO_ROOT_PASSWORD": "benchmark", "HOME": os.getcwd()}
        own |= dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
        env = {"AWS_ENDPOINT_URL_S3": url, "no_proxy": "*"}
        env |= {"AWS_ACCESS_KEY_ID": "bench", "AWS_SECRET_ACCESS_KEY": "benchmark"}
        curl = [
            "curl",
            "-sSf",
            "--noproxy",
            "*",
            "--aws-sigv4",
            "aws:amz:us-east-1:s3",
            "-u",
            "bench:benchmark",
        ]
        unsigned = ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]

        self.output(self.command, "seal", "--segment-size=2M", path)
        with subprocess.Popen(
            [minio, "server", "--quiet", "--address", address, "s3"], env=own
        ) as server:
            try:
                time.sleep(2)
                self.output(*curl, "--retry", "9", "--retry-all-errors", "-XPUT", f"{url}/archive")
                for name in (path, f"{path}.tkm"):
                    self.output(*curl, *unsigned, "-T", name, f"{url}/archive/")
                os.sync()
                verify = [self.command, "verify", "--backend=cpu"]
                programs = [
                    Program("remote", "verify s3://", [*verify, f"s3://archive/{path}"], env),
                    Program(
                        "remote-curl", "curl", [*curl, "-o", os.devnull, f"{url}/archive/{path}"]
                    ),
                    Program("remote-local", "verify", [*verify, path]),
                ]
                os.environ.update(env)
                yield figure(
                    "remote-memory", "verify s3://", "MiB", [programs[0].watch().host_memory]
                )
                yield from self.race_over(path, programs)
            finally:
                server.kill()

    def audit(self) -> Iterator[Figure]:
        empty_out()
        paths = [OUT / f"{number}.png" for number in range(3000 // self.shrink)]
        for path in paths:
            path.write_bytes(b"ab")
        self.output(self.command, "seal", *paths)
        sample = [ROOT / "samples/audit/audit.py", "--command", self.command, OUT, "summary"]
        programs = [
            Program("audit", f"{len(paths)} files, 2 workers", sample),
            Program("audit-verify", "verify", [self.command, "verify", OUT]),
        ]
        yield from race(programs, self.runs, "s", seconds, warm_ups=0)
