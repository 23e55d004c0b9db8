"""Holds the names in the library, the plugin and the command to interface.txt."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from promises import HERE, promised
from support import (
    BUILD,
    TESTS,
    gstreamer_env,
    listed_commands,
    run,
    save,
    sealed,
    treekeccak,
    verify,
)


def symbols():
    for path in ("core/libtreekeccak.so", "gst-plugin/libgsttreekeccak.so"):
        table = run(["nm", "--dynamic", "--defined-only", BUILD / path]).stdout
        for name in re.findall(r"(?m) [A-Z] ([a-zA-Z]\w*)$", table):
            yield f"symbol {Path(path).name} {name}"


def declarations():
    text = "".join(path.read_text() for path in (TESTS.parent / "core" / "include").glob("*.h"))
    code = re.sub(r"(?s)/\*.*?\*/", "", text)
    kinds = r"(?m)^(?:TK_API |typedef enum|typedef void)[^;]*;|^#define TK_(?:DIG|TYPE).*|^G_DECL.*"
    for declaration in re.findall(kinds, code):
        yield " ".join(["declaration", *declaration.split()])


def members():
    for owner in ElementTree.parse(BUILD / "core" / "TreeKeccak-1.0.gir").iterfind(".//{*}class"):
        for member in [*owner.iterfind("{*}property"), *owner.iterfind("{*}signal")]:
            types = [each.get("name") for each in member.iterfind(".//{*}type")]
            array = ["array"] * len(member.findall("{*}array"))
            yield " ".join(["member", owner.get("name"), member.get("name"), *array, *types])


def printed_by(script):
    done = run(["/usr/bin/python3", HERE / script], env=gstreamer_env())
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return set(done.stdout.splitlines())


def flags():
    for command in listed_commands():
        yield f"command {command}"
        text = treekeccak(command, "--help").stdout.partition("Application Options:")[2]
        for flag in re.findall(r"(?m)^  ((?:-\w, )?--[\w-]+=?)", text):
            yield from (f"flag {command} {spelling}" for spelling in flag.split(", "))


def keys():
    return (f"key verify {key}" for key in verify(save(sealed())))


def test_exported_symbols():
    assert set(symbols()) == promised("symbol")


def test_header():
    assert set(declarations()) == promised("declaration")


@pytest.mark.unsanitized
def test_properties_and_signals_of_the_library():
    if not (BUILD / "core" / "TreeKeccak-1.0.gir").exists():
        pytest.skip("this build has no introspection data")
    assert set(members()) == promised("member")


def test_elements():
    assert printed_by("elements.py") == promised("pad", "property", "signal", "tag")


def test_what_running_elements_tell():
    """treekeccak-gap takes a GPU that fails, so test-gpu-failure.c has that one."""
    assert treekeccak("keygen", "clinic").returncode == 0
    kinds = "message", "posted-tag", "sent-tag", "meta", "caps", "stats"
    assert printed_by("bus.py") == promised(*kinds)


def test_commands_and_flags():
    assert set(flags()) == promised("command", "flag")


def test_keys_of_a_report():
    assert set(keys()) == promised("key")
