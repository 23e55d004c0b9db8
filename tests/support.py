"""Runs the built command and the GStreamer tools, and makes recordings to run them on."""

import base64
import contextlib
import functools
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from reference import verifier
from reference.manifest import Builder
from reference.sets import SET, SetBuilder

TESTS = Path(__file__).resolve().parent
VECTORS = TESTS / "vectors"
BUILD = Path(os.environ.get("TREEKECCAK_BUILD") or TESTS.parent / "build").resolve()
COMMAND = BUILD / "tools" / "treekeccak"
REQUIRE_GPU = os.environ.get("TREEKECCAK_REQUIRE_GPU") == "1"
NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}
TIMEOUT = 120
EXIT_STATUS = {"intact": 0, "modified": 1, "unreadable": 2, "incomplete": 3}
SANITIZER_REPORTS = ("ERROR: AddressSanitizer", "ERROR: LeakSanitizer", "runtime error:")

# Before a command, so that it cannot read every folder although the tests run as root.
AS_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)

APPLE_DOUBLE = bytes.fromhex("00051607 00020000") + bytes(18)

SEGMENT_SIZE = 1000
SEGMENT_US = 2_000_000

ILLEGAL_TREES = [
    "sha256",
    "sha256-h6-d4-b4352",
    "shake256-h0-d4-b4352",
    "shake256-h6-d3-b4352",
    "shake256-h1-d1-b4352",
    "shake256-h1-d32-b4352",
    "shake256-h19-d2-b136",
    "shake256-h5-d16-b136",
    "shake256-h64-d2-b136",
    "shake256-h4294967302-d4-b4352",
    "shake256-h6-d4-b0",
    "shake256-h6-d4-b4096",
    "shake256-h6-d4-b65552",
    "shake256-h6-d4",
    "shake256-h6-d4-b4352x",
]


def run(argv, *, env=None, stdin=b""):
    """Runs a program to its end. A crash or a sanitizer's report fails the test, whatever else."""
    done = subprocess.run(
        [str(word) for word in argv],
        input=stdin,
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=TIMEOUT,
        check=False,
    )
    done.stdout = done.stdout.decode(errors="surrogateescape")
    done.stderr = done.stderr.decode(errors="replace")
    assert_clean(done.returncode, done.stderr)
    return done


def assert_clean(status, stderr):
    assert status >= 0, f"killed by signal {-status}: {stderr}"
    for report in (*SANITIZER_REPORTS, "-CRITICAL **"):
        assert report not in stderr, stderr


def wait_until(condition, process=None, explain=str):
    """Fails with the text of explain() if `process` ends first, or time runs out."""
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert (not process or process.poll() is None) and time.monotonic() < deadline, explain()
        time.sleep(0.02)


def treekeccak(*arguments, **options):
    done = run([COMMAND, *arguments], **options)
    if "has no FFmpeg" in done.stderr:
        need_demuxer()
    return done


@functools.cache
def info():
    return json.loads(treekeccak("info", "--json").stdout)


def require_gpu():
    if not info()["devices"]:
        give_up = pytest.fail if REQUIRE_GPU else pytest.skip
        give_up(f"no GPU: {info()['cuda_error']}")


def need_program(name):
    """A GPU host has few tools. Anywhere else a missing one is a failure."""
    if REQUIRE_GPU and not shutil.which(name):
        pytest.skip(f"this host lacks {name}")


def run_ffmpeg(line):
    need_program("ffmpeg")
    done = run(["ffmpeg", "-v", "error", *line.split()])
    assert done.returncode == 0, done.stderr


