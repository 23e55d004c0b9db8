"""`verify` with an honest manifest: what it says about the file."""

import random
import shutil

import pytest
from reference.manifest import CREATED, RECORDING, Builder
from reference.tree import DEFAULT_TREE
from support import (
    VECTORS,
    byte_ranges,
    extend,
    flip,
    judge,
    manifest_of,
    noise,
    pattern,
    save,
    sealed,
    span,
    treekeccak,
    unsealed,
    verify,
)


def test_report_on_an_intact_recording(backend):
    builder = sealed()
    report = judge(save(builder), "intact", "--backend", backend)
    expected = {
        "path": "consult.mkv",
        "manifest": "consult.mkv.tkm",
        "error": None,
        "recording": RECORDING,
        "created": CREATED,
        "tree": DEFAULT_TREE.name,
        "top": builder.top,
        "receipt": builder.receipt,
        "ending": "eos",
        "segments": 5,
        "size": 5000,
        "intact_segments": 5,
        "checked": None,
        "expected": None,
    }
    expected |= {
        name: [] for name in ("damaged", "not_covered", "not_vouched", "faults", "notes", "signers")
    }
    assert {name: report[name] for name in expected} == expected
    assert len(report["left_open"]) == 1


def test_text_on_an_intact_recording():
    done = treekeccak("verify", save(sealed()))
    first, *details = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (0, "")
    assert first.startswith("consult.mkv: INTACT  ")
    assert all(line.startswith(" ") for line in details)
    assert RECORDING in done.stdout and CREATED in done.stdout


def test_text_names_the_time_of_the_damage():
    builder = Builder()
    for index in range(1265):
        builder.segment(b"frame", start_us=index * 2_000_000, end_us=(index + 1) * 2_000_000)
    builder.seal()
    path = save(builder)
    flip(path, 360 * 5)
    assert treekeccak("verify", path).stdout.splitlines()[0] == (
        "consult.mkv: MODIFIED  12:00.0 to 12:02.0 differs (segment 360); "
        "the other 1,264 segments are intact"
    )


@pytest.mark.parametrize("name", ["pattern.tkm", "pattern-signed.tkm"])
def test_vectors(name, backend, tmp_path):
    path = tmp_path / "pattern"
    path.write_bytes(pattern(2_500_000))
    shutil.copy(VECTORS / name, manifest_of(path))
    report = judge(path, "intact", "--backend", backend)
    assert report["top"] == "dc374b6e4f9fbe57434af0852bedcf583345a7e04125b750484331e8e851a264"
    key = (VECTORS / "pattern.pub").read_text().splitlines()[1]
    assert report["signers"] == ([key] if "signed" in name else [])


def test_stopped_recording_is_intact_and_says_so():
    builder = unsealed()
    builder.seal(ending="stopped")
    assert judge(save(builder), "intact")["ending"] == "stopped"


