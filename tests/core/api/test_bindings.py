"""The library as Python sees it, through its introspection data."""

import json
import shutil
import textwrap
from pathlib import Path

import pytest
from support import (
    SEGMENT_SIZE,
    SEGMENT_US,
    TESTS,
    bindings_env,
    flip,
    json_lines,
    need_demuxer,
    noise,
    run,
    save,
    save_set,
    sealed,
    treekeccak,
    verify,
)

pytestmark = pytest.mark.unsanitized

PRELUDE = """
import gi, json
gi.require_version("TreeKeccak", "1.0")
from gi.repository import Gio, GLib, TreeKeccak
from pathlib import Path

file = Gio.File.new_for_path

def memory(path):
    return Gio.MemoryInputStream.new_from_bytes(GLib.Bytes(Path(path).read_bytes()))

def pipe(path):
    return Gio.Subprocess.new(["cat", path], Gio.SubprocessFlags.STDOUT_PIPE).get_stdout_pipe()

def show(*values):
    print(json.dumps(values))

def failure(call, *arguments):
    try:
        call(*arguments)
    except GLib.Error as error:
        return error.message
"""


@pytest.fixture
def released():
    shutil.copytree(TESTS / "released" / "format-1", ".", dirs_exist_ok=True)


def python(script):
    """What the script shows. The library itself prints nothing."""
    done = run(["/usr/bin/python3", "-c", PRELUDE + textwrap.dedent(script)], env=bindings_env())
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return json_lines(done.stdout)


def test_sample(released):
    def sample(*arguments):
        done = run(
            ["/usr/bin/python3", TESTS.parent / "samples/library.py", *arguments],
            env=bindings_env(),
        )
        return done.returncode, json.loads(done.stdout or "null")

    path = Path("signed.mkv").resolve()
    assert sample(path) == (0, verify(path))
    assert sample(path, "ed25519.pub") == (0, verify(path, "--trust", "ed25519.pub"))
    assert sample(path, "absent.pub") == (2, None)
    flip(path, 5000)
    assert sample(path) == (1, verify(path))


def test_json_is_that_of_the_command(released):
    need_demuxer()
    names = ["sealed.mkv", "crashed.mkv", "excerpt.mkv", "call.mkv", "set/part0.mp4.tks", "absent"]
    found = python(f"""
        for name in {names}:
            print(TreeKeccak.Verifier().verify(TreeKeccak.file_new_as_typed(name), None).to_json())
    """)
    assert found == [json_lines(treekeccak("verify", "--json", name).stdout)[-1] for name in names]


def test_spans():
    flip(save(sealed()), 2 * SEGMENT_SIZE)
    assert python("""
        report = TreeKeccak.Verifier().verify(file("consult.mkv"), None)
        spans = report.list_spans(TreeKeccak.SpanGroup.DAMAGED)
        show(TreeKeccak.verdict_get_name(report.get_verdict()))
        del report
        for span in spans:
            show(span.get_kind(), *span.get_bytes(), *span.get_time(), span.get_track())
    """) == [
        ["modified"],
        ["differs", 2 * SEGMENT_SIZE, SEGMENT_SIZE, True, 2 * SEGMENT_US, 3 * SEGMENT_US, -1],
    ]


@pytest.mark.parametrize("stream", ["memory", "pipe"])
@pytest.mark.parametrize("edit", ["none", "flip", "cut", "append"])
def test_a_stream_gets_the_verdict_of_its_file(stream, edit):
    path = save(sealed())
    content = path.read_bytes()
    edits = {"cut": content[:-1500], "append": content + b"more", "flip": b"!" + content[1:]}
    path.write_bytes(edits.get(edit, content))
    [found] = python(f"""
        streams = {stream}("consult.mkv"), {stream}("consult.mkv.tkm")
        print(TreeKeccak.Verifier().verify_stream(*streams, None).to_json())
    """)
    expected = verify(path)
    assert found["verdict"] == expected["verdict"] == ("intact" if edit == "none" else "modified")
    assert found["damaged"] == expected["damaged"]


def test_frames_in_a_stream_that_can_seek_and_in_one_that_cannot(released):
    need_demuxer()
    seekable, piped = python("""
        for stream in memory, pipe:
            streams = stream("call.mkv"), stream("call.frames.tkm")
            print(TreeKeccak.Verifier().verify_stream(*streams, None).to_json())
    """)
    assert (seekable["verdict"], piped["verdict"]) == ("intact", "unreadable")
    assert "seek" in piped["error"]


