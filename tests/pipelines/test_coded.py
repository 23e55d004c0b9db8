"""The sink on coded streams: their hashes are the same in any container, and after RTP."""

import hashlib
import random
from dataclasses import dataclass
from pathlib import Path

import pytest
from consults import COPY, ffmpeg
from feeding import assert_records, sink, top
from launching import SECOND, launch
from reference.coded import (
    NalUnits,
    adts_units,
    av1_units,
    by_format,
    canonical,
    opus_units,
    vp9_units,
)
from support import manifest_of, read_manifest, treekeccak, verify

VIDEO = (
    "videotestsrc pattern=ball num-buffers=30 ! "
    "video/x-raw,format=I420,width=64,height=64,framerate=25/1"
)
SOUND = (
    "audiotestsrc num-buffers=50 samplesperbuffer=960 ! "
    "audio/x-raw,rate=48000,channels=2 ! audioconvert"
)
ANNEX_B = "stream-format=byte-stream,alignment=au"
MUTING = b"\1\1\1\xff\xff"
UNCUT = "segment-duration=0"
DEMUXERS = {"mkv": "matroskademux", "webm": "matroskademux", "mp4": "qtdemux", "ts": "tsdemux"}


@dataclass
class Codec:
    """`encoder` gives packets in the form that `model` takes."""

    encoder: str
    parser: str
    model: object
    containers: str
    rtp: str | None = None


def as_is(form):
    return lambda: lambda packet: [(form, canonical(packet))]


CODECS = {
    "h264": Codec(
        f"{VIDEO} ! x264enc key-int-max=10 threads=1 ! video/x-h264,{ANNEX_B}",
        "h264parse",
        lambda: NalUnits().split,
        "mkv mp4 ts",
        "h264",
    ),
    "h265": Codec(
        f"{VIDEO} ! x265enc key-int-max=10 log-level=none ! video/x-h265,{ANNEX_B}",
        "h265parse",
        lambda: NalUnits(h265=True).split,
        "mkv mp4 ts",
        "h265",
    ),
    "vp8": Codec(f"{VIDEO} ! vp8enc deadline=1", "identity", as_is("video/vp8"), "mkv webm", "vp8"),
    "vp9": Codec(
        f"{VIDEO} ! vp9enc auto-alt-ref=true cpu-used=4",
        "identity",
        lambda: vp9_units,
        "mkv webm mp4",
        "vp9",
    ),
    "av1": Codec(
        f"{VIDEO} ! av1enc cpu-used=5 ! av1parse ! video/x-av1,alignment=tu",
        "identity",
        lambda: av1_units,
        "mkv webm mp4",
    ),
    "mjpeg": Codec(f"{VIDEO} ! jpegenc", "identity", as_is("video/mjpeg"), "mkv mp4"),
    "opus": Codec(
        f"{SOUND} ! opusenc", "identity", as_is("audio/opus 2 0"), "mkv webm mp4 ts", "opus"
    ),
    "aac": Codec(
        f"{SOUND} ! avenc_aac ! aacparse ! audio/mpeg,stream-format=adts",
        "aacparse",
        lambda: adts_units,
        "mkv mp4 ts",
    ),
}


def read_packets():
    return [path.read_bytes() for path in sorted(Path().glob("packet-*"))]


def from_packets(packets, caps):
    for path in Path().glob("packet-*"):
        path.unlink()
    for number, packet in enumerate(packets):
        Path(f"packet-{number:03}").write_bytes(packet)
    return f"multifilesrc location=packet-%03d caps={caps}"


@pytest.mark.parametrize("name", CODECS)
def test_is_the_form_of_the_model_and_survives_remuxing(name):
    codec = CODECS[name]
    launch(
        f"{codec.encoder} ! tee name=t ! queue ! {sink('clip', UNCUT)} "
        "t. ! queue ! multifilesink location=packet-%03d "
        f"t. ! queue ! {codec.parser} ! matroskamux ! filesink location=first.mkv"
    )
    split = codec.model()
    assert_records("clip", by_format(unit for packet in read_packets() for unit in split(packet)))

    for container in codec.containers.split():
        ffmpeg(f"-i first.mkv {COPY} copy.{container}")
        demuxer = f"filesrc location=copy.{container} ! {DEMUXERS[container]}"
        launch(f"{demuxer} ! {codec.parser} ! {sink(container, UNCUT)}")
        assert top(container) == top("clip"), container
        assert verify(f"copy.{container}", "--manifest", "clip.tkm")["verdict"] == "intact"
        assert top("clip") in treekeccak("seal", "--frames", f"copy.{container}").stdout


