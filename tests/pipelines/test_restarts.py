"""A recorder that starts again at the same paths, with a manifest of frames."""

from pathlib import Path

from consults import MANIFEST, picture, sound
from launching import launch, try_launch
from support import verify

BACKUP = Path(f"{MANIFEST}.replaced")
SMALL = picture(count=5, size="width=32,height=24")


def recorder(microphone):
    return (
        f"treekeccak name=t manifest={MANIFEST} durable=false "
        "matroskamux name=mux ! treekeccaksink location=consult.mkv durable=false "
        f"{SMALL} ! jpegenc ! t.sink_0 t.src_0 ! {microphone}"
    )


WORKING = recorder(f"queue ! mux. {sound(count=10)} ! t.sink_1 t.src_1 ! queue ! mux.")
# The pipeline fails once the filter has passed a frame on, and the muxer goes on waiting for sound.
FAILING = recorder(
    "identity error-after=1 ! queue ! mux. appsrc caps=audio/x-alaw,rate=8000,channels=1 ! mux."
)


def test_starts_that_fail_leave_the_old_proof():
    launch(WORKING)
    proof = Path(MANIFEST).read_bytes()
    assert not BACKUP.exists()

    for _ in range(2):
        assert try_launch(FAILING).returncode != 0
        assert Path(MANIFEST).read_bytes() != proof
        assert BACKUP.read_bytes() == proof
    assert verify("consult.mkv", "--manifest", BACKUP)["verdict"] == "intact"

    launch(WORKING)
    assert not BACKUP.exists()
    assert verify("consult.mkv", "--manifest", MANIFEST)["verdict"] == "intact"
