"""Serves the page, and takes calls over HTTP.

POST   /calls        {sdp, consult, follows} in JSON; the reply is {name, sdp}
GET    /calls/NAME   the call's receipts, as server-sent events
DELETE /calls/NAME   hangs up; the reply comes once the recording is sealed
"""

import contextlib
import json
import re
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from recorded_call import Call
from switchboard import Switchboard

MAX_REQUEST_BYTES = 64 * 1024
FILES = {"/": ("page.html", "text/html"), "/page.js": ("page.js", "text/javascript")}
POLICY = "default-src 'none'; script-src 'self'; connect-src 'self'; frame-ancestors 'none'"


class Server(ThreadingHTTPServer):
    daemon_threads = False  # The pages get their seals before the process ends.

    def __init__(self, port: int, switchboard: Switchboard) -> None:
        super().__init__((switchboard.settings.address, port), Handler)
        self.switchboard = switchboard


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 5

    def parse_request(self) -> bool:
        """Another site could reach the recorder by pointing its own name at this address."""
        if not super().parse_request():
            return False
        host = self.headers.get("Host", "").partition(":")[0]
        if host not in ("localhost", self.server.switchboard.settings.address):
            self.reply(HTTPStatus.FORBIDDEN, "The recorder does not go by that name.")
            return False
        return True

    def do_GET(self) -> None:
        if self.path in FILES:
            name, kind = FILES[self.path]
            self.reply(HTTPStatus.OK, Path(__file__).with_name(name).read_text("utf-8"), kind)
        elif call := self.find_call():
            seen = self.headers.get("Last-Event-ID", "")
            self.begin(HTTPStatus.OK, "text/event-stream")
            with contextlib.suppress(OSError):
                for number, event in call.follow(int(seen) + 1 if is_number(seen) else 0):
                    self.wfile.write(f"id: {number}\ndata: {json.dumps(event)}\n\n".encode())

    def do_DELETE(self) -> None:
        if call := self.find_call():
            call.hang_up()
            self.reply(HTTPStatus.OK, "The call has ended.")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self.path != "/calls":
            self.reply(HTTPStatus.NOT_FOUND, "There is no such page.")
        elif self.headers.get_content_type() != "application/json":
            # A browser sends this type for no other site without asking first.
            self.reply(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "A request must be JSON.")
        elif not is_number(length):
            self.reply(HTTPStatus.LENGTH_REQUIRED, "A request must state its length.")
        elif int(length) > MAX_REQUEST_BYTES:
            text = f"A request has at most {MAX_REQUEST_BYTES} bytes."
            self.reply(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, text)
        else:
            self.take_call(self.rfile.read(int(length)))

    def take_call(self, body: bytes) -> None:
        try:
            match json.loads(body):
                case {"sdp": str(sdp), "consult": str(consult), "follows": str(follows)}:
                    name, answer = self.server.switchboard.connect(sdp, consult, follows)
                case _:
                    raise ValueError("A request has the texts sdp, consult and follows.")
        except (ValueError, RecursionError) as error:
            self.reply(HTTPStatus.BAD_REQUEST, str(error))
        except (RuntimeError, OSError) as error:
            self.reply(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        else:
            self.reply(HTTPStatus.OK, json.dumps({"name": name, "sdp": answer}), "application/json")

    def find_call(self) -> Call | None:
        if not (call := self.server.switchboard.calls.get(self.path.removeprefix("/calls/"))):
            self.reply(HTTPStatus.NOT_FOUND, "There is no such call.")
        return call

    def begin(self, status: HTTPStatus, kind: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Security-Policy", POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()

    def reply(self, status: HTTPStatus, text: str, kind: str = "text/plain") -> None:
        self.begin(status, kind)
        self.wfile.write(text.encode())


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,18}", text))
