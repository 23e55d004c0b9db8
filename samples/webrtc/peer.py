"""The recorder's end of a WebRTC connection."""

import secrets
import threading
import time
from collections.abc import Callable

from gstreamer import Gst, GstWebRTC
from offer import CODECS, Codec, Offer

GATHERING_SECONDS = 20


class Peer:
    """`on_track` is called from a streaming thread, and must add its depayloader to `pipeline`."""

    def __init__(
        self, pipeline: Gst.Pipeline, address: str, on_track: Callable[[Codec, Gst.Bin], None]
    ) -> None:
        self.pipeline, self.on_track = pipeline, on_track
        self.payloaders: dict[Codec, Gst.Element] = {}
        self.probes: dict[Gst.Pad, int] = {}
        self.gathered = threading.Event()
        self.last_heard = time.monotonic()

        self.webrtc = Gst.ElementFactory.make("webrtcbin")
        self.webrtc.set_property("bundle-policy", "max-bundle")
        self.handlers = [
            self.webrtc.connect("deep-element-added", self.watch_socket),
            self.webrtc.connect("notify::ice-gathering-state", self.note_gathering),
            self.webrtc.connect("pad-added", self.receive),
        ]
        pipeline.add(self.webrtc)

        ice = self.webrtc.get_property("ice-agent")
        if ice.__grefcount__ == 1:
            ice._ref()  # GStreamer 1.22 lets Python take the reference that webrtcbin counts on.
        ice.set_property("ice-tcp", False)
        ice.get_property("agent").set_property("upnp", False)
        ice.emit("add-local-ip-address", address)

    def answer(self, offer: Offer) -> str:
        """The answer has all candidates, so one request is all the signalling there is."""
        for index, (codec, payload) in enumerate(offer.streams):
            self.add_payloader(index, codec, payload)
        self.ask("set-remote-description", offer.description)
        reply = self.ask("create-answer", None)
        self.ask("set-local-description", reply.get_value("answer"))
        if not self.gathered.wait(GATHERING_SECONDS):
            raise RuntimeError("The recorder found no address for the call.")
        description = self.webrtc.get_property("local-description")
        return str(description.sdp.as_text())

    def ask(self, action: str, argument: object) -> Gst.Structure:
        promise = Gst.Promise.new()
        self.webrtc.emit(action, argument, promise)
        promise.wait()
        reply = promise.get_reply()
        if reply and reply.has_field("error"):
            raise ValueError(reply.get_value("error").message)
        return reply and reply.copy()

    def add_payloader(self, index: int, codec: Codec, payload: int) -> None:
        caps = f"application/x-rtp,{codec.caps},payload={payload},ssrc=(uint){secrets.randbits(31)}"
        payloader = Gst.parse_bin_from_description(
            f'queue leaky=downstream ! {codec.payloader} mtu=1200 ! capsfilter caps="{caps}"', True
        )
        self.pipeline.add(payloader)
        pad = self.webrtc.request_pad_simple(f"sink_{index}")
        pad.get_property("transceiver").set_properties(
            codec_preferences=Gst.Caps.from_string(caps), do_nack=codec.kind == "picture"
        )
        payloader.get_static_pad("src").link(pad)
        payloader.sync_state_with_parent()
        self.payloaders[codec] = payloader

    def receive(self, _webrtc: Gst.Element, pad: Gst.Pad) -> None:
        if pad.get_direction() != Gst.PadDirection.SRC:
            return
        caps = pad.get_current_caps() or pad.query_caps(None)
        codec = CODECS[caps.get_structure(0).get_string("encoding-name")]
        depayloader = Gst.parse_bin_from_description(codec.depayloader, True)
        self.on_track(codec, depayloader)
        pad.link(depayloader.get_static_pad("sink"))

    def is_connected(self) -> bool:
        state = self.webrtc.get_property("connection-state")
        return bool(state == GstWebRTC.WebRTCPeerConnectionState.CONNECTED)

    def ask_for_keyframe(self) -> None:
        """Browsers send hardly any by themselves, and a player can start nowhere else."""
        for pad in self.webrtc.srcpads:
            request = Gst.Structure.new_from_string("GstForceKeyUnit,all-headers=true")
            pad.send_event(Gst.Event.new_custom(Gst.EventType.CUSTOM_UPSTREAM, request))

    def watch_socket(self, _webrtc: Gst.Element, _parent: Gst.Bin, element: Gst.Element) -> None:
        """A caller who sends neither picture nor sound still sends reports."""
        if (factory := element.get_factory()) and factory.get_name() == "nicesrc":
            pad = element.get_static_pad("src")
            self.probes[pad] = pad.add_probe(Gst.PadProbeType.BUFFER, self.note_packet)

    def note_packet(self, *_: object) -> Gst.PadProbeReturn:
        self.last_heard = time.monotonic()
        return Gst.PadProbeReturn.OK

    def note_gathering(self, *_: object) -> None:
        if self.webrtc.props.ice_gathering_state == GstWebRTC.WebRTCICEGatheringState.COMPLETE:
            self.gathered.set()

    def release(self) -> None:
        """Frees the socket and the threads, which the callbacks would keep for good."""
        for handler in self.handlers:
            self.webrtc.disconnect(handler)
        for pad, probe in self.probes.items():
            pad.remove_probe(probe)
        self.pipeline.remove(self.webrtc)
        del self.webrtc, self.on_track
