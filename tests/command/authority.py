"""A timestamp authority made of `openssl ts`, and a server for it on loopback."""

import base64
import contextlib
import http.server
import ssl
import threading
from pathlib import Path

from support import run

NAME = "CN=Test authority"
GRANTED = bytes.fromhex("30 03 02 01 00")
ELLIPTIC = ("ec", "-pkeyopt", "ec_paramgen_curve:P-256")
CONFIGURATION = """
[ca]
default_ca = issuer
[issuer]
database = {folder}/index
new_certs_dir = {folder}
rand_serial = yes
default_md = sha256
policy = any
[any]
commonName = supplied
[stamping]
extendedKeyUsage = critical,timeStamping
subjectKeyIdentifier = hash
[serving]
subjectAltName = DNS:localhost
[tsa]
default_tsa = authority
[authority]
serial = {folder}/serial
signer_cert = {folder}/stamping.pem
signer_key = {folder}/stamping.key
signer_digest = sha256
ess_cert_id_alg = sha256
default_policy = 1.2.3.4
digests = {digests}
"""


def openssl(*arguments, **options):
    done = run(["openssl", *arguments], **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Authority:
    """Its root certificate is at `ca`."""

    def __init__(self, folder, digests="sha256", dates=("-days", "1"), kind=ELLIPTIC):
        self.folder, self.ca = Path(folder), Path(folder) / "root.pem"
        self.configuration = self.folder / "openssl.cnf"
        self.configuration.write_text(CONFIGURATION.format(folder=folder, digests=digests))
        (self.folder / "index").touch()
        self.make_key("root", "CN=Test root", "-x509", "-days", "36500")
        self.issue("stamping", NAME, dates, kind)
        self.issue("serving", "CN=localhost", ("-days", "1"))

    def make_key(self, name, subject, *options, kind=ELLIPTIC):
        files = ["-keyout", self.folder / f"{name}.key", "-out", self.folder / f"{name}.pem"]
        openssl("req", "-newkey", *kind, "-noenc", "-subj", f"/{subject}", *files, *options)

    def issue(self, name, subject, dates, kind=ELLIPTIC):
        self.make_key(name, subject, kind=kind)
        request = (self.folder / f"{name}.pem").rename(self.folder / f"{name}.csr")
        issuer = [
            "-config",
            self.configuration,
            "-cert",
            self.ca,
            "-keyfile",
            self.folder / "root.key",
        ]
        files = ["-in", request, "-out", self.folder / f"{name}.pem"]
        openssl("ca", "-batch", "-notext", *issuer, "-extensions", name, *files, *dates)

    def context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "serving.pem", self.folder / "serving.key")
        return context

    def answer(self, request):
        query, reply = self.folder / "query", self.folder / "reply"
        query.write_bytes(request)
        openssl("ts", "-reply", "-config", self.configuration, "-queryfile", query, "-out", reply)
        return reply.read_bytes()

    def sign_anew(self, request, *options, signer="stamping", content="id-smime-ct-TSTInfo"):
        """A reply whose token `openssl cms` has signed with these options."""
        usual, info, token = (self.folder / name for name in ("usual", "info", "token"))
        self.answer(request)
        openssl("ts", "-reply", "-in", self.folder / "reply", "-token_out", "-out", usual)
        openssl("cms", "-verify", "-noverify", "-inform", "DER", "-in", usual, "-out", info)
        form = ["-binary", "-nodetach", "-econtent_type", content, "-outform", "DER"]
        files = ["-in", info, "-out", token]
        openssl("cms", "-sign", *form, *files, *self.signing_as(signer), *options)
        members = GRANTED + token.read_bytes()
        return b"\x30\x82" + len(members).to_bytes(2, "big") + members

    def signing_as(self, name):
        return ["-signer", self.folder / f"{name}.pem", "-inkey", self.folder / f"{name}.key"]


@contextlib.contextmanager
def serving(answer, tls_of=None, login=None):
    """Yields a URL. `answer` maps a request to its reply, an HTTP status, or None for silence.

    A request that does not have just this `login` gets the status 401."""
    wanted = login and f"Basic {base64.b64encode(login.encode()).decode()}"
    finished = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            assert (self.path, self.headers["Content-Type"]) == (
                "/tsr?a=b",
                "application/timestamp-query",
            )
            reply = answer(self.rfile.read(int(self.headers["Content-Length"])))
            if self.headers["Authorization"] != wanted:
                self.send_error(401)
            elif reply is None:
                finished.wait()
            elif isinstance(reply, int):
                self.send_error(reply)
            else:
                self.send_response(200)
                self.send_header("Content-Type", "application/timestamp-reply")
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls_of:
            context = tls_of.context()
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"{'https://localhost' if tls_of else 'http://127.0.0.1'}:{server.server_port}/tsr?a=b"
        finally:
            finished.set()
            server.shutdown()
