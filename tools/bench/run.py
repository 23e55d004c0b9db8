#!/usr/bin/env python3
"""Measures TreeKeccak beside its peers, checks its digests, and writes the figures as JSON.

A peer that is not installed, and the GPU where there is none, are left out.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

from archives import Archives
from timing import Figure

SUITES = (
    *("library", "element", "one_core", "all_cores", "verify"),
    *("record", "memory", "filter", "frames"),
    *("recordings", "consults", "raw_file", "long_recording", "images", "keys"),
    *("page", "in_stream", "remote", "audit"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("json", type=Path, help="the file to write")
    parser.add_argument("--runs", type=int, default=5, help="timed runs for each figure")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--shrink", type=int, default=1, help="divide sizes by this, for a trial")
    options = parser.parse_args()
    build, target = options.build.resolve(), options.json.resolve()

    os.environ["GST_PLUGIN_PATH"] = str(build / "gst-plugin")
    bench = Archives(build, options.runs, options.shrink)
    figures: list[Figure] = []
    results = {"host": bench.describe_host(), "figures": figures}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for suite in options.only:
            for each in getattr(bench, suite)():
                print(
                    "{id:28}{median:9.3f} {unit:6}({least:.3f} to {most:.3f})".format(**each),
                    flush=True,
                )
                figures.append(each)
            target.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
