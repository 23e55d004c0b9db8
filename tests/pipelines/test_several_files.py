"""One manifest of frames, and its tracks in several files."""

from pathlib import Path

import pytest
from consults import Media, ffmpeg, picture, sound
from launching import launch
from support import need_demuxer, save, sealed, verify_many

AGAINST = ["--manifest=call.tkm"]


@pytest.fixture(autouse=True)
def call():
    need_demuxer()
    tracks = [f"{picture()} ! vp8enc deadline=1", f"{sound()} ! opusenc"]
    tracks.append(f"{sound(count=100)} ! volume volume=0.3 ! opusenc")
    branches = (
        f"{track} ! t.sink_{n} t.src_{n} ! webmmux ! filesink location={n}.webm async=false"
        for n, track in enumerate(tracks)
    )
    launch(f"treekeccak name=t manifest=call.tkm {' '.join(branches)}")


def verdicts(*paths):
    return [report["verdict"] for report in verify_many(*AGAINST, *paths)]


def test_tracks_may_be_shared_out_in_any_way():
    reports = verify_many(*AGAINST, "2.webm", "0.webm", "1.webm")
    assert {report["verdict"] for report in reports} == {"intact"}
    assert sum(report["intact_segments"] for report in reports) == reports[0]["segments"]
    assert any("line up" in sentence for sentence in reports[0]["left_open"])
    ffmpeg("-i 1.webm -i 2.webm -map 0 -map 1 -c copy voices.mkv")
    assert verdicts("0.webm", "voices.mkv") == ["intact"] * 2


@pytest.mark.parametrize(
    "paths", [["0.webm"], ["0.webm", "1.webm"], ["0.webm", "1.webm", "1.webm"]]
)
def test_a_track_in_none_of_them_is_missing(paths):
    for report in verify_many(*AGAINST, *paths):
        assert ("missing-track", 2) in {(s["kind"], s["track"]) for s in report["damaged"]}


def test_damage_is_of_its_own_file():
    media = Media.read("1.webm")
    edited = media.splice(100, 101, media.packets[100].flipped()).write()
    assert verdicts("0.webm", edited, "2.webm") == ["intact", "modified", "intact"]
    assert verdicts("0.webm", "absent.webm", "2.webm") == ["intact", "unreadable", "intact"]
    ffmpeg("-f lavfi -i sine=d=1 -c:a libopus other.webm")
    assert verdicts("0.webm", "1.webm", "2.webm", "other.webm")[3] == "modified"


def test_a_manifest_of_bytes_is_of_one_file():
    path = save(sealed())
    Path(f"{path}.tkm").replace("call.tkm")
    assert verdicts(path, path) == ["unreadable"] * 2
