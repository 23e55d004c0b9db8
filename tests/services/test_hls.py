"""Playlists, which are sealed with their segments."""

import hashlib
import shutil
from pathlib import Path

import pytest
from evidence.hospital import appending, refusal, succeed
from manifests import SAVES
from support import (
    TESTS,
    bindings_env,
    flip,
    noise,
    read_manifest,
    run,
    run_ffmpeg,
    save_set,
    snapshot,
    treekeccak,
    verify_many,
)

LIST, TRUSTED = Path("public/list.m3u8"), "--trust=clinic.pub"
TEXT = (
    "#EXTM3U\n#EXT-X-VERSION:3\n#EXT-X-TARGETDURATION:2\n"
    + "".join(f"#EXTINF:2.000,\n{n}.ts\n" for n in range(3))
    + "#EXT-X-ENDLIST\n"
)
MASTER = '#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=9,CODECS="avc1.42e01e"\npublic/list.m3u8\n'
VIDEO = "-f lavfi -i testsrc=d=3:s=64x48:r=10 -f lavfi -i sine=d=3 -pix_fmt yuv420p -g 10"


@pytest.fixture(autouse=True)
def public():
    succeed("keygen", "clinic")
    LIST.parent.mkdir()
    LIST.write_text(TEXT)
    for name in ("0", "1", "2", "other"):
        Path(f"public/{name}.ts").write_bytes(noise(1000, name))


def seal(path=LIST, *options):
    return succeed("seal", "--playlist", "--key=clinic.pem", path, *options)


def judge(path=LIST, *options):
    """The verdict on the whole, and what is said of the playlist."""
    report = verify_many(path, *(options or [TRUSTED]))[-1]
    causes = [span["cause"] for span in report["damaged"] + report["not_covered"]]
    return report["verdict"], " ".join(causes) or report["error"]


def test_the_digest_is_as_the_format_says():
    assert "3,000 bytes in 3 files" in seal(LIST, "--field=consult=7")
    lines = ["treekeccak-playlist-v1"]
    lines += [line for n in range(3) for line in ("#EXTINF:2000", f"{n}.ts")] + ["#EXT-X-ENDLIST"]
    digest = hashlib.shake_256("".join(f"{line}\n" for line in lines).encode()).hexdigest(32)
    assert read_manifest(f"{LIST}.tks", "playlist")[0]["digest"] == digest
    assert judge(LIST, TRUSTED, "--require=consult=7") == ("intact", None)

    flip(Path("public/1.ts"), 5)
    assert [each["verdict"] for each in verify_many(LIST)][1::2] == ["modified"] * 2


def before(line, added):
    return TEXT.replace(line, f"{added}\n{line}")


EDITS = {
    "order": (TEXT.replace("0.ts", "x").replace("1.ts", "0.ts").replace("x", "1.ts"), "of order"),
    "omitted": (TEXT.replace("#EXTINF:2.000,\n1.ts\n", ""), 'leaves out "1.ts"'),
    "last omitted": (TEXT.replace("#EXTINF:2.000,\n2.ts\n", ""), 'leaves out "2.ts"'),
    "first omitted": (TEXT.replace("#EXTINF:2.000,\n0.ts\n", ""), "not as it was sealed"),
    "repeated": (before("#EXT-X-ENDLIST", "#EXTINF:2,\n0.ts"), "not as it was sealed"),
    "foreign": (TEXT.replace("1.ts", "other.ts"), '"other.ts", which is no part'),
    "elsewhere": (TEXT.replace("1.ts", "//example.invalid/1.ts"), "no part"),
    "above": (TEXT.replace("1.ts", "../public/1.ts"), "no part"),
    "up and down": (TEXT.replace("1.ts", "link/../1.ts"), "no part"),
    "a query": (TEXT.replace("1.ts", "1.ts?version=2"), "not as it was sealed"),
    "duration": (TEXT.replace("2.000,\n1", "0,\n1"), "not as it was sealed"),
    "no end": (TEXT.replace("#EXT-X-ENDLIST", ""), "not as it was sealed"),
    "range": (before("1.ts", "#EXT-X-BYTERANGE:188@0"), "#EXT-X-BYTERANGE"),
    "init": (before("0.ts", '#EXT-X-MAP:URI="other.ts"'), "no part"),
    "key": (before("1.ts", '#EXT-X-KEY:METHOD=AES-128,URI="skd://k"'), "#EXT-X-KEY"),
    "gap": (before("1.ts", "#EXT-X-GAP"), "#EXT-X-GAP"),
    "lower case": (before("1.ts", "#ext-x-gap"), "#ext-x-gap"),
    "discontinuity": (before("1.ts", "#EXT-X-DISCONTINUITY"), "#EXT-X-DISCONTINUITY"),
    "start": (before("0.ts", "#EXT-X-START:TIME-OFFSET=4"), "#EXT-X-START"),
}


