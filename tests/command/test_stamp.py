"""`stamp`, and `verify --ca`."""

import base64
import fcntl
import hashlib
import socket
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from authority import NAME, Authority, openssl, serving
from reference.manifest import ABSENT
from reference.sets import SetBuilder
from support import (
    extend,
    judge,
    manifest_of,
    read_manifest,
    save,
    sealed,
    snapshot,
    treekeccak,
    unsealed,
    verify,
)


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("stranger"))


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.delenv(name, raising=False)


def stamp(path, authority, *arguments):
    with serving(authority.answer) as url:
        done = treekeccak("stamp", "--authority", url, path, *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_refused(words, *arguments, **options):
    before = snapshot()
    done = treekeccak("stamp", *arguments, **options)
    assert (done.returncode, snapshot()) == (2, before)
    assert words in done.stderr


def token_of(path):
    return read_manifest(manifest_of(path), "timestamp")[-1]["token"]


def test_over_http(authority):
    builder = sealed()
    path = save(builder)
    assert f", by {NAME}" in stamp(path, authority, "--ca", authority.ca)
    assert manifest_of(path).read_text().startswith(builder.text)

    report = judge(path, "intact", "--ca", authority.ca, expect=builder.receipt)
    (found,) = report["timestamps"]
    assert (found["authority"], report["stamped"], report["receipt"]) == (
        NAME,
        "all",
        builder.receipt,
    )
    assert abs(datetime.fromisoformat(found["time"]) - datetime.now(UTC)) < timedelta(minutes=5)

    Path("token").write_bytes(base64.b64decode(token_of(path)))
    imprint = hashlib.sha256(bytes.fromhex(builder.receipt)).hexdigest()
    openssl(
        "ts", "-verify", "-digest", imprint, "-in", "token", "-token_in", "-CAfile", authority.ca
    )


def test_over_https_the_server_is_checked(authority, stranger):
    path = save(sealed())
    with serving(authority.answer, authority) as url:
        trusting = {"SSL_CERT_FILE": str(authority.ca)}
        assert_refused(
            "certificate", "--authority", url, path, env={"SSL_CERT_FILE": str(stranger.ca)}
        )
        assert_refused(
            "certificate", "--authority", url.replace("localhost", "127.0.0.1"), path, env=trusting
        )
        done = treekeccak("stamp", "--authority", url, path, env=trusting)
        assert done.returncode == 0, done.stderr
    judge(path, "intact", "--ca", authority.ca)


def test_through_files(authority):
    path, other = save(sealed()), save(sealed(4), "other.mkv")
    assert treekeccak("stamp", "--request", "query.tsq", path).returncode == 0
    assert_refused("exists", "--request", "query.tsq", path)
    Path("reply.tsr").write_bytes(authority.answer(Path("query.tsq").read_bytes()))

    assert_refused("for another receipt", "--reply", "reply.tsr", other)
    assert_refused("not an RFC 3161 response", "--reply", "query.tsq", path)
    assert treekeccak("stamp", "--reply", "reply.tsr", manifest_of(path)).returncode == 0
    judge(path, "intact", "--ca", authority.ca)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (500, "500"),
        (404, "404"),
        (b"<html>", "Cannot get"),
        (b"", "Cannot get"),
        (b"0\0", "RFC 3161"),
        (None, "timeout"),
    ],
)
def test_server_that_fails(reply, words):
    with serving(lambda _: reply) as url:
        assert_refused(words, "--authority", url, "--timeout", "1", save(sealed()))


