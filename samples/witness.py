#!/usr/bin/env python3
"""Runs a pipeline, and keeps every receipt that its treekeccaksinks post in an SQLite database.

The last receipt tells a recorder that crashed from a recording whose end was cut off later. That
holds only while whoever can edit the recording cannot edit the database. Ctrl-C ends the recording.

    samples/witness.py record receipts.db v4l2src ! ... ! treekeccaksink location=consult.mkv
    treekeccak verify consult.mkv --expect "$(samples/witness.py last receipts.db consult.mkv)"
"""

import argparse
import contextlib
import os
import queue
import signal
import sqlite3
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import gi

gi.require_version("Gst", "1.0")

from gi.repository import GLib, Gst  # noqa: E402 (the version comes first)

SCHEMA = """
    PRAGMA synchronous = EXTRA;
    CREATE TABLE IF NOT EXISTS receipts (
        id INTEGER PRIMARY KEY,
        location TEXT NOT NULL,     -- the absolute path of the file, or of a set's .tks
        kind TEXT NOT NULL,         -- segment, rewrite, gap, seal, set; close for a part of a set
        number INTEGER,             -- the index of the segment, or of the part
        start_ns INTEGER,           -- stream time
        end_ns INTEGER,
        wall_clock TEXT NOT NULL,
        receipt TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS by_location ON receipts (location);
"""
INSERT = "INSERT INTO receipts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
LAST = "SELECT receipt FROM receipts WHERE location = ? ORDER BY id DESC LIMIT 1"


class Witness:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.rows: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        self.sets: dict[Gst.Object, str] = {}
        self.failed = False

    def hear(self, _bus: Gst.Bus, message: Gst.Message) -> None:
        """Runs in the sink's thread: later, splitmuxsink may have given it the next location."""
        fields, source = message.get_structure(), message.src
        if fields.has_name("splitmuxsink-fragment-opened"):
            self.sets.setdefault(source, fields.get_string("location") + ".tks")
        if not fields.get_name().startswith("treekeccak-"):
            return

        kind = fields.get_name().removeprefix("treekeccak-")
        location = fields.get_string("location") or source.props.location
        location = location or (source.props.manifest or source.name).removesuffix(".tkm")
        self.note(location, kind, fields.get_value("index"), fields, "receipt")
        if fields.has_field("set-receipt") and (whole := self.sets.get(source.get_parent())):
            self.note(whole, "close", fields.get_value("part"), fields, "set-receipt")

    def note(self, path: str, kind: str, index: int, fields: Gst.Structure, receipt: str) -> None:
        times = [fields.get_value(name) for name in ("start", "end")]
        times = [None if time == Gst.CLOCK_TIME_NONE else time for time in times]
        now = datetime.now(UTC).isoformat()
        self.rows.put((os.path.abspath(path), kind, index, *times, now, fields.get_string(receipt)))

    def store(self) -> None:
        """Runs in the main thread, so that a slow or failing database costs no recording."""
        while not self.rows.empty():
            row = self.rows.get()
            try:
                self.database.execute(INSERT, row)
            except sqlite3.Error as error:
                print(f"Not stored ({error}):", *row, file=sys.stderr)
                self.failed = True


def record(database: sqlite3.Connection, description: list[str]) -> None:
    database.executescript(SCHEMA)
    Gst.init(None)
    pipeline = Gst.parse_launchv_full(description, None, Gst.ParseFlags.FATAL_ERRORS)
    if not isinstance(pipeline, Gst.Pipeline):
        sys.exit("A pipeline needs a source and a sink.")
    witness, bus = Witness(database), pipeline.get_bus()
    bus.enable_sync_message_emission()
    bus.connect("sync-message::element", witness.hear)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: pipeline.send_event(Gst.Event.new_eos()))

    pipeline.set_state(Gst.State.PLAYING)
    try:
        endings = Gst.MessageType.EOS | Gst.MessageType.ERROR
        while not (ending := bus.timed_pop_filtered(Gst.SECOND // 20, endings)):
            witness.store()
    finally:
        # A recording that is stopped by an error elsewhere gets its seal only now.
        pipeline.set_state(Gst.State.NULL)
        witness.store()
    if ending.type == Gst.MessageType.ERROR:
        sys.exit(ending.parse_error()[0].message)
    if witness.failed:
        sys.exit("Some receipts were not stored.")


def print_last(database: sqlite3.Connection, recording: str) -> None:
    row = database.execute(LAST, [os.path.abspath(recording)]).fetchone()
    if not row:
        sys.exit(f"No receipt for {os.path.abspath(recording)}.")
    print(row[0])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    recorder = commands.add_parser("record", help="run a pipeline and store its receipts")
    recorder.add_argument("database", type=Path)
    recorder.add_argument("pipeline", nargs="+", help="as in gst-launch-1.0")
    reader = commands.add_parser("last", help="print the last receipt of a recording")
    reader.add_argument("database", type=Path)
    reader.add_argument("recording", help="the path at which it was recorded; a set's .tks")
    options = parser.parse_args()

    # A reader needs to write too, to roll back what a crash left half done. Without an isolation
    # level, each statement is a transaction.
    uri = f"{options.database.absolute().as_uri()}?mode={'rwc' if 'pipeline' in options else 'rw'}"
    try:
        with contextlib.closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as database:
            if options.command == "record":
                record(database, options.pipeline)
            else:
                print_last(database, options.recording)
    except sqlite3.Error as error:
        sys.exit(f"{options.database}: {error}")
    except GLib.Error as error:
        sys.exit(error.message)


if __name__ == "__main__":
    main()
