"""Wherever a recording lies and whatever it is called, in any locale."""

import json
import os
import pty
import shutil
import subprocess
import unicodedata
from pathlib import Path

import pytest
from reference.tree import DEFAULT_TREE
from support import COMMAND, TIMEOUT, flip, manifest_of, run, save, sealed, treekeccak, verify

NAMES = {
    "spaces": " two  words ",
    "commas": "Doe, J., 2026",
    "newline": "new\nline\r\n",
    "dash": "-h",
    "dashes": "--json",
    "scripts": "visite é 診察 فحص 🎥",
    "not-utf-8": "latin-\udce9\udcff",
    "format": "%s%n{}\\",
    "longest": "x" * 251,
}
# An escape sequence, its form in one character, a bell, a turn of direction and a line separator.
HOSTILE = "\x1b[2J\x9b2J\x07\u202e\u2028\rx: OK\n"
every_name = pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)


@pytest.fixture(params=["C", "C.UTF-8"])
def any_locale(request, monkeypatch):
    monkeypatch.setenv("LC_ALL", request.param)


def as_in_json(name):
    return os.fsencode(name).decode(errors="replace")


def controls(text):
    kinds = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return {each for each in text if unicodedata.category(each) in kinds} - {"\n"}


@every_name
def test_seal_and_verify(name, any_locale):
    Path(name).write_bytes(b"content")
    done = treekeccak("seal", "--", name)
    assert (done.returncode, done.stdout.count("\n"), done.stderr) == (0, 3, "")
    for given in (name, f"{name}.tkm"):
        report = verify("--", given)
        assert (report["path"], report["verdict"]) == (as_in_json(name), "intact")
    flip(Path(name), 0)
    assert verify(".")["verdict"] == "modified"


@every_name
def test_sum_and_check(name, any_locale):
    Path("lists").mkdir()
    Path(name).write_bytes(b"content")
    listing = Path("lists", name)
    listing.write_bytes(os.fsencode(treekeccak("sum", "--", name).stdout))
    done = treekeccak("sum", "--check", listing)
    assert (done.returncode, done.stdout[-5:], done.stdout.count("\n")) == (0, ": OK\n", 1)
    flip(Path(name), 0)
    assert treekeccak("sum", "--check", listing).stdout.endswith(": FAILED\n")


@every_name
def test_manifest_option(name, any_locale):
    path = save(sealed())
    manifest_of(path).rename(name)
    for option in (["--manifest", name], [f"--manifest={name}"]):
        report = verify(path, *option)
        assert (report["manifest"], report["verdict"]) == (as_in_json(name), "intact")


def test_key_option(key, any_locale):
    Path("clip").write_bytes(b"content")
    for name in NAMES.values():
        shutil.copy(key.path, name)
        assert treekeccak("seal", "--force", "--key", name, "clip").returncode == 0, name
        assert verify("clip")["signers"] == [key.public]


@pytest.mark.parametrize(
    "call",
    [
        *(f"verify {option}" for option in ("--expect", "--from", "--segments", "--backend")),
        *(f"seal {option}" for option in ("--tree", "--segment-size")),
    ],
)
@pytest.mark.parametrize(("value", "shown"), [("2é", "2é"), ("\udce9", "\\xe9")], ids=ascii)
def test_bad_value_is_quoted(call, value, shown, any_locale):
    done = treekeccak(*call.split(), value, save(sealed()))
    assert (done.returncode, f'"{shown}"' in done.stderr) == (2, True), done


@pytest.mark.parametrize(
    "form", ["{}", "  {}\t", "{}\r\n", "\ufeff{}\r", "\u00a0{}\u200b", "\u3000{} "], ids=ascii
)
def test_hash_as_it_is_pasted(form, any_locale):
    builder = sealed()
    path = save(builder)
    assert verify(path, "--expect", form.format(builder.receipt.upper()))["expected"] == "all"
    assert verify(path, "--expect", form.format(builder.top))["expected"] == "content"
    assert treekeccak("verify", path, "--expect", form.format(builder.top) + "0").returncode == 2