@pytest.fixture
def dead_address():
    """A port that the test holds, and on which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{closed.getsockname()[1]}"


def test_no_server(dead_address):
    path = save(sealed())
    assert_refused("connect", "--authority", f"http://{dead_address}/", "--timeout", "1", path)
    assert_refused("Cannot get a timestamp", "--authority", f"ftp://{dead_address}/", path)


def test_authority_that_refuses(tmp_path_factory):
    choosy = Authority(tmp_path_factory.mktemp("choosy"), digests="sha512")
    with serving(choosy.answer) as url:
        assert_refused("refused the request: Message digest", "--authority", url, save(sealed()))


def test_reply_to_an_earlier_request(authority):
    path = save(sealed())
    treekeccak("stamp", "--request", "query.tsq", path)
    with serving(lambda _: authority.answer(Path("query.tsq").read_bytes())) as url:
        assert_refused("another request", "--authority", url, path)


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("user:hunter2", "user:hunter2"),
        ("hunter2", "hunter2:"),
        ("user:hunter2@more", "user:hunter2@more"),
        ("a%40b:hunter2%2F%25:é", "a@b:hunter2/%:é"),
    ],
)
def test_a_login_in_the_url_is_sent_and_not_repeated(authority, typed, sent):
    path = save(sealed())
    with serving(authority.answer, login=sent) as url:
        wrong = treekeccak("stamp", "--authority", url.replace("//", f"//x{typed}@"), path)
        right = treekeccak("stamp", "--authority", url.replace("//", f"//{typed}@"), path)
    assert (wrong.returncode, "401" in wrong.stderr, right.returncode) == (2, True, 0)
    assert "hunter2" not in wrong.stderr + right.stdout + manifest_of(path).read_text()


def test_a_login_over_https(authority):
    with serving(authority.answer, authority, "user:hunter2") as url:
        arguments = ["--authority", url.replace("//", "//user:hunter2@"), save(sealed())]
        done = treekeccak("stamp", *arguments, env={"SSL_CERT_FILE": str(authority.ca)})
    assert done.returncode == 0, done.stderr


def test_no_error_repeats_a_password(dead_address):
    path, url = save(sealed()), f"http://user:hunter2@{dead_address}/"
    for words, arguments in [
        ("not clear", ["--authority", f"http://{dead_address}/hunter2@{dead_address}/"]),
        ("not clear", ["--authority", url.replace("hunter2", "hunter2%zz")]),
        ("not clear", ["--authority", url.replace("http", "ftp")]),
        ("Unknown option", [f"--authorty={url}"]),
        ("one value", ["--authority", url, "--authority", url + "other"]),
    ]:
        done = treekeccak("stamp", *arguments, path)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr
        assert "hunter2" not in done.stderr


@pytest.fixture(scope="module")
def rsa_authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("rsa"), kind=["rsa:2048"])


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-keyid",
        "-keyopt rsa_padding_mode:pss",
        "-keyid -keyopt rsa_padding_mode:pss -md sha384",
    ],
)
def test_forms_of_a_token(rsa_authority, stranger, options):
    path = save(sealed())
    with serving(lambda query: rsa_authority.sign_anew(query, "-cades", *options.split())) as url:
        done = treekeccak("stamp", "--authority", url, "--ca", rsa_authority.ca, path)
    assert done.returncode == 0, done.stderr
    assert judge(path, "intact", "--ca", rsa_authority.ca)["timestamps"][0]["authority"] == NAME
    assert verify(path, "--ca", stranger.ca)["verdict"] == "modified"

    token = base64.b64decode(token_of(path))
    today = f"{datetime.now(UTC):%Y}".encode()
    for forged in (token[:-1] + bytes([token[-1] ^ 1]), token.replace(today, b"2020", 1)):
        builder = sealed()
        line = {"type": "timestamp", "receipt": builder.receipt}
        builder.add(line, token=base64.b64encode(forged).decode())
        assert verify(save(builder), "--ca", rsa_authority.ca)["verdict"] == "modified"


@pytest.mark.parametrize(
    ("options", "how", "words"),
    [
        ([], {}, "missing signing certificate attribute"),
        (["-noattr"], {}, "does not cover the name of its signing certificate"),
        (["-cades"], {"signer": "serving"}, "purpose"),
        (["-cades"], {"content": "pkcs7-data"}, "not an RFC 3161 response"),
        (["-cades", "-nocerts"], {}, "signer certificate not found"),
    ],
)
def test_tokens_that_rfc_3161_forbids(authority, options, how, words):
    with serving(lambda query: authority.sign_anew(query, *options, **how)) as url:
        assert_refused(words, "--authority", url, "--ca", authority.ca, save(sealed()))


def test_token_with_two_signers(authority, rsa_authority):
    Path("both.pem").write_text(authority.ca.read_text() + rsa_authority.ca.read_text())
    second = rsa_authority.signing_as("stamping")
    with serving(lambda query: authority.sign_anew(query, "-cades", *second)) as url:
        assert_refused("exactly one signer", "--authority", url, "--ca", "both.pem", save(sealed()))


def test_there_is_no_default_authority():
    assert_refused("no default authority", save(sealed()))


def test_token_from_another_authority(authority, stranger):
    path = save(sealed())
    with serving(stranger.answer) as url:
        assert_refused("not taken", "--authority", url, "--ca", authority.ca, path)
    assert verify(path, "--ca", authority.ca)["verdict"] == "modified"

    stamp(path, stranger)
    assert judge(path, "intact")["timestamps"][0]["authority"] is None
    report = verify(path, "--ca", authority.ca)
    assert (report["verdict"], report["content"], report["stamped"]) == (
        "modified",
        "intact",
        "nothing",
    )

    stamp(path, authority)
    found = judge(path, "intact", "--ca", authority.ca)["timestamps"]
    assert [(each["authority"], bool(each["doubt"])) for each in found] == [
        (None, True),
        (NAME, False),
    ]


def stamp_before_the_certificate_ends(path, folders):
    """Returns the authority and its end. A slow host gets a longer certificate."""
    for seconds in (2, 8, 32):
        end = (datetime.now(UTC) + timedelta(seconds=seconds)).replace(microsecond=0)
        brief = Authority(folders.mktemp("brief"), dates=("-enddate", f"{end:%Y%m%d%H%M%S}Z"))
        stamp(save(sealed(), path), brief)
        if datetime.now(UTC) < end:
            return brief, end
    pytest.fail("no token came within 32 seconds")


def test_token_outlives_its_certificate(tmp_path_factory):
    brief, end = stamp_before_the_certificate_ends("early.mkv", tmp_path_factory)
    time.sleep(max((end - datetime.now(UTC)).total_seconds() + 1.1, 0))
    stamp(save(sealed(), "late.mkv"), brief)

    late = verify("late.mkv", "--ca", brief.ca)
    assert (late["verdict"], "expired" in late["timestamps"][0]["doubt"]) == ("modified", True)
    assert verify("early.mkv", "--ca", brief.ca)["verdict"] == "intact"


def test_forged_tokens(authority):
    genuine = sealed()
    path = save(genuine)
    stamp(path, authority)
    token = token_of(path)
    der = base64.b64decode(token)
    year = f"{datetime.now(UTC):%Y%m%d}".encode()
    assert year in der

    def verdict(builder, **fields):
        builder.add({"type": "timestamp", "receipt": builder.receipt, "token": token}, **fields)
        return verify(save(builder), "--ca", authority.ca)["verdict"]

    assert verdict(sealed()) == "intact"
    assert verdict(sealed(4)) == "modified"
    assert verdict(sealed(4), receipt=genuine.receipt) == "modified"
    for forged in (
        der.replace(year, b"20200101"),
        der[:-1],
        der + b"\0",
        der[:-1] + bytes([der[-1] ^ 1]),
    ):
        assert verdict(sealed(), token=base64.b64encode(forged).decode()) == "modified"
    assert verdict(sealed(), token=ABSENT) == "modified"


def test_nothing_can_be_added_to_a_crashed_recording_once_it_is_stamped(authority):
    builder = unsealed()
    path = save(builder)
    manifest_of(path).write_text(builder.text + '{"type":"segm')
    assert "has no seal" in stamp(path, authority)
    assert judge(path, "incomplete", "--ca", authority.ca)["stamped"] == "part"

    builder.add_text(manifest_of(path).read_text().splitlines()[-1])
    extend(builder, 1)
    builder.seal()
    report = verify(save(builder), "--ca", authority.ca)
    assert (report["verdict"], "after the timestamp" in report["faults"][0]) == ("modified", True)


def test_set(authority):
    builder = SetBuilder()
    part = builder.open(0, "c0.mp4")
    part.seal()
    builder.close(0, part)
    builder.seal()
    save(part, "c0.mp4")
    Path("c0.mp4.tks").write_text(builder.text)
    assert treekeccak("verify", ".", "--ca", authority.ca).returncode == 1
    stamp("c0.mp4.tks", authority)
    assert treekeccak("verify", ".", "--ca", authority.ca).returncode == 0
    assert "check the whole set" in verify("c0.mp4", "--ca", authority.ca)["error"]


def test_manifests_that_cannot_be_stamped(authority):
    builder = sealed()
    path = save(builder)
    with serving(authority.answer) as url:
        assert_refused("no manifest", "--authority", url, "absent.mkv")
        with manifest_of(path).open() as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            assert_refused("Another recorder", "--authority", url, path)
        manifest_of(path).write_text(builder.text, "utf-16")
        assert_refused("UTF-16", "--authority", url, path)
        manifest_of(path).write_text(builder.text.replace('"index":1', '"index":7'))
        assert_refused("altered", "--authority", url, path)
