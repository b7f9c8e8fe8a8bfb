"""The real service, on loopback, and scans whose truth is known."""

import os
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import matplotlib
import numpy as np
import pytest

import quietbeam

matplotlib.use("agg")

ROOT = Path(__file__).resolve().parents[3]
BINARY = os.environ.get("QUIETBEAM_BIN", ROOT / "target/release/quietbeam")
KEY = "a-key-for-the-tests-0123456789"


def peak(x, position, fwhm):
    return 2.0 ** -((2 * (x - position) / fwhm) ** 2)


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    command = [BINARY, "serve", "--listen", "127.0.0.1:0", "--data", folder / "data", "--api-key", KEY]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("QUIETBEAM_")}
    log = folder / "log"
    with log.open("w") as output, subprocess.Popen(command, stderr=output, env=environment) as process:
        try:
            for _ in range(600):
                found = re.search(r"listening on (http://[\d.:]+)", log.read_text())
                if found and httpx.get(f"{found[1]}/readyz", trust_env=False).is_success:
                    break
                time.sleep(0.05)
            else:
                pytest.fail(f"the service did not start: {log.read_text()}")
            yield found[1]
        finally:
            process.kill()


@pytest.fixture
def client(url):
    with quietbeam.Client(url, api_key=KEY) as client:
        yield client


@pytest.fixture
def scan():
    x = np.linspace(20, 30, 301)
    truth = 40 + 500 * peak(x, 23, 0.4) + 200 * peak(x, 27, 0.4)
    return x, np.random.default_rng(1).poisson(truth), truth


@contextmanager
def relay(url, before):
    """The address of a proxy for `url`. `before(forward)` may delay a request, or give (status, headers) instead."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))

            def forward():
                return httpx.post(url + self.path, content=body, headers=dict(self.headers), trust_env=False)

            instead = before(forward)
            response = httpx.Response(instead[0], headers=instead[1]) if instead else forward()
            self.send_response(response.status_code)
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def absent():
    """An address that refuses connections: a port that is held, and not listened on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
