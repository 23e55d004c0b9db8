"""`backend=auto` on a real GPU, whose start it never waits for."""

import pytest
from launching import launch, messages, running
from support import read_manifest, require_gpu

CAMERA = "videotestsrc is-live=true pattern=ball {} ! video/x-raw,format=NV12,{},framerate=30/1"
SINK = "treekeccaksink segment-duration=100000000"
LARGE, SMALL = "width=1920,height=1080", "width=320,height=240"


@pytest.mark.parametrize("size", [LARGE, SMALL])
def test_stream_moves_to_cuda_and_keeps_its_digests(size):
    require_gpu()
    with running(f"{CAMERA.format('', size)} ! {SINK}") as recording:
        recording.wait_until(lambda: recording.output.count("backend=(string)cuda") > 3)
        found = messages(recording.output, "segment")[:-1]
        assert "Hashing with the cuda back end" in recording.output

    backends = [message["backend"] for message in found]
    assert backends[0] == "cpu" and backends == sorted(backends)
    camera = CAMERA.format(f"num-buffers={3 * len(found)}", size)
    on_cpu = messages(launch(f"{camera} ! {SINK} backend=cpu", "-m"), "segment")
    assert [each["digest"] for each in on_cpu] == [each["digest"] for each in found]


@pytest.mark.parametrize("frames", [1, 4, 8, 12])
def test_recording_that_ends_while_cuda_starts(frames):
    require_gpu()
    launch(f"{CAMERA.format(f'num-buffers={frames}', LARGE)} ! {SINK} manifest=clip.tkm")
    assert read_manifest("clip.tkm", "seal")[0]["size"] == frames * 1920 * 1080 * 3 // 2
