"""Wraps recordings with samples/dicom, and checks them after Orthanc or a forger has had them."""

import contextlib
import io
import json
import shutil
import struct
import sys
from pathlib import Path

import pytest
import support
from launching import launch
from services.dicom_orthanc import serving
from support import EXIT_STATUS, run_ffmpeg, snapshot, treekeccak

pydicom = pytest.importorskip("pydicom")
pytestmark = pytest.mark.unsanitized

SAMPLE = support.TESTS.parent / "samples" / "dicom"
PICTURES = "-f lavfi -i testsrc=d=0.4:s=64x48:r=25"
H264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p"
LEVEL_4_1 = "1.2.840.10008.1.2.4.102"
END_OF_ITEMS = bytes.fromhex("feffdde0 00000000")
MANIFEST, VALUES, SIZE = 0x00091001, 0x00091002, 0x00091003
SECRET = "diagnosis=gout"
PROOF_INSIDE = "identifies the recording after anonymizing"


def sample(script, *arguments):
    env = support.bindings_env() | support.command_on_path() | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = support.run([sys.executable, SAMPLE / script, *arguments], env=env)
    done.printed = done.stdout + done.stderr
    assert "Traceback" not in done.printed, done.printed
    return done


def wrap(recording, *options, target="new.dcm", status=0):
    done = sample("wrap.py", recording, target, *options)
    assert (done.returncode, Path(target).exists()) == (status, status == 0), done.printed
    return done.printed


def check(path, verdict, *options, trust=("--trust", "clinic.pub")):
    done = sample("check.py", path, *trust, *options)
    assert done.returncode == EXIT_STATUS[verdict], done.printed
    assert verdict == "unreadable" or done.stdout.startswith(f"{path}: {verdict.upper()}  ")
    return done.printed


def seal(path, *fields, options=()):
    named = [f"--field={field}" for field in fields]
    done = treekeccak("seal", path, "--key", "clinic.pem", *named, *options)
    assert done.returncode == 0, done.stderr
    return path


def copy_video(name, parity=1):
    """Its last box holds what ends pixel data, and then zeros that could pass for padding."""
    video = Path("plain.mp4").read_bytes()
    filling = END_OF_ITEMS + bytes(2 + (len(video) + parity) % 2)
    Path(name).write_bytes(video + struct.pack(">I4s", 8 + len(filling), b"free") + filling)
    return name


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    support.bindings_env()
    folder = tmp_path_factory.mktemp("dicom")
    with contextlib.chdir(folder):
        treekeccak("keygen", "clinic")
        run_ffmpeg(f"{PICTURES} -f lavfi -i sine=d=0.4:r=48000 -ac 2 {H264} plain.mp4")
        seal(copy_video("consult.mp4"), "patient=P-9", SECRET)
        assert wrap("consult.mp4", "--patient-name", "Doe^Jane", target="consult.dcm") == ""
    return folder


@pytest.fixture(autouse=True)
def consult(prepared, in_empty_folder):
    shutil.copytree(prepared, ".", dirs_exist_ok=True)


@pytest.fixture(scope="module")
def orthanc(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("orthanc")) as server:
        yield server


def even(value):
    return value + bytes(len(value) % 2)


def items(*values):
    return b"".join(b"\xfe\xff\x00\xe0" + struct.pack("<I", len(each)) + each for each in values)


def fragment(header):
    return header.PixelData[16:]


def edited(change, source="consult.dcm"):
    header = pydicom.dcmread(source)
    change(header)
    header.save_as("edited.dcm")
    return "edited.dcm"


def setting(**attributes):
    return lambda header: header.update(attributes)


def pixels(change):
    """`change` makes the items of the pixel data from the one fragment."""
    return lambda header: setattr(header, "PixelData", items(*change(fragment(header))))


def element(tag, change):
    return lambda header: setattr(header[tag], "value", change(header[tag].value))


def syntax(uid):
    return lambda header: setattr(header.file_meta, "TransferSyntaxUID", uid)


def both(*changes):
    return lambda header: [change(header) for change in changes]


def resized(more):
    return element(SIZE, lambda old: struct.pack("<Q", struct.unpack("<Q", old)[0] + more))


def test_the_object_is_video_and_carries_only_the_value_that_is_compared():
    header, video = pydicom.dcmread("consult.dcm"), Path("consult.mp4").read_bytes()
    assert header.file_meta.TransferSyntaxUID == LEVEL_4_1
    assert header.SOPClassUID.name == "Video Photographic Image Storage"
    shape = header.Columns, header.Rows, header.NumberOfFrames, header.FrameTime, header.CineRate
    assert shape == (64, 48, 10, 40, 25)
    assert (header.PatientID, header.PatientName) == ("P-9", "Doe^Jane")
    assert header.PixelData == items(b"", video + b"\0")
    assert header[MANIFEST].value == even(Path("consult.mp4.tkm").read_bytes())
    assert json.loads(header[VALUES].value.rstrip(b"\0"))["name"] == "patient"
    assert b"gout" not in Path("consult.dcm").read_bytes()


