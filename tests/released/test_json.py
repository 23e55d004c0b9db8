"""Holds the keys of all JSON output, and the types of their values, to interface.txt."""

import shutil
from pathlib import Path

import pytest
from command.authority import Authority
from promises import HERE, promised
from support import NO_GPU, json_lines, need_demuxer, need_program, run_ffmpeg, treekeccak

TYPES = {
    str: "string",
    int: "integer",
    float: "real",
    bool: "boolean",
    list: "list",
    dict: "object",
    type(None): "null",
}
VOUCHED = ["signed.mkv", "--trust", "ed25519.pub", "--ca", "authority.pem", "--expect", "0" * 64]


def shape(value, path):
    """Spans are alike wherever they are."""
    if isinstance(value, dict) and "first_segment" in value and "kind" in value:
        yield path, "span"
        path = "span"
    elif path:
        yield path, TYPES[type(value)]

    if isinstance(value, dict):
        for key, member in value.items():
            yield from shape(member, f"{path}.{key}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from shape(item, f"{path}[]")


def printed(command, *calls):
    """A key counts as null only where none of the calls gives it a value."""
    outputs = [treekeccak(command, "--json", *arguments, env=NO_GPU).stdout for arguments in calls]
    objects = json_lines("".join(outputs))
    found = {pair for each in objects for pair in shape(each, "")}
    found -= {(path, "null") for path, kind in found if kind != "null"}
    return {f"json {command} {path} {kind}" for path, kind in found}


@pytest.fixture
def calls():
    """For both `verify` and `inspect`."""
    shutil.copytree(HERE / "format-1", ".", dirs_exist_ok=True)
    shutil.copytree(HERE / "format-1-context", "context")
    shutil.copytree(HERE / "format-1-embedded", "embedded")
    need_program("openssl")
    Path("stranger").mkdir()
    Authority("stranger")
    lines = Path("signed.mkv.tkm").read_text().splitlines(keepends=True)
    Path("faulty.tkm").write_text("".join(lines[:2] + lines[3:]))
    Path("half-signed.tkm").write_text("".join(lines[:5]))
    return [
        VOUCHED,
        ["signed.mkv", "--ca", "stranger/root.pem"],
        ["signed.mkv"],
        ["faulty.tkm"],
        ["half-signed.tkm", "--trust", "ed25519.pub"],
        ["crashed.mkv"],
        ["excerpt.mkv"],
        ["absent"],
        ["set/part0.mp4"],
        ["set/part0.mp4.tks"],
        ["context/consult.mkv", "--issuer=context/root.crt", "--signer=x", "--require=consult=x"],
        ["context/redacted.mkv", "--redactor=context/office.pub"],
        ["context/silent.mkv"],
        ["embedded/sent.mp4"],
        ["context/ward/0.mkv.tks"],
    ]


def edited_files():
    content = Path("sealed.mkv").read_bytes()
    Path("sealed.mkv").write_bytes(content[:100] + content[110:])
    for suffix in ("", ".tkm"):
        Path(f"set/part2.mp4{suffix}").replace(f"set/part1.mp4{suffix}")
    for name in ("faulty", "half-signed"):
        shutil.copy("signed.mkv", name)
    return [["sealed.mkv"], ["plain.ts", "--segments", "1"], ["plain.ts", "--sha256"]]


def edited_frames():
    run_ffmpeg("-i call.mkv -map 0 -c copy -t 0.33 call.clip.mkv")
    run_ffmpeg("-i call.mkv -map 0 -c copy -bsf:a noise=drop=eq(n\\,20) call.less.mkv")
    run_ffmpeg("-i call.mkv -map 0 -map 0:a -c copy call.more.mkv")
    run_ffmpeg("-f lavfi -i sine=d=3 -af aselect=not(between(t\\,1\\,2)) -c:a pcm_s16le gap.mkv")
    assert treekeccak("seal", "--frames", "gap.mkv").returncode == 0
    Path("call.odd.mkv").write_bytes(Path("call.mkv").read_bytes() * 2)
    against = ["--manifest", "call.frames.tkm"]
    edits = "clip", "less", "more", "odd"
    return [["gap.mkv"], *([f"call.{edit}.mkv", *against] for edit in edits)]


def test_verify(calls):
    need_demuxer()
    assert printed("verify", *calls, *edited_files(), *edited_frames()) == promised("json verify")


def test_inspect(calls):
    assert printed("inspect", *calls) == promised("json inspect")


def test_export_adds_one_key_to_those_of_verify(calls):
    need_demuxer()
    found = printed("export", ["call.mkv", "proved.mkv"])
    keys = {line.split()[2] for line in found if line.split()[2].isidentifier()}
    assert {f"key verify {key}" for key in keys - {"other_runs"}} == promised("key verify")
    assert promised("json export") <= found


def test_info():
    assert printed("info", []) == promised("json info")


def test_bench():
    assert printed("bench", ["--size=32M", "--runs=1", "--backend=cpu"]) == promised("json bench")
