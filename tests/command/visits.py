"""Has the model write a folder of a split recording, and `verify` judge it."""

from pathlib import Path

from reference.sets import SET, SetBuilder
from support import EXIT_STATUS, SEGMENT_US, json_lines, noise, save, treekeccak

FOLDER = Path("visit")
COUNT = 5


def name(index):
    return FOLDER / f"c{index}.mp4"


def add_part(builder, index, names=COUNT, close=True, folder=FOLDER, step=2 * SEGMENT_US):
    part = builder.open(index, f"c{index % names}.mp4")
    for segment in range(2):
        start = index * step + segment * SEGMENT_US
        times = {"start_us": start, "end_us": start + SEGMENT_US}
        part.segment(noise(500, f"{builder.identity}{index}{segment}"), **times)
    if close:
        part.seal()
        builder.close(index, part)
    save(part, folder / f"c{index % names}.mp4")
    return part


def store(builder, folder=FOLDER):
    (folder / "c0.mp4.tks").write_text(builder.text)


def make_set(identity=SET, names=COUNT, seal=True, folder=FOLDER):
    builder = SetBuilder(identity)
    for index in range(COUNT):
        add_part(builder, index, names, folder=folder)
    if seal:
        builder.seal()
    store(builder, folder)
    return builder


def audit(verdict, *arguments, path=FOLDER):
    """All reports, having checked that the worst has `verdict`."""
    done = treekeccak("verify", "--json", path, *arguments)
    assert done.returncode == EXIT_STATUS[verdict], done
    return json_lines(done.stdout)


def judge_set(verdict, *arguments, **options):
    (report,) = [each for each in audit(verdict, *arguments, **options) if each["covers"] == "set"]
    assert report["verdict"] == verdict, report
    return report