def test_each_edit_is_named():
    seal()
    Path("public/other.ts").unlink()
    for name, (text, words) in EDITS.items():
        LIST.write_text(text)
        verdict, cause = judge()
        assert (verdict, words in cause) == ("modified", True), (name, cause)
        assert judge("public")[0] == judge(f"{LIST}.tks")[0] == "modified", name
    LIST.unlink()
    assert judge("public") == ("modified", "the playlist is missing")


def test_as_other_tools_save_it():
    seal()
    texts = [again(TEXT) for again in SAVES.values()]
    reworded = TEXT.replace("2.000,", "2,Title").replace(":3", ":6").replace("1.ts", "./1.ts")
    texts += [text.encode() for text in (before("1.ts", "# A remark"), reworded)]
    for text in texts:
        LIST.write_bytes(text)
        assert judge() == ("intact", None), text
    Path("master.m3u8").write_text(MASTER)
    assert judge("master.m3u8") == ("intact", None)
    assert "list.m3u8" not in treekeccak("verify", "public").stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        (TEXT[1:], "starts with #EXTM3U"),
        (before("1.ts", " # indented"), "players differ"),
        (before("1.ts", "#\u2028other.ts"), "players differ"),
        (before("1.ts", "#\0other.ts"), "not text"),
        (TEXT.replace("#EXTINF:2.000,\n1", "#\r#EXTINF:2.000,\r1"), "CR alone"),
        (TEXT.replace("1.ts", "1.ts "), "ends in a blank"),
        (MASTER.replace("public/list", "%76"), "very name"),
        (before("1.ts", "#" * 5000), "limit"),
        ("#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nlist.m3u8\n", "no master"),
    ],
    ids=range(10),
)
def test_what_is_ambiguous_is_refused(text, words):
    seal()
    for name in ("v", "%76"):
        shutil.copy(LIST, f"public/{name}.m3u8")
    LIST.write_text(text)
    verdict, cause = judge()
    assert (verdict, words in cause) == ("unreadable", True)


def test_masters_that_add_or_swap_something():
    seal()
    Path("master.m3u8").write_text(MASTER + '#EXT-X-MEDIA:TYPE=AUDIO,URI="//example.invalid/a"\n')
    assert judge("master.m3u8")[0] == "incomplete"

    shutil.copytree("public", "copy", ignore=shutil.ignore_patterns("*.tk?"))
    Path("copy").rename("public/public")
    LIST.write_text(MASTER)
    assert "another folder" in judge()[1]


def test_what_does_not_vouch_for_a_playlist():
    seal()
    top = read_manifest(f"{LIST}.tks", "seal")[0]["top"]
    assert judge(LIST, "--expect", top) == ("incomplete", "a top does not pin the playlist")

    for suffix in ("", ".tkm"):
        Path(f"public/1.ts{suffix}").rename(f"public/moved.ts{suffix}")
    assert "has been renamed" in judge()[1]
    for suffix in ("", ".tkm"):
        Path(f"public/moved.ts{suffix}").rename(f"public/1.ts{suffix}")

    with appending(f"{LIST}.tks") as builder:
        builder.add(read_manifest(f"{LIST}.tks", "playlist")[0])
    assert "after the seal" in verify_many(LIST)[-1]["faults"][0]


@pytest.mark.parametrize(("ending", "verdict"), [("eos", "modified"), ("stopped", "incomplete")])
def test_a_recorder_that_failed_may_not_have_stored_its_last_version(ending, verdict):
    succeed("seal", "--playlist", LIST)
    (last,) = read_manifest(f"{LIST}.tks", "seal")
    with appending(f"{LIST}.tks", keep=-1) as builder:
        builder.add({"type": "playlist", "digest": "00" * 32})
        builder.add(last, ending=ending)
    assert judge(LIST, "--threads=1")[0] == verdict
    LIST.unlink()
    assert judge(f"{LIST}.tks", "--threads=1") == (verdict, "the playlist is missing")


