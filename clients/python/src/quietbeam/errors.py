"""The service's problems, as exceptions."""

from collections.abc import Mapping
from typing import Any


class QuietbeamError(Exception):
    """The base of this package's exceptions."""


class Unreachable(QuietbeamError):
    """The service gave no answer."""


class Problem(QuietbeamError):
    """The service refused a request, or failed. The message names the cause and the way out."""

    def __init__(self, json: Mapping[str, Any]) -> None:
        super().__init__(json)
        self.status: int = json["status"]
        self.code: str = json["code"]
        self.detail: str = json["detail"]
        self.field: str | None = json.get("field")

    def __str__(self) -> str:
        return self.detail


class InvalidRequest(Problem, ValueError):
    """The data or an option cannot be used, or is over a limit."""


class Denied(Problem):
    """The key is missing or wrong."""


class NotFound(Problem, LookupError):
    """There is no such dataset or job."""


class NoResult(Problem):
    """The job has not ended, or was cancelled."""


class Busy(Problem):
    """The service could not take the request, however often it was tried."""


_BY_STATUS: dict[int, type[Problem]] = {
    **dict.fromkeys([400, 413, 415, 422], InvalidRequest),
    **dict.fromkeys([401, 403], Denied),
    404: NotFound,
    409: NoResult,
    503: Busy,
}


def problem(json: Mapping[str, Any]) -> Problem:
    """The exception for a problem+json object."""
    return _BY_STATUS.get(json["status"], Problem)(json)