def listed_commands():
    listing = treekeccak("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    found = [line.split()[0] for line in listing.splitlines()]
    assert {"verify", "bench"} <= set(found)
    return found


def need_demuxer():
    if not (BUILD / "core" / "ffmpeg.so").exists():
        pytest.skip("this build has no FFmpeg")


def bindings_env():
    """Freed memory is overwritten, so that a wrong annotation shows."""
    if not (BUILD / "core" / "TreeKeccak-1.0.typelib").exists():
        pytest.skip("this build has no introspection data")
    return {
        "GI_TYPELIB_PATH": str(BUILD / "core"),
        "LD_LIBRARY_PATH": str(BUILD / "core"),
        "MALLOC_PERTURB_": "165",
        "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
    }


def gstreamer_env():
    """A sanitized plugin needs its runtime loaded first, and GStreamer's own leaks are not ours."""
    preload = os.environ.get("TREEKECCAK_PRELOAD")
    return {"LD_PRELOAD": preload, "ASAN_OPTIONS": "detect_leaks=0"} if preload else {}


def preloading(library):
    """The environment that loads it, after the sanitizer's runtime if there is one."""
    return {"LD_PRELOAD": f"{os.environ.get('TREEKECCAK_PRELOAD', '')} {library}".strip()}


def command_on_path():
    return {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def verify_many(*arguments):
    """The JSON reports of one call, having checked that the exit status goes with the worst."""
    done = treekeccak("verify", "--json", *arguments)
    reports = json_lines(done.stdout)
    assert reports, done
    worst = min((report["verdict"] for report in reports), key=verifier.WORST_FIRST.index)
    assert done.returncode == EXIT_STATUS[worst], done
    return reports


def verdicts_by_path(*arguments):
    return {report["path"]: report["verdict"] for report in verify_many(*arguments)}


def verify(*arguments, **options):
    """The JSON report on one recording, having checked that the exit status goes with it."""
    done = treekeccak("verify", "--json", *arguments, **options)
    assert done.stdout.count("\n") == 1, done
    report = json.loads(done.stdout)
    assert done.returncode == EXIT_STATUS[report["verdict"]], done
    return report


def manifest_of(path):
    return Path(f"{path}.tkm")


def judge(path, verdict, *arguments, expect=None, trust=()):
    """The command's report, having checked that it and the model both reach `verdict`.

    `trust` has public keys in base64, as signature lines do."""
    model = verifier.verify(path.read_bytes(), manifest_of(path).read_bytes(), expect, trust)
    assert model.verdict == verdict, "the model disagrees with the test"
    with trusting(*trust) as options:
        report = verify(path, *arguments, *options, *(["--expect", expect] if expect else []))
    assert report["verdict"] == verdict, report
    return report


@contextlib.contextmanager
def trusting(*keys):
    """The --trust options for keys in base64. Their files lie outside the folder under test."""
    with tempfile.TemporaryDirectory() as folder:
        options = []
        for number, key in enumerate(keys):
            options += ["--trust", Path(folder, f"{number}.der")]
            options[-1].write_bytes(base64.b64decode(key))
        yield options


def read_manifest(path, kind=None):
    """The lines of a manifest as dictionaries, each with its receipt added."""
    lines = verifier.read_lines(Path(path).read_bytes())
    found = [line.fields | {"receipt": line.receipt} for line in lines]
    return [fields for fields in found if kind in (None, fields["type"])]


def pattern(size):
    """The message of the test vectors."""
    return (bytes(range(251)) * (size // 251 + 1))[:size]


def tree_vectors():
    """Maps each tree in tree.tsv to its {length: digest}."""
    vectors = {}
    for line in (VECTORS / "tree.tsv").read_text().splitlines():
        if not line.startswith("#"):
            tree, length, digest = line.split("\t")
            vectors.setdefault(tree, {})[int(length)] = digest
    return vectors


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def flip(path, *offsets):
    """Inverts one bit of the file at each offset."""
    content = bytearray(path.read_bytes())
    for offset in offsets:
        content[offset] ^= 0x10
    path.write_bytes(content)


def unsealed(count=5, **header):
    """A Builder with `count` segments of SEGMENT_SIZE bytes and SEGMENT_US microseconds."""
    builder = Builder(**header)
    extend(builder, count)
    return builder


def extend(builder, count):
    for index in range(len(builder.segments), len(builder.segments) + count):
        times = {"start_us": index * SEGMENT_US, "end_us": (index + 1) * SEGMENT_US}
        builder.segment(noise(SEGMENT_SIZE, index), **times)


def sealed(count=5, **header):
    builder = unsealed(count, **header)
    builder.seal()
    return builder


def save(builder, name="consult.mkv"):
    """Writes a Builder's file and manifest, and returns the file's path."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(builder.content)
    manifest_of(path).write_bytes(builder.text.encode())
    return path


def save_set(path, names, identity=SET):
    """Writes a sealed set's manifest, and beside it parts of one segment. Returns its builder."""
    path, builder = Path(path), SetBuilder(identity)
    path.parent.mkdir(parents=True, exist_ok=True)
    for index, name in enumerate(names):
        part = builder.open(index, name)
        part.segment(noise(500, f"{identity} {index}"))
        part.seal()
        builder.close(index, part)
        save(part, path.parent / name)
    builder.seal()
    path.write_text(builder.text)
    return builder


def span(kind, first, last=None):
    """The report's span over segments `first` to `last` of a recording made by unsealed()."""
    end = (first if last is None else last) + 1
    return {
        "kind": kind,
        "first_segment": first,
        "last_segment": end - 1,
        "offset": first * SEGMENT_SIZE,
        "size": (end - first) * SEGMENT_SIZE,
        "start_us": first * SEGMENT_US,
        "end_us": end * SEGMENT_US,
    }


def byte_ranges(spans):
    return [(each["kind"], each["offset"], each["size"]) for each in spans]


def snapshot(folder="."):
    """Every file below `folder` with its content, to show that a failure changed nothing."""
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