@pytest.mark.parametrize("parity", [0, 1])
def test_odd_and_even_lengths_come_back_from_orthanc_under_a_new_name(orthanc, parity):
    """A longer name for a field changes the parity of the manifest."""
    for name in ("a", "ab"):
        seal(copy_video("x.mp4", parity), "patient=Jö-9", f"{name}=1", options=["--force"])
        if Path("x.mp4.tkm").stat().st_size % 2 == parity:
            break
    assert [Path(name).stat().st_size % 2 for name in ("x.mp4", "x.mp4.tkm")] == [parity] * 2
    wrap("x.mp4", "--patient-name", "Doe^Jane")
    instance = orthanc.store("new.dcm")["ID"]
    fetched = orthanc.fetch(
        f"/instances/{instance}/modify", {"Replace": {"PatientName": "Röe^Jane"}}
    )
    fetched = orthanc.fetch(f"/instances/{orthanc.store(fetched)['ID']}/file")
    assert pydicom.dcmread(fetched).PatientName == "Röe^Jane"

    printed = check(fetched, "intact", "--extract", "out.mp4")
    assert "the PatientID 'Jö-9' is the sealed field" in printed
    assert "left open    the rest of the header, such as the name" in printed
    for suffix in ("", ".tkm"):
        assert Path(f"out.mp4{suffix}").read_bytes() == Path(f"x.mp4{suffix}").read_bytes()
    required = ["--trust", "clinic.pub", "--require", "patient=Jö-9"]
    assert support.verify("out.mp4", *required)["verdict"] == "intact"


def test_orthanc_files_it_under_another_patient(orthanc):
    instance = orthanc.store("consult.dcm")["ID"]
    change = {"Replace": {"PatientID": "P-8"}, "Force": True}
    printed = check(orthanc.fetch(f"/instances/{instance}/modify", change), "modified")
    assert "not proved for the PatientID 'P-8'" in printed


def test_anonymizing_strips_the_proof_unless_private_elements_are_kept(orthanc):
    anonymize = f"/instances/{orthanc.store('consult.dcm')['ID']}/anonymize"
    fetched = orthanc.fetch(anonymize, {})
    assert "anonymized" in (printed := check(fetched, "unreadable"))
    assert PROOF_INSIDE not in printed
    header = support.read_manifest("consult.mp4.tkm")[0]
    for trace in ("P-9", "TREEKECCAK", header["recording"]):
        assert trace.encode() not in fetched.read_bytes()
    fetched = orthanc.fetch(anonymize, {"KeepPrivateTags": True})
    assert b'"P-9"' in fetched.read_bytes()
    check(fetched, "modified")


def test_records_in_the_stream_outlast_anonymizing_and_get_a_warning(orthanc):
    support.need_demuxer()
    launch(
        "videotestsrc num-buffers=10 ! video/x-raw,format=I420,width=64,height=48 ! x264enc ! "
        "treekeccak embed=true key=clinic.pem ! h264parse ! mp4mux ! filesink location=call.mp4"
    )
    assert PROOF_INSIDE in wrap("call.mp4", "--patient-id", "P-9")
    check("new.dcm", "intact", "--without-identity")
    fetched = orthanc.fetch(f"/instances/{orthanc.store('new.dcm')['ID']}/anonymize", {})
    assert PROOF_INSIDE in check(fetched, "unreadable")
    assert support.verify("call.mp4")["recording"].encode() in fetched.read_bytes()


@pytest.mark.parametrize("has_one_beside", [False, True])
def test_a_manifest_at_the_end_of_the_file_comes_off_with_its_values(has_one_beside):
    treekeccak("embed", "consult.mp4", "-o", "sent.mp4", "--with-values")
    if has_one_beside:
        shutil.copy("consult.mp4.tkm", "sent.mp4.tkm")
    assert wrap("sent.mp4") == ""
    assert b"gout" not in Path("new.dcm").read_bytes()
    check("new.dcm", "intact")


def test_a_manifest_that_was_sealed_over_stays_and_gets_a_warning():
    treekeccak("embed", "consult.mp4", "-o", "sent.mp4")
    Path("sent.mp4").write_bytes(Path("sent.mp4").read_bytes() + b"\0\0\0\x08free")
    assert PROOF_INSIDE in wrap(seal("sent.mp4", "patient=P-9"))


