"""What users stored with a release must verify in every later one. Add to these; never change them.

The recordings show GStreamer's and FFmpeg's test sources. Their private keys are gone, and the
certificates that signed and stamped some lasted for a day.
"""

import json
import shutil
from pathlib import Path

import pytest
from support import EXIT_STATUS, flip, need_demuxer, treekeccak

CASES = [
    pytest.param(path.parent, case, id=f"{path.parent.name}, {case['kind']}")
    for path in sorted(Path(__file__).parent.glob("format-*/expected.jsonl"))
    for case in map(json.loads, path.read_text().splitlines())
]


def last_report(arguments):
    done = treekeccak("verify", "--json", *arguments)
    report = json.loads(done.stdout.splitlines()[-1])
    assert done.returncode == EXIT_STATUS[report["verdict"]]
    return report


@pytest.mark.parametrize(("folder", "case"), CASES)
def test_keeps_its_verdict_and_shows_a_changed_byte(folder, case, backend):
    if case["report"]["covers"] == "frames":
        need_demuxer()
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    arguments = [*case["arguments"], "--backend", backend, "--expect", case["report"]["receipt"]]
    report = last_report(arguments)
    assert {key: report[key] for key in case["report"]} == case["report"]

    path, offset = case["covered"]
    flip(Path(path), offset)
    assert last_report(arguments)["verdict"] == "modified"
