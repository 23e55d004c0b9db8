"""What it costs that proof travels: the check in a browser, and records in a stream."""

import contextlib
import re
import shutil
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loads import KEYS, Loads
from timing import Figure, Program, figure

CALL_SECONDS, CALL_BITS = 60, 2_000_000
WAIT_FOR_VERDICT = """const [done] = arguments, verdict = document.getElementById("verdict");
    setInterval(() => verdict.hidden || done(verdict.className), 5);"""


def memory_of(pid: int) -> float:
    """Of a process and all below it, in MB, with what they share counted once."""
    with contextlib.suppress(OSError):
        own = re.findall(r"(?m)^Pss:\s*(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for each in lists for child in each.read_text().split()]
        return sum(map(int, own)) * 1024 / 1e6 + sum(map(memory_of, children))
    return 0


def open_chromium() -> Any:
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-background-networking"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    return webdriver.Chrome(service=service, options=options)


class Carried(Loads):
    def check_in(self, driver: Any, path: Path) -> float:
        """The seconds from the choice of the file to the verdict."""
        driver.get((self.tools / "web" / "treekeccak-verify.html").as_uri())
        driver.find_element("id", "manifest").send_keys(f"{path}.tkm")
        driver.find_element("id", "keys").send_keys(str(path.with_name("page.pub")))
        start = time.perf_counter()
        driver.find_element("id", "recording").send_keys(str(path))
        if (verdict := driver.execute_async_script(WAIT_FOR_VERDICT)) != "intact":
            raise RuntimeError(f"The page says {verdict}")
        return time.perf_counter() - start

    def page(self) -> Iterator[Figure]:
        """A signed file of 4 GB. Memory has a run of its own, since watching it takes time."""
        if not shutil.which("chromedriver"):
            return
        path = self.random_file(4 * 10**9).resolve()
        self.output(self.command, "keygen", "page")
        self.output(self.command, "seal", "--key=page.pem", "--segment-size=2M", path)
        verify = [self.command, "verify", "--backend=cpu", "--trust=page.pub", path]
        programs = [
            Program(f"page-command-{name}", "verify", verify, {"TREEKECCAK_CPU_KERNEL": name})
            for name in self.kernels
        ]

        with open_chromium() as driver:
            driver.set_script_timeout(600)
            driver.get((self.tools / "web" / "treekeccak-verify.html").as_uri())
            time.sleep(2)
            samples = [memory_of(driver.service.process.pid)]
            check = threading.Thread(target=self.check_in, args=(driver, path))
            check.start()
            while check.is_alive():
                samples.append(memory_of(driver.service.process.pid))
                time.sleep(0.05)
            rounds = [
                [self.check_in(driver, path), *(each.run().seconds for each in programs)]
                for _ in range(self.runs)
            ]

        yield figure("page-idle", "Chromium with the page open", "MB", samples[:1])
        yield figure("page-memory", "what the check adds", "MB", [max(samples) - samples[0]])
        ids = ["page", *(each.id for each in programs)]
        for id, values in zip(ids, zip(*rounds, strict=True), strict=True):
            yield figure(id, f"{path.stat().st_size:,} bytes", "s", values)
        path.unlink()

    def certify(self, name: str) -> None:
        """A root, an intermediate and a recorder with RSA keys. Its chain has the last two."""
        request = ["openssl", "req", "-x509", "-newkey", f"rsa:{name[3:]}", "-nodes"]
        for party, issuer in (("root", None), ("middle", "root"), ("ward", "middle")):
            files = ["-subj", f"/O=Hospital/CN={party}", "-keyout", f"{party}.pem"]
            signer = ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.pem"] if issuer else []
            leaf = ["-addext", "basicConstraints=CA:false"] * (party == "ward")
            self.output(
                "sh",
                "-c",
                '"$@" 2>log',
                "",
                *request,
                *files,
                *signer,
                *leaf,
                "-out",
                f"{party}.crt",
            )
        Path("chain.crt").write_text(Path("ward.crt").read_text() + Path("middle.crt").read_text())

    def in_stream(self) -> Iterator[Figure]:
        """The bytes that records add to a call with H.264 at 30 frames a second and Opus."""
        seconds = 10 * max(CALL_SECONDS // 10 // self.shrink, 1)
        source = self.consult("source", "width=640,height=360", CALL_BITS // 1000, CALL_SECONDS)

        def size_with(properties: str) -> int:
            pipeline = (
                f"treekeccak name=t {properties} matroskamux name=mux ! filesink location=call.mkv "
                f"filesrc location={source} ! matroskademux name=d "
                "d.video_0 ! queue ! t.sink_0 t.src_0 ! queue ! mux.video_0 "
                "d.audio_0 ! queue ! t.sink_1 t.src_1 ! queue ! mux.audio_0"
            )
            self.output("gst-launch-1.0", "-q", *pipeline.split())
            if properties:
                self.output(self.command, "verify", "call.mkv")
            return Path("call.mkv").stat().st_size

        plain = size_with("")
        for name in ("ed25519", "p256", "rsa2048", "rsa4096"):
            if name.startswith("rsa"):
                self.certify(name)
            else:
                kind = KEYS[name][0].split()
                self.output("openssl", "genpkey", "-algorithm", *kind, "-out", "ward.pem")
            key = "key=ward.pem" + " certificate=chain.crt" * name.startswith("rsa")
            share = 800 * (size_with(f"embed=true {key}") - plain) / seconds / CALL_BITS
            yield figure(f"in-stream-{name}", key, "%", [share])
