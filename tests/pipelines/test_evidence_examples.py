"""Runs the examples of the pages on context, keys, retention and sending."""

from pathlib import Path

from command.authority import Authority, serving
from manual import runs
from shell import type_in
from support import need_demuxer, need_program, treekeccak, verify
from test_examples import CODED, X264, keygen, picture

SOURCE = {"...": CODED}
RECORD = "gst-launch-1.0 {} ! matroskamux ! treekeccaksink location=consult.mkv key=clinic.pem"


@runs("context.md", "fields=")
@runs("context.md", "disclose", "disclosing")
@runs("context.md", "follows=", "rejoining")
def test_fields_are_required_and_disclosed_and_a_call_is_linked(example, disclosing, rejoining):
    keygen()
    assert "the field consult is as required" in type_in(example.lines, SOURCE)
    type_in(["treekeccak excerpt consult.mkv --from 2 -o minute.mkv", *disclosing.lines])
    assert [field["value"] for field in verify("minute.mkv")["fields"]] == ["4711", None]
    assert "recording before is as required" in type_in(rejoining.lines, SOURCE)


@runs("context.md", "add-marker")
def test_signal(example):
    from evidence.hospital import drive, sink

    steps = ["sink = ours; push(2)", *example.lines, "assert taken; end()"]
    drive(sink(), "\n".join(steps))
    assert verify("consult.bin")["markers"][0]["value"] == "consent given"


@runs("keys.md", "--issuer")
def test_certificate(example):
    need_program("openssl")
    from evidence.pki import Party

    root, authority = Party.root(), Authority(Path.cwd())
    authority.ca.rename("tsa-root.pem")
    root.save("hospital")
    root.issue("CN=Room 4,OU=Video").save("room")
    root.revoke("video.crl")
    with serving(authority.answer) as url:
        stand_ins = {"https://tsa.example.org/": f"'{url}'", "root.crt": "hospital.crt"}
        printed = type_in(example.lines, SOURCE | stand_ins)
    assert "the time of the timestamp over its signature" in printed


@runs("retention.md", "redact")
def test_redaction(example):
    keygen()
    treekeccak("keygen", "office")
    assert "INTACT  a redacted copy" in type_in([RECORD.format(CODED), *example.lines])


@runs("retention.md", "retire")
def test_retirement(example):
    keygen()
    treekeccak("keygen", "office")
    live = picture(1).replace("videotestsrc", "videotestsrc is-live=true")
    record = (
        f"gst-launch-1.0 {live} ! {X264} key-int-max=10 ! h264parse ! splitmuxsink "
        "location=ward%03d.mkv max-size-time=500000000 sink='treekeccaksink key=clinic.pem'"
    )
    printed = type_in([record, *example.lines], {"2030-01-01": "2200-01-01"})
    assert "INTACT" in printed and "3 parts deleted by policy" in printed


@runs("sending.md", "embed consult")
def test_embedding(example):
    keygen()
    assert "original.mkv: EXTRACTED" in type_in([RECORD.format(CODED), *example.lines])
    assert Path("original.mkv").read_bytes() == Path("consult.mkv").read_bytes()


@runs("sending.md", "embed=true")
def test_records_in_the_stream(example):
    need_demuxer()
    keygen()
    assert "call.mp4: INTACT" in type_in(example.lines, {"is-live=true": "num-buffers=100"})
