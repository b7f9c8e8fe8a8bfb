"""Every job through each interface, at three sizes, with the service's peak memory."""

import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from quietbeam import Client

from .markdown import duration, table
from .service import Service, command, encode, serve
from .timing import Stopwatch
from .workloads import WORKLOADS, Content, Workload

SMALL_POINTS = 100


def client_time(watch: Stopwatch, service: Service, workload: Workload, content: Content) -> float:
    with Client(service.address) as client:
        endpoint = getattr(client, workload.job)
        call = endpoint.svg if workload.svg else endpoint.quietly
        return watch.best(partial(call, **content) if isinstance(content, Mapping) else partial(call, content), service)


def command_time(watch: Stopwatch, workload: Workload, body: bytes) -> float:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "request")
        file.write_bytes(body)
        return watch.best(partial(command, workload.job, file, *(["--format", "svg"] if workload.svg else [])))


def costs(watch: Stopwatch, workload: Workload, content: Content) -> list[str]:
    body = content if isinstance(content, bytes) else encode(content)
    with serve() as service:
        http = watch.best(partial(service.post, workload.job, body, "svg" if workload.svg else "json"), service)
        memory = service.peak_mebibytes()
        python = client_time(watch, service, workload, content)
    return [*map(duration, (http, command_time(watch, workload, body), python)), f"{memory:.0f} MiB"]


def rows(watch: Stopwatch, seed: int, quick: bool) -> Iterator[list[str]]:
    for workload in WORKLOADS:
        for points in [SMALL_POINTS] if quick else [SMALL_POINTS, workload.usual_points, 10 * workload.usual_points]:
            content = workload.make(np.random.default_rng(seed), points)
            yield [workload.name if points == SMALL_POINTS else "", f"{points:,}", *costs(watch, workload, content)]


def report(watch: Stopwatch, seed: int, quick: bool) -> None:
    table(
        "Every job",
        "Each job at a small size, a usual one and ten times that. `denoise` gets a powder pattern, unless the row "
        "says otherwise. HTTP is a whole request. The command line starts, reads the same request from a file and "
        "writes its default format. The Python client also encodes its arrays and parses the reply. Memory is the "
        f"peak resident size of a new service after the HTTP requests. {watch.method}",
        ["Job", "Points", "HTTP", "Command line", "Python client", "Memory"],
        rows(watch, seed, quick),
    )
