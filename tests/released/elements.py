"""Prints the plugin's pads, properties, signals and tags, one to a line."""

import gi

gi.require_version("Gst", "1.0")

from gi.repository import GObject, Gst  # noqa: E402 (the version comes first)


def describe(element, spec):
    words = [spec.name, spec.value_type.name]
    if not spec.flags & GObject.ParamFlags.WRITABLE:
        return [*words, "read-only"]
    default = element.get_property(spec.name)
    if isinstance(default, GObject.GEnum):
        values = sorted(type(default).__enum_values__.items())
        words.append("|".join(f"{number}={value.value_nick}" for number, value in values))
        default = default.value_nick
    elif hasattr(spec, "minimum"):
        words.append(f"{spec.minimum}..{spec.maximum}")
    return [*words, f"default={default}"]


Gst.init(None)
for feature in Gst.Registry.get().get_feature_list_by_plugin("treekeccak"):
    name, element = feature.get_name(), Gst.ElementFactory.make(feature.get_name())
    for pad in element.get_pad_template_list():
        print("pad", name, pad.name_template, pad.direction.value_nick, pad.presence.value_nick)
    for spec in element.list_properties():
        if spec.owner_type.name.startswith("GstTreeKeccak"):
            print("property", name, *describe(element, spec))
    for signal in GObject.signal_list_names(element):
        query = GObject.signal_query(signal, element)
        print("signal", name, signal, query.return_type.name, *(t.name for t in query.param_types))
for tag in ("treekeccak-segment-hash", "treekeccak-top-hash"):
    print("tag", tag, Gst.tag_get_type(tag).name)
