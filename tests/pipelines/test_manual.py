"""That the manual shows no command which the tests leave out."""

import os
import re

import test_dicom_example
import test_evidence_examples
import test_examples
import test_examples_of_services
import test_guide
import test_recipes
from manual import NOT_RUN, PAGES, ROOT, Example, blocks, examples, spans
from support import listed_commands, treekeccak

SCRIPT = re.compile(r"(?:tests|tools|samples|packaging|cuda|\.ci)/\S*(?:\.sh|\.py|/run)(?!\S)")


def marks():
    """The name of each test that has a list of parameters, with that list."""
    for module in (
        test_dicom_example,
        test_evidence_examples,
        test_examples,
        test_examples_of_services,
        test_recipes,
    ):
        for name, test in vars(module).items():
            for mark in getattr(test, "pytestmark", []) if name.startswith("test_") else []:
                if mark.name == "parametrize":
                    yield name, mark.args[1]


def shown_lines():
    return [line for page in PAGES for block in blocks(page) for line in block]


def test_every_example_is_run():
    run = [each for _, found in marks() for each in found if isinstance(each, Example)]
    left_out = [example for example in examples() if example not in run + test_guide.GUIDE]
    assert not left_out, "add a test to test_examples.py, or a reason to NOT_RUN in manual.py"


def test_every_test_finds_its_example():
    assert [name for name, found in marks() if not found] == []


def test_every_reason_is_for_a_line():
    lines, patterns = shown_lines(), [each for group in NOT_RUN.values() for each in group]
    assert [each for each in patterns if not any(re.fullmatch(each, line) for line in lines)] == []


def test_scripts_that_are_called_can_be_run():
    """A sentence may name a Python file that is no program."""
    named = [span for page in PAGES for span in spans(page)]
    calls = shown_lines() + [span for span in named if not span.endswith(".py")]
    scripts = {found[0] for found in map(SCRIPT.match, calls) if found}
    assert scripts
    assert [script for script in scripts if not os.access(ROOT / script, os.X_OK)] == []


def test_commands_and_flags_within_sentences_exist():
    helps = {name: treekeccak(name, "--help").stdout for name in listed_commands()}
    call = re.compile(rf"(?:treekeccak (\w+)|({'|'.join(helps)}) )(.*)")
    mentions = [found for page in PAGES for found in map(call.fullmatch, spans(page)) if found]
    assert mentions
    for mention in mentions:
        name = mention[1] or mention[2]
        assert name in helps, mention[0]
        for flag in re.findall(r"--[\w-]+", mention[3]):
            assert re.search(rf"(?m)^  (-\w, )?{flag}[ =]", helps[name]), mention[0]


def test_links_lead_to_a_file_and_a_heading():
    def anchors(path):
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
        return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}

    broken = [
        (page.name, name, anchor)
        for page in PAGES
        if page.suffix == ".md"
        for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text())
        if not (target := page.parent / name if name else page).exists()
        or (anchor and anchor not in anchors(target))
    ]
    assert broken == []