@pytest.mark.parametrize("name", [name for name, codec in CODECS.items() if codec.rtp])
def test_survives_rtp(name):
    codec = CODECS[name]
    hop = f"rtp{codec.rtp}pay mtu=200 ! rtp{codec.rtp}depay"
    launch(
        f"{codec.encoder} ! tee name=t ! queue ! {sink('sent', UNCUT)} "
        f"t. ! queue ! {hop} ! {sink('received', UNCUT)}"
    )
    assert top("received") == top("sent")


@pytest.mark.parametrize(
    "packing",
    ["stream-format=avc", "stream-format=avc3", ANNEX_B],
)
def test_cuts_fall_at_keyframes_however_h264_is_packed(packing, backend):
    limits = f"segment-duration={SECOND // 3} backend={backend}"
    launch(
        f"{CODECS['h264'].encoder} ! tee name=t ! queue ! {sink('clip', limits)} "
        f"t. ! queue ! h264parse config-interval=-1 ! video/x-h264,{packing} ! "
        f"{sink('other', limits)}"
    )
    assert len(read_manifest("clip.tkm", "segment")) == 3
    assert top("other") == top("clip")


def test_cropping_through_the_sps_changes_the_top():
    launch(f"{CODECS['h264'].encoder} ! h264parse ! matroskamux ! filesink location=whole.mkv")
    ffmpeg(f"-i whole.mkv {COPY} -bsf:v h264_metadata=crop_right=32 half.mkv")
    for name in ("whole", "half"):
        launch(f"filesrc location={name}.mkv ! matroskademux ! {sink(name, UNCUT)}")
    assert top("half") != top("whole")


def test_change_of_resolution_starts_a_segment():
    parts = [CODECS["h264"].encoder.replace("width=64", f"width={width}") for width in (64, 96, 64)]
    launch(
        f"concat name=all ! {sink('clip', UNCUT)} " + " ".join(f"{part} ! all." for part in parts)
    )
    first, second, third = (
        line["format"] for line in read_manifest(manifest_of("clip"), "segment")
    )
    assert first == third != second


SPS, OTHER_SPS, PPS, SLICE = (
    b"\x67\x42\x00\x0a\x80",
    b"\x67\x42\x00\x0b\x80",
    b"\x68\x80",
    b"\x65\x88",
)


def h264_top(name, *nals):
    packet = b"".join(b"\0\0\0\1" + nal for nal in nals)
    launch(f"{from_packets([packet], f'video/x-h264,{ANNEX_B}')} ! {sink(name)}")
    return top(name)


def test_a_parameter_set_counts_for_the_slices_after_it_and_only_once():
    plain = h264_top("plain", SPS, PPS, SLICE)
    assert h264_top("repeated", b"\x09\x10", PPS, OTHER_SPS, SPS, PPS, SLICE + b"\0") == plain
    assert h264_top("hidden", OTHER_SPS, PPS, SLICE, SPS) != plain


def test_a_picture_set_is_tied_to_the_sequence_set_before_it():
    plain = h264_top("plain", SPS, PPS, SLICE)
    assert h264_top("tied", OTHER_SPS, PPS, SPS, SLICE) != plain
    assert h264_top("early", PPS, SPS, SLICE) != plain


@pytest.mark.parametrize("carrier", [b"\x09\x10", OTHER_SPS], ids=["delimiter", "replaced-set"])
def test_units_cannot_hide_in_those_that_are_left_out(carrier):
    for name, first in (("plain", carrier), ("smuggled", carrier + b"\0\0\1\x65\x99")):
        packet = b"".join(len(nal).to_bytes(4) + nal for nal in (first, SPS, PPS, SLICE))
        launch(f"{from_packets([packet], 'video/x-h264,stream-format=avc')} ! {sink(name)}")
    assert top("smuggled") != top("plain")


