"""What gst-inspect-1.0 tells of the plugin and of the elements' properties."""

import json
import re

import pytest
from launching import gst
from released.promises import promised
from support import BUILD

PROPERTIES = [line.split()[1:] for line in sorted(promised("property"))]


@pytest.mark.parametrize("element", ["treekeccak", "treekeccaksink", "treekeccakverify"])
def test_properties_are_explained(element):
    page = gst("inspect", element).stdout.partition("Element Properties:")[2]
    entries = dict(re.findall(r"(?m)^  ([a-z-]+) *: (.*(?:\n {4,}\S.*)*)", page))
    own = [words[1:] for words in PROPERTIES if words[0] == element]
    explanations = [entries[name].partition("\n")[0] for name, *_ in own]
    assert len(set(explanations)) == len(own) > 5

    for (name, kind, *more), explanation in zip(own, explanations, strict=True):
        words = set(re.findall(r"[a-z]+", explanation.lower()))
        assert len(words - {*name.split("-"), "the", "a", "of", "to"}) >= 3, name
        if kind.startswith("guint") and ".." in more[0]:
            assert f"Range: {more[0].replace('..', ' - ')} " in entries[name], name
        if kind == "guint64":
            assert (
                "bytes" if name in ("segment-size", "device-memory") else "nanoseconds"
            ) in words, name
        if name == "backend":
            assert re.findall(r"\(\d\): (\w+) +- \w+ \w+", entries[name]) == ["auto", "cuda", "cpu"]


def test_origin_is_that_of_the_build():
    options = json.loads((BUILD / "meson-info" / "intro-buildoptions.json").read_text())
    [origin] = [option["value"] for option in options if option["name"] == "package-origin"]
    assert re.search(r"Origin URL +(.*)", gst("inspect", "treekeccaksink").stdout)[1] == origin
