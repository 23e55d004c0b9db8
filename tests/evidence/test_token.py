"""Keys in SoftHSM, also behind a module that is slow, hangs, is pulled or signs wrongly."""

import json
import os
import shutil
from pathlib import Path

import pytest
from command.authority import openssl
from cryptography.hazmat.primitives import serialization
from hospital import check, drive, refusal, seal, sink, succeed
from launching import error_of, launch
from pki import Party
from support import BUILD, flip, manifest_of, read_manifest, run, treekeccak, verify_many

SOFTHSM = "/usr/lib/softhsm/libsofthsm2.so"
PIN = "739154"
KINDS = {"rsa": "rsa:2048", "p256": "EC:prime256v1", "p384": "EC:secp384r1"}
TRUSTED = "--trust=p256.der"
FOUR_SEGMENTS = """
    push()
    for _ in range(3):
        push(); wait_for("treekeccak-segment")
    end()
"""


def uri(name="p256"):
    return f"pkcs11:token=ward;object={name};type=private"


@pytest.fixture(scope="session")
def first_token(tmp_path_factory):
    folder = tmp_path_factory.mktemp("token")
    (folder / "tokens").mkdir()
    (folder / "softhsm.conf").write_text(f"directories.tokendir = {folder}/tokens\n")
    tool = ["pkcs11-tool", "--module", SOFTHSM, "--login", "--pin", PIN]
    calls = [
        ["softhsm2-util", "--init-token", "--free", "--label=ward", "--so-pin=0000", "--pin", PIN]
    ]
    for number, (name, kind) in enumerate(KINDS.items()):
        own = ["--label", name, "--id", f"0{number}"]
        calls.append([*tool, "--keypairgen", "--key-type", kind, *own])
    for call in calls:
        done = run(call, env={"SOFTHSM2_CONF": str(folder / "softhsm.conf")})
        assert done.returncode == 0, done.stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOFTHSM2_CONF", str(folder / "softhsm.conf"))
        patch.setenv("PKCS11_MODULE_PATH", SOFTHSM)
        for name in KINDS:
            source = [
                "-engine",
                "pkcs11",
                "-inform",
                "engine",
                "-in",
                f"{uri(name)};pin-value={PIN}",
            ]
            openssl("pkey", *source, "-pubout", "-outform", "DER", "-out", folder / f"{name}.der")
    return folder


@pytest.fixture(autouse=True)
def token(first_token, monkeypatch):
    """The engine is never finished, so what it and the module hold at the exit is no leak."""
    for name in KINDS:
        shutil.copy(first_token / f"{name}.der", ".")
    monkeypatch.setenv("SOFTHSM2_CONF", str(first_token / "softhsm.conf"))
    monkeypatch.setenv("PKCS11_MODULE_PATH", SOFTHSM)
    monkeypatch.setenv("TREEKECCAK_PASSPHRASE", PIN)
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0")


def poor(script):
    module = str(BUILD / "tests" / "poor-token.so")
    return {"PKCS11_MODULE_PATH": module, "TOKEN_MODULE": SOFTHSM, "TOKEN_SCRIPT": script}


def record(script, steps=FOUR_SEGMENTS):
    """Returns the warnings. Whatever the token does, all is recorded."""
    warnings = drive(sink(f'key="{uri()}"'), steps, env=poor(script))["warning"]
    assert check("consult.bin", "intact")["size"] == 8000
    return warnings


def kinds_of_line():
    return [line["type"] for line in read_manifest(manifest_of("consult.bin"))]


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_of_key_signs(name):
    assert drive(sink(f'key="{uri(name)}"'), FOUR_SEGMENTS)["warning"] == []
    check("consult.bin", "intact", f"--trust={name}.der")
    check(seal("--key", uri(name), name="later.bin"), "intact", f"--trust={name}.der")


def test_a_certificate_goes_with_it():
    class InToken:
        def public_key(self):
            return serialization.load_der_public_key(Path("rsa.der").read_bytes())

    root = Party.root()
    root.save("root")
    own = root.issue("CN=Room 4", key=InToken()).certificate
    Path("room.cer").write_bytes(own.public_bytes(serialization.Encoding.DER))
    check(seal("--key", uri("rsa"), "--certificate=room.cer"), "intact", "--issuer=root.crt")


