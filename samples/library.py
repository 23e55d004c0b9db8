#!/usr/bin/env python3
"""Verifies a recording through libtreekeccak, and prints the report as JSON.

samples/library.py consult.mkv [PUBLIC_KEY...]

It exits as `treekeccak verify` does: 0 intact, 1 modified, 2 unreadable, 3 incomplete.
"""

import sys

import gi

gi.require_version("TreeKeccak", "1.0")

from gi.repository import Gio, GLib, TreeKeccak  # noqa: E402 (the version comes first)


def main(path: str, *keys: str) -> int:
    verifier = TreeKeccak.Verifier(trust=keys) if keys else TreeKeccak.Verifier()
    try:
        report = verifier.verify(Gio.File.new_for_path(path), None)
    except GLib.Error as error:
        print(error.message, file=sys.stderr)
        return int(TreeKeccak.Verdict.UNREADABLE)
    print(report.to_json())
    return int(report.get_verdict())


if __name__ == "__main__":
    if len(sys.argv) < 2:
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    sys.exit(main(*sys.argv[1:]))
