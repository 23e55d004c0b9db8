"""Runs the examples of the pages on remote archives and on HLS."""

from pathlib import Path

import pytest
from evidence.hospital import succeed
from manual import runs
from shell import type_in
from support import bindings_env, noise, run_ffmpeg

SOURCE = {"--key clinic.pem": "--key clinic.pem --source 'videotestsrc num-buffers=70'"}


@pytest.fixture(autouse=True)
def key():
    succeed("keygen", "clinic")


@runs("remote.md", "https://")
def test_reading_from_elsewhere(example, web, bucket):
    Path("2026").mkdir()
    for name in ("consult.mkv", "2026/consult.mkv"):
        Path(name).write_bytes(noise(100))
        succeed("seal", "--key=clinic.pem", name)
    bucket.put("2026")
    stand_ins = {"https://archive.example.org": web.url, "s3://archive": bucket.url}
    assert "-: INTACT" in type_in(example.lines, stand_ins)


@runs("remote.md", "upload.py")
def test_uploading(example, bucket):
    assert "INTACT" in type_in(example.lines, SOURCE | {"s3://archive": bucket.url})


@pytest.mark.unsanitized
@runs("hls.md", "hls.py")
def test_live_playlist(example, monkeypatch):
    for name, value in bindings_env().items():
        monkeypatch.setenv(name, value)
    assert "playlist.m3u8: INTACT" in type_in(example.lines, SOURCE)


@runs("hls.md", "--playlist")
def test_finished_playlist(example):
    Path("old").mkdir()
    run_ffmpeg("-f lavfi -i testsrc=d=2:s=64x48 -f hls old/list.m3u8")
    assert "list.m3u8: INTACT" in type_in(example.lines)
