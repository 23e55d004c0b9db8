"""The servers that recordings are read from."""

import contextlib
import hashlib
import http.server
import os
import re
import shutil
import socket
import subprocess
import threading
import urllib.parse
import urllib.request
import uuid
from pathlib import Path

import pytest
from support import BUILD, TESTS, wait_until

SECRET = "not/for+print"


def need_curl():
    if not (BUILD / "core" / "curl.so").exists():
        pytest.skip("this build has no libcurl")


@contextlib.contextmanager
def minio(folder):
    """Yields the variables that lead a client to it."""
    need_curl()
    places = f"{os.environ.get('TREEKECCAK_SERVERS', TESTS.parent / 'build-servers')}/minio/bin"
    program = shutil.which("minio", path=f"{places}:{os.environ['PATH']}")
    if not program:
        pytest.skip("MinIO is not installed; tests/run.sh needs micromamba for that")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    env = {"MINIO_ROOT_USER": "clinic", "MINIO_ROOT_PASSWORD": SECRET, "HOME": str(folder)}
    env |= dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
    argv = [program, "server", "--quiet", "--address", address, folder / "data"]

    def is_up():
        with contextlib.suppress(OSError):
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            return direct.open(f"http://{address}/minio/health/cluster").status == 200

    with subprocess.Popen(argv, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(is_up, process)
            yield {
                "AWS_ENDPOINT_URL": f"http://{address}",
                "AWS_ACCESS_KEY_ID": "clinic",
                "AWS_SECRET_ACCESS_KEY": SECRET,
                "AWS_EC2_METADATA_DISABLED": "true",
            }
        finally:
            process.kill()


class Bucket:
    def __init__(self, endpoint):
        self.name = f"b{uuid.uuid4().hex}"
        self.url = f"s3://{self.name}"
        self.client = pytest.importorskip("boto3").client("s3", endpoint_url=endpoint)
        self.client.create_bucket(Bucket=self.name)

    def put(self, *places):
        for place in map(Path, places):
            for path in filter(Path.is_file, [place, *place.rglob("*")]):
                self.client.put_object(Bucket=self.name, Key=str(path), Body=path.read_bytes())

    def delete(self, *keys):
        for key in keys:
            self.client.delete_object(Bucket=self.name, Key=key)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def reply(self, status, body=b"", cut=None, **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body[:cut])
        self.server.sent += len(body[:cut])
        self.close_connection = cut is not None
        return True

    def serve(self, **options):
        if not self.file.is_file():
            return self.reply(404)
        content = self.file.read_bytes()
        options["ETag"] = f'"{hashlib.md5(content).hexdigest()}"'
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        if not asked or not self.server.gives_ranges:
            return self.reply(200, content, **options)
        first, end = int(asked[1]), min(int(asked[2]) + 1, len(content))
        if first >= end:
            return self.reply(416, Content_Range=f"bytes */{len(content)}")
        place = f"bytes {first}-{end - 1}/{len(content)}"
        return self.reply(206, content[first:end], Content_Range=place, **options)

    def do_GET(self):
        name = urllib.parse.unquote(urllib.parse.urlsplit(self.path).path)
        self.file = self.server.root / name.lstrip("/")
        self.server.log.append((self.path, dict(self.headers)))
        with contextlib.suppress(ConnectionError):
            self.server.meddle(self) or self.serve()


class WebServer(http.server.ThreadingHTTPServer):
    """Serves the working folder. `meddle` sees each request first, and may answer it."""

    def __init__(self, context=None):
        need_curl()
        super().__init__(("127.0.0.1", 0), Handler)
        if context:
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' * bool(context)}://127.0.0.1:{self.server_port}"
        self.root, self.gives_ranges, self.sent, self.log = Path.cwd(), True, 0, []
        self.meddle = lambda request: None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *arguments):
        """Clients hang up where they have had enough."""

    def __exit__(self, *arguments):
        self.shutdown()
        self.socket.close()