def test_a_remuxed_recording_goes_with_its_manifest_of_frames():
    support.need_demuxer()
    run_ffmpeg(f"{PICTURES} {H264} -level 4.2 call.mkv")
    seal("call.mkv", "Pseudonym=P-9", options=["--frames"])
    run_ffmpeg("-i call.mkv -c copy call.ts")
    placing = ["--study-uid", "2.25.7", "--region", "72696002", "Knee"]
    wrap("call.ts", "--manifest", "call.mkv.tkm", "--field", "pseudonym", *placing)
    header = pydicom.dcmread("new.dcm")
    assert (header.StudyInstanceUID, header.AnatomicRegionSequence[0].CodeMeaning) == (
        "2.25.7",
        "Knee",
    )
    assert header.file_meta.TransferSyntaxUID == "1.2.840.10008.1.2.4.104"
    check("new.dcm", "intact", "--field", "pseudonym")


def halves(video):
    return [b"", video[:100], video[100:]]


def moved_block(header):
    for tag in (MANIFEST, VALUES, SIZE):
        header.add_new(tag + 0x100, "UN", header.pop(tag).value)
    header.add_new(0x00090011, "LO", header[0x00090010].value)
    header[0x00090010].value = "A PACS"


CHANGES = {
    "intact": {
        "fragments where they are allowed": (both(syntax(f"{LEVEL_4_1}.1"), pixels(halves)), ""),
        "a moved block": (both(moved_block, setting(PatientID=" P-9", StudyID="7")), ""),
    },
    "modified": {
        "an ID that goes on": (setting(PatientID="P-9\0X"), "no single PatientID"),
        "two IDs": (setting(PatientID=["P-9", "P-8"]), "no single PatientID"),
        "no ID": (lambda header: header.pop("PatientID"), "no single PatientID"),
        "another field as the ID": (setting(PatientID="gout"), "not the required one"),
        "an ID with its value": (
            both(setting(PatientID="P-8"), element(VALUES, lambda v: v.replace(b"P-9", b"P-8"))),
            "not proved",
        ),
        "a bit": (pixels(lambda v: [b"", v[:99] + bytes([v[99] ^ 1]) + v[100:]]), "segment"),
        "the pad": (pixels(lambda v: [b"", v[:-1] + b"\1"]), "pads the video"),
        "the pad as video": (resized(1), ""),
        "more zeros": (pixels(lambda v: [b"", v + bytes(2)]), "were wrapped"),
        "more with its size": (both(pixels(lambda v: [b"", v + bytes(2)]), resized(2)), ""),
        "no size": (lambda header: header.pop(SIZE), "were wrapped"),
        "an odd fragment": (pixels(lambda v: [b"\0", v[:-1]]), "even length"),
        "a split fragment": (pixels(halves), "2 fragments"),
        "an extra fragment": (
            both(syntax(f"{LEVEL_4_1}.1"), pixels(lambda v: [b"", v, v])),
            "were wrapped",
        ),
        "offsets": (pixels(lambda v: [b"\x10\0\0\0", v]), "offsets"),
        "the manifest's pad": (element(MANIFEST, lambda v: v.rstrip(b"\0") + b"x"), "whole line"),
        "JPEG": (syntax("1.2.840.10008.1.2.4.50"), "transfer syntax"),
    },
    "incomplete": {
        "no values": (lambda header: header.pop(VALUES), "withheld"),
        "a preamble": (lambda header: setattr(header, "preamble", b"G" * 128), "preamble"),
    },
    "unreadable": {"no manifest": (element(MANIFEST, lambda _: b"hello\n"), "")},
}


@pytest.mark.parametrize(
    ("verdict", "name"), [(verdict, name) for verdict, group in CHANGES.items() for name in group]
)
def test_changed_object(verdict, name, monkeypatch):
    # pydicom 2.3 reads the fragmentable syntax, but is too old to write it.
    known = pydicom.uid.UID_dictionary
    monkeypatch.setitem(known, f"{LEVEL_4_1}.1", known[LEVEL_4_1])
    change, words = CHANGES[verdict][name]
    assert words in check(edited(change), verdict)


def test_each_attribute_that_contradicts_the_video_is_named():
    wrong = {"SOPClassUID": "1.2.840.10008.5.1.4.1.1.7", "NumberOfFrames": 5, "FrameTime": 80}
    wrong |= {"PhotometricInterpretation": "RGB", "Rows": None}
    printed = check(edited(both(setting(**wrong), syntax("1.2.840.10008.1.2.4.104"))), "modified")
    assert [name for name in [*wrong, "transfer syntax"] if f"{name} is " not in printed] == []


def test_each_added_attribute_that_changes_the_display_is_named():
    added = {
        "StopTrim": 3,
        "PixelAspectRatio": [2, 1],
        "WindowCenter": 9,
        "ShutterShape": "CIRCULAR",
    }
    added |= {"FrameTimeVector": [0, 9], "PresentationLUTShape": "INVERSE", "IconImageSequence": []}
    change = both(setting(**added), lambda header: header.add_new(0x60003000, "OW", b"\1\1"))
    printed = check(edited(change), "incomplete")
    assert [name for name in [*added, "OverlayData"] if f"{name} may change" not in printed] == []


