"""Holds the build to interface.txt. A line may be added to that, but never changed or removed."""

import re
from pathlib import Path

from support import BUILD, TESTS, gstreamer_env, run, save, sealed, treekeccak, verify

HERE = Path(__file__).parent


def promised(*kinds):
    lines = (HERE / "interface.txt").read_text().splitlines()
    return {line for line in lines if line.split()[0] in kinds}


def symbols():
    for path in ("core/libtreekeccak.so", "gst-plugin/libgsttreekeccak.so"):
        table = run(["nm", "--dynamic", "--defined-only", BUILD / path]).stdout
        for name in re.findall(r"(?m) [A-Z] ([a-zA-Z]\w*)$", table):
            yield f"symbol {Path(path).name} {name}"


def declarations():
    header = re.sub(r"(?s)/\*.*?\*/", "", (TESTS.parent / "core" / "treekeccak.h").read_text())
    for declaration in re.findall(r"(?m)^(?:TK_API|typedef enum)[^;]*;|^#define TK_DIG.*", header):
        yield " ".join(["declaration", *declaration.split()])


def elements():
    done = run(["/usr/bin/python3", HERE / "elements.py"], env=gstreamer_env())
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def flags():
    listed = treekeccak("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    for command in (line.split()[0] for line in listed.splitlines()):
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


def test_elements():
    assert set(elements()) == promised("pad", "property", "tag")


def test_commands_and_flags():
    assert set(flags()) == promised("command", "flag")


def test_keys_of_a_report():
    assert set(keys()) == promised("key")
