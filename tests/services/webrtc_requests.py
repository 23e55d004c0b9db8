"""Requests to the recorder of samples/webrtc that no browser stands behind."""

import contextlib
import http.client
import json
from urllib.parse import urlsplit

from support import TIMEOUT

SECTION = f"""c=IN IP4 0.0.0.0
a=ice-ufrag:test
a=ice-pwd:{"p" * 24}
a=fingerprint:sha-256 {":".join(["AB"] * 32)}
a=setup:actpass
a=sendrecv
a=rtcp-mux"""
OFFER = f"""v=0
o=- 1 2 IN IP4 127.0.0.1
s=-
t=0 0
a=group:BUNDLE 0 1
m=video 9 UDP/TLS/RTP/SAVPF 96
{SECTION}
a=mid:0
a=rtpmap:96 VP8/90000
m=audio 9 UDP/TLS/RTP/SAVPF 111
{SECTION}
a=mid:1
a=rtpmap:111 opus/48000/2
""".replace("\n", "\r\n")


class Client:
    """Each method returns the reply's status. `names` has the calls that were taken."""

    def __init__(self, url):
        self.address = urlsplit(url).netloc
        self.names = []

    def ask(self, method, path, body=None, **headers):
        with contextlib.closing(http.client.HTTPConnection(self.address, timeout=TIMEOUT)) as link:
            link.request(method, path, body, headers)
            reply = link.getresponse()
            if method == "POST" and reply.status == 200:
                self.names.append(json.load(reply)["name"])
            return reply.status

    def post(self, body, kind="application/json", length=None):
        headers = {"Content-Type": kind, "Content-Length": str(length or len(body))}
        return self.ask("POST", "/calls", body, **headers)

    def call(self, **changes):
        return self.post(json.dumps({"sdp": OFFER, "consult": "", "follows": ""} | changes))
