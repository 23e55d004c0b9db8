"""FFmpeg is loaded only to read a container, and `info` tells of a plugin that cannot load."""

import json
import shutil
from pathlib import Path

import pytest
from launching import gst, try_launch
from support import BUILD, TESTS, need_demuxer, treekeccak

TRACE = {"LD_DEBUG": "files"}


def libraries(done):
    assert done.returncode == 0, done.stderr
    assert "libtreekeccak-core.so" in done.stderr
    return {name for name in ("libavformat", "libavcodec", "libavutil") if name in done.stderr}


@pytest.mark.parametrize(
    "recorder",
    ["matroskamux ! treekeccaksink location=consult.mkv", "treekeccak manifest=a.tkm ! fakesink"],
)
def test_recording_loads_no_ffmpeg(recorder):
    gst("inspect", "treekeccak")  # the scan for the registry loads every plugin
    pipeline = f"videotestsrc num-buffers=5 ! jpegenc ! {recorder}"
    assert libraries(try_launch(pipeline, env=TRACE)) == set()


def test_only_a_container_loads_ffmpeg():
    need_demuxer()
    shutil.copytree(TESTS / "released" / "format-1", ".", dirs_exist_ok=True)
    Path("scan").write_bytes(b"abc")
    for arguments in (["sum", "scan"], ["seal", "scan"], ["verify", "sealed.mkv"]):
        assert libraries(treekeccak(*arguments, env=TRACE)) == set()
    assert "libavformat" in libraries(treekeccak("verify", "call.mkv", env=TRACE))


def test_info_tells_of_a_blacklisted_plugin_and_its_cure():
    plugin, registry = Path("plugins/libgsttreekeccak.so"), Path("registry.bin")
    env = {
        "GST_PLUGIN_PATH": str(plugin.parent.resolve()),
        "GST_PLUGIN_SYSTEM_PATH_1_0": "",
        "GST_REGISTRY": str(registry.resolve()),
        "G_DEBUG": "",  # GStreamer warns of the plugin
        "GST_REGISTRY_FORK": "yes",  # only its scanner blacklists
    }

    def is_blacklisted():
        flag = json.loads(treekeccak("info", "--json", env=env).stdout)["plugin_blacklisted"]
        assert ("delete the registry" in treekeccak("info", env=env).stdout) == flag
        return flag

    plugin.parent.mkdir()
    plugin.write_bytes(b"no library")
    assert not is_blacklisted()
    assert gst("inspect", "treekeccaksink", env=env).returncode != 0
    before = registry.read_bytes()
    assert is_blacklisted()
    assert registry.read_bytes() == before

    plugin.unlink()
    env["GST_PLUGIN_PATH"] = str(BUILD / "gst-plugin")
    registry.unlink()
    assert not is_blacklisted()
    assert gst("inspect", "treekeccaksink", env=env).returncode == 0
