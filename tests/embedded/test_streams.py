"""Records that ride in the video which they cover."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from evidence.hospital import check, drive, markers_in, refusal, succeed
from launching import error_of, launch, messages, try_launch
from pipelines.consults import Media, ffmpeg, picture, sound
from reference.carriers import record_in, sei_of
from support import manifest_of, need_demuxer, run, verify

TRUSTED = "--trust=clinic.pub"
OWN = "embed=true key=clinic.pem segment-duration=1000000000 durable=false"
H264 = (
    "x264enc speed-preset=superfast threads=1 key-int-max=30 option-string=scenecut=0 ! h264parse"
)
H265 = "x265enc speed-preset=1 key-int-max=30 option-string=log-level=none:open-gop=0 ! h265parse"
AVC, ANNEX_B = (
    f"{H264} ! video/x-h264,alignment=au,stream-format={f}" for f in ("avc", "byte-stream")
)
VOICE = f"{sound()} ! opusenc"
OTHER_SCHEME = sei_of(
    b"\x01\x02signed by another scheme", bytes.fromhex("005bc93f2d715e95ada4796f90877a6f")
)


def parser_for(coder):
    return "h265parse" if "265" in coder else "h264parse"


def signed(coder=AVC, after="matroskamux", name="call.mkv", properties="", voice=VOICE):
    return (
        f"treekeccak name=t {OWN} {properties} {after} name=mux ! filesink location={name} "
        f"{picture()} ! {coder} ! t.sink_0 t.src_0 ! {parser_for(coder)} ! queue ! mux. "
        f"{voice} ! t.sink_1 t.src_1 ! queue ! mux."
    )


@pytest.fixture(scope="session")
def first_calls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        succeed("keygen", "clinic")
        launch(signed(properties="manifest=kept.tkm"))
        launch(signed(name="other.mkv"))
        return folder, Media.read("call.mkv"), Media.read("other.mkv")


@pytest.fixture
def call(first_calls):
    need_demuxer()
    shutil.copytree(first_calls[0], ".", dirs_exist_ok=True)
    return first_calls[1]


def units_of(packet):
    data = packet.data if packet.stream == 0 else b""
    while data:
        end = 4 + int.from_bytes(data[:4])
        yield data[4:end]
        data = data[end:]


def records_of(media):
    return [text for p in media.packets for text in map(record_in, units_of(p)) if text]


def with_units(media, change):
    """`change` gives the units that take the place of each."""

    def packed(packet):
        units = (new for unit in units_of(packet) for new in change(unit))
        return replace(packet, data=b"".join(len(unit).to_bytes(4) + unit for unit in units))

    return Media(media.streams, [packed(p) if p.stream == 0 else p for p in media.packets])


def with_records(media, changes):
    """`changes` maps a record to those that take its place."""
    return with_units(
        media,
        lambda u: (
            [sei_of(text) for text in changes[record_in(u)]] if record_in(u) in changes else [u]
        ),
    )


def segment_record(media, track, number):
    own = (text for text in records_of(media) if f'"track":{track},'.encode() in text)
    return list(own)[number]


def watched(path, through="identity", properties="trust=clinic.pub"):
    """What treekeccakverify says of the file's tracks."""
    printed = launch(
        f"treekeccakverify name=v {properties} filesrc location={path} ! matroskademux name=d "
        f"d.video_0 ! queue ! {through} ! v.sink_0 v.src_0 ! fakesink async=false "
        "d.audio_0 ! queue ! v.sink_1 v.src_1 ! fakesink async=false",
        "-m",
    )
    return messages(printed, "summary")[-1]


def pictures(path):
    done = run(["ffmpeg", "-v", "warning", "-i", path, "-an", "-f", "framemd5", "-"])
    assert done.stderr == ""
    return [line.split()[-1] for line in done.stdout.splitlines() if line[0] != "#"]


def test_the_records_are_the_manifest(call):
    assert b"".join(dict.fromkeys(records_of(call))) == Path("kept.tkm").read_bytes()
    report = check("call.mkv", "intact", TRUSTED)
    assert (report["embedded"], report["signed"], report["ending"]) == ("stream", "all", "eos")
    check("call.mkv", "intact", TRUSTED, "--manifest=kept.tkm", "--expect", report["receipt"])
    assert watched("call.mkv")["verdict"] == "intact"
    assert watched("call.mkv", properties="manifest=kept.tkm")["verdict"] == "intact"

    succeed("extract", "call.mkv", "-o", "copy.mkv")
    assert manifest_of("copy.mkv").read_bytes() == Path("kept.tkm").read_bytes()
    succeed("export", "call.mkv", "proved.mp4", TRUSTED)
    check("proved.mp4", "intact", TRUSTED)


