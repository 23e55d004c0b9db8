"""Reads a browser's offer, and picks a codec for its picture and for its sound."""

import re
from dataclasses import dataclass

from gstreamer import Gst, GstSdp, GstWebRTC


@dataclass(frozen=True)
class Codec:
    kind: str
    encoder: str
    payloader: str
    depayloader: str
    caps: str


# After a loss, the depayloaders ask for a keyframe and drop the pictures that would not decode.
# H.264 is stored as avc3, since Matroska takes a new resolution in no other form.
RECOVER = "request-keyframe=true wait-for-keyframe=true"
AVC3 = "h264parse ! capsfilter caps=video/x-h264,stream-format=avc3,alignment=au"
PICTURE = "videoconvert ! video/x-raw,format=I420"
VIDEO = "media=video,clock-rate=90000,rtcp-fb-nack-pli=true"
CODECS = {
    "VP8": Codec(
        kind="picture",
        encoder=f"{PICTURE} ! vp8enc deadline=1 keyframe-max-dist=60",
        payloader="rtpvp8pay picture-id-mode=15-bit",
        depayloader=f"rtpvp8depay {RECOVER}",
        caps=f"{VIDEO},encoding-name=VP8",
    ),
    "H264": Codec(
        kind="picture",
        encoder=f"{PICTURE} ! x264enc tune=zerolatency speed-preset=veryfast key-int-max=60"
        f" ! video/x-h264,profile=constrained-baseline ! {AVC3}",
        payloader="h264parse ! rtph264pay config-interval=-1 aggregate-mode=zero-latency",
        depayloader=f"rtph264depay {RECOVER} ! video/x-h264,stream-format=byte-stream,alignment=au"
        f" ! {AVC3}",
        caps=f"{VIDEO},encoding-name=H264",
    ),
    "OPUS": Codec(
        kind="sound",
        encoder="audioconvert ! audioresample ! audio/x-raw,rate=48000 ! opusenc",
        payloader="rtpopuspay",
        # Without a rate in the caps, matroskamux states 0 Hz, and the file is `incomplete`.
        depayloader="rtpopusdepay ! capssetter caps=audio/x-opus,rate=48000",
        caps="media=audio,clock-rate=48000,encoding-name=OPUS,usedtx=(string)1",
    ),
}


class Offer:
    """`streams` has the codec and the payload type for each media section, in their order."""

    def __init__(self, text: str) -> None:
        # The recorder answers whoever reaches it, and sends nothing to addresses that it is told.
        _, sdp = GstSdp.SDPMessage.new_from_text(re.sub(r"(?m)^\s*a=candidate.*\n?", "", text))
        self.streams = [choose(sdp.get_media(index)) for index in range(sdp.medias_len())]
        if sorted(codec.kind for codec, _ in self.streams) != ["picture", "sound"]:
            raise ValueError("The offer must have one picture and one sound.")
        self.description = GstWebRTC.WebRTCSessionDescription.new(
            GstWebRTC.WebRTCSDPType.OFFER, sdp
        )


def choose(media: GstSdp.SDPMedia) -> tuple[Codec, int]:
    """The first that the browser lists and the recorder has."""
    for index in range(media.formats_len()):
        payload = media.get_format(index)
        if not re.fullmatch(r"[0-9]{1,3}", payload) or int(payload) > 127:
            continue
        if not (caps := media.get_caps_from_media(int(payload))):
            continue
        fields = caps.get_structure(0)
        name = fields.get_string("encoding-name")
        if name in CODECS and (name != "H264" or is_constrained_baseline(fields)):
            return CODECS[name], int(payload)
    raise ValueError("The offer must have VP8 or constrained baseline H.264, and Opus.")


def is_constrained_baseline(fields: Gst.Structure) -> bool:
    profile = fields.get_string("profile") or fields.get_string("profile-level-id") or ""
    fragments = fields.get_string("packetization-mode") == "1"
    return fragments and profile.startswith(("constrained-baseline", "42e0"))
