"""Markers, from a signal and from an event, in each element that records."""

import shutil
from pathlib import Path

import pytest
from hospital import check, drive, markers_in, refusal, sink, succeed, values_of
from reference.evidence import Value
from support import json_lines, manifest_of, read_manifest, verify_many

TRUSTED = "--trust=clinic.pub"
CAMERA = (
    "videotestsrc is-live=true ! video/x-raw,format=I420,width=64,height=48,framerate=50/1 ! "
    "x264enc tune=zerolatency speed-preset=ultrafast key-int-max=5 ! h264parse name=parser"
)
CONSENT = """
    push(3)
    wait_for("treekeccak-segment"); wait_for("treekeccak-segment")
    show("taken", ours.emit("add-marker", "consent given"))
    wait_for("treekeccak-marker")
    push(2)
    source.send_event(marker_event('text="consent withdrawn", running-time=(guint64)4500000000'))
    push(1)
"""


def test_signal_and_event(keys):
    shown = drive(sink("key=clinic.pem"), CONSENT + "    end()")
    report = check("consult.bin", "intact", TRUSTED)
    (given, text), withdrawn = markers_in(report)
    assert 2e6 <= given <= 3e6 and text == "consent given"
    assert withdrawn == (4_500_000, "consent withdrawn")
    assert all(marker["vouched"] and marker["clock"] for marker in report["markers"])

    lines = read_manifest(manifest_of("consult.bin"), "marker")
    values = map(Value.from_line, json_lines(values_of("consult.bin").read_text()))
    assert [line["commitment"] for line in lines] == [value.commitment for value in values]
    assert (shown["taken"], shown["warning"]) == ([True], [])
    assert [each["receipt"] for each in shown["marker"]] == [line["receipt"] for line in lines]
    assert "consent" not in manifest_of("consult.bin").read_text()


def test_a_withheld_marker_is_reported_with_its_time(keys):
    drive(sink("key=clinic.pem"), CONSENT + "    end()")
    for suffix in ("", ".tkm"):
        shutil.copy(f"consult.bin{suffix}", f"copy.bin{suffix}")
    succeed("disclose", "consult.bin", "copy.bin", "--markers")
    assert values_of("copy.bin").read_text() == values_of("consult.bin").read_text()

    values_of("copy.bin").write_text(values_of("copy.bin").read_text().splitlines()[0])
    assert markers_in(check("copy.bin", "intact", TRUSTED))[1] == (4_500_000, None)
    (line,) = (
        each for each in succeed("verify", "copy.bin").splitlines() if "text withheld" in each
    )
    assert "marker" in line and "0:04.5" in line
    assert "withheld" in refusal("disclose", "copy.bin", "consult.bin", "--markers")


def test_a_marker_whose_message_was_posted_survives_a_crash(keys):
    script = """
        push(2); wait_for("treekeccak-segment")
        ours.emit("add-marker", "consent withdrawn"); wait_for("treekeccak-marker")
        import os; os._exit(0)
    """
    drive(sink("key=clinic.pem"), script)
    (marker,) = check("consult.bin", "incomplete", TRUSTED)["markers"]
    assert (marker["value"], marker["vouched"]) == ("consent withdrawn", True)


def test_markers_before_the_first_byte_and_just_before_the_end():
    script = """
        show("taken", ours.emit("add-marker", "first"))
        push(2); wait_for("treekeccak-segment")
        for number in range(100):
            assert ours.emit("add-marker", str(number))
        end()
    """
    assert drive(sink(), script)["taken"] == [True]
    texts = [text for _, text in markers_in(check("consult.bin", "intact"))]
    assert texts == ["first", *map(str, range(100))]


def test_a_marker_that_cannot_be_taken_is_a_warning():
    script = """
        push(2); wait_for("treekeccak-segment")
        for text in (None, "", "x" * 1025):
            show("taken", ours.emit("add-marker", text))
        source.send_event(marker_event("text=7"))
        push(1); source.emit("end-of-stream"); wait_for("eos")
        show("taken", ours.emit("add-marker", "too late"))
        wait_for("warning")
        pipeline.set_state(Gst.State.NULL)
        show("taken", ours.emit("add-marker", "far too late"))
    """
    shown = drive(sink(), script)
    assert shown["taken"] == [False] * 5
    assert len(shown["warning"]) == 5 and "1024 bytes" in shown["warning"][2]
    assert check("consult.bin", "intact")["markers"] == []


