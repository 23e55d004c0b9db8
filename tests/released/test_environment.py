"""Holds the environment variables to interface.txt: each must change what the command does."""

import http.server
import json
import os
import pty
import re
import subprocess
import threading
from pathlib import Path

import pytest
from command.authority import Authority, serving
from promises import promised
from servers import WebServer
from support import COMMAND, TESTS, TIMEOUT, need_program, save, sealed, treekeccak

VARIABLES = sorted(line.split()[1] for line in promised("variable"))


@pytest.fixture(autouse=True)
def none_is_set(monkeypatch):
    for name in VARIABLES:
        for spelling in (name, name.upper()):
            monkeypatch.delenv(spelling, raising=False)


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    need_program("openssl")
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def bad_proxy():
    """It refuses every request. A closed port would be tried again until the timeout."""
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def is_coloured(**env):
    screen, far_end = pty.openpty()
    with open(screen, "rb", 0) as reader, open(far_end, "wb", 0) as writer:
        argv, env = [COMMAND, "verify", save(sealed())], os.environ | {"TERM": "xterm"} | env
        subprocess.run(argv, stdout=writer, env=env, timeout=TIMEOUT, check=True)
        return b"\033[" in reader.readline()


def is_encrypted(name, **env):
    assert treekeccak("keygen", name, env=env).returncode == 0
    return "ENCRYPTED" in Path(f"{name}.pem").read_text()


def stamps(url, **env):
    return treekeccak("stamp", "--authority", url, save(sealed()), env=env).returncode == 0


def test_the_man_page_has_the_same():
    page = (TESTS.parent / "tools" / "command" / "manual" / "treekeccak.1.in").read_text()
    section = page.partition(".SH ENVIRONMENT\n")[2].partition(".SH ")[0]
    headings = re.findall(r"(?m)^\.TP\n\.BR? (.*)", section)
    assert sorted(re.findall(r"\w+", " ".join(headings))) == VARIABLES


def test_kernel():
    for kernel in json.loads(treekeccak("info", "--json").stdout)["cpu"]["kernels"]:
        done = treekeccak("info", "--json", env={"TREEKECCAK_CPU_KERNEL": kernel})
        assert json.loads(done.stdout)["cpu"]["kernel"] == kernel


def test_colour():
    assert is_coloured()
    assert not is_coloured(NO_COLOR="1")


def test_passphrase():
    Path("phrase").write_text("open sesame\n")
    assert not is_encrypted("plain")
    assert is_encrypted("given", TREEKECCAK_PASSPHRASE="open sesame")
    assert is_encrypted("filed", TREEKECCAK_PASSPHRASE_FILE="phrase")


def test_http(authority, bad_proxy):
    with serving(authority.answer) as url:
        assert stamps(url)
        assert not stamps(url, http_proxy=bad_proxy)
        assert stamps(url, http_proxy=bad_proxy, no_proxy="127.0.0.1")


def test_https(authority, bad_proxy):
    with serving(authority.answer, authority) as url:
        assert not stamps(url)
        assert stamps(url, SSL_CERT_FILE=str(authority.ca))
        assert not stamps(url, SSL_CERT_FILE=str(authority.ca), https_proxy=bad_proxy)


@pytest.mark.parametrize(
    ("endpoint", "region"),
    [("AWS_ENDPOINT_URL", "AWS_DEFAULT_REGION"), ("AWS_ENDPOINT_URL_S3", "AWS_REGION")],
)
def test_s3(authority, endpoint, region):
    """tests/services has the secret and the time-out."""
    save(sealed(), "archive/a.mkv")
    with WebServer(authority.context()) as server:
        url = server.url.replace("127.0.0.1", "localhost")
        env = {endpoint: url, region: "eu-north-1", "AWS_CA_BUNDLE": str(authority.ca)}
        env |= {"AWS_ACCESS_KEY_ID": "ward", "AWS_SESSION_TOKEN": "token"}
        assert treekeccak("verify", "s3://archive/a.mkv", env=env).returncode == 0
    headers = server.log[0][1]
    assert re.search(r"Credential=ward/\d+/eu-north-1/s3/", headers["Authorization"])
    assert headers["x-amz-security-token"] == "token"
