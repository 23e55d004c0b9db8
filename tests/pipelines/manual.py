"""Finds the examples in the README, docs/ and the elements' sources, for the tests to run."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import TESTS

ROOT = TESTS.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES += sorted(ROOT.glob("gst-plugin/gst*.c"))
LAUNCH_LINE = re.compile(r"(?s)\|\[\n(.*?) \* \]\|")
FENCED = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")
INDENTED = re.compile(r"(?m)(?<=\n\n)(?:    .*\n)+")
SHELL_LINE = re.compile(r"\w.* (?:[|!]|&&) .*")

# Why the tests do not type in the lines that match these.
NOT_RUN = {
    "tests/installing.sh installs in both ways": [
        r"packaging/deb\.sh",
        r"(packaging/deb\.sh && )?sudo apt install \S+",
        r"prefix=\S+",
        r"git clone URL treekeccak",
    ],
    "tests/run.sh and tests/installing.sh build": [r"meson (setup|install) .*"],
    "it is what runs these tests": [r"tests/run\.sh"],
    "test_script_samples.py runs it on the build that is there": [r"samples/demo\.sh"],
    "test_bench.py runs a shorter benchmark": [r"treekeccak bench", r"tools/bench/run\.py \S+ \S+"],
    "it measures a GPU": [
        r"treekeccak-papers reproduce --json > \S+",
        r"tools/papers/bank-conflicts\.sh \S+",
    ],
    "it draws a benchmark with Matplotlib": [r"(tools/bench/charts|tools/papers/draw)\.py \S+"],
    "it is a formula": [r"digest = .*", r'"TKPAPER1" \|\| .*'],
    "it is a diagram": [r"\w+ thread  .*", r"\w+ -> .*"],
}


@dataclass(frozen=True)
class Example:
    """A block of code, or a line of shell within a sentence."""

    page: str
    lines: tuple[str, ...]

    def __contains__(self, words):
        return any(words in line for line in self.lines)


def spans(page):
    """The code within the page's sentences and tables."""
    prose = INDENTED.sub("", FENCED.sub("", page.read_text()))
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose)]


def blocks(page):
    """Each as its lines, with those that continue joined, and without comments."""
    text = page.read_text()
    if page.suffix == ".c":
        text = "\n\n" + re.sub(r"(?m)^ \*", "   ", LAUNCH_LINE.search(text)[1])
    found = [code for language, code in FENCED.findall(text) if language != "mermaid"]
    found += INDENTED.findall(FENCED.sub("", text))
    found += filter(SHELL_LINE.fullmatch, spans(page))
    for block in found:
        lines = re.sub(r"(?m)(^| )# .*| *\\\n *", " ", block).splitlines()
        yield [line.strip() for line in lines if line.strip()]


def is_excused(line):
    return any(re.fullmatch(each, line) for patterns in NOT_RUN.values() for each in patterns)


def examples(page=None, words=""):
    """Those of the named pages that have these words, less the lines that are not run."""
    found = (
        Example(path.name, tuple(line for line in block if not is_excused(line)))
        for path in PAGES
        if not page or path.name in page.split()
        for block in blocks(path)
    )
    return [example for example in found if words in example]


def runs(page, words="", name="example"):
    """Marks a test that runs all lines of each such example. test_manual.py reads the mark."""
    found = examples(page, words)
    ids = [f"{Path(page.split()[0]).stem}{number}" for number in range(len(found))]
    return pytest.mark.parametrize(name, found, ids=ids)
