"""Runs the examples of the page on DICOM."""

import re
from pathlib import Path

import pytest
from manual import runs
from services.dicom_orthanc import serving
from shell import type_in
from support import bindings_env, run_ffmpeg, treekeccak


@pytest.mark.unsanitized
@runs("dicom.md", "wrap.py", "wrapping")
@runs("dicom.md", "curl", "storing")
@runs("dicom.md", "check.py", "checking")
def test_a_recording_goes_through_orthanc(wrapping, storing, checking, monkeypatch, tmp_path):
    pydicom = pytest.importorskip("pydicom")
    for name, value in (bindings_env() | {"PYTHONDONTWRITEBYTECODE": "1"}).items():
        monkeypatch.setenv(name, value)
    treekeccak("keygen", "clinic")
    run_ffmpeg("-f lavfi -i testsrc=d=1:s=64x48 -c:v libx264 -pix_fmt yuv420p consult.mp4")
    type_in(wrapping.lines)
    with serving(tmp_path) as orthanc:
        stand_ins = {"curl": " ".join(orthanc.curl)}
        instance = re.search(r'"ID" : "(.*)"', type_in(storing.lines[:1], stand_ins))[1]
        type_in(storing.lines[1:], stand_ins | {"/ID/": f"/{instance}/"})
    assert pydicom.dcmread("fetched.dcm").PatientName == "Roe^Jane"
    assert type_in(checking.lines).startswith("fetched.dcm: INTACT")
    assert Path("fetched.mp4").read_bytes() == Path("consult.mp4").read_bytes()
