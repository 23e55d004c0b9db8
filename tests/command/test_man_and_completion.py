"""The man page and the bash completion say what --help says."""

import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest
from support import COMMAND, TESTS, TIMEOUT, command_on_path, listed_commands, run, treekeccak

DATA = TESTS.parent / "tools" / "command" / "manual"


def option_lines(command):
    return re.findall(r"^  -.*", treekeccak(command, "--help").stdout, re.MULTILINE)


def man_page(*program):
    """The page as its reader sees it, having checked that roff has no complaint."""
    if not shutil.which("groff"):
        pytest.skip("this host lacks groff")
    made = run([DATA / "man-page.py", DATA / "treekeccak.1.in", "1.2.3", *program])
    assert made.returncode == 0, made.stderr
    plain_and_wide = ["-Tascii", "-P-cbou", "-rLL=200n"]
    shown = run(["groff", "-man", "-ww", *plain_and_wide], stdin=made.stdout.encode())
    assert (shown.returncode, shown.stderr) == (0, "")
    assert "TreeKeccak 1.2.3" in shown.stdout
    assert "@" not in shown.stdout
    return shown.stdout


def squeeze(text):
    return " ".join(text.replace("…", "...").split())


def test_man_page_has_every_line_of_each_commands_help():
    sections = re.split(r"^   (?=treekeccak )", man_page(COMMAND), flags=re.MULTILINE)[1:]
    for command, section in zip(listed_commands(), sections, strict=True):
        for line in treekeccak(command, "--help").stdout.splitlines():
            if not re.search(r"^Usage:|Options:$|-h, --help", line):
                assert squeeze(line) in squeeze(section)


def test_man_page_of_a_cross_build_refers_to_help():
    assert "treekeccak --help lists them" in squeeze(man_page())


def test_man_page_is_not_made_from_help_without_commands():
    done = run([DATA / "man-page.py", DATA / "treekeccak.1.in", "1.2.3", "true"])
    assert (done.returncode, done.stdout) == (1, "")
    assert "lists no commands" in done.stderr


def type_in(keys):
    """The line that an interactive bash has after these keys."""
    Path(".bashrc").write_text(
        f"source '{DATA}/completion.bash'\n"
        'bind -x \'"\\C-t": printf "<<%s>>" "$READLINE_LINE"\'\n'
        "unset HISTFILE; PS1=ready:\n"
    )
    env = command_on_path() | {"TERM": "dumb", "INPUTRC": os.devnull}
    terminal, line = pty.openpty()

    def read_until(pattern):
        seen = ""
        while not (found := re.search(pattern, seen)):
            assert select.select([terminal], [], [], TIMEOUT)[0], seen
            seen += os.read(terminal, 4096).decode()
        return found

    with subprocess.Popen(
        ["bash", "--rcfile", ".bashrc", "-i"],
        stdin=line,
        stdout=line,
        stderr=line,
        env=os.environ | env,
        start_new_session=True,
    ) as shell:
        try:
            read_until("ready:")
            os.write(terminal, f"treekeccak {keys}\x14".encode())
            return read_until("<<treekeccak (.*)>>")[1]
        finally:
            shell.kill()
            os.close(line)
            os.close(terminal)


def offers(keys):
    """All that is offered there. Escape and a star insert it into the line."""
    return set(type_in(keys + "\x1b*").split()[keys.count(" ") :])


def test_completion_offers_every_command():
    assert offers("") == set(listed_commands())


def test_completion_offers_every_option():
    for command in listed_commands():
        names = {re.search(r"--[\w-]+", line)[0] for line in option_lines(command)}
        assert offers(f"{command} -") == names


@pytest.mark.parametrize(
    ("keys", "choices"),
    [
        ("verify --backend ", {"auto", "cuda", "cpu"}),
        ("sum --tree ", {"shake256", "keccak576", "turboshake128"}),
        (
            "keygen --algorithm ",
            {"ed25519", "ecdsa-p256-sha256", "ecdsa-p384-sha384", "rsa-pss-sha256"},
        ),
    ],
)
def test_completion_offers_the_choices(keys, choices):
    assert offers(keys) == choices


@pytest.mark.parametrize(
    ("typed", "added"),
    [
        ("ver", "ify "),
        ("--v", "ersion "),
        ("verify --backend=cu", "da "),
        ("keygen --algorithm=r", "sa-pss-sha256 "),
        ("verify ro", "om\\ 2.mp4 "),
        ("verify --json ro", "om\\ 2.mp4 "),
        ("verify --trust=ke", "ys/"),
        ("verify --html ke", "ys/"),
        ("seal --key ke", "ys/"),
        ("excerpt -o ke", "ys/"),
        ("sum ke", "ys/"),
        ("sum -- -o", "dd "),
        ("verify --threads ro", ""),
        ("info ro", ""),
        ("nonsense ro", ""),
    ],
)
def test_tab_completes(typed, added):
    Path("room 2.mp4").touch()
    Path("-odd").touch()
    Path("keys").mkdir()
    assert type_in(typed + "\t") == typed + added
