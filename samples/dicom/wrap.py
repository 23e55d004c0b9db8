#!/usr/bin/python3
"""Wraps a sealed H.264 recording as a DICOM video object that carries its manifest.

    samples/dicom/wrap.py consult.mp4 consult.dcm --patient-name 'Doe^Jane'

It writes the object only if the recording is intact, and exits as `treekeccak verify` does.
"""

import argparse
import contextlib
import io
import json
import shutil
import subprocess
import sys
import tempfile
import unicodedata
from pathlib import Path
from typing import Any

import dicom_payload
from dicom_library import INTACT, MODIFIED, GLib, TreeKeccak, as_file, run, summary
from dicom_payload import Payload
from dicom_video import Video, describe
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import RE_VALID_UID, generate_uid

ENTIRE_BODY = ("38266002", "Entire body")

# The object must have these attributes, but their values may be unknown.
UNKNOWN = """PatientBirthDate PatientSex StudyDate StudyTime ReferringPhysicianName StudyID
    AccessionNumber SeriesNumber Manufacturer PatientOrientation
    AcquisitionContextSequence"""


def say(text: str) -> None:
    print(f"wrap.py: {text}", file=sys.stderr)


def locate(recording: Path, report: Any, folder: Path) -> tuple[Path, Path]:
    """The video and its manifest. A manifest at the end of the file comes off, with its values."""
    facts = json.loads(report.to_json())
    if facts["covers"] not in ("file", "frames") or recording.suffix == ".tkm":
        raise ValueError("name one recording, and not a manifest or a set")
    verifier, original, manifest = TreeKeccak.Verifier(), folder / "video", Path(facts["manifest"])
    if manifest.samefile(recording):
        verifier.extract(as_file(recording), as_file(original), None)
        return original, folder / "video.tkm"
    if dicom_payload.CARRIER_MARK in recording.read_bytes():
        with contextlib.suppress(GLib.Error):
            verifier.extract(as_file(recording), as_file(original), None)
        # The manifest beside the file may have been sealed over the one inside it.
        if (
            verifier.verify_against(as_file(original), as_file(manifest), None).get_verdict()
            == INTACT
        ):
            return original, manifest
    return recording, manifest


def disclose(manifest: Path, field: str, folder: Path) -> bytes:
    """The value and the salt of one field. The library has no call for this."""
    for name in ("all.tkm", "one.tkm"):
        shutil.copyfile(manifest, folder / name)
    beside, extracted = Path(f"{manifest}.values"), folder / "video.tkm.values"
    shutil.copyfile(beside if beside.exists() else extracted, folder / "all.tkm.values")
    command = ["treekeccak", "disclose", "all.tkm", "one.tkm", f"--field={field}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise ValueError(done.stderr.strip())
    return (folder / "one.tkm.values").read_bytes()


def text(keyword: str, value: str) -> str:
    if len(value.encode()) > 64 or "\\" in value or not value.isprintable():
        raise ValueError(f"a {keyword} has up to 64 bytes, and no backslash or control character")
    if value != value.strip():
        raise ValueError(f"a {keyword} cannot start or end with a space")
    return value


def region(code: str, meaning: str) -> Dataset:
    if not (code.isascii() and code.isdigit() and len(code) <= 16 and meaning):
        raise ValueError("a region is a SNOMED CT code of up to 16 digits, and its meaning")
    item = Dataset()
    item.CodeValue, item.CodingSchemeDesignator = code, "SCT"
    item.CodeMeaning = text("CodeMeaning", meaning)
    return item


def encode(payload: Payload, video: Video, patient: str, options: argparse.Namespace) -> bytes:
    header = Dataset()
    header.file_meta = FileMetaDataset()
    header.file_meta.TransferSyntaxUID = video.syntax
    header.is_little_endian, header.is_implicit_VR = True, False
    header.SpecificCharacterSet = "ISO_IR 192"
    header.update(dict.fromkeys(UNKNOWN.split()) | video.attributes)
    header.PatientID = text("PatientID", patient)
    header.PatientName = text("PatientName", options.patient_name)
    # These are random, so that they say nothing about the recording.
    header.SOPInstanceUID, header.SeriesInstanceUID = generate_uid(None), generate_uid(None)
    header.StudyInstanceUID = options.study_uid
    header.Modality = "XC"
    header.ImageType = ["ORIGINAL", "PRIMARY"]
    header.InstanceNumber = 1
    header.AnatomicRegionSequence = [region(*options.region)]
    if options.region[0] != ENTIRE_BODY[0]:
        header.Laterality = None  # the part may be one of a pair
    dicom_payload.put(header, payload)
    file = io.BytesIO()
    header.save_as(file, write_like_original=False)
    return file.getvalue()


def wrap(options: argparse.Namespace, folder: Path) -> int:
    if len(options.study_uid) > 64 or not RE_VALID_UID.fullmatch(options.study_uid):
        raise ValueError("a study's UID is up to 64 characters of numbers and dots")
    if options.recording.stat().st_size > dicom_payload.LONGEST_VIDEO:
        raise ValueError("a fragment holds less than 4 GiB; record in parts, and wrap each")
    verifier, recording = TreeKeccak.Verifier(), as_file(options.recording)
    if options.manifest:
        report = verifier.verify_against(recording, as_file(options.manifest), None)
    else:
        report = verifier.verify(recording, None)
    if report.get_verdict() != INTACT:
        say(f"the recording is {report.get_verdict().value_nick}: {summary(report)}")
        return int(report.get_verdict())

    path, manifest = locate(options.recording, report, folder)
    video = describe(path)
    sealed = report.get_field(options.field)
    patient = options.patient_id or sealed
    if not patient:
        raise ValueError(f"the field {options.field} is missing or withheld; give --patient-id")
    if sealed and unicodedata.normalize("NFC", sealed) != unicodedata.normalize("NFC", patient):
        say(f"the recording was sealed for another patient than {patient!r}")
        return MODIFIED

    values = disclose(manifest, options.field, folder) if sealed else b""
    payload = Payload(path.read_bytes(), manifest.read_bytes(), values)
    if not payload.manifest.endswith(b"\n"):
        raise ValueError("the manifest does not end in a whole line")
    content = encode(payload, video, patient, options)
    dicom_payload.write_new({options.object: content})
    if not sealed:
        say(f"warning: the identity is not proved, for want of the field {options.field}")
    if not video.has_allowed_sound:
        say("warning: DICOM does not allow this sound; it allows AAC at 48 kHz in stereo")
    if dicom_payload.has_proof_inside(payload.video):
        say(f"warning: {dicom_payload.PROOF_INSIDE}")
    return INTACT


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("recording", type=Path, help="H.264 in MP4 or MPEG-TS")
    parser.add_argument("object", type=Path, help="the DICOM file, which must be new")
    parser.add_argument("--manifest", type=Path, help="use this instead of RECORDING.tkm")
    parser.add_argument("--field", default="patient", help="the field that holds the PatientID")
    parser.add_argument("--patient-id", help="by default, the value of that field")
    parser.add_argument("--patient-name", default="", help="as Family^Given")
    parser.add_argument("--study-uid", default=generate_uid(None), help="a study to join")
    parser.add_argument(
        "--region",
        nargs=2,
        metavar=("CODE", "MEANING"),
        default=ENTIRE_BODY,
        help="the part of the body, in SNOMED CT",
    )
    with tempfile.TemporaryDirectory() as folder:
        return wrap(parser.parse_args(), Path(folder))


if __name__ == "__main__":
    sys.exit(run(main))