OUR_ID = b"\x10\0\x20\0LO\4\0P-9 "
PIXEL_DATA = b"\xe0\x7f\x10\0OB\0\0\xff\xff\xff\xff"
OTHER_PIXELS = PIXEL_DATA + items(b"", b"evil") + END_OF_ITEMS
SPLICES = {
    "a PatientID before ours": lambda old: old.replace(OUR_ID, OUR_ID.replace(b"9", b"8") + OUR_ID),
    "pixel data before ours": lambda old: old.replace(PIXEL_DATA, OTHER_PIXELS + PIXEL_DATA),
    "a type of unknown width": lambda old: old.replace(b"\x10\0\x10\0PN", b"\x10\0\x10\0ZZ"),
    "bytes at the end": lambda old: old + b"\0\0",
    "a delimiter with a length": lambda old: old[:-1] + b"\1",
}


@pytest.mark.parametrize("name", SPLICES)
def test_bytes_that_pydicom_passes_over(name):
    content = SPLICES[name](Path("consult.dcm").read_bytes())
    ours, read = pydicom.dcmread("consult.dcm"), pydicom.dcmread(io.BytesIO(content))
    assert (read.PatientID, read.PixelData) == (ours.PatientID, ours.PixelData)
    Path("spliced.dcm").write_bytes(content)
    check("spliced.dcm", "modified")


def test_the_identity_needs_a_trusted_key_or_a_receipt():
    assert "not proved" in check("consult.dcm", "incomplete", trust=())
    check("consult.dcm", "intact", trust=["--expect", support.verify("consult.mp4")["receipt"]])
    treekeccak("keygen", "other")
    assert "not proved" in check("consult.dcm", "modified", trust=["--trust", "other.pub"])
    assert "missing.pub" in check("consult.dcm", "unreadable", trust=["--trust", "missing.pub"])


def test_a_recording_without_the_field_proves_no_identity():
    assert "give --patient-id" in wrap(seal(copy_video("x.mp4")), status=2)
    assert "identity is not proved" in wrap("x.mp4", "--patient-id", "P-9")
    assert "not proved" in check("new.dcm", "incomplete")
    assert "not proved" in check("new.dcm", "intact", "--without-identity")


def test_a_sealed_field_is_compared_even_without_identity():
    check(edited(setting(PatientID="P-8")), "modified", "--without-identity")
    stripped = both(setting(PatientID="P-8"), lambda header: header.pop(VALUES))
    check(edited(stripped), "incomplete", "--without-identity")


def test_only_an_intact_recording_of_that_patient_is_wrapped():
    assert "another patient" in wrap("consult.mp4", "--patient-id", "P-8", status=1)
    assert "backslash" in wrap("consult.mp4", "--patient-name", "a\\b", status=2)
    assert "plain.mp4.tkm" in wrap("plain.mp4", status=2)
    support.flip(Path("consult.mp4"), 99)
    assert "modified" in wrap("consult.mp4", status=1)


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (f"{H264} x.mkv", "MP4 or MPEG-TS"),
        (f"{H264} x.mov", "MP4 or MPEG-TS"),
        ("-c:v mpeg4 x.mp4", "in H.264"),
        (f"{H264} -pix_fmt yuv444p x.mp4", "profile High 4:4:4"),
        (f"{H264} -level 5.1 x.mp4", "level 4.2"),
        (f"{H264} -vf setsar=2 x.mp4", "square pixels"),
    ],
)
def test_video_that_dicom_does_not_allow(output, words):
    run_ffmpeg(f"{PICTURES} {output}")
    assert words in wrap(seal(output.split()[-1], "patient=P-9"), status=2)


def test_sound_that_dicom_does_not_allow_gets_a_warning():
    run_ffmpeg("-i plain.mp4 -c:v copy -ac 1 x.mp4")
    assert "does not allow this sound" in wrap(seal("x.mp4", "patient=P-9"))


def test_files_that_are_no_object():
    assert "not a DICOM file" in check("consult.mp4", "unreadable")
    assert "No such file" in check("missing.dcm", "unreadable")
    Path("cut.dcm").write_bytes(Path("consult.dcm").read_bytes()[:-100])
    assert "cut short" in check("cut.dcm", "modified")


def test_no_file_is_replaced():
    Path("out.mp4.tkm").write_text("another manifest")
    before = snapshot()
    done = sample("wrap.py", "consult.mp4", "consult.dcm")
    assert done.returncode == 2 and "File exists" in done.stderr
    assert "File exists" in check("consult.dcm", "unreadable", "--extract", "out.mp4")
    assert snapshot() == before