def test_the_pin_is_never_repeated(monkeypatch):
    monkeypatch.delenv("TREEKECCAK_PASSPHRASE")
    path = seal("--key", f"{uri()};pin-value={PIN}")
    assert PIN not in manifest_of(path).read_text()
    assert "wants a PIN" in refusal("seal", "--force", path, "--key", uri())
    for key in (f"{uri('absent')};pin-value={PIN}", f"{uri()}?pin-value={PIN}0"):
        done = treekeccak("seal", "--force", path, "--key", key)
        assert done.returncode == 2 and PIN not in done.stdout + done.stderr
        assert PIN not in error_of(f'fakesrc ! treekeccaksink location=new key="{key}"')


@pytest.mark.parametrize("script", ["...p", "...w"])
def test_a_token_that_fails_leaves_the_rest_unsigned(script):
    first, last = record(script)
    assert "token" in first and "token" in last
    report = check("consult.bin", "incomplete", TRUSTED)
    assert [(s["first_segment"], s["last_segment"]) for s in report["not_vouched"]] == [(2, 3)]
    printed = treekeccak("verify", "consult.bin").stdout
    assert "has not signed 0:02.0 to 0:04.0 (segments 2 to 3) or the seal" in printed

    flip(Path("consult.bin"), 10)
    check("consult.bin", "modified", TRUSTED)


def test_a_later_signature_covers_what_went_unsigned():
    assert len(record(".pp.")) == 1
    assert kinds_of_line().count("signature") < 6
    check("consult.bin", "intact", TRUSTED)


def test_a_slow_signature_is_written_when_it_comes():
    steps = """
        push(3); wait_for("treekeccak-segment"); wait_for("treekeccak-segment")
        time.sleep(1.5); push(); end()
    """
    record(".sp", steps)
    assert kinds_of_line()[2:5] == ["segment", "segment", "late_signature"]
    (span,) = check("consult.bin", "incomplete", TRUSTED)["not_vouched"]
    assert span["first_segment"] == 1


def test_the_seal_waits_for_a_slow_token():
    record("s")
    check("consult.bin", "intact", TRUSTED)


def test_a_token_that_hangs_holds_up_neither_the_segments_nor_the_exit():
    assert "not answered" in record("..h")[-1]
    (span,) = check("consult.bin", "incomplete", TRUSTED)["not_vouched"]
    assert span["first_segment"] == 1


def test_a_muxers_last_patch_that_went_unsigned_is_no_tampering():
    source = "audiotestsrc num-buffers=3 samplesperbuffer=88200 ! audio/x-raw,format=S16LE ! wavenc"
    launch(f'{source} ! treekeccaksink location=consult.bin key="{uri()}"', env=poor("...p"))
    report = check("consult.bin", "incomplete", TRUSTED)
    assert report["damaged"] == []
    assert "rewritten" in [span["kind"] for span in report["not_vouched"]]


def test_seal_writes_nothing_where_the_token_fails():
    Path("file").write_text("content")
    assert "token" in refusal("seal", "file", "--key", uri(), env=poor("p"))
    assert not manifest_of("file").exists()


@pytest.mark.parametrize(
    ("script", "verdict"), [("." * 8 + "p", "incomplete"), ("....pppppp.", "intact")]
)
def test_a_set_goes_on_without_its_token(script, verdict):
    pipeline = (
        "videotestsrc is-live=true ! video/x-raw,format=I420,width=64,height=48,framerate=50/1 ! "
        "x264enc tune=zerolatency key-int-max=5 ! h264parse ! splitmuxsink name=split "
        "location=ward%d.mp4 max-size-time=200000000 async-finalize=true "
        f'sink-factory=treekeccaksink sink-properties="p,key=\\"{uri()}\\""'
    )
    drive(pipeline, 'for _ in range(3): wait_for("treekeccak-seal")\nend()', env=poor(script))
    reports = verify_many("ward0.mp4.tks", TRUSTED)
    assert reports[-1]["verdict"] == verdict, json.dumps(reports[-1], indent=1)
    assert {report["content"] for report in reports} == {"intact"}

    notice = ["ward0.mp4.tks", "--parts=0", "--reason=Policy 7", "--key", uri("rsa")]
    refusal("retire", *notice, env=poor("p"))
    assert Path("ward0.mp4").exists()
    succeed("retire", *notice)
    assert verify_many("ward0.mp4.tks", "--retirer=rsa.der")[-1]["verdict"] == "intact"
