"""Loads a service of its own, on loopback, at twice its capacity: python3 tests/soak.py BINARY [SECONDS]

It fails unless every request is answered or refused with 503, memory stays level and every accepted job ends as done.
Linux only.
"""

import asyncio
import itertools
import json
import math
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

FLAGS = ["--listen", "127.0.0.1:0", "--threads", "1", "--queue", "16", "--job-queue", "100"]
CALIBRATION_SECONDS = 15
WINDOWS = 10
# How far the peak memory of the second half may exceed that of the first.
GROWTH = 1.25


def scan(points: int) -> bytes:
    signal = (100 + 900 * math.sin(row / 50) ** 40 for row in range(points))
    return json.dumps({"y": [round(random.gauss(rate, rate**0.5)) for rate in signal]}).encode()


class Load:
    """In every ten requests: four large scans, five small ones and a stored job."""

    def __init__(self, port: int) -> None:
        self.port = port
        large, small = scan(20_000), scan(200)
        self.requests = itertools.cycle([(large, ""), (small, "")] * 4 + [(small, ""), (small, "respond-async")])
        self.statuses: Counter[int] = Counter()
        self.jobs: list[str] = []

    async def call(self, line: str, body: bytes = b"", prefer: str = "") -> tuple[int, bytes]:
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        headers = f"Host: localhost\r\nConnection: close\r\nPrefer: {prefer}\r\nContent-Length: {len(body)}"
        writer.write(f"{line} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body)
        head, _, reply = (await reader.read()).partition(b"\r\n\r\n")
        writer.close()
        return int(head.split()[1]), reply

    async def send_next(self) -> None:
        status, reply = await self.call("POST /v1/denoise", *next(self.requests))
        self.statuses[status] += 1
        if status == 202:
            self.jobs.append(json.loads(reply)["id"])

    async def capacity(self) -> float:
        """Requests a second, from clients that each wait for their answer."""
        end = time.monotonic() + CALIBRATION_SECONDS

        async def client() -> None:
            while time.monotonic() < end:
                await self.send_next()

        await asyncio.gather(*(client() for _ in range(8)))
        return self.statuses.total() / CALIBRATION_SECONDS

    async def offer(self, rate: float, seconds: float) -> None:
        """Sends at a steady rate, however the service copes."""
        start = time.monotonic()
        async with asyncio.TaskGroup() as requests:
            for sent in range(int(rate * seconds)):
                await asyncio.sleep(start + sent / rate - time.monotonic())
                requests.create_task(self.send_next())

    async def is_done(self, job: str) -> bool:
        for _ in range(600):
            status, reply = await self.call(f"GET /v1/jobs/{job}/result")
            if status not in (409, 503):
                return status == 200 and "mean" in json.loads(reply)
            await asyncio.sleep(0.2)
        return False


async def peak_mib(process: int, seconds: float) -> int:
    peak, end = 0, time.monotonic() + seconds
    while time.monotonic() < end:
        peak = max(peak, int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]))
        await asyncio.sleep(0.2)
    return peak >> 10


async def watch_memory(process: int, seconds: float) -> list[int]:
    return [await peak_mib(process, seconds / WINDOWS) for _ in range(WINDOWS)]


async def soak(load: Load, process: int, seconds: float) -> bool:
    capacity = await load.capacity()
    load.statuses.clear()
    memory, _ = await asyncio.gather(watch_memory(process, seconds), load.offer(2 * capacity, seconds))
    lost = sum([not await load.is_done(job) for job in load.jobs])
    print(f"capacity {capacity:.0f} requests/s; offered twice that for {seconds:.0f} s")
    print(f"statuses {dict(load.statuses)}; peak MiB in each tenth {memory}; {lost} of {len(load.jobs)} jobs lost")
    level = max(memory[WINDOWS // 2 :]) <= GROWTH * max(memory[: WINDOWS // 2])
    return set(load.statuses) == {200, 202, 503} and level and not lost


def main(binary: str, seconds: str = "600") -> int:
    with tempfile.TemporaryDirectory() as data:
        log = Path(data) / "log"
        with log.open("w") as output:
            service = subprocess.Popen([binary, "serve", "--data", data, *FLAGS], stderr=output)
        try:
            while not (ports := re.findall(r"127.0.0.1:(\d+)\n", log.read_text())) and service.poll() is None:
                time.sleep(0.1)
            return 0 if asyncio.run(soak(Load(int(ports[0])), service.pid, float(seconds))) else 1
        finally:
            service.terminate()
            service.wait()
            print(log.read_text())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
