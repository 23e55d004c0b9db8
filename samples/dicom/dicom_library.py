"""Loads libtreekeccak, and turns what goes wrong in a command into its exit status."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gi

gi.require_version("TreeKeccak", "1.0")

from gi.repository import Gio, GLib, TreeKeccak  # noqa: E402 (the version comes first)

__all__ = [
    "INCOMPLETE",
    "INTACT",
    "MODIFIED",
    "UNREADABLE",
    "GLib",
    "TreeKeccak",
    "as_file",
    "run",
    "summary",
]

INTACT, MODIFIED, UNREADABLE, INCOMPLETE = range(4)


def as_file(path: Path) -> Any:
    return Gio.File.new_for_path(str(path))


def summary(report: Any) -> str:
    error = report.get_error()
    return str(error.message if error else report.summarize())


def run(main: Callable[[], int]) -> int:
    """No exception may escape, since Python's status for one is that of `modified`."""
    try:
        return main()
    except Exception as error:
        cause = error.message if isinstance(error, GLib.Error) else error
        print(f"{Path(sys.argv[0]).name}: {cause}", file=sys.stderr)
        return UNREADABLE