@pytest.mark.parametrize("source", ["file", "memory", "pipe"])
def test_seal_and_its_signer(source):
    Path("scan").write_bytes(noise(10_000))
    assert treekeccak("keygen", "clinic").returncode == 0
    [top, receipt, sealed_verdict], [fingerprint, name], [_, stranger], [again] = python(f"""
        sealer = TreeKeccak.Sealer(key="clinic.pem", segment_size=4096)
        seal = sealer.{"seal" if source == "file" else "seal_stream"}
        report = seal({source}("scan"), file("scan.tkm"), None)
        show(report.get_top(), report.get_receipt(), int(report.get_verdict()))
        for verifier in TreeKeccak.Verifier(trust=["clinic.pub"]), TreeKeccak.Verifier():
            [signer] = verifier.verify(file("scan"), None).list_signers()
            show(signer.get_fingerprint(), signer.get_trusted_name())
        show(failure(seal, {source}("scan"), file("scan.tkm"), None))
    """)
    report = verify("scan", "--trust", "clinic.pub", "--expect", receipt)
    assert (report["verdict"], report["top"], report["segments"]) == ("intact", top, 3)
    assert fingerprint in json.dumps(report["trusted"])
    assert (name, stranger, sealed_verdict) == ("clinic.pub", None, 3)
    assert "scan.tkm" in again


def test_inspecting_never_says_intact():
    save(sealed())
    assert python("""
        verifier = TreeKeccak.Verifier()
        for report, best in (
            verifier.inspect(file("consult.mkv.tkm"), None),
            verifier.inspect_stream(pipe("consult.mkv.tkm"), None),
        ):
            show(int(report.get_verdict()), int(best))
    """) == [[3, 0], [3, 0]]


def test_excerpts_of_a_file_and_of_a_stream_are_that_of_the_command(released):
    python("""
        verifier, period = TreeKeccak.Verifier(), (200_000, 600_000)
        verifier.excerpt(file("signed.mkv"), None, *period, file("of-file.mkv"), False, None)
        streams = memory("signed.mkv"), memory("signed.mkv.tkm")
        verifier.excerpt_stream(*streams, *period, file("of-stream.mkv"), False, None)
    """)
    done = treekeccak("excerpt", "signed.mkv", "--from", "0.2", "--to", "0.6", "-o", "expected.mkv")
    assert done.returncode == 0, done.stderr
    for name in ("of-file.mkv", "of-stream.mkv"):
        assert Path(name).read_bytes() == Path("expected.mkv").read_bytes()
        assert verify(name, "--excerpt", "--trust", "ed25519.pub")["verdict"] == "intact"


def test_audit_with_progress_and_cancelling():
    for name in "abc":
        save(sealed(), f"archive/{name}.mkv")
    Path("archive/notes").touch()
    *seen, [progress], [cancelled] = python("""
        verifier, progress, stop = TreeKeccak.Verifier(), [], Gio.Cancellable()
        verifier.connect("progress", lambda _, *counts: progress.append(counts))
        tell = lambda path, report: show(Path(path).name, bool(report))
        verifier.audit([file("archive")], None, tell)
        show(progress[-1])
        show(failure(verifier.audit, [file("archive")], stop, lambda *_: stop.cancel()))
    """)
    assert seen == [["a.mkv", True], ["b.mkv", True], ["c.mkv", True], ["notes", False]]
    assert progress == [15 * SEGMENT_SIZE] * 2
    assert "cancelled" in cancelled


def test_facts_and_parts_are_text_whatever_the_names():
    save_set("set/a.mkv.tks", ["a.mkv", "b\x1b.mkv"])
    Path("set/b\x1b.mkv").unlink()
    [summary], *facts, first, second = python("""
        report = TreeKeccak.Verifier().verify(file("set/a.mkv.tks"), None)
        show(report.summarize())
        report.foreach_fact(TreeKeccak.Topic.FINDINGS, show)
        report.foreach_part(lambda number, judged, verdict: show(number, judged, int(verdict)))
    """)
    [[label, sentence, remedy]] = facts
    assert (label, "b\\x1b.mkv" in sentence, remedy) == ("damaged", True, None)
    assert (first, second, summary.isprintable()) == ([0, True, 0], [1, True, 1], True)


def test_a_report_that_no_check_made_is_unreadable():
    assert python("show(int(TreeKeccak.Report().get_verdict()))") == [[2]]