@pytest.mark.parametrize("offset", [0, 999, 1000, 2500, 4999])
def test_one_bit(offset):
    path = save(sealed())
    flip(path, offset)
    report = judge(path, "modified")
    assert report["damaged"] == [span("differs", offset // 1000)]
    assert (report["intact_segments"], report["faults"]) == (4, [])


def test_neighbours_merge_and_the_rest_is_still_checked(backend):
    path = save(sealed(8))
    flip(path, 0, 2000, 3000, 4000, 7999)
    report = judge(path, "modified", "--backend", backend)
    assert report["damaged"] == [span("differs", 0), span("differs", 2, 4), span("differs", 7)]
    assert report["intact_segments"] == 3


@pytest.mark.parametrize("seed", range(5))
def test_random_damage_is_found_exactly(seed):
    rng, builder, starts = random.Random(seed), Builder(), []
    for index in range(40):
        starts.append(len(builder.content))
        builder.segment(noise(rng.choice([1, 136, 4352, rng.randint(1, 30_000)]), index))
    builder.seal()
    path, hit = save(builder), sorted(rng.sample(range(40), 8))
    flip(path, *(starts[index] + rng.randrange(builder.segments[index][0]) for index in hit))
    damaged = judge(path, "modified")["damaged"]
    assert [i for d in damaged for i in range(d["first_segment"], d["last_segment"] + 1)] == hit
    assert {(each["start_us"], each["end_us"]) for each in damaged} == {(None, None)}


def test_swapped_segments():
    path = save(sealed())
    old = path.read_bytes()
    path.write_bytes(old[:1000] + old[3000:4000] + old[2000:3000] + old[1000:2000] + old[4000:])
    assert judge(path, "modified")["damaged"] == [span("differs", 1), span("differs", 3)]


@pytest.mark.parametrize("make", [sealed, unsealed])
@pytest.mark.parametrize("size", [0, 2000, 2500, 4999])
def test_truncated(make, size):
    path = save(make())
    path.write_bytes(path.read_bytes()[:size])
    report = judge(path, "modified")
    assert report["damaged"] == [span("missing", size // 1000, 4)]
    assert (report["size"], report["intact_segments"]) == (size, size // 1000)


def test_missing_zeros_are_not_made_up():
    builder = Builder()
    builder.segment(bytes(1000))
    builder.seal()
    path = save(builder)
    path.write_bytes(bytes(999))
    assert byte_ranges(judge(path, "modified")["damaged"]) == [("missing", 0, 1000)]


def test_bytes_after_the_sealed_size():
    path = save(sealed())
    path.write_bytes(path.read_bytes() + b"\0")
    report = judge(path, "modified")
    unknown = dict.fromkeys(("first_segment", "last_segment", "start_us", "end_us"))
    assert report["damaged"] == [{"kind": "appended", "offset": 5000, "size": 1} | unknown]
    assert report["intact_segments"] == 5


@pytest.mark.parametrize(("count", "extra"), [(5, 0), (5, 321), (0, 0), (0, 7)])
def test_without_a_seal(count, extra):
    builder = unsealed(count)
    builder.content += noise(extra)
    report = judge(save(builder), "incomplete")
    assert byte_ranges(report["not_covered"]) == (
        [("unlisted", count * 1000, extra)] if extra else []
    )
    assert (report["top"], report["ending"], report["receipt"]) == (None, None, builder.receipt)
    assert (report["damaged"], len(report["left_open"])) == ([], 2)
    assert treekeccak("verify", "consult.mkv").stdout.startswith("consult.mkv: INCOMPLETE  ")


def test_damage_outweighs_a_missing_seal():
    path = save(unsealed())
    flip(path, 4000)
    assert judge(path, "modified")["damaged"] == [span("differs", 4)]


def test_the_last_rewrite_counts():
    builder = unsealed()
    versions = [builder.content]
    for patch in (b"first", b"again"):
        builder.rewrite(1, {1010: patch})
        versions.append(builder.content)
    builder.seal()
    path = save(builder)
    assert judge(path, "intact")["top"] == builder.top
    for stale in versions[:-1]:
        path.write_bytes(stale)
        assert judge(path, "modified")["damaged"] == [span("differs", 1)]


class TestRewriteInFlight:
    """The recorder died after writing a rewrite line, before or while it patched the file."""

    @pytest.fixture
    def builder(self):
        builder = unsealed()
        before = builder.content
        builder.rewrite(1, {1000: b"new head", 1992: b"new tail"})
        builder.content = before
        return builder

    @pytest.mark.parametrize("written", [b"", b"new", b"new head"])
    def test_changed_ranges_are_not_covered(self, builder, written):
        builder.content = builder.content[:1000] + written + builder.content[1000 + len(written) :]
        report = judge(save(builder), "incomplete")
        assert byte_ranges(report["not_covered"]) == [
            ("rewriting", 1000, 8),
            ("rewriting", 1992, 8),
        ]
        assert (report["damaged"], report["receipt"]) == ([], builder.receipt)

    def test_a_finished_patch_is_covered(self):
        builder = unsealed()
        builder.rewrite(1, {1000: b"new head"})
        assert judge(save(builder), "incomplete")["not_covered"] == []

    @pytest.mark.parametrize("offset", [1008, 1991, 999, 2000])
    def test_bytes_beside_the_ranges_are_still_checked(self, builder, offset):
        path = save(builder)
        flip(path, offset)
        assert judge(path, "modified")["damaged"] == [span("differs", offset // 1000)]

    def test_signatures_and_unknown_lines_do_not_end_it(self, builder):
        builder.sign()
        builder.add({"type": "remark"})
        assert len(judge(save(builder), "incomplete")["not_covered"]) == 2

    @pytest.mark.parametrize(
        "go_on",
        [Builder.seal, lambda b: extend(b, 1), lambda b: b.rewrite(3, {3000: b"other"})],
        ids=["seal", "segment", "rewrite"],
    )
    def test_a_later_line_ends_it(self, builder, go_on):
        go_on(builder)
        assert judge(save(builder), "modified")["damaged"] == [span("differs", 1)]

    def test_rest_may_cover_nothing_at_all(self):
        builder = unsealed(1)
        builder.rewrite(0, {0: bytes(1000)})
        builder.content = noise(1000, 9)
        assert byte_ranges(judge(save(builder), "incomplete")["not_covered"]) == [
            ("rewriting", 0, 1000)
        ]


def test_offsets_past_4_gib():
    """Only the last segment is picked, so that the sparse file's hole is never read."""
    builder, gib = Builder(), 1 << 30
    for index in range(5):
        builder.segment(b"", offset=index * gib, size=gib)
    builder.segment(b"the end", offset=5 * gib)
    path = save(builder)
    for content, damaged in ((b"the end", []), (b"the fin", [("differs", 5 * gib, 7)])):
        with path.open("wb") as file:
            file.seek(5 * gib)
            file.write(content)
        report = verify(path, "--segments", 5)
        assert (byte_ranges(report["damaged"]), report["size"]) == (damaged, 5 * gib + 7)
    path.unlink()
