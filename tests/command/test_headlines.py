"""The first line of a report, and the head of its page, say what the verdict rests on."""

import json
import re
from pathlib import Path

import pytest
from reference.sets import SetBuilder
from support import flip, manifest_of, save, sealed, treekeccak, trusting, unsealed, verify

OURS, THEIRS = b"a" * 32, b"b" * 32
ACCUSATIONS = re.compile("modified|altered|changed|damaged|differs", re.IGNORECASE)


def signed(seed, builder=None):
    builder = builder or sealed()
    builder.sign(seed)
    return builder


@pytest.fixture
def trust():
    with trusting(json.loads(signed(OURS).lines[-1])["key"]) as options:
        yield options


def show(*arguments):
    """The exit status, the text, and the body of the page."""
    done = treekeccak("verify", "--html", "page.html", *arguments)
    return done.returncode, done.stdout, Path("page.html").read_text().partition("</head>")[2]


def styles(page):
    return re.findall(r"class='verdict (\w+)'", page)


def test_intact_says_what_it_rests_on(trust):
    for builder, options, ending, style in [
        (sealed(), [], "unsigned, so forgery is not ruled out", "unvouched"),
        (signed(OURS), [], "signer not checked, so forgery is not ruled out", "unvouched"),
        (signed(OURS), trust, "signed by a trusted key", "intact"),
        (sealed(), ["--expect", sealed().top], "it has the expected hash", "intact"),
    ]:
        status, text, page = show(save(builder), *options)
        headline = f"consult.mkv: INTACT  all 5 segments are intact, 0:00.0 to 0:10.0; {ending}"
        assert (status, text.splitlines()[0], styles(page)) == (0, headline, [style])
        assert re.findall(r"<rect class='(\w+)' x", page) == [style]


@pytest.mark.parametrize("make", [sealed, unsealed])
def test_a_good_signature_by_a_stranger_is_no_accusation(trust, make):
    path = save(signed(THEIRS, make()))
    status, text, page = show(path, *trust)
    assert (status, styles(page), verify(path, *trust)["verdict"]) == (1, ["untrusted"], "modified")
    headline = "UNTRUSTED  the manifest has a good signature, but by a key that is not trusted"
    assert text.startswith(f"consult.mkv: {headline}")
    assert not ACCUSATIONS.search(text + page)
    assert headline in treekeccak("inspect", path, *trust).stdout


def test_a_stranger_excuses_nothing_else(trust):
    flip(save(signed(THEIRS), "damaged"), 0)
    broken = manifest_of(save(signed(THEIRS), "broken"))
    broken.write_text(broken.read_text().replace('"end_us":2000000', '"end_us":2000001'))
    save(sealed(), "unsigned")
    save(signed(THEIRS), "other")
    for arguments in (["damaged"], ["broken"], ["unsigned"], ["other", "--expect", "0" * 64]):
        status, text, page = show(*arguments, *trust)
        assert (status, text.split()[1], styles(page)) == (1, "MODIFIED", ["modified"])

    page = show("other", "damaged", *trust)[2]
    assert (styles(page)[0], "1 modified, 1 untrusted" in page) == ("modified", True)


def test_a_set_that_a_stranger_has_signed(trust):
    builder = SetBuilder()
    for index in range(2):
        part = builder.open(index, f"c{index}.mp4")
        part.segment(bytes([index]) * 9)
        part.seal()
        builder.close(index, part)
        save(signed(THEIRS, part), f"c{index}.mp4")
    builder.seal()
    Path("c0.mp4.tks").write_text(signed(THEIRS, builder).text)

    status, text, page = show("c0.mp4.tks", *trust)
    assert (status, text.count("UNTRUSTED"), "all 2 parts are intact" in text) == (1, 3, True)
    assert not ACCUSATIONS.search(text + page)

    flip(Path("c1.mp4"), 0)
    assert "c0.mp4.tks: MODIFIED" in show("c0.mp4.tks", *trust)[1]
