"""HTTP: bodies, retries and errors."""

import random
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import orjson

from .errors import Unreachable, problem

File = str | PathLike[str] | bytes
"""A data file's path, or its content."""

_WORTH_RETRYING = {429, 502, 503, 504}
_FIRST_PAUSE = 0.2


@dataclass(frozen=True)
class Body:
    """A request's fields, and any data files."""

    fields: Mapping[str, Any]
    files: Sequence[File] = ()

    def encoded(self) -> dict[str, Any]:
        """The arguments with which httpx sends it."""
        if not self.files:
            return {"content": _json(self.fields)}
        options = {name: _json(value).decode() for name, value in self.fields.items()}
        return {"data": options, "files": [("file", _named(file)) for file in self.files]}


def _json(value: object) -> bytes:
    return orjson.dumps(value, default=_plain, option=orjson.OPT_NON_STR_KEYS)


def parsed(response: httpx.Response) -> Any:
    """Several times faster on long arrays than `response.json()`."""
    return orjson.loads(response.content)


def _plain(value: object) -> object:
    """Arrays of any library as lists. NaN and masked values become null, which the service reads as missing."""
    if not hasattr(value, "__array__"):
        if isinstance(value, Sequence) and not isinstance(value, bytes):
            return list(value)
        raise TypeError(f"a {type(value).__name__} cannot be sent; give numbers, text, lists, dicts or arrays")
    return np.asanyarray(value).tolist()


def _named(file: File) -> tuple[str, bytes]:
    if isinstance(file, bytes):
        return "scan", file
    if not isinstance(file, str | PathLike):
        raise TypeError("an unnamed argument is a file's path or content; give arrays by name, as in x=x, y=y")
    return Path(file).name, Path(file).read_bytes()


class Transport:
    """Every call of the service may be repeated safely, so all are retried."""

    def __init__(self, http: httpx.Client, retry_for: float) -> None:
        self.http = http
        self._retry_for = retry_for

    def send(self, method: str, path: str, body: Body | None = None, **arguments: Any) -> httpx.Response:
        """The successful response. Anything else is raised."""
        arguments |= body.encoded() if body else {}
        deadline = time.monotonic() + self._retry_for
        for attempt in count():
            pause = _FIRST_PAUSE * 2 ** min(attempt, 5)
            try:
                response = self.http.request(method, path, **arguments)
            except httpx.TransportError as error:
                # A request that timed out would only keep the service busy again.
                passing = isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError | httpx.ConnectTimeout)
                if not (passing and _wait(pause, deadline)):
                    raise Unreachable(f"no answer from quietbeam at {self._address()}: {error!r}") from error
                continue
            if response.status_code not in _WORTH_RETRYING or not _wait(_retry_after(response) or pause, deadline):
                break
        if response.is_success:
            return response
        if response.headers.get("Content-Type", "").startswith("application/problem+json"):
            raise problem(response.json())
        detail = f"{self._address()} answered {response.status_code} {response.reason_phrase}: {response.text[:200]}"
        raise problem({"status": response.status_code, "code": "foreign_reply", "detail": detail})

    def pages(self, path: str, **query: str) -> Iterator[Any]:
        """The items of a paged list."""
        while True:
            page = self.send("GET", path, params=query).json()
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = str(page["next"])

    def _address(self) -> httpx.URL:
        return self.http.base_url.copy_with(userinfo=b"")


def _retry_after(response: httpx.Response) -> float | None:
    """The header is in seconds, or a date."""
    text = response.headers.get("Retry-After", "")
    try:
        return float(text) if text.isdigit() else (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return None


def _wait(seconds: float, deadline: float) -> bool:
    """Sleeps, unless that would pass the deadline. A little extra keeps clients from returning all at once."""
    if time.monotonic() + seconds >= deadline:
        return False
    time.sleep(max(seconds, _FIRST_PAUSE) * random.uniform(1, 1.2))
    return True
