"""What gst-inspect-1.0 tells of the elements' properties."""

import re

import pytest
from launching import gst
from released.promises import promised

PROPERTIES = [line.split()[1:4] for line in sorted(promised("property"))]


@pytest.mark.parametrize("element", sorted({element for element, _, _ in PROPERTIES}))
def test_properties_are_explained(element):
    page = gst("inspect", element).stdout.partition("Element Properties:")[2]
    entries = dict(re.findall(r"(?m)^  ([a-z-]+) *: (.*(?:\n {4,}\S.*)*)", page))

    for name, kind in [(name, kind) for owner, name, kind in PROPERTIES if owner == element]:
        explanation, _, details = entries[name].partition("\n")
        assert len(explanation.split()) > 2, name
        if kind.startswith("guint"):
            assert re.search(r"Range: \d+ - \d+", details), name
        if kind == "guint64":
            assert re.search(r"\b(bytes|nanoseconds)\b", explanation), name
