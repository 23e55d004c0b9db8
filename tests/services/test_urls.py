"""Recordings on a web server, and in pipes."""

import base64
import itertools
import os
import shutil
import ssl
import subprocess
import time
from pathlib import Path

import pytest
from authority import openssl
from evidence.hospital import check, refusal, succeed
from reference.sets import SetBuilder
from servers import WebServer
from support import (
    TESTS,
    flip,
    need_demuxer,
    noise,
    read_manifest,
    save,
    save_set,
    sealed,
    treekeccak,
    verify,
    verify_many,
)

BIG, SIZE = Path("big.bin"), 3 << 20


@pytest.fixture(autouse=True)
def big():
    BIG.write_bytes(noise(SIZE))
    succeed("seal", "--segment-size=300K", BIG)


def same_as_local(web, name, *options):
    local, remote = verify(name, *options), verify(f"{web.url}/{name}", *options)
    assert remote["path"] == f"{web.url}/{name}"
    assert remote | {key: local[key] for key in ("path", "manifest")} == local
    return local["verdict"]


def on_video(fault, times=None, skip=1):
    """Meddles with requests for the recording, after the first."""
    count = itertools.count(-skip)
    return lambda request: (
        request.file.name == BIG.name and 0 <= next(count) < (times or 1000) and fault(request)
    )


@pytest.mark.parametrize("gives_ranges", [True, False])
def test_reports_are_those_of_the_local_file(web, gives_ranges):
    web.gives_ranges = gives_ranges
    assert same_as_local(web, BIG, "--threads=2") == "intact"
    flip(BIG, 10, SIZE - 1)
    assert same_as_local(web, BIG) == "modified"
    BIG.write_bytes(b"")
    assert same_as_local(web, BIG) == "modified"
    assert "no such file" in check(f"{web.url}/absent.mkv", "unreadable")["error"]


def test_frames_values_and_embedded_manifests(web):
    need_demuxer()
    for folder in ("format-1-context", "format-1-embedded"):
        shutil.copytree(TESTS / "released" / folder, folder)
    shutil.copytree(TESTS / "released" / "format-1", "old")
    names = ["format-1-context/consult.mkv", "format-1-embedded/sent.mp4"]
    for name in [*names, "format-1-embedded/call.mkv"]:
        assert same_as_local(web, name) == "intact"
    check(f"{web.url}/old/call.ts", "intact")

    web.gives_ranges = False
    for name in ("sent.mp4", "sent.mkv", "sent.ts", "sent.m2ts"):
        succeed("extract", f"format-1-embedded/{name}", "-o", name)
        report = verify(f"{web.url}/format-1-embedded/{name}", f"--manifest={name}.tkm")
        assert (report["verdict"], "can seek" in report["error"]) == ("unreadable", True)


def test_a_partial_check_fetches_only_its_ranges(web):
    check(f"{web.url}/{BIG}", "intact", "--segments=4-5")
    assert 600 << 10 <= web.sent < 660 << 10


def test_seal_and_sum(web):
    url = f"{web.url}/{BIG}"
    for web.gives_ranges in (True, False):
        succeed("seal", "--force", "--segment-size=300K", url, "--manifest=own.tkm")
        tops = [read_manifest(name, "seal")[0]["top"] for name in ("own.tkm", f"{BIG}.tkm")]
        assert tops[0] == tops[1]
        assert succeed("sum", url) == succeed("sum", BIG).replace(str(BIG), url)
    assert "needs --manifest" in refusal("seal", url)
    assert "local file" in refusal("embed", url)
    assert "local files" in refusal("verify", BIG, "--trust", url)


FAULTS = {
    "503": lambda request: request.reply(503),
    "429": lambda request: request.reply(429),
    "broken": lambda request: request.serve(cut=100_000),
    "silent": lambda request: time.sleep(1) or request.serve(cut=0),
}


@pytest.mark.parametrize("gives_ranges", [True, False])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_passes_is_retried(web, fault, gives_ranges):
    web.meddle, web.gives_ranges = on_video(FAULTS[fault], 2, int(gives_ranges)), gives_ranges
    check(f"{web.url}/{BIG}", "intact", env={"TREEKECCAK_TIMEOUT": "0.7"})
    assert sum(path == f"/{BIG}" for path, _ in web.log) >= 3


def change(request):
    flip(BIG, SIZE - 1)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (FAULTS["503"], "HTTP 503"),
        (lambda request: request.reply(403), "refuses access"),
        (lambda request: request.reply(404), "no such file"),
        (lambda request: request.reply(200, BIG.read_bytes()), "has changed"),
        (lambda request: request.reply(206, b"x", Content_Range="bytes 1-1/9"), "another range"),
        (change, "has changed"),
    ],
    ids=["503", "403", "404", "whole", "range", "changed"],
)
def test_a_fault_that_stays_is_never_damage(web, fault, words):
    web.meddle = on_video(fault)
    report = check(f"{web.url}/{BIG}", "unreadable")
    assert words in report["error"] and report["damaged"] == []


def test_nor_does_it_get_a_seal(web):
    web.meddle = on_video(lambda request: request.reply(403))
    assert "refuses access" in refusal("seal", f"{web.url}/{BIG}", "--manifest=own.tkm")
    assert "refuses access" in refusal("sum", f"{web.url}/{BIG}")
    assert not Path("own.tkm").exists()


