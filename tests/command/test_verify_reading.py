"""`verify` reading manifests that a crash tore, an editor re-encoded, or that test the limits."""

import codecs
import json

import pytest
from support import (
    byte_ranges,
    extend,
    judge,
    manifest_of,
    save,
    sealed,
    treekeccak,
    unsealed,
    verdicts_by_path,
    verify,
)

TORN_LINES = {
    "half": '{"type":"segment","index":5,"offs',
    "brace": "{",
    "zeros": "\0" * 300,
    "half-and-zeros": '{"type":"seg' + "\0" * 300,
}
ENCODINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank-lines": lambda text: ("\n" + text.replace("\n", "\n\n \t\r\n")).encode(),
    "indented": lambda text: (" " + text.replace("\n", " \t\n\t ")).encode(),
    "no-last-newline": lambda text: text.rstrip().encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encoding_changes_no_receipt(encoding):
    builder = unsealed()
    builder.add_text('{"type":"remark","text":"é \u2028 診察 🎥","prev":"PREV"}')
    builder.seal()
    path = save(builder)
    manifest_of(path).write_bytes(ENCODINGS[encoding](builder.text))
    report = judge(path, "intact", expect=builder.receipt)
    assert (report["receipt"], len(report["notes"])) == (builder.receipt, 1)


def test_any_spelling_of_json_is_read():
    builder = unsealed()
    fields = {"ending": "eos", "top": builder.top, "size": 5000, "segments": 5, "prev": "PREV"}
    builder.add_text(
        json.dumps(fields, separators=(" ,\t", " : "))[:-1] + ',"t\\u0079pe":"s\\u0065al"}'
    )
    assert judge(save(builder), "intact")["receipt"] == builder.receipt


@pytest.mark.parametrize("torn", TORN_LINES)
@pytest.mark.parametrize(("make", "verdict"), [(unsealed, "incomplete"), (sealed, "intact")])
def test_torn_last_line_is_skipped_and_reported(torn, make, verdict):
    builder = make()
    path = save(builder)
    manifest_of(path).write_text(builder.text + TORN_LINES[torn])
    report = judge(path, verdict)
    assert (len(report["notes"]), report["faults"], report["receipt"]) == (1, [], builder.receipt)


@pytest.mark.parametrize("count", [1, 2])
def test_torn_lines_that_the_next_chains_over(count):
    builder = unsealed(2)
    builder.lines += [TORN_LINES["half"]] * count
    extend(builder, 2)
    builder.seal()
    report = judge(save(builder), "intact")
    assert (report["notes"] != [], report["faults"], report["intact_segments"]) == (True, [], 4)


def test_a_line_that_does_not_parse_has_no_receipt():
    builder = unsealed()
    builder.add_text(TORN_LINES["half"])
    builder.seal()
    assert judge(save(builder), "modified")["faults"] != []


def test_torn_segment_leaves_its_bytes_uncovered():
    builder = unsealed()
    builder.lines[-1] = builder.lines[-1][:-1]
    assert byte_ranges(judge(save(builder), "incomplete")["not_covered"]) == [
        ("unlisted", 4000, 1000)
    ]


def test_a_crash_at_any_byte_never_looks_like_tampering():
    builder = unsealed(1)
    before_patch = builder.content
    builder.rewrite(0, {10: b"patch"})
    rewrite_is_durable = len(builder.text)
    builder.seal()
    text, after_patch, expected = builder.text, builder.content, {}
    for length in range(len(builder.lines[0]), len(text) + 1):
        builder.content = after_patch if length > rewrite_is_durable else before_patch
        path = save(builder, f"cut/{length}")
        manifest_of(path).write_text(text[:length])
        expected[str(path)] = "intact" if length >= len(text) - 1 else "incomplete"
    assert verdicts_by_path("cut") == expected


@pytest.mark.parametrize(("excess", "verdict"), [(0, "intact"), (1, "modified")])
def test_line_limit(excess, verdict):
    builder, frame = unsealed(), '{"type":"remark","prev":"%s","text":"%s"}'
    filling = "x" * (2**20 + excess - len(frame % (builder.receipt, "")))
    builder.add_text(frame % (builder.receipt, filling))
    builder.seal()
    assert judge(save(builder), verdict)["intact_segments"] == 5


@pytest.mark.parametrize(
    ("depth", "verdict"), [(16, "intact"), (17, "modified"), (200_000, "modified")]
)
def test_nesting_limit(depth, verdict):
    builder, nested = unsealed(), "[" * (depth - 1) + "]" * (depth - 1)
    builder.add_text('{"type":"remark","prev":"PREV","deep":' + nested + "}")
    builder.seal()
    assert judge(save(builder), verdict)["intact_segments"] == 5


@pytest.mark.parametrize("value", [f'"{"x" * 2**20}"', "[" * 16 + "]" * 16], ids=["long", "deep"])
@pytest.mark.parametrize("is_last", [True, False], ids=["last", "chained-over"])
def test_line_past_the_limits_is_not_a_torn_one(value, is_last):
    builder = sealed()
    builder.lines.insert(7 if is_last else 3, '{"type":"remark","text":' + value + "}")
    report = judge(save(builder), "modified")
    assert (report["faults"] != [], report["intact_segments"]) == (True, 5)


@pytest.mark.parametrize("where", ["recording", "created", "type"])
def test_manifest_cannot_forge_lines_of_the_report(where):
    trick = "x\nconsult.mkv: INTACT  \x1b[2J\r"
    builder = unsealed() if where == "type" else unsealed(**{where: trick})
    builder.add({"type": trick if where == "type" else "remark"})
    done = treekeccak("verify", save(builder))
    assert "\x1b" not in done.stdout + done.stderr
    assert [line for line in done.stdout.splitlines()[1:] if not line.startswith(" ")] == []


@pytest.mark.parametrize("field", ['"n":1e999', r'"n":"\ud800"', r'"\u0000":1', f'"n":{2**70}'])
def test_json_that_the_parser_refuses_is_not_taken_for_torn(field):
    builder = sealed()
    builder.add_text('{"type":"x","critical":true,' + field + ',"prev":"PREV"}')
    assert verify(save(builder))["verdict"] == "modified"
