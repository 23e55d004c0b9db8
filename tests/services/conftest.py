"""A real S3 server, and a web server that fails in chosen ways. Both listen on loopback."""

import pytest
from servers import Bucket, WebServer, minio


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with minio(tmp_path_factory.mktemp("minio")) as settings:
        yield settings


@pytest.fixture
def bucket(s3_server, monkeypatch):
    for name, value in s3_server.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("AWS_ENDPOINT_URL_S3", raising=False)
    monkeypatch.setenv("no_proxy", "*")
    return Bucket(s3_server["AWS_ENDPOINT_URL"])


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with WebServer() as server:
        yield server