@pytest.mark.parametrize(
    ("coder", "muxer", "name"),
    [
        (AVC, "mp4mux", "new.mp4"),
        (ANNEX_B, "mpegtsmux", "new.ts"),
        (f"{H265} ! video/x-h265,stream-format=hvc1", "mp4mux", "new.mp4"),
        (f"{H265} ! video/x-h265,stream-format=byte-stream", "matroskamux", "new.mkv"),
    ],
    ids=["avc", "annex-b", "hvc1", "h265-annex-b"],
)
def test_they_survive_muxers_and_change_no_picture(call, coder, muxer, name):
    launch(signed(coder, muxer, name, voice=f"{sound()} ! audioconvert ! avenc_aac"))
    launch(f"{picture()} ! {coder} ! {parser_for(coder)} ! matroskamux ! filesink location=bare")
    check(name, "intact", TRUSTED)
    check(ffmpeg(f"-i {name} -map 0 -c copy copy.mkv"), "intact", TRUSTED)
    assert pictures(name)[-180:] == pictures("bare")


@pytest.mark.parametrize("mode", ["none", "zero-latency"])
def test_they_survive_rtp_and_a_recorder_that_knows_nothing(call, mode):
    rtp = f"rtph264pay config-interval=-1 aggregate-mode={mode} ! rtph264depay ! h264parse"
    assert watched("call.mkv", f"{rtp} ! video/x-h264,alignment=au")["verdict"] == "intact"
    launch(
        signed().replace("t.src_0 ! h264parse", f"t.src_0 ! {rtp}").replace("call.mkv", "got.mkv")
    )
    check("got.mkv", "intact", TRUSTED)


def test_the_container_and_the_sound_are_checked(call):
    at = call.find(1, 100)
    edited = call.splice(at, at + 1, call.packets[at].flipped()).write()
    assert [span["track"] for span in check(edited, "modified", TRUSTED)["damaged"]] == [1]
    assert watched(edited)["verdict"] == "modified"
    check(call.write(), "intact", TRUSTED)
    check(call.write(top=40), "incomplete", TRUSTED)
    late = [replace(p, time_us=p.time_us + 500_000 * p.stream) for p in call.packets]
    check(Media(call.streams, late).write(), "modified", TRUSTED)


@pytest.mark.parametrize("start", [1, 2, 3])
def test_a_piece_is_checked_from_its_next_segment_on(call, start):
    piece = call.keep(lambda packet: packet.time_us >= start * 10**6 + 100_000)
    report = check(piece.write(), "incomplete", TRUSTED, "--excerpt")
    assert report["intact_segments"] >= 2 * (5 - start) and report["signed"] is not None
    assert watched("edited.mkv")["verdict"] == "incomplete"
    assert "records are missing" in refusal("extract", "edited.mkv", "-o", "x")

    at = piece.find(0, -20)
    altered = piece.splice(at, at + 1, piece.packets[at].flipped()).write()
    (span,) = check(altered, "modified", TRUSTED)["damaged"]
    assert (span["track"], span["start_us"]) == (0, 5_000_000)


def test_any_record_may_be_lost(call):
    records, receipt = list(dict.fromkeys(records_of(call))), check("call.mkv", "intact")["receipt"]
    for text in records[1:]:
        path = with_records(call, {text: []}).write()
        assert check(path, "incomplete", TRUSTED)["intact_segments"] >= len(records) - 3
    for text in (records[3], records[-1]):
        assert watched(with_records(call, {text: []}).write())["verdict"] == "incomplete"
    check(with_records(call, {records[3]: []}).write(), "incomplete", "--expect", receipt)


def test_a_picture_may_be_lost_with_its_records(call):
    for at, packet in enumerate(call.packets):
        if any(b'"segment"' in (record_in(unit) or b"") for unit in units_of(packet)):
            check(call.splice(at, at + 1).write(), "incomplete", TRUSTED)


def test_stripped_records(call):
    bare = with_records(call, dict.fromkeys(records_of(call), ())).write()
    check(bare, "unreadable", TRUSTED)
    assert watched(bare, properties="trust=clinic.pub max-wait=1000000")["verdict"] == "incomplete"


def forgeries(call, other):
    one, two, voice = (segment_record(call, *which) for which in ((0, 1), (0, 2), (1, 1)))
    foreign, claim = segment_record(other, 0, 1), one.splitlines(keepends=True)[0]
    seal, foreign_seal = records_of(call)[-1], records_of(other)[-1]
    return {
        "reordered": {one: [two], two: [one]},
        "reordered across tracks": {one: [voice], voice: [one]},
        "replaced from another call": {one: [foreign]},
        "joined by one of another call": {one: [one, foreign]},
        "followed by another seal": {seal: [seal, foreign_seal]},
        "the seal of another call": {seal: [foreign_seal]},
        "without its signature": {one: [claim]},
        "edited": {one: [one.replace(b'"index":', b'"index":1')]},
        "with text after it": {one: [one + b"hidden\n"]},
        "joined by text": {one: [one, b"hidden\n"]},
    }


