#!/usr/bin/python3
"""Verifies the video in a DICOM object from wrap.py, and that it is filed under its own patient.

    samples/dicom/check.py fetched.dcm --trust clinic.pub

It exits as `treekeccak verify` does: 0 intact, 1 modified, 2 unreadable, 3 incomplete.
"""

import argparse
import functools
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dicom_payload
import dicom_video
from dicom_library import (
    INCOMPLETE,
    INTACT,
    MODIFIED,
    UNREADABLE,
    TreeKeccak,
    as_file,
    run,
    summary,
)
from pydicom import Dataset

Finding = tuple[int, str, str]  # the best verdict that it allows, a label and a sentence

TRUST = ("trust", "issuers", "signers", "revocations", "expect", "authorities")
LEFT_OPEN = "the rest of the header, such as the name, the issuer of the ID, dates and laterality"


def patient_id(header: Dataset) -> str:
    """Empty for anything but one ID. In DICOM, spaces around it do not count."""
    value = header.get("PatientID")
    return value.strip(" ") if isinstance(value, str) and value.isprintable() else ""


def compare_header(header: Dataset, video: Path) -> list[Finding]:
    try:
        described = dicom_video.describe(video)
    except (OSError, ValueError) as error:
        return [(UNREADABLE, "header", f"it cannot be compared with the video: {error}")]
    return [
        *((MODIFIED, "header", each) for each in dicom_video.contradictions(header, described)),
        *((INCOMPLETE, "header", each) for each in dicom_video.additions(header, described)),
    ]


def facts(report: Any, *topics: str) -> list[Finding]:
    found: list[Finding] = []
    for topic in topics:
        report.foreach_fact(
            getattr(TreeKeccak.Topic, topic),
            lambda label, sentence, _remedy: found.append((INTACT, label, sentence)),
        )
    return found


def examine(header: Dataset, video: Path, options: argparse.Namespace) -> Iterator[Finding]:
    trust = {name: getattr(options, name) for name in TRUST if getattr(options, name) is not None}
    manifest = as_file(Path(f"{video}.tkm"))
    inspected, _best = TreeKeccak.Verifier(**trust).inspect(manifest, None)
    claims = json.loads(inspected.to_json())
    if claims["covers"] not in ("file", "frames"):
        raise ValueError("the private element holds no manifest of a recording")

    # The user names the field. If the object did, any other sealed value could pass for an ID.
    field, patient = options.field, patient_id(header)
    is_sealed = any(each["name"].lower() == field.lower() for each in claims["fields"])
    required = {"require": [f"{field}={patient}"]} if is_sealed and patient else {}
    report = TreeKeccak.Verifier(**trust, **required).verify_against(as_file(video), manifest, None)
    result = json.loads(report.to_json())
    yield int(report.get_verdict()), "video", summary(report)

    if not is_sealed:
        best = INTACT if options.without_identity else INCOMPLETE
        yield best, "identity", f"not proved, since the recording has no field {field}"
    elif not patient:
        yield MODIFIED, "identity", "the recording is a patient's, but there is no single PatientID"
    elif [each["state"] for each in result["required"]] == ["met"]:
        yield INTACT, "identity", f"the PatientID {patient!r} is the sealed field {field}"
    else:
        yield INCOMPLETE, "identity", f"not proved for the PatientID {patient!r}"

    if "intact" in (result["verdict"], result["content"]):  # else the video is no yardstick
        yield from compare_header(header, video)
    yield from facts(report, "FINDINGS", "IDENTITY", "EVIDENCE", "LEFT_OPEN")
    yield INTACT, "left open", LEFT_OPEN


def check(options: argparse.Namespace, folder: Path) -> int:
    content = options.object.read_bytes()
    header = dicom_payload.read(content)
    if dicom_payload.has_proof_inside(content):
        print(f"check.py: warning: {dicom_payload.PROOF_INSIDE}", file=sys.stderr)
    try:
        if not dicom_payload.private(header, dicom_payload.MANIFEST):
            raise ValueError("it has no manifest, so it was anonymized, cut short or never wrapped")
        payload = dicom_payload.take(header, content)
    except dicom_payload.Altered as error:
        print(f"{options.object}: MODIFIED  {error}")
        return MODIFIED

    dicom_payload.write_new(payload.files(folder / "video"))
    findings = list(examine(header, folder / "video", options))
    verdicts = (TreeKeccak.Verdict(best) for best, _, _ in findings)
    verdict = functools.reduce(TreeKeccak.verdict_worse, verdicts)
    if options.extract:
        dicom_payload.write_new(payload.files(options.extract))
    reason = next(finding for finding in findings if finding[0] == verdict)
    about = f"{reason[1]}: " if reason[1] != "video" else ""
    print(f"{options.object}: {verdict.value_nick.upper()}  {about}{reason[2]}")
    for _, label, sentence in (finding for finding in findings if finding is not reason):
        print(f"  {label:<12} {sentence}")
    return int(verdict)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("object", type=Path, help="the DICOM file")
    parser.add_argument("--field", default="patient", help="the field that holds the PatientID")
    parser.add_argument(
        "--without-identity", action="store_true", help="accept a recording that lacks that field"
    )
    parser.add_argument("--extract", type=Path, help="write the video, with its proof beside it")
    trust = parser.add_argument_group("as for treekeccak verify")
    trust.add_argument("--trust", action="append")
    trust.add_argument("--issuer", action="append", dest="issuers")
    trust.add_argument("--signer", action="append", dest="signers")
    trust.add_argument("--crl", action="append", dest="revocations")
    trust.add_argument("--expect")
    trust.add_argument("--ca", dest="authorities")
    with tempfile.TemporaryDirectory() as folder:
        return check(parser.parse_args(), Path(folder))


if __name__ == "__main__":
    sys.exit(run(main))
