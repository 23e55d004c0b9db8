"""What the tests of evidence share: a recorder that a script drives, and a clock that is wrong."""

import contextlib
import json
import textwrap
from pathlib import Path

from reference.manifest import Builder, receipt_of
from support import (
    BUILD,
    gstreamer_env,
    json_lines,
    manifest_of,
    noise,
    preloading,
    run,
    treekeccak,
    verify,
)

YEAR = 365 * 24 * 3600
WRONG_CLOCK = BUILD / "tests" / "wrong-clock.so"
BYTES = "appsrc name=source format=time caps=application/octet-stream"

PRELUDE = """
import ctypes, json, sys, time, gi
gi.require_version("Gst", "1.0")
from gi.repository import Gst

Gst.init(None)
pipeline = Gst.parse_launch(sys.argv[1])
source, ours, bus = pipeline.get_by_name("source"), pipeline.get_by_name("ours"), pipeline.get_bus()
pushed = 0

def show(kind, value):
    print(json.dumps({kind: value}), flush=True)

def push(seconds=1):
    global pushed
    for pushed in range(pushed + 1, pushed + 1 + seconds):
        buffer = Gst.Buffer.new_wrapped(bytes([pushed % 256]) * 2000)
        buffer.pts, buffer.duration = (pushed - 1) * Gst.SECOND, Gst.SECOND
        source.emit("push-buffer", buffer)

def wait_for(name):
    while True:
        message = bus.timed_pop(60 * Gst.SECOND)
        assert message.type != Gst.MessageType.ERROR, message.parse_error()
        if message.type == Gst.MessageType.WARNING:
            show("warning", message.parse_warning()[0].message)
        if message.has_name("treekeccak-marker"):
            fields = message.get_structure()
            names = map(fields.nth_field_name, range(fields.n_fields()))
            show("marker", {name: fields.get_value(name) for name in names})
        if message.has_name(name) or Gst.MessageType.get_name(message.type) == name:
            return

def marker_event(text):
    fields = Gst.Structure.from_string(f"treekeccak-marker,{text}")[0]
    return Gst.Event.new_custom(Gst.EventType.CUSTOM_DOWNSTREAM, fields)

def step_clock(seconds):
    ctypes.c_long.in_dll(ctypes.CDLL(None), "clock_ahead").value += seconds

def end():
    source.emit("end-of-stream") if source else pipeline.send_event(Gst.Event.new_eos())
    wait_for("eos")
    pipeline.set_state(Gst.State.NULL)

pipeline.set_state(Gst.State.PLAYING)
"""


def sink(properties="", location="consult.bin"):
    """It cuts a segment for each second that is pushed."""
    own = f"location={location} segment-duration=1000000000 durable=false backend=cpu"
    return f"{BYTES} ! treekeccaksink name=ours {own} {properties}"


def drive(pipeline, script, env=None):
    """Runs the script after PRELUDE. Maps each kind that it shows to a list of the values."""
    argv = ["/usr/bin/python3", "-c", PRELUDE + textwrap.dedent(script), pipeline]
    done = run(argv, env=gstreamer_env() | (env or {}))
    assert done.returncode == 0, done.stderr
    shown = {"warning": [], "marker": []}
    for line in json_lines(done.stdout):
        for kind, value in line.items():
            shown.setdefault(kind, []).append(value)
    return shown


def ahead(seconds):
    return preloading(WRONG_CLOCK) | {"CLOCK_AHEAD": str(int(seconds))}


def succeed(*arguments, **options):
    done = treekeccak(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def refusal(*arguments, **options):
    done = treekeccak(*arguments, **options)
    assert done.returncode == 2, done.stdout + done.stderr
    return done.stderr


def seal(*options, name="consult.bin", **more):
    Path(name).write_bytes(noise(3000, name))
    succeed("seal", "--segment-size=1000", *options, name, **more)
    return Path(name)


def check(path, verdict, *arguments, **options):
    report = verify(path, *arguments, **options)
    assert report["verdict"] == verdict, json.dumps(report, indent=1)
    return report


@contextlib.contextmanager
def appending(path="consult.bin.tkm", keep=None):
    """A builder that goes on from the first `keep` lines of a manifest, and then replaces that."""
    builder = Builder()
    builder.lines = Path(path).read_text().splitlines()[:keep]
    builder.receipt = receipt_of(builder.lines[-1])
    yield builder
    Path(path).write_text(builder.text)


def values_of(path):
    return Path(f"{manifest_of(path)}.values")


def fields_in(report):
    return {field["name"]: field["value"] for field in report["fields"]}


def markers_in(report):
    return [(marker["time_us"], marker["value"]) for marker in report["markers"]]
