"""Runs pipelines, and prints the messages, tags, metas, caps and stats of our elements in them."""

import threading

import gi

gi.require_version("Gst", "1.0")

from gi.repository import Gst  # noqa: E402 (the version comes first)

PATIENCE = 60
META = "GstTreeKeccakMeta"
SOUND = "audiotestsrc num-buffers=2 samplesperbuffer=8000 ! audio/x-raw,format=S16LE,rate=1000"
# splitmuxsink can hang at the end of a source that is not live.
CAMERA = (
    "videotestsrc is-live=true num-buffers=10 ! "
    "video/x-raw,format=I420,width=64,height=48,framerate=50/1 ! x264enc tune=zerolatency"
)
PIPELINES = [
    f"{SOUND} ! wavenc ! treekeccaksink location=sound.wav",
    f"{SOUND} ! treekeccaksink manifest=sound.tkm",
    f"{CAMERA} ! h264parse ! splitmuxsink location=part%d.mp4 sink=treekeccaksink",
    f"{SOUND} ! wavenc ! treekeccak ! filesink location=sound.wav",
    f"treekeccak name=t {SOUND} ! t.sink_0 t.src_0 ! fakesink t.records ! fakesink async=false",
    f"{SOUND} ! treekeccakverify manifest=sound.tkm ! fakesink",
    f"treekeccakverify name=v trust=clinic.pub filesrc location=sound.tkm ! v.records "
    f"{SOUND} ! v.sink_0 v.src_0 ! fakesink",
]

seen = set()


def kind_of(element):
    factory = element.get_factory() if isinstance(element, Gst.Element) else None
    return factory.get_name() if factory and factory.get_plugin_name() == "treekeccak" else None


def note(prefix, structure):
    for name in map(structure.nth_field_name, range(structure.n_fields())):
        seen.add(f"{prefix} {name} {structure.get_field_type(name).name}")


def note_tags(prefix, tags):
    names = map(tags.nth_tag_name, range(tags.n_tags()))
    seen.update(f"{prefix} {name}" for name in names if name.startswith("treekeccak"))


def hear(_bus, message, segments):
    kind = kind_of(message.src)
    if kind and message.type == Gst.MessageType.TAG:
        note_tags(f"posted-tag {kind}", message.parse_tag())
    elif kind and message.type == Gst.MessageType.ELEMENT:
        fields = message.get_structure()
        note(f"message {kind} {fields.get_name()}", fields)
        if fields.has_name("treekeccak-segment"):
            segments.release()


def hold_second_buffer(_pad, probe, segments):
    """Until several segments have finished, so that its meta has earlier ones."""
    if probe.get_buffer().pts > 0:
        assert all(segments.acquire(timeout=PATIENCE) for _ in range(3))
    return Gst.PadProbeReturn.OK


def look(pad, probe):
    if probe.type & Gst.PadProbeType.BUFFER:
        if meta := probe.get_buffer().get_custom_meta(META):
            note(f"meta {META}", meta.get_structure())
    elif (event := probe.get_event()).type == Gst.EventType.TAG:
        note_tags("sent-tag treekeccak", event.parse_tag())
    elif event.type == Gst.EventType.CAPS and pad.get_name() == "records":
        seen.add(f"caps treekeccak records {event.parse_caps().to_string()}")
    return Gst.PadProbeReturn.OK


def add_marker(pad, _probe):
    assert pad.get_parent_element().emit("add-marker", "consent given")
    return Gst.PadProbeReturn.REMOVE


def play(description):
    pipeline, segments = Gst.parse_launch(description), threading.Semaphore(0)
    bus = pipeline.get_bus()
    bus.enable_sync_message_emission()
    bus.connect("sync-message", hear, segments)
    if tapped := pipeline.get_by_name("t"):
        hold = Gst.PadProbeType.BUFFER, hold_second_buffer, segments
        tapped.get_static_pad("sink_0").add_probe(*hold)
        for pad in tapped.srcpads:
            pad.add_probe(Gst.PadProbeType.DATA_DOWNSTREAM, look)

    for element in pipeline.children:
        if kind_of(element) in ("treekeccak", "treekeccaksink"):
            element.sinkpads[0].add_probe(Gst.PadProbeType.BUFFER, add_marker)

    pipeline.set_state(Gst.State.PLAYING)
    end = bus.timed_pop_filtered(PATIENCE * Gst.SECOND, Gst.MessageType.EOS | Gst.MessageType.ERROR)
    assert end and end.type == Gst.MessageType.EOS, (description, end and end.parse_error())
    for element in filter(kind_of, pipeline.children):
        if element.find_property("stats"):
            stats = element.get_property("stats")
            note(f"stats {kind_of(element)} {stats.get_name()}", stats)
    pipeline.set_state(Gst.State.NULL)


Gst.init(None)
for each in PIPELINES:
    play(each)
print(*sorted(seen), sep="\n")