def test_a_marker_whose_text_cannot_be_stored_does_not_cost_the_recording():
    script = """
        push(2); wait_for("treekeccak-segment")
        import os; os.mkdir("consult.bin.tkm.values")
        ours.emit("add-marker", "consent withdrawn")
        push(2); end()
    """
    (warning,) = drive(sink(), script)["warning"]
    values_of("consult.bin").rmdir()
    assert "without its text" in warning
    assert [text for _, text in markers_in(check("consult.bin", "intact"))] == [None]


def test_the_filter_takes_an_event_once_from_all_its_pads(keys):
    pipeline = (
        f"treekeccak name=ours manifest=call.mkv.tkm key=clinic.pem segment-duration=100000000 "
        f"{CAMERA} ! tee name=t matroskamux name=mux ! filesink location=call.mkv "
        + " ".join(f"t. ! queue ! ours.sink_{n} ours.src_{n} ! queue ! mux." for n in (0, 1))
    )
    script = """
        wait_for("treekeccak-segment")
        ours.emit("add-marker", "by signal"); wait_for("treekeccak-marker")
        pipeline.get_by_name("t").sinkpads[0].send_event(marker_event('text="by event"'))
        wait_for("treekeccak-marker"); wait_for("treekeccak-segment")
        end()
    """
    drive(pipeline, script)
    markers = markers_in(check("call.mkv", "intact", TRUSTED))
    assert [text for _, text in markers] == ["by signal", "by event"]
    assert all(time > 0 for time, _ in markers)


@pytest.mark.parametrize("muxer", ["matroskamux", "mp4mux", "mpegtsmux"])
def test_an_event_passes_a_muxer(muxer):
    script = """
        wait_for("treekeccak-segment")
        pad = pipeline.get_by_name("parser").get_static_pad("sink")
        pad.send_event(marker_event('text="consent given"'))
        wait_for("treekeccak-marker"); end()
    """
    recorder = "treekeccaksink name=ours location=consult segment-duration=100000000"
    drive(f"{CAMERA} ! {muxer} ! {recorder}", script)
    assert [text for _, text in markers_in(check("consult", "intact"))] == ["consent given"]


def test_a_set_keeps_the_markers_and_fields_of_parts_that_are_gone(keys):
    pipeline = (
        f"{CAMERA} ! splitmuxsink name=split location=ward%d.mp4 max-size-time=200000000 "
        'sink="treekeccaksink key=clinic.pem durable=false fields=f,ward=B"'
    )
    script = """
        wait_for("treekeccak-seal")
        for number in range(30):
            assert pipeline.get_by_name("split").props.sink.emit("add-marker", str(number))
            time.sleep(0.02)
        end()
    """
    assert drive(pipeline, script)["warning"] == []
    *parts, whole = verify_many("ward0.mp4.tks", TRUSTED, "--require=ward=B")
    assert len(parts) > 2 and {report["verdict"] for report in (*parts, whole)} == {"intact"}
    assert any(part["markers"] for part in parts)
    assert sorted(int(text) for _, text in markers_in(whole)) == list(range(30))
    check("ward1.mp4", "modified", TRUSTED, "--require=ward=C")
    values_of("ward1.mp4").unlink()
    succeed("verify", "ward0.mp4.tks", TRUSTED, "--require=ward=B")

    succeed("retire", "ward0.mp4.tks", "--parts=0-", "--reason=Policy 7", "--key=office.pem")
    assert sorted(map(str, Path().glob("ward*"))) == ["ward0.mp4.tks", "ward0.mp4.tks.values"]
    assert check("ward0.mp4.tks", "incomplete", TRUSTED)["markers"] == whole["markers"]
