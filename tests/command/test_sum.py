"""`sum` as a stand-in for sha256sum: its lines, and --check."""

import os
from pathlib import Path

import pytest
from reference.tree import DEFAULT_TREE, Tree
from support import flip, save, sealed, treekeccak

ONE, TWO = (DEFAULT_TREE.digest(content) for content in (b"one", b"two"))


@pytest.fixture(autouse=True)
def two_files(in_empty_folder):
    Path("a").write_bytes(b"one")
    Path("b c").write_bytes(b"two")


def check(listing, *arguments):
    Path("list").write_bytes(listing.encode())
    return treekeccak("sum", "--check", *arguments, "list")


def test_one_line_for_each_file_in_order():
    done = treekeccak("sum", "b c", "a")
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{TWO}  b c\n{ONE}  a\n", "")


@pytest.mark.parametrize("arguments", [[], ["-"]])
def test_stdin(arguments):
    done = treekeccak("sum", *arguments, stdin=b"one")
    assert (done.returncode, done.stdout) == (0, f"{ONE}  -\n")


def test_name_after_a_double_dash():
    Path("--tree").write_bytes(b"one")
    done = treekeccak("sum", "--", "--tree")
    assert (done.returncode, done.stdout) == (0, f"{ONE}  --tree\n")


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("back\\slash", f"\\{ONE}  back\\\\slash\n"),
        ("new\nline", f"\\{ONE}  new\\nline\n"),
        ("carriage\rreturn", f"\\{ONE}  carriage\\rreturn\n"),
        ("visite é 診察", f"{ONE}  visite é 診察\n"),
        (" leading space", f"{ONE}   leading space\n"),
        ("latin-\udce9", f"{ONE}  latin-\udce9\n"),
    ],
    ids=["backslash", "newline", "return", "unicode", "space", "not-utf-8"],
)
def test_odd_names_survive_a_round_trip(name, line):
    Path(name).write_bytes(b"one")
    assert treekeccak("sum", name).stdout == line
    done = treekeccak("sum", "-c", stdin=os.fsencode(line))
    assert (done.returncode, done.stdout[-5:], done.stdout.count("\n")) == (0, ": OK\n", 1)


@pytest.mark.parametrize("name", ["absent", "folder"])
def test_unreadable_input_is_named_and_the_rest_is_hashed(name):
    Path("folder").mkdir()
    done = treekeccak("sum", name, "a")
    assert (done.returncode, done.stdout) == (2, f"{ONE}  a\n")
    assert name in done.stderr


@pytest.mark.parametrize(
    "listing",
    [
        f"{ONE}  a\n{TWO}  b c\n",
        f"{ONE}  a\n{TWO}  b c",
        f"{ONE}  a\r\n{TWO}  b c\r\n",
        f"{ONE} *a\n{TWO.upper()}  b c\n",
    ],
    ids=["plain", "no-last-newline", "crlf", "binary-mark-and-capitals"],
)
def test_check_passes(listing):
    done = check(listing)
    assert (done.returncode, done.stdout, done.stderr) == (0, "a: OK\nb c: OK\n", "")


def test_check_names_the_file_that_changed():
    flip(Path("a"), 0)
    done = check(f"{ONE}  a\n{TWO}  b c\n")
    assert (done.returncode, done.stdout) == (1, "a: FAILED\nb c: OK\n")


def test_check_goes_on_after_a_missing_file():
    done = check(f"{ONE}  absent\n{TWO}  b c\n")
    assert (done.returncode, done.stdout) == (1, "absent: FAILED open or read\nb c: OK\n")


@pytest.mark.parametrize(
    "line", ["nonsense", f"{ONE[:-1]}  a", f"{ONE}0  a", f"{ONE}  ", "g" * 64 + "  a"]
)
def test_check_fails_on_a_malformed_line(line):
    done = check(f"{line}\n{TWO}  b c\n")
    assert (done.returncode, done.stdout) == (1, "b c: OK\n")
    assert "list" in done.stderr


def test_an_empty_list_does_not_pass():
    done = check("")
    assert (done.returncode, done.stdout) == (2, "")


def test_check_without_its_list():
    done = treekeccak("sum", "--check", "absent")
    assert (done.returncode, done.stdout) == (2, "")
    assert "absent" in done.stderr


def test_check_uses_the_given_tree():
    listing = f"{Tree.parse('turboshake128').digest(b'one')}  a\n"
    assert check(listing, "--tree", "turboshake128").stdout == "a: OK\n"
    assert check(listing).stdout == "a: FAILED\n"


COMPOSED, DECOMPOSED = "Zo\u00eb", "Zoe\u0308"


@pytest.mark.parametrize(
    ("listed", "stored"),
    [
        (DECOMPOSED, COMPOSED),
        (COMPOSED, DECOMPOSED),
        (f"./{DECOMPOSED}//{DECOMPOSED}.mkv", f"./{DECOMPOSED}/{COMPOSED}.mkv"),
    ],
    ids=["from-a-mac", "to-a-mac", "folder-and-file-differ"],
)
def test_check_points_to_the_other_spelling_of_a_name(listed, stored):
    assert "Unicode" not in check(f"{ONE}  {listed}\n").stderr
    Path(stored).parent.mkdir(exist_ok=True)
    Path(stored).write_bytes(b"one")
    done = check(f"{ONE}  {listed}\n")
    assert (done.returncode, done.stdout) == (1, f"{listed}: FAILED open or read\n")
    assert f'There is "{stored}"' in done.stderr


@pytest.mark.parametrize(
    "call", ["sum", "seal", "verify", "inspect", "excerpt --to=1", "stamp --request=query"]
)
def test_every_command_points_to_the_other_spelling(call):
    path = save(sealed(), COMPOSED).resolve()
    done = treekeccak(*call.split(), path.with_name(DECOMPOSED))
    assert (done.returncode, f'There is "{path}' in done.stderr) == (2, True), done.stderr
