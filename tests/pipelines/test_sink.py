"""The sink as gst-launch-1.0 shows it: properties, messages, tags and errors."""

import re
from pathlib import Path

import pytest
from launching import (
    CLOCK_TIME_NONE,
    SECOND,
    SETUPS,
    error_of,
    gst,
    launch,
    messages,
    tags,
    try_launch,
)
from reference.tree import Tree
from support import (
    ILLEGAL_TREES,
    NO_GPU,
    VECTORS,
    gstreamer_env,
    judge,
    noise,
    pattern,
    read_manifest,
    run,
    save,
    sealed,
    snapshot,
    verify,
)

FILE, MANIFEST = Path("consult.mkv"), Path("consult.mkv.tkm")


def from_file(content, properties, block=4096):
    Path("source").write_bytes(content)
    return f"filesrc location=source blocksize={block} ! treekeccaksink {properties}"


def test_defaults():
    text = gst("inspect", "treekeccaksink").stdout
    defaults = dict(re.findall(r"^  ([\w-]+) *: .*\n +flags: .*\n.*Default: (.*?) *$", text, re.M))
    expected = {
        "location": "null",
        "manifest": "null",
        "key": "null",
        "tree": '"shake256"',
        "segment-duration": "2000000000",
        "segment-size": "33554432",
        "durable": "true",
        "sync": "false",
        "enable-last-sample": "false",
    }
    assert {name: defaults.get(name) for name in expected} == expected
    assert all(defaults[name].endswith('"auto"') for name in ("backend", "covers"))
    assert all(
        re.search(rf"^  {name} *: .*\n +flags: readable$", text, re.M)
        for name in ("top", "receipt", "stats")
    )


@pytest.mark.parametrize("block", [509, 4096, 1 << 20, 3_000_000])
def test_any_buffer_size_gives_the_top_of_the_vector(block, backend):
    properties = f"location={FILE} segment-size=1048576 segment-duration=0 backend={backend}"
    launch(from_file(pattern(2_500_000), properties, block))
    assert FILE.read_bytes() == pattern(2_500_000)
    assert judge(FILE, "intact")["top"] == read_manifest(VECTORS / "pattern.tkm")[-1]["top"]


@pytest.mark.parametrize("tree", ["keccak576", "turboshake128", "keccak576-h6-d4-b128"])
def test_tree(tree, backend):
    launch(from_file(noise(9000), f"location={FILE} tree={tree} backend={backend}", block=5))
    assert judge(FILE, "intact")["tree"] == Tree.parse(tree).name


def test_empty_stream():
    launch(from_file(b"", f"location={FILE}"))
    report = judge(FILE, "intact")
    assert (report["segments"], report["size"], report["ending"]) == (0, 0, "eos")


def test_manifest_elsewhere():
    launch(from_file(b"data", f"location={FILE} manifest=kept"))
    assert sorted(snapshot()) == [str(FILE), "kept", "source"]
    Path("kept").rename(MANIFEST)
    judge(FILE, "intact")


def test_replaces_a_longer_recording():
    old = judge(save(sealed(), FILE), "intact")
    launch(from_file(b"short", f"location={FILE}"))
    assert FILE.read_bytes() == b"short"
    assert judge(FILE, "intact")["recording"] != old["recording"]


def test_auto_needs_no_gpu():
    launch(from_file(b"data", f"location={FILE}"), env=NO_GPU)
    judge(FILE, "intact")


@pytest.mark.parametrize("name", ["mkv", "mp4-finalised", "ts"])
def test_messages_repeat_the_manifest(name, backend):
    output = launch(
        SETUPS[name].pipeline(f"treekeccaksink location={FILE} backend={backend}"), "-m"
    )
    segments = read_manifest(MANIFEST, "segment")
    for kind in ("segment", "rewrite"):
        lines = read_manifest(MANIFEST, kind)
        for message, line in zip(messages(output, kind), lines, strict=True):
            line = segments[line["index"]] | line
            for edge in ("start", "end"):
                nanoseconds = message.pop(edge)
                time = None if nanoseconds == CLOCK_TIME_NONE else nanoseconds / 1000
                assert time == pytest.approx(line.get(f"{edge}_us"), abs=1)
            assert message.pop("backend", None) == (backend if kind == "segment" else None)
            assert message == {n: line[n] for n in ("index", "offset", "size", "digest", "receipt")}
    (seal,) = read_manifest(MANIFEST, "seal")
    assert messages(output, "seal") == [
        {n: seal[n] for n in ("segments", "size", "top", "receipt")}
    ]


def test_tags_carry_the_hashes():
    output = launch(SETUPS["mp4"].pipeline(f"treekeccaksink location={FILE}"), "-t")
    digests = [line["digest"] for line in read_manifest(MANIFEST, "segment")]
    assert tags(output, "treekeccak-segment-hash") == digests
    (top,) = tags(output, "treekeccak-top-hash")
    assert judge(FILE, "intact", expect=top)["expected"] == "content"


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        *((f"tree={tree}", tree) for tree in (ILLEGAL_TREES[0], "shake256-h6-d4-b4096")),
        ("backend=cuda", "CUDA"),
        ("key=absent.pem", "absent.pem"),
        ("key=source", "source"),
        ("location=absent/clip.mkv", "absent/clip.mkv"),
        ("location=folder", "folder"),
        ("manifest=absent/clip.tkm", "absent/clip.tkm"),
        ("manifest=folder", "folder"),
        (f"location=absent/clip.mkv manifest={MANIFEST}", "absent/clip.mkv"),
        (f"manifest={FILE}", str(FILE)),
        (f"manifest=./{FILE}", str(FILE)),
    ],
)
def test_bad_input_names_its_cause_and_leaves_files_alone(properties, cause):
    save(sealed(), FILE)
    Path("folder").mkdir()
    if "location=" not in properties:
        properties += f" location={FILE}"
    pipeline = from_file(b"data", properties)
    before = snapshot()
    assert cause in error_of(pipeline, env=NO_GPU)
    assert snapshot() == before


def test_source_that_cannot_start_leaves_files_alone():
    save(sealed(), FILE)
    before = snapshot()
    assert try_launch(f"filesrc location=absent ! treekeccaksink location={FILE}").returncode != 0
    assert snapshot() == before


def test_a_recording_is_recognised_after_two_cuts():
    launch(SETUPS["ts"].pipeline(f"treekeccaksink location=clip.ts segment-duration={SECOND}"))
    path, segments = Path("clip.ts"), read_manifest("clip.ts.tkm", "segment")
    content = path.read_bytes()
    for segment in (segments[4], segments[2]):
        content = content[: segment["offset"] + 188] + content[segment["offset"] + 376 :]
    path.write_bytes(content)
    found = [(each["first_segment"], each["change"]) for each in judge(path, "modified")["damaged"]]
    assert found == [(2, -188), (4, -188)]


def test_libcrypto_outlasts_the_streaming_threads():
    done = run(["/usr/bin/python3", Path(__file__).with_name("exit.py")], env=gstreamer_env())
    assert done.returncode == 0, done.stderr
    assert verify("file")["verdict"] == "intact"
