#!/usr/bin/env python3
"""Prints the man page, with a section for each command that is made from its --help.

man-page.py TEMPLATE VERSION [PROGRAM]
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

OPTION = re.compile(r"  (?:(-\w), )?(--[\w-]+)(?:=(\S+))? +(\S.*)")
WITHOUT_PROGRAM = r"""\fBtreekeccak \-\-help\fR lists them, and
\fBtreekeccak\fR \fICOMMAND\fR \fB\-\-help\fR has the options of each, with examples."""


def ask(program: str, *command: str) -> str:
    """The help, untranslated and in ASCII."""
    text = subprocess.check_output(
        [program, *command, "--help"], env=os.environ | {"LC_ALL": "C.UTF-8"}, encoding="utf-8"
    )
    return text.replace("\N{HORIZONTAL ELLIPSIS}", "...")


def escape(text: str) -> str:
    """Keeps roff from obeying the text, and from curling what a reader may paste into a shell."""
    text = text.translate(str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", "^": r"\(ha"}))
    return r"\&" + text if text.startswith(".") else text


def options(lines: list[str]) -> Iterator[str]:
    for line in lines:
        match = OPTION.fullmatch(line)
        if not match:
            sys.exit(f"man-page.py: this is not an option: {line!r}")
        short, long, value, meaning = match.groups()
        names = ", ".join(rf"\fB{escape(name)}\fR" for name in (short, long) if name)
        yield ".TP"
        yield names + (rf"=\fI{escape(value)}\fR" if value else "")
        yield escape(meaning)


def section(program: str, command: str) -> Iterator[str]:
    usage, summary, *paragraphs = ask(program, command).strip().split("\n\n")

    yield f".SS {escape(usage.removeprefix('Usage:').strip())}"
    yield escape(summary) + "."
    for paragraph in paragraphs:
        first, *rest = paragraph.splitlines()
        if first == "Application Options:":
            yield from options(rest)
        elif first == "Examples:":
            yield from (".PP", first, ".RS 4", ".EX")
            yield from (escape(line.strip()) for line in rest)
            yield from (".EE", ".RE")
        elif first != "Help Options:":
            yield ".PP"
            yield from map(escape, (first, *rest))


def sections(program: str) -> str:
    listing = ask(program).partition("\nCommands:\n")[2].partition("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines()]
    if not commands:
        sys.exit("man-page.py: --help lists no commands")
    return "\n".join(line for command in commands for line in section(program, command))


def main() -> None:
    template, version, *program = sys.argv[1:]
    page = Path(template).read_text(encoding="utf-8").replace("@VERSION@", version)
    print(page.replace("@COMMANDS@", sections(*program) if program else WITHOUT_PROGRAM), end="")


if __name__ == "__main__":
    main()
