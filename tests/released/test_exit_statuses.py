"""Holds the command's exit statuses to interface.txt."""

from pathlib import Path

from promises import promised
from support import flip, manifest_of, save, sealed, treekeccak, unsealed

VERDICTS = ("intact", "modified", "unreadable", "incomplete")


def verdicts():
    save(sealed(), "intact")
    flip(save(sealed(), "modified"), 0)
    manifest_of(save(sealed(), "unreadable")).write_text("not a manifest\n")
    save(unsealed(), "incomplete")
    for verdict in VERDICTS:
        done = treekeccak("verify", verdict)
        assert done.stdout.startswith(f"{verdict}: {verdict.upper()}"), done
        yield f"exit verify {verdict} {done.returncode}"

    for case, arguments in {
        "sealed": ["intact.tkm"],
        "not-as-expected": ["intact.tkm", "--expect", "0" * 64],
        "unreadable": ["unreadable.tkm"],
        "unsealed": ["incomplete.tkm"],
    }.items():
        yield f"exit inspect {case} {treekeccak('inspect', *arguments).returncode}"


def sums():
    Path("file").write_text("as it was")
    Path("matching").write_text(treekeccak("sum", "file").stdout)
    Path("differing").write_text(f"{'0' * 64}  file\n")
    Path("malformed").write_text(Path("matching").read_text() + "not a sum\n")
    for case in ("matching", "differing", "malformed"):
        yield f"exit sum {case} {treekeccak('sum', '--check', case).returncode}"
    yield f"exit sum unreadable {treekeccak('sum', 'absent').returncode}"


def misuses():
    yield f"usage treekeccak no-command {treekeccak().returncode}"
    yield f"usage treekeccak unknown-command {treekeccak('unknown').returncode}"
    for command in (line.split()[1] for line in promised("command")):
        yield f"usage {command} unknown-flag {treekeccak(command, '--unknown').returncode}"
    for command in ("verify", "seal", "inspect", "keygen", "stamp", "excerpt", "export"):
        yield f"usage {command} no-argument {treekeccak(command).returncode}"


def test_verdicts():
    assert set(verdicts()) == promised("exit verify", "exit inspect")


def test_sums():
    assert set(sums()) == promised("exit sum")


def test_wrong_usage():
    assert set(misuses()) == promised("usage")