def test_forged_records_never_end_intact(call, first_calls):
    for name, changes in forgeries(call, first_calls[2]).items():
        path = with_records(call, changes).write()
        assert verify(path, TRUSTED)["verdict"] in ("modified", "incomplete"), name
        assert watched(path)["verdict"] in ("modified", "incomplete"), name


def test_nothing_is_left_out_between_the_slices_of_a_picture(call):
    launch(signed(AVC.replace("scenecut=0", "scenecut=0:slices=2")))
    sliced = Media.read("call.mkv")
    check(sliced.write(), "intact", TRUSTED)
    for extra in (sei_of(records_of(sliced)[0]), b"\x09\xf0"):
        split = with_units(
            sliced, lambda u, e=extra: [u, e] if u[0] & 31 == 5 and u[1] & 128 else [u]
        )
        check(split.write(), "modified", TRUSTED)
        assert watched("edited.mkv")["verdict"] == "modified"


def test_a_relay_that_signs_again(call):
    succeed("keygen", "relay")
    launch(
        "filesrc location=call.mkv ! matroskademux ! video/x-h264 ! treekeccak embed=true "
        "key=relay.pem ! matroskamux ! filesink location=relayed.mkv"
    )
    check("relayed.mkv", "intact", "--trust=relay.pub")


def test_an_untrusted_signer(call):
    succeed("keygen", "stranger")
    check("call.mkv", "modified", "--trust=stranger.pub")
    assert watched("call.mkv", properties="trust=stranger.pub")["verdict"] == "modified"


def test_the_other_forms_still_hash_every_sei(call):
    bare = with_records(call, dict.fromkeys(records_of(call), ()))
    succeed("seal", "--frames", bare.write("bare.mkv"), "--manifest=bare.tkm")
    header = sei_of("".join(Path("bare.tkm").read_text().splitlines(keepends=True)[:1]).encode())
    marked = with_units(bare, lambda unit: [header, unit] if unit[0] & 31 == 5 else [unit])
    check(marked.write(), "modified", "--manifest=bare.tkm")


def test_the_sei_of_another_scheme_stays_and_is_covered(call):
    bare = with_records(call, dict.fromkeys(records_of(call), ()))
    with_units(bare, lambda unit: [OTHER_SCHEME, unit] if unit[0] & 31 == 5 else [unit]).write()
    launch(
        f"filesrc location=edited.mkv ! matroskademux ! video/x-h264 ! treekeccak {OWN} ! "
        "matroskamux ! filesink location=both.mkv"
    )
    both = Media.read("both.mkv")
    assert sum(OTHER_SCHEME in units_of(packet) for packet in both.packets) == 6
    check("both.mkv", "intact", TRUSTED)
    changed = OTHER_SCHEME.replace(b"another", b"a wrong")
    check(with_units(both, lambda u: [changed if u == OTHER_SCHEME else u]).write(), "modified")


def test_a_live_call_can_do_without_the_seal_and_its_latency(call):
    script = """
        wait_for("treekeccak-segment")
        ours.emit("add-marker", "consent given")
        for _ in range(4): wait_for("treekeccak-segment")
        query = Gst.Query.new_latency()
        ours.srcpads[0].query(query)
        show("latency", query.parse_latency()[1])
        end()
    """
    latencies = []
    for option, verdict in (("true", "intact"), ("false", "incomplete")):
        pipeline = (
            "videotestsrc is-live=true ! video/x-raw,format=I420,width=64,height=48,framerate=50/1 "
            "! x264enc tune=zerolatency key-int-max=5 ! treekeccak name=ours embed=true "
            f"key=clinic.pem manifest=own.tkm segment-duration=100000000 embed-seal={option} ! "
            "matroskamux ! filesink location=live.mkv"
        )
        latencies += drive(pipeline, script)["latency"]
        report = check("live.mkv", verdict, TRUSTED)
        assert [text for _, text in markers_in(report)] == [None]
    assert latencies[0] - latencies[1] == 20_000_000
    assert b"consent" not in Path("live.mkv").read_bytes()


def test_sound_that_outlasts_the_video_loses_nothing(call):
    done = try_launch(signed(properties="manifest=long.tkm", voice=f"{sound(count=900)} ! opusenc"))
    assert done.returncode == 0 and "cannot carry the seal" in done.stdout + done.stderr
    check("call.mkv", "incomplete", TRUSTED)
    check("call.mkv", "intact", TRUSTED, "--manifest=long.tkm")


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (f"{picture()} ! vp8enc", "video/x-vp8"),
        (VOICE, "audio/x-opus"),
        (f"{picture()} ! {H264} ! matroskamux", "video/x-matroska"),
        (
            f"{picture()} ! {H264} ! video/x-h264,stream-format=byte-stream,alignment=nal",
            "alignment=au",
        ),
    ],
    ids=lambda value: "" if "!" in value else value,
)
def test_other_codecs_are_refused_by_name(source, name):
    assert name in error_of(f"{source} ! treekeccak embed=true ! fakesink")
