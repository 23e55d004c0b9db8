"""Headless Chromium, kept off the network, where it would look for updates."""

import contextlib
import http.server
import os
import queue
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import pytest
from support import TIMEOUT


def chromium_line(*arguments):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    return [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        f"--user-data-dir={Path('profile').resolve()}",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        *arguments,
    ]


@contextlib.contextmanager
def driving(*flags):
    """A Selenium driver, which keeps a log of the console."""
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    for flag in chromium_line(*flags)[1:]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        driver.set_script_timeout(TIMEOUT)
        yield driver


def posted_by(page, *flags):
    """Serves `page` on loopback, opens it, and returns the first body that it posts."""
    bodies = queue.Queue()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(page.encode())

        def do_POST(self):
            bodies.put(self.rfile.read(int(self.headers["Content-Length"])))

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        line = chromium_line(*flags, f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with subprocess.Popen(line, stderr=subprocess.DEVNULL, start_new_session=True) as browser:
            try:
                return bodies.get(timeout=TIMEOUT)
            finally:
                os.killpg(browser.pid, signal.SIGKILL)
                server.shutdown()
