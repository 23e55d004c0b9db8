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


@pytest.mark.parametrize("login", ["user:hunter2@", "hunter2@", "user:hunter2@more@"])
def test_a_password_in_the_url_is_neither_sent_nor_repeated(authority, login):
    path, requests = save(sealed()), []
    with serving(lambda request: requests.append(request) or authority.answer(request)) as url:
        done = treekeccak("stamp", "--authority", url.replace("//", f"//{login}"), path)
        assert (done.returncode, requests) == (2, [])
        assert "A user and password cannot be sent" in done.stderr
        assert "hunter2" not in done.stdout + done.stderr
        assert (treekeccak("stamp", "--authority", url, path).returncode, len(requests)) == (0, 1)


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
