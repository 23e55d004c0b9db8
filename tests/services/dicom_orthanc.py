"""Runs Orthanc, which listens on every address, in a network that has only loopback."""

import contextlib
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import run, wait_until

ADDRESS = "http://localhost:8042"
IS_ROOT = os.geteuid() == 0
PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"


def find(name, path=PATH):
    return shutil.which(name, path=path) or pytest.skip(f"this host lacks {name}")


@dataclass
class Orthanc:
    curl: list[str]  # the command that runs it in the server's network

    def ask(self, path, *options):
        done = run([*self.curl, "-fsS", *options, ADDRESS + path])
        assert done.returncode == 0, done.stderr
        return done.stdout

    def store(self, path):
        """Returns the server's ids of the instance and its parents."""
        return json.loads(self.ask("/instances", "--data-binary", f"@{path}"))

    def fetch(self, path, request=None):
        self.ask(path, "-o", "fetched.dcm", *["-d", json.dumps(request)] * (request is not None))
        return Path("fetched.dcm")


@contextlib.contextmanager
def serving(folder):
    servers = os.environ.get("TREEKECCAK_SERVERS")
    program = find("Orthanc", f"{servers}/usr/sbin" if servers else PATH)
    for name in ("curl", "nsenter"):
        find(name)
    unshare, ip = [find("unshare"), "-n" if IS_ROOT else "-rn"], find("ip")
    if run([*unshare, ip, "link", "set", "lo", "up"]).returncode != 0:
        pytest.skip("this host allows no network namespace, which Orthanc needs")

    settings = dict.fromkeys(["StorageDirectory", "IndexDirectory"], str(folder / "storage"))
    off = "DicomServerEnabled RemoteAccessAllowed AuthenticationEnabled SyncStorageArea"
    config, log = folder / "orthanc.json", folder / "orthanc.log"
    config.write_text(json.dumps(settings | dict.fromkeys(off.split(), False) | {"HttpPort": 8042}))
    argv = [*unshare, "sh", "-c", '"$0" link set lo up && exec "$@"', ip, program, config]
    with log.open("wb") as output, subprocess.Popen(argv, stdout=output, stderr=output) as server:
        try:
            # Until it has started, the process may still be in the host's network.
            wait_until(lambda: "Orthanc has started" in log.read_text(), server, log.read_text)
            user = [] if IS_ROOT else ["-U", "--preserve-credentials"]
            yield Orthanc(
                ["nsenter", "-t", str(server.pid), *user, "-n", "curl", "--noproxy", "localhost"]
            )
        finally:
            server.kill()