def test_other_units_of_the_configuration_count_before_each_keyframe():
    message = b"\x06\x2f\x01\x80"
    sps, pps, sei = (len(nal).to_bytes(2) + nal for nal in (SPS, PPS, message))
    config = b"\1\x42\0\x0a\xff\xe1" + sps + b"\2" + pps + sei
    caps = f"video/x-h264,stream-format=avc,codec_data=(buffer){config.hex()}"
    launch(f"{from_packets([len(SLICE).to_bytes(4) + SLICE], caps)} ! {sink('clip')}")
    assert top("clip") == h264_top("in-band", SPS, PPS, message, SLICE)


def test_a_packet_without_its_lengths_is_not_the_one_with_them():
    for name, packet in (("whole", b"\0\0\0\2" + SLICE), ("broken", SLICE)):
        launch(f"{from_packets([packet], 'video/x-h264,stream-format=avc')} ! {sink(name)}")
    assert top("broken") != top("whole")


def test_mono_opus_survives_rtp_without_its_caps():
    caps = "application/x-rtp,media=audio,encoding-name=OPUS,clock-rate=48000,payload=96"
    mono = SOUND.replace("channels=2", "channels=1")
    launch(
        f"{mono} ! opusenc ! tee name=t ! queue ! {sink('sent')} t. ! queue ! rtpopuspay ! "
        f"capssetter replace=true caps={caps} ! rtpopusdepay ! {sink('received')}"
    )
    assert top("received") == top("sent")


def test_stereo_opus_that_is_called_mono_is_another_format():
    packets = [b"\xf8\xff\xfe", b"\xfc\xff\xfe"]
    launch(f"{from_packets(packets, 'audio/x-opus,channels=1')} ! {sink('clip')}")
    segments = by_format(unit for packet in packets for unit in opus_units(packet, 1))
    assert [form for form, _ in segments] == ["audio/opus 2 0", "audio/opus 1 0"]
    assert_records("clip", segments)


@pytest.mark.parametrize(
    ("magic", "ending", "form"),
    [
        (b"OpusHead", b"\0\x80\0", "-32768"),
        (b"whatever", b"\0\x80\0", "-32768"),
        (b"OpusHead", b"\0\0\1\1\1\0\1", "0"),
        (b"OpusHead", b"\0\0" + MUTING, f"0 mapping={hashlib.sha256(MUTING).hexdigest()}"),
    ],
    ids=["gain", "no-magic", "usual-mapping", "muting-mapping"],
)
def test_what_can_silence_opus_is_covered(magic, ending, form):
    head = magic + b"\x01\x02\x38\x01\x80\xbb\0\0" + ending
    source = from_packets([b"\xfc\xff\xfe"], f"audio/x-opus,streamheader=(buffer)<{head.hex()}>")
    launch(f"{source} ! {sink('clip')}")
    assert_records("clip", [(f"audio/opus 2 {form}", [canonical(b"\xfc\xff\xfe")])])


@pytest.mark.parametrize(
    ("name", "caps", "alphabet"),
    [
        (
            "h264",
            f"video/x-h264,{ANNEX_B}",
            [b"\0\0\1", b"\0", b"\3", b"\x67", b"\x68", b"\x65", b"\x06", b"\x09", b"\x80"],
        ),
        (
            "h265",
            f"video/x-h265,{ANNEX_B}",
            [b"\0\0\1", b"\0", b"\1", b"\x40", b"\x42", b"\x44", b"\x46", b"\x26", b"\x80" * 9],
        ),
        (
            "av1",
            "video/x-av1",
            [b"\x12", b"\x32", b"\x36", b"\x30", b"\x7a", b"\0", b"\1", b"\x81"],
        ),
        (
            "vp9",
            "video/x-vp9",
            [b"\xc1\1\2\xc1", b"\xc0\3\xc0", b"\xc8\1\0\xc8", b"a", b"bc", b"def"],
        ),
    ],
    ids=lambda value: value if value in list(CODECS) else "",
)
def test_malformed_packets_are_hashed_as_the_model_does(name, caps, alphabet):
    chance, longest = random.Random(name), 4 if name == "vp9" else 20
    packets = [
        b"".join(chance.choices(alphabet, k=chance.randrange(1, longest))) for _ in range(200)
    ]
    launch(f"{from_packets(packets, caps)} ! {sink('clip', UNCUT)}")
    split = CODECS[name].model()
    assert_records("clip", by_format(unit for packet in packets for unit in split(packet)))