def test_a_set_whose_playlist_was_never_sealed():
    save_set("public/0.ts.tks", ["0.ts", "1.ts", "2.ts"])
    assert judge(LIST, "--threads=1")[0] == "incomplete"
    LIST.write_text(EDITS["first omitted"][0].replace("1.ts", "0.ts"))
    assert judge(LIST, "--threads=1") == ("modified", 'the playlist leaves out "1.ts"')
    succeed("seal", LIST)
    assert verify_many(LIST)[0]["covers"] == "file"


def test_refusals_write_nothing():
    for text, words in [(EDITS["above"][0], "its folder"), (before("2.ts", "gone.ts"), "gone.ts")]:
        LIST.write_text(text)
        files = snapshot()
        assert words in refusal("seal", "--playlist", LIST)
        assert snapshot() == files
    LIST.write_text(TEXT)
    seal()
    assert "exists" in refusal("seal", "--playlist", LIST)
    seal(LIST, "--force")


@pytest.mark.parametrize(
    ("options", "sealed", "damaged"),
    [
        ("-hls_segment_type fmp4 out/list.m3u8", "list", "init.mp4"),
        ("-hls_flags single_file out/list.m3u8", "list", "list.ts"),
        (
            "-var_stream_map v:0,agroup:a\ta:0,agroup:a -master_pl_name all.m3u8 out/%v/l.m3u8",
            "all",
            "1/l0.ts",
        ),
    ],
    ids=["init", "ranges", "renditions"],
)
def test_what_ffmpeg_writes(options, sealed, damaged, web):
    Path("out").mkdir()
    words = [word.replace("\t", " ") for word in options.split(" ")]
    assert (
        run(["ffmpeg", *f"{VIDEO} -map 0 -map 1 -f hls -hls_time 1".split(), *words]).returncode
        == 0
    )
    path = Path(f"out/{sealed}.m3u8")
    seal(path)
    assert judge(path) == judge(f"{web.url}/{path}") == ("intact", None)

    flip(Path("out", damaged), 200)
    assert judge(path)[0] == "modified"
    flip(Path("out", damaged), 200)
    media = sorted(Path("out").rglob("l*.m3u8"))[-1]
    media.write_text(media.read_text().replace("#EXT-X-ENDLIST", ""))
    assert judge(path)[0] == "modified"


def test_a_remote_playlist_leads_nowhere_else(web):
    seal()
    Path("public/master.m3u8").write_text(MASTER.replace("public/", "../secret/"))
    LIST.write_text(TEXT.replace("1.ts", f"{web.url}/secret/1.ts"))
    assert judge(f"{web.url}/public/master.m3u8")[0] == "unreadable"
    assert judge(f"{web.url}/{LIST}")[0] == "modified"
    assert all(path.startswith("/public/") and ".." not in path for path, _ in web.log)


def record(*options, frames=80):
    caps = "video/x-raw,width=64,height=48,framerate=10/1"
    source = f"--source=videotestsrc num-buffers={frames} ! {caps}"
    line = [TESTS.parent / "samples" / "hls.py", "live", "--seconds=1", source, *options]
    return run(line, env=bindings_env())


@pytest.mark.unsanitized
def test_hlssink2_is_sealed_as_it_writes():
    done = record("--key=clinic.pem")
    assert done.returncode == 0, done
    assert judge("live/playlist.m3u8", TRUSTED, "--expect", done.stdout.strip()) == ("intact", None)
    run_ffmpeg("-i live/playlist.m3u8 -f null -")

    files = snapshot("live")
    assert record().returncode == 1 and snapshot("live") == files

    text = Path("live/playlist.m3u8").read_text()
    Path("live/playlist.m3u8").write_text(text[: text.rindex("#EXTINF")])
    assert "leaves out" in judge("live/playlist.m3u8")[1]


@pytest.mark.unsanitized
def test_what_leaves_the_window_is_retired():
    assert record("--key=clinic.pem", "--window=2").returncode == 0
    parts = verify_many("live/playlist.m3u8", TRUSTED, "--retirer=clinic.pub")[-1]
    states = [part["state"] for part in parts["parts"]]
    assert (parts["verdict"], states[0], states.count("in-place")) == ("intact", "retired", 4)
    assert len(list(Path("live").glob("*.ts"))) == len(list(Path("live").glob("*.tkm"))) == 4

    # As after a crash: without its seal.
    lines = Path("live/playlist.m3u8.tks").read_text().splitlines(keepends=True)
    Path("live/playlist.m3u8.tks").write_text("".join(lines[:-2]))
    assert judge("live/playlist.m3u8") == ("incomplete", None)
