"""The binary under test, as a command and as a service on loopback."""

import ctypes
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

# The caller's QUIETBEAM_* settings, such as a database or a key, must not reach the binary.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("QUIETBEAM_")}


def binary() -> str:
    return os.environ["QUIETBEAM_BIN"]


def command(*arguments: str | Path) -> bytes:
    ended = subprocess.run([binary(), *arguments], capture_output=True, env=ENVIRONMENT)
    if ended.returncode:
        raise RuntimeError(f"quietbeam {arguments[0]} failed: {ended.stderr.decode()}")
    return ended.stdout


def encode(fields: Mapping[str, object]) -> bytes:
    return json.dumps(fields, default=np.ndarray.tolist, separators=(",", ":")).encode()


@dataclass(frozen=True)
class Service:
    pid: int
    address: str

    def post(self, job: str, body: bytes, format: str = "json") -> bytes:
        """Connects anew, as curl would."""
        with closing(HTTPConnection(self.address)) as connection:
            connection.request("POST", f"/v1/{job}?format={format}", body)
            response = connection.getresponse()
            reply = response.read()
        if response.status != 200:
            raise RuntimeError(f"/v1/{job} answered {response.status}: {reply.decode()}")
        return reply

    def cpu_seconds(self) -> float:
        """From the process's own clock, since /proc counts in ticks of 10 ms."""
        clock = ctypes.c_int()
        if error := ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)):
            raise OSError(error, os.strerror(error))
        return time.clock_gettime(clock.value)

    def peak_mebibytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@contextmanager
def serve() -> Iterator[Service]:
    """A new service, with default settings and an empty store."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        arguments = [binary(), "serve", "--listen", "127.0.0.1:0", "--data", f"{folder}/data"]
        with log.open("w") as stderr, subprocess.Popen(arguments, stderr=stderr, env=ENVIRONMENT) as process:
            try:
                while not (listening := re.search(r"http://(127\.0\.0\.1:\d+)\D", log.read_text())):
                    if process.poll() is not None:
                        raise RuntimeError(f"the service did not start: {log.read_text()}")
                    time.sleep(0.01)
                yield Service(process.pid, listening[1])
            finally:
                process.kill()
