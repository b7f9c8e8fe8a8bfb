"""What the service keeps: datasets and jobs."""

import time
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any, Generic, Literal, Unpack
from urllib.parse import quote

from . import calls
from .calls import R
from .errors import Problem, problem
from .fields import ScanFields
from .results import Scan
from .transport import File, Transport, parsed
from .view import Field, View, optional

Status = Literal["queued", "running", "done", "failed", "cancelled"]

_FIRST_POLL, _LONGEST_POLL = 0.02, 1.0


def _path(collection: str, id: str) -> str:
    if not id.strip("."):
        raise ValueError(f"{id!r} is not an id")
    return f"/v1/{collection}/{quote(id, safe='')}"


class Dataset(View):
    """A stored scan. Give its `id` as `dataset` to any job."""

    id = Field(str)
    points = Field(int)
    title = optional(str)
    created = Field(datetime.fromisoformat)


class Datasets:
    """Iterating lists them, newest first."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def upload(self, file: File | None = None, /, **fields: Unpack[ScanFields]) -> Dataset:
        return Dataset(self._transport.send("POST", "/v1/datasets", calls.body(fields, file)).json())

    def get(self, id: str) -> Scan:
        return Scan(parsed(self._transport.send("GET", _path("datasets", id))))

    def delete(self, id: str) -> None:
        self._transport.send("DELETE", _path("datasets", id))

    def __iter__(self) -> Iterator[Dataset]:
        return map(Dataset, self._transport.pages("/v1/datasets"))


class Job(Generic[R]):
    """A stored job. Its attributes are as last seen; `refresh` asks again."""

    def __init__(self, transport: Transport, json: Mapping[str, Any], read: Callable[[Any], R]) -> None:
        self._transport, self._read = transport, read
        self.id: str = json["id"]
        self.kind: str = json["kind"]
        self._update(json)

    def _update(self, json: Mapping[str, Any]) -> None:
        self.json = json
        self.status: Status = json["status"]
        self.progress: float = json["progress"]
        self.error: Problem | None = problem(json["error"]) if json.get("error") else None

    def __repr__(self) -> str:
        return f"Job({self.kind} {self.id}: {self.status}, {self.progress:.0%})"

    def refresh(self) -> Status:
        self._update(self._transport.send("GET", _path("jobs", self.id)).json())
        return self.status

    def result(self, timeout: float | None = None) -> R:
        """Waits for the job, and gives what the direct call would. After a `TimeoutError` the job runs on."""
        start, pause = time.monotonic(), _FIRST_POLL
        while self.refresh() in ("queued", "running"):
            left = pause if timeout is None else start + timeout - time.monotonic()
            if left <= 0:
                raise TimeoutError(f"job {self.id} is still {self.status} after {timeout} s")
            time.sleep(min(pause, left))
            pause = min(1.5 * pause, _LONGEST_POLL)
        response = self._transport.send("GET", _path("jobs", self.id) + "/result")
        return self._read(parsed(response) if self.json["format"] == "json" else response.text)

    def cancel(self) -> None:
        self._update(self._transport.send("POST", _path("jobs", self.id) + "/cancel").json())

    def delete(self) -> None:
        self._transport.send("DELETE", _path("jobs", self.id))


class Jobs:
    """Iterating lists them, newest first."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def _job(self, json: Mapping[str, Any]) -> Job[Any]:
        return Job(self._transport, json, calls.READERS[json["kind"]] if json["format"] == "json" else str)

    def get(self, id: str) -> Job[Any]:
        return self._job(self._transport.send("GET", _path("jobs", id)).json())

    def with_status(self, status: Status) -> Iterator[Job[Any]]:
        return map(self._job, self._transport.pages("/v1/jobs", status=status))

    def __iter__(self) -> Iterator[Job[Any]]:
        return map(self._job, self._transport.pages("/v1/jobs"))