def test_a_field_that_cannot_be_fetched_is_not_withheld(web):
    receipt = succeed("seal", "--force", "--field=patient=7", BIG).split()[-1]
    asked = ["--require=patient=7", "--expect", receipt]
    check(f"{web.url}/{BIG}", "intact", *asked)
    web.meddle = lambda request: request.path.endswith(".values") and request.reply(403)
    check(f"{web.url}/{BIG}", "unreadable", *asked)
    check(f"{web.url}/{BIG}", "intact")


def test_replies_that_are_not_the_file(web):
    url, local = f"{web.url}/{BIG}", f"--manifest={BIG}.tkm"
    web.meddle = lambda request: request.reply(200, b"start", cut=5, Content_Length=None)
    assert "how long" in check(url, "unreadable", local)["error"]
    web.meddle = lambda request: (
        request.reply(200, b"<p>Log in", Content_Type="text/html")
        if request.path == "/login"
        else request.reply(302, Location="/login")
    )
    assert "web page" in check(url, "unreadable", local)["error"]
    web.meddle = lambda request: request.reply(200, b"<p>Log in", Content_Type="text/html")
    assert "web page" in check(url, "unreadable", local)["error"]
    web.meddle = lambda request: request.reply(416)
    assert "HTTP 416" in check(url, "unreadable", local)["error"]
    web.meddle = lambda request: request.reply(302, Location=BIG.resolve().as_uri())
    check(url, "unreadable", local)


def test_secrets_are_neither_printed_nor_passed_on(web):
    with WebServer() as other:
        web.meddle = lambda request: request.reply(307, Location=f"{other.url}/{request.file.name}")
        secret = web.url.replace("//", "//ann:SECRET%2F@") + "/{}?token=SECRET"
        calls = [
            ["verify", secret.format(BIG), "--html=page.html"],
            ["verify", "--json", BIG, f"--manifest={secret.format(f'{BIG}.tkm')}"],
            ["seal", secret.format(BIG), "--manifest=own.tkm"],
            ["sum", secret.format(BIG)],
            ["verify", secret.format("absent.mkv")],
            ["sum", secret.format("absent.mkv")],
            ["sum", "--check", secret.format("absent")],
            ["verify", BIG, f"--manifets={secret.format(BIG)}"],
            ["verify", BIG, "--follows", secret.format(BIG)],
        ]
        done = [treekeccak(*call) for call in calls]
    assert [each.returncode for each in done] == [0, 0, 0, 0, 2, 2, 2, 2, 1]
    printed = "".join(each.stdout + each.stderr for each in done) + Path("page.html").read_text()
    assert "SECRET" not in printed + str(other.log) and "Authorization" not in str(other.log)

    login = "Basic " + base64.b64encode(b"ann:SECRET/").decode()
    assert {(path[-13:], headers["Authorization"]) for path, headers in web.log} == {
        ("?token=SECRET", login)
    }


def test_https_needs_a_certificate_that_is_trusted(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    names = "-subj /CN=archive -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out crt.pem"
    openssl("req", "-x509", "-newkey", "ed25519", "-nodes", *names.split())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("crt.pem", "key.pem")
    with WebServer(context) as server:
        check(f"{server.url}/{BIG}", "intact", env={"SSL_CERT_FILE": "crt.pem"})
        assert "certificate" in check(f"{server.url}/{BIG}", "unreadable")["error"]


def test_a_set(web):
    save_set("ward/a b.tks", ["a b", "deep/50%?.mkv"])
    url = f"{web.url}/ward/a%20b.tks"
    assert [report["verdict"] for report in verify_many(url)] == ["intact"] * 3

    web.meddle = lambda request: request.file.name == "a b" and request.reply(403)
    assert verify_many(url)[-1]["verdict"] == "unreadable"
    web.meddle = lambda request: None
    shutil.rmtree("ward/deep")
    assert verify_many(url)[-1]["parts"][1]["state"] == "missing"


@pytest.mark.parametrize("name", ["../big.bin", "a/../../big.bin", "..\\big.bin", "%2e%2e/big.bin"])
def test_no_name_leads_out_of_the_folder(web, name):
    builder = SetBuilder()
    builder.open(0, name)
    Path("ward").mkdir()
    Path("ward/0.tks").write_text(builder.text)
    assert "outside its folder" in check(f"{web.url}/ward/0.tks", "unreadable")["error"]
    assert {path for path, _ in web.log} == {"/ward/0.tks"}


def test_the_standard_input():
    content, against = BIG.read_bytes(), f"--manifest={BIG}.tkm"
    check("-", "intact", against, stdin=content)
    assert check("-", "modified", against, stdin=content[:-1])["damaged"][0]["kind"] == "missing"
    succeed("seal", "-", "--manifest=own.tkm", stdin=content)
    check(BIG, "intact", "--manifest=own.tkm")
    for command in ("verify", "seal"):
        assert "needs --manifest" in refusal(command, "-")
    check(save(sealed(), "-"), "intact")


def test_a_named_pipe():
    os.mkfifo("pipe")
    for command in ("seal", "verify", "sum"):
        with subprocess.Popen(["sh", "-c", f"cat {BIG} >pipe"]):
            printed = succeed(command, "pipe")
    assert printed.split()[0] == succeed("sum", BIG).split()[0]
    check(BIG, "intact", "--manifest=pipe.tkm")
