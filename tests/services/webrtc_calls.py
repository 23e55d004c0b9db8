"""What happens in the calls of test_webrtc.py. Each needs a network that has only loopback.

webrtc_calls.py NAME [ARGUMENT...]     prints what the browser saw, in JSON
"""

import json
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from browser import driving
from webrtc_requests import OFFER, Client
from webrtc_rig import FLAGS, Page, payload_type, recording

NO_HURRY = "--patience=120"


def rough(codec, consult):
    seen = {}
    with recording(NO_HURRY) as recorder, driving(*FLAGS) as driver:
        page = Page(driver, recorder)
        page.choose(codec=codec, consult=consult)
        page.click("camera")
        network = page.call()
        page.wait_until_stored("caller-sound")
        page.wait(page.rows)
        seen["status"] = page.status()
        seen["before_camera"] = sorted(path.stem for path in Path("calls").glob("*/*.mkv"))

        page.click("camera")
        page.wait_until_stored("caller-picture")
        page.choose(width="160")
        page.wait(lambda: 0 < page.statistic("outbound", "video", "frameWidth") <= 160)
        page.wait_until_stored("caller-picture")

        page.click("microphone")
        page.wait_for_more("outbound", "video", "framesSent", 6)
        start, before = time.monotonic(), page.statistic("outbound", "audio", "packetsSent")
        page.wait_for_more("outbound", "video", "framesSent", 16)
        packets = page.statistic("outbound", "audio", "packetsSent") - before
        seen["muted_packets_a_second"] = packets / (time.monotonic() - start)
        page.click("microphone")

        network.loses = lambda datagram: payload_type(datagram) is not None
        page.wait_for_more("outbound", "video", "framesSent", 12)
        page.wait_for_more("outbound", "audio", "packetsSent", 3)
        network.loses = lambda datagram: False
        page.wait_until_stored("caller-picture")
        page.wait_until_stored("caller-sound")

        seen["decoded"] = page.statistic("inbound", "video", "framesDecoded")
        page.click("leave")
        page.wait(lambda: "Sealed" in page.status())
        return seen | {"rows": page.rows(), "tails": page.tails(), "end": page.status()}


def dropped():
    """The page is loaded anew, then the recorder crashes, and then the network fails."""
    with driving(*FLAGS) as driver:
        with recording(NO_HURRY) as recorder:
            page = Page(driver, recorder)
            network = page.call()
            page.wait_until_stored("caller-picture")
            network.loses = lambda datagram: True
            page.load()
            page.call("rejoin")

            page.wait(lambda: len({row[0] for row in page.rows()}) == 4)
            names = [event["call"] for event in recorder.events("seal")]
            names.append(recorder.events("segment")[-1]["call"])
            recorder.process.kill()
            recorder.process.wait()

        with recording(f"--port={urlsplit(recorder.url).port}", "--patience=5") as page.recorder:
            network = page.call("rejoin")
            page.wait(lambda: page.status().endswith(": connected."))
            page.wait_until_stored("caller-picture")
            network.loses = lambda datagram: True
            page.wait(lambda: "Sealed" in page.status())
            names += [event["call"] for event in page.recorder.events("seal")]
            return {"names": names, "end": page.status()}


def broken_camera():
    camera = "--camera=filesrc location=absent.yuv ! rawvideoparse"
    with recording(NO_HURRY, camera) as recorder, driving(*FLAGS) as driver:
        page = Page(driver, recorder)
        page.call()
        page.wait(lambda: recorder.events("ended") and "eal" in page.status())
        return {"end": page.status(), "errors": [each["text"] for each in recorder.events("error")]}


def requests():
    """The status of the reply to each of them."""
    with recording(NO_HURRY) as recorder:
        client = Client(recorder.url)
        seen = {
            "source": client.ask("GET", "/signalling.py"),
            "no call": client.ask("DELETE", "/calls/none"),
            "other host": client.ask("GET", "/", Host="example.invalid"),
            "form": client.post("{}", "text/plain"),
            "long": client.post("", length=65537),
            "negative length": client.post("", length=-1),
            "no JSON": client.post("{"),
            "nested": client.post("[" * 60000),
            "no text": client.call(sdp=1),
            "no SDP": client.call(sdp="hello"),
            "other codec": client.call(sdp=OFFER.replace("VP8", "VP9")),
            "no fingerprint": client.call(sdp=OFFER.replace("a=fingerprint", "a=other")),
            "long consult": client.call(consult="é" * 513),
            "unknown call": client.call(follows=f"20260101-000000-{'0' * 32}"),
            "path": client.call(follows="../elsewhere"),
        }
        seen["calls"] = [client.call() for _ in range(5)]
        seen["hang up"] = client.ask("DELETE", f"/calls/{client.names[0]}")
        seen["next call"] = client.call()
        return seen


if __name__ == "__main__":
    scenario = {each.__name__: each for each in (rough, dropped, broken_camera, requests)}[
        sys.argv[1]
    ]
    print(json.dumps(scenario(*sys.argv[2:])))
