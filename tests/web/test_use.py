"""The page as a patient or a clerk meets it."""

import base64
import http.server
import shutil
import threading
from pathlib import Path

import pytest
from evidence.hospital import succeed
from reference.evidence import Value, commitments
from reference.manifest import Builder
from support import TESTS, flip, manifest_of, read_manifest, save, sealed, wait_until

TAB, ENTER = "\ue004", "\ue007"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(autouse=True)
def consult():
    shutil.copytree(TESTS / "released" / "format-1-context", ".", dirs_exist_ok=True)
    succeed("embed", "consult.mkv", "--with-values", "-o", "sent.mkv")
    chain = read_manifest("consult.mkv.tkm", "header")[0]["certificates"]
    Path("ward.cer").write_bytes(base64.b64decode(chain[0]))


def test_it_is_green_only_once_something_vouches(page):
    page.drop("sent.mkv")
    assert page.verdict()[0] == "unvouched"
    assert page.facts()["Field patient"] == "P-9 (not vouched for)"
    assert not page["details"].find_elements("class name", "proved")

    page.drop("ward.cer")
    assert page.verdict()[0] == "intact"
    facts = page.facts()
    assert facts["Field patient"] == "P-9" and "which you trust" in facts["Signed by"]
    assert any(label.startswith("Marker at") for label in facts)
    assert "was not validated" in facts["Timestamp"]
    assert "does not validate certificate chains" in page["limits"].text

    page.drop("office.pub")
    assert page.verdict()[0] == "modified" and "not by the key that you gave" in page.verdict()[1]
    assert not page["details"].find_elements("class name", "proved")


def test_the_timeline_leads_to_what_was_changed(page):
    segment = read_manifest("consult.mkv.tkm", "segment")[2]
    flip(Path("consult.mkv"), segment["offset"] + segment["size"] // 2)
    page.drop("consult.mkv", "consult.mkv.tkm", "consult.mkv.tkm.values", "ward.cer")
    assert page.verdict()[0] == "modified"
    assert page["timeline"].find_element("class name", "changed").is_displayed()

    wait_until(lambda: page["player"].get_property("readyState") > 0)
    page["runs"].find_element("css selector", ".changed + button").send_keys(ENTER)
    start = segment["start_us"] / 1e6
    assert page["player"].get_property("currentTime") == pytest.approx(start, abs=0.01)


def test_by_keyboard(page):
    page["recording"].send_keys(str(Path("sent.mkv").resolve()))
    page.verdict()
    page.run("document.getElementById('keys').focus()")
    receipt = read_manifest("consult.mkv.tkm", "seal")[0]["receipt"]
    page.type(f"{TAB} {receipt.upper()} ")
    assert not page["verdict"].is_displayed()

    page.type(ENTER)
    assert page.verdict()[0] == "intact"
    assert page.driver.switch_to.active_element == page["verdict"]


def test_progress_and_cancel(page):
    builder = Builder()
    for index in range(2000):
        place = {"index": index, "offset": index << 25, "size": 1 << 25}
        builder.add({"type": "segment", **place, "digest": "00" * 32})
    with save(builder).open("wb") as file:
        file.truncate(2000 << 25)

    page.drop("consult.mkv", "consult.mkv.tkm")
    wait_until(lambda: page["progress"].get_property("value") > 0)
    page["cancel"].send_keys(ENTER)
    assert "cancelled" in page.verdict()[1] and not page["working"].is_displayed()
    page.drop("sent.mkv")
    assert page.verdict()[0] == "unvouched"


def test_a_refusal_says_what_to_do(page):
    page.drop("consult.mkv")
    assert "Add the file consult.mkv.tkm" in page.verdict()[1]
    page.drop("call.mkv", "call.mkv.tkm")
    assert "Use the command" in page.verdict()[1]
    succeed("keygen", "mine")
    page.drop("sent.mkv", "mine.pem")
    assert page.verdict()[0] == "unreadable" and "private key" in page.verdict()[1]


def test_text_stays_text(page):
    value = Value(f"{MARKUP}\u202e", "patient")
    path = save(sealed(fields=commitments(value)), MARKUP)
    Path(f"{manifest_of(path)}.values").write_text(value.line())
    page.drop(path, manifest_of(path), f"{manifest_of(path)}.values")
    assert MARKUP in page.verdict()[1]
    assert page.facts()["Field patient"].startswith(f"{MARKUP}\\u202e")
    assert not page.driver.find_elements("tag name", "img")


def test_its_policy_lets_nothing_out(page):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    attempts = """const [url, done] = arguments;
        const load = tag => new Promise(onerror => document.body.append(
          Object.assign(document.createElement(tag), {onerror, src: url + tag})));
        const loads = ["img", "script", "video"].map(load);
        Promise.allSettled([fetch(url), ...loads]).then(() => done());"""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.driver.get_log("browser")
        page.drop("sent.mkv", "ward.cer")
        assert page.verdict()[0] == "intact" and page.driver.get_log("browser") == []

        url = f"http://127.0.0.1:{server.server_port}/"
        page.driver.execute_async_script(attempts, url)
        assert asked == []
        page.driver.get(url + "reachable")
        server.shutdown()
    assert asked[0] == "/reachable"


def test_on_a_phone_and_on_paper(page):
    page.drop("sent.mkv", "ward.cer")
    page.verdict()
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    assert page.run("return document.documentElement.scrollWidth") <= 360

    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    shown = {name: page[name].is_displayed() for name in ("form", "player", "verdict", "timeline")}
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert shown == {"form": False, "player": False, "verdict": True, "timeline": True}
