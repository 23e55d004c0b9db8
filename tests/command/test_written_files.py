"""The files that the command writes: on disks that can do little, and who may read them."""

import os
import shutil
from pathlib import Path

import pytest
from reference.manifest import Builder
from support import (
    flip,
    run_ffmpeg,
    save,
    snapshot,
    treekeccak,
    verify,
)


def test_seal_without_links(poor_disk):
    Path("clip").write_text("clip")
    assert treekeccak("seal", "clip", env=poor_disk).returncode == 0
    assert (verify("clip")["verdict"], sorted(snapshot())) == ("intact", ["clip", "clip.tkm"])


def test_without_links_a_manifest_that_appears_meanwhile_is_kept(poor_disk):
    Path("clip").write_text("clip")
    done = treekeccak("seal", "clip", env=poor_disk | {"POOR_RIVAL": "1"})
    assert (done.returncode, "It exists" in done.stderr) == (2, True)
    assert snapshot() == {"clip": b"clip", "clip.tkm": b"rival"}


def test_a_write_that_fails_at_closing_replaces_nothing(poor_disk):
    Path("clip").write_text("clip")
    Path("clip.tkm").write_text("old")
    done = treekeccak("seal", "--force", "clip", env=poor_disk | {"POOR_CLOSE": "1"})
    assert (done.returncode, "quota" in done.stderr) == (2, True)
    assert snapshot() == {"clip": b"clip", "clip.tkm": b"old"}


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "video.ts"
    run_ffmpeg(f"-f lavfi -i testsrc=duration=1:size=32x32 -g 2 {path}")
    return path.read_bytes()


@pytest.fixture
def recording(video):
    builder, usual = Builder(), os.umask(0o022)
    builder.segment(video, start_us=0, end_us=1_000_000)
    builder.seal()
    yield save(builder, "consult.ts")
    os.umask(usual)


def mode_of_page(*arguments):
    assert treekeccak("verify", "--html", "page.html", *arguments).returncode == 1
    assert ("data:image/jpeg" in Path("page.html").read_text()) == ("--thumbnails" in arguments)
    return Path("page.html").stat().st_mode & 0o777


def mode_of_excerpt(path):
    done = treekeccak("excerpt", "--to", "1", "-o", "excerpt.ts", path)
    assert done.returncode == 0, done.stderr
    return Path("excerpt.ts").stat().st_mode & 0o777


@pytest.mark.parametrize(("mode", "wanted"), [(0o400, 0o600), (0o640, 0o640), (0o777, 0o644)])
def test_content_is_as_private_as_its_recording(recording, mode, wanted):
    recording.chmod(mode)
    assert mode_of_excerpt(recording) == wanted
    recording.chmod(0o600)
    flip(recording, -10)
    recording.chmod(mode)
    assert (mode_of_page("--thumbnails", recording), mode_of_page(recording)) == (wanted, 0o644)


def test_the_most_private_recording_decides(recording):
    flip(recording, -10)
    for suffix in ("", ".tkm"):
        shutil.copy(f"{recording}{suffix}", f"public.ts{suffix}")
    recording.chmod(0o600)
    assert mode_of_page("--thumbnails", recording, "public.ts") == 0o600


def test_rights_of_a_group_do_not_pass_to_another(recording):
    groups = {os.getegid() + 1} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not groups:
        pytest.skip("this user has only one group")
    os.chown(recording, -1, groups.pop())
    recording.chmod(0o640)
    assert mode_of_excerpt(recording) == 0o600
    assert not list(Path().glob(".*"))