@pytest.mark.parametrize("source", ["file", "memory"])
def test_sealing_never_replaces_a_recording(source):
    path = save(sealed())
    before = path.read_bytes()
    [[refusal]] = python(f"""
        sealer = TreeKeccak.Sealer(replace=True)
        seal = sealer.{"seal" if source == "file" else "seal_stream"}
        show(failure(seal, {source}("consult.mkv.tkm"), file("consult.mkv"), None))
    """)
    assert "ends in .tkm" in refusal
    assert path.read_bytes() == before


def test_a_typed_name_stays_with_its_file_in_another_working_folder():
    flip(save(sealed()), 0)
    save(sealed(), "good/consult.mkv")
    assert python("""
        import os
        typed = TreeKeccak.file_new_as_typed("consult.mkv")
        for folder in ".", "good":
            os.chdir(folder)
            report = TreeKeccak.Verifier().verify(typed, None)
            show(report.get_path(), int(report.get_verdict()))
    """) == [["consult.mkv", 1], [str(Path("consult.mkv").resolve()), 1]]


@pytest.mark.parametrize("period", [(600_000, 100_000), (300_000, 300_000)])
def test_an_excerpt_of_no_time_is_refused(released, period):
    [[refusal]] = python(f"""
        excerpt = TreeKeccak.Verifier().excerpt
        show(failure(excerpt, file("signed.mkv"), None, *{period}, file("none.mkv"), False, None))
    """)
    assert "must end after it starts" in refusal
    assert not list(Path().glob("none*"))


def test_only_a_missing_manifest_is_not_found():
    save(sealed())
    assert python("""
        for absent in file("absent"), Gio.File.new_for_uri("resource:///absent"):
            for pair in (absent, file("consult.mkv.tkm")), (file("consult.mkv"), absent):
                error = TreeKeccak.Verifier().verify_against(*pair, None).get_error()
                show(error.matches(Gio.io_error_quark(), Gio.IOErrorEnum.NOT_FOUND))
    """) == [[False], [True], [False], [True]]


def test_fields_and_requirements():
    treekeccak("keygen", "clinic")
    Path("consult.mkv").write_bytes(noise(100))
    assert python("""
        sealer = TreeKeccak.Sealer(key="clinic.pem", fields=["patient=Zo\u00eb", "consult=7"])
        sealer.seal(file("consult.mkv"), None, None)
        for required in "patient=Zo\u00eb", "patient=Zoe":
            verifier = TreeKeccak.Verifier(trust=["clinic.pub"], require=[required])
            report = verifier.verify(file("consult.mkv"), None)
            show(report.get_verdict(), report.get_field("Consult"), report.get_field("absent"))
        show(failure(TreeKeccak.Verifier(signers=["Room 4"]).init, None))
    """) == [[0, "7", None], [1, "7", None], ["A signer's subject counts only under an issuer"]]


def test_embedding_and_extracting(released):
    assert python("""
        TreeKeccak.Sealer().embed(file("plain.ts"), None, file("sent.ts"), False, None)
        verifier = TreeKeccak.Verifier()
        show(verifier.verify_stream(memory("sent.ts"), None, None).get_verdict())
        show(verifier.extract(file("sent.ts"), file("back.ts"), None).get_verdict())
    """) == [[0], [0]]
    assert Path("back.ts").read_bytes() == Path("plain.ts").read_bytes()


def test_custodian():
    shutil.copytree(TESTS / "released" / "format-1-context", ".", dirs_exist_ok=True)
    need_demuxer()
    treekeccak("keygen", "new")
    save_set("ward/0.mkv.tks", ["0.mkv", "1.mkv"])
    assert python("""
        custodian, source = TreeKeccak.Custodian(key="new.pem"), file("consult.mkv")
        custodian.excerpt(source, None, [0, 500000, 3000000, -1], "Referral", file("a.mkv"), None)
        custodian.redact(source, None, [1100000, 1200000], None, ["Visitor"], file("b.mkv"), None)
        custodian.redact(file("call.mkv"), None, None, [1], ["Voice"], file("c.mkv"), None)
        tell = lambda part, gone, error: show(part, gone.get_basename(), error)
        custodian.retire(file("ward/0.mkv.tks"), 1, 1, -1, "Policy 7", None, tell)

        verifier = TreeKeccak.Verifier(redactors=["new.pub"], retirers=["new.pub"])
        for name in "a.mkv", "b.mkv", "c.mkv", "ward/0.mkv.tks":
            report = verifier.verify(file(name), None)
            (notice,) = json.loads(report.to_json())["notices"]
            show(report.get_verdict(), notice["reason"] or notice["cuts"][0]["reason"])
    """) == [[1, "1.mkv", None], [0, "Referral"], [0, "Visitor"], [0, "Voice"], [0, "Policy 7"]]
