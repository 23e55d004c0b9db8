"""The sink after real muxers: the file is filesink's, and the manifest fits it as it ends up."""

import filecmp
from pathlib import Path

import pytest
from launching import (
    FRAME_RATE,
    SECONDS,
    SETUPS,
    beside_filesink,
    decoded_frames,
    error_of,
    launch,
    messages,
)
from support import judge, read_manifest, snapshot

FILE, MANIFEST, COPY = Path("recording"), Path("recording.tkm"), Path("copy")
# At EOS this muxer goes back to its first fragment, which by then is only on disk.
NEEDS_LOCATION = "mp4-finalised"


@pytest.mark.parametrize("name", SETUPS)
def test_writes_what_filesink_writes(name, backend):
    sink = f"treekeccaksink location={FILE} backend={backend}"
    launch(SETUPS[name].pipeline(beside_filesink(sink, COPY)))
    assert filecmp.cmp(FILE, COPY, shallow=False)
    assert judge(FILE, "intact", "--backend", backend)["ending"] == "eos"


@pytest.mark.parametrize("name", SETUPS)
def test_segments_smaller_than_the_patches(name, backend):
    """Patches now straddle segments, holes span many, and all must be read back from the file."""
    sink = f"treekeccaksink location={FILE} backend={backend} segment-size=1001 durable=false"
    launch(SETUPS[name].pipeline(beside_filesink(f"{sink} tree=shake256-h2-d2-b136", COPY)))
    assert filecmp.cmp(FILE, COPY, shallow=False)
    judge(FILE, "intact")
    assert max(line["size"] for line in read_manifest(MANIFEST, "segment")) == 1001


@pytest.mark.parametrize("name", SETUPS)
def test_replaces_filesink_and_the_result_plays(name):
    """With no filesink to answer for it, the sink must tell the muxer itself that it can seek."""
    setup = SETUPS[name]
    launch(setup.pipeline(f"treekeccaksink location={FILE}"))
    judge(FILE, "intact")
    assert bool(read_manifest(MANIFEST, "rewrite")) == setup.rewrites
    frames = decoded_frames(FILE)
    assert frames.pop("audio") > SECONDS
    assert frames == ({"video": SECONDS * FRAME_RATE} if setup.video else {})


@pytest.mark.parametrize("name", [name for name in SETUPS if name != NEEDS_LOCATION])
def test_without_location_beside_a_filesink(name, backend):
    sink = f"treekeccaksink manifest={MANIFEST} backend={backend}"
    launch(SETUPS[name].pipeline(beside_filesink(sink, FILE)))
    judge(FILE, "intact")
    # The sink comes first on the tee, so any answer of its own would have stopped the seeking.
    assert bool(read_manifest(MANIFEST, "rewrite")) == SETUPS[name].rewrites


def test_without_location_a_cluster_may_span_many_segments():
    sink = f"treekeccaksink manifest={MANIFEST} segment-size=2000 durable=false"
    launch(SETUPS["mkv"].pipeline(beside_filesink(sink, FILE)))
    judge(FILE, "intact")
    assert len({line["index"] for line in read_manifest(MANIFEST, "rewrite")}) == 1 + SECONDS


def test_rewrite_that_cannot_be_followed_asks_for_location():
    sink = f"treekeccaksink manifest={MANIFEST}"
    assert "location" in error_of(SETUPS[NEEDS_LOCATION].pipeline(beside_filesink(sink, FILE)))
    assert read_manifest(MANIFEST, "seal") == []


def test_without_any_path_it_only_posts():
    output = launch(SETUPS["ts"].pipeline("treekeccaksink"), "-m")
    segments, (seal,) = messages(output, "segment"), messages(output, "seal")
    assert (seal["segments"], seal["size"]) == (len(segments), sum(s["size"] for s in segments))
    assert snapshot() == {}


def test_robust_mp4_has_its_patches_gathered():
    launch(SETUPS["mp4-robust"].pipeline(f"treekeccaksink location={FILE}"))
    assert len(read_manifest(MANIFEST, "rewrite")) <= len(read_manifest(MANIFEST, "segment"))


@pytest.mark.parametrize("name", ["mp4", "mkv", "mp4-fragmented", "flv", "avi", "wav"])
def test_last_rewrite_describes_the_patch(name):
    """As if the power had failed in the middle of the last patch."""
    launch(SETUPS[name].pipeline(f"treekeccaksink location={FILE}"))
    lines, content = read_manifest(MANIFEST), bytearray(FILE.read_bytes())
    last = max(number for number, line in enumerate(lines) if line["type"] == "rewrite")
    for offset, size in lines[last]["changed"]:
        content[offset : offset + size] = b"?" * size
    FILE.write_bytes(content)
    MANIFEST.write_text("".join(MANIFEST.read_text().splitlines(keepends=True)[: last + 1]))
    spans = judge(FILE, "incomplete")["not_covered"]
    found = [[each["offset"], each["size"]] for each in spans if each["kind"] == "rewriting"]
    assert found == lines[last]["changed"]


def test_every_line_is_signed(key):
    launch(SETUPS["mkv"].pipeline(f"treekeccaksink location={FILE} key={key.path}"))
    assert judge(FILE, "intact")["signers"] == [key.public]
    lines = read_manifest(MANIFEST)
    assert [line.get("algorithm") for line in lines] == [None, key.algorithm] * (len(lines) // 2)