def test_moved_renamed_and_seen_from_another_folder(monkeypatch):
    Path("clip.mkv").write_bytes(b"content")
    receipt = treekeccak("seal", Path("clip.mkv").resolve()).stdout.split()[-1]
    for folder in ("archive/2026", "elsewhere"):
        Path(folder).mkdir(parents=True)
    moved = Path("clip.mkv").rename("archive/2026/exhibit 7.bin").resolve()
    Path("clip.mkv.tkm").rename(manifest_of(moved))
    Path("link").symlink_to("archive/2026")

    monkeypatch.chdir("elsewhere")
    for given in (moved, "../archive/2026/exhibit 7.bin", "../link/exhibit 7.bin", "../link/"):
        assert verify(given, "--expect", receipt)["verdict"] == "intact"
    Path("../elsewhere").rmdir()
    assert verify(moved, "--expect", receipt)["verdict"] == "intact"


def test_read_only_medium():
    script = 'mount --bind -o ro disc disc && cd disc && exec "$@"'
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    builder = sealed()
    save(builder, "disc/clip")
    Path("disc/list").write_text(f"{DEFAULT_TREE.digest(builder.content)}  clip\n")
    if run([*mounted, "true"]).returncode != 0:
        pytest.skip("this host allows no private mounts")

    assert run([*mounted, COMMAND, "verify", "clip"]).returncode == 0
    assert run([*mounted, COMMAND, "sum", "--check", "list"]).stdout == "clip: OK\n"
    done = run([*mounted, COMMAND, "seal", "--force", "clip"])
    assert (done.returncode, '"clip.tkm": Read-only file system' in done.stderr) == (2, True)


@pytest.mark.parametrize("exists", [True, False], ids=["found", "absent"])
@pytest.mark.parametrize("call", ["verify", "verify --json", "seal --force", "sum --check"])
def test_name_cannot_command_the_terminal(call, exists, any_locale):
    name = f"clip{HOSTILE}\udce9"
    save(sealed(), name)
    Path("list").write_bytes(os.fsencode(treekeccak("sum", name).stdout))
    if not exists:
        Path(name).unlink()
    done = treekeccak(*call.split(), "list" if call == "sum --check" else name)
    assert (done.returncode == 0, "[2J" in done.stdout + done.stderr) == (exists, True)
    assert controls(done.stdout + done.stderr) == set()
    assert "x: OK" not in (done.stdout + done.stderr).splitlines()


def test_sum_escapes_names_on_a_terminal():
    Path(HOSTILE).write_bytes(b"content")
    screen, terminal = pty.openpty()
    subprocess.run([COMMAND, "sum", HOSTILE], stdout=terminal, timeout=TIMEOUT, check=True)
    shown = os.read(screen, 4096).decode().removesuffix("\r\n")
    for end in (screen, terminal):
        os.close(end)
    assert ("\\x1b[2J" in shown, controls(shown)) == (True, set())


@pytest.mark.parametrize("field", ["recording", "created", "covers", "tree", "algorithm", "type"])
@pytest.mark.parametrize("form", [[], ["--json"]], ids=["text", "json"])
def test_manifest_cannot_command_the_terminal(field, form):
    # The second half is cut within a character, where a report shortens it.
    text = HOSTILE + "診" * 40
    builder = sealed() if field in ("algorithm", "type") else sealed(**{field: text})
    builder.sign(**({field: text} if field in ("algorithm", "type") else {}))
    done = treekeccak("verify", *form, save(builder))
    assert ("[2J" in done.stdout + done.stderr, controls(done.stdout + done.stderr)) == (
        True,
        set(),
    )
    assert not form or json.loads(done.stdout)["path"] == "consult.mkv"
