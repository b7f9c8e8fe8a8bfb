"""The connection to a service, and its jobs."""

import os
import ssl
import uuid
import warnings
from collections.abc import Callable
from typing import Generic, ParamSpec, Self

import httpx

from . import calls
from .calls import Call, R
from .results import QuietbeamWarning, Result
from .stored import Datasets, Job, Jobs
from .transport import Transport, parsed

P = ParamSpec("P")

_CONNECT_TIMEOUT = 5.0
_THIS_MACHINE = {"localhost", "127.0.0.1", "::1"}


class Endpoint(Generic[P, R]):
    """One of the service's jobs. Its methods all take the arguments of the call itself."""

    def __init__(self, transport: Transport, prepare: Callable[P, Call[R]]) -> None:
        self._transport, self._prepare = transport, prepare
        self.__doc__ = prepare.__doc__

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Runs the job. The result's warnings are also issued as `QuietbeamWarning`."""
        return _warning_of(self.quietly(*args, **kwargs))

    def quietly(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Runs the job, and leaves its warnings in the result."""
        call = self._prepare(*args, **kwargs)
        return call.read(parsed(self._post(call, "json")))

    def submit(self, *args: P.args, **kwargs: P.kwargs) -> Job[R]:
        """Stores the job, to be run when the service has time. A retry never stores it twice."""
        call = self._prepare(*args, **kwargs)
        headers = {"Prefer": "respond-async", "Idempotency-Key": str(uuid.uuid4())}
        job = self._post(call, "json", headers).json()
        return Job(self._transport, job, lambda json: _warning_of(call.read(json), stacklevel=4))

    def csv(self, *args: P.args, **kwargs: P.kwargs) -> str:
        return self._post(self._prepare(*args, **kwargs), "csv").text

    def svg(self, *args: P.args, **kwargs: P.kwargs) -> str:
        return self._post(self._prepare(*args, **kwargs), "svg").text

    def _post(self, call: Call[R], format: str, headers: dict[str, str] | None = None) -> httpx.Response:
        return self._transport.send("POST", f"/v1/{call.job}", call.body, params={"format": format}, headers=headers)


def _warning_of(reply: R, stacklevel: int = 3) -> R:
    for result in reply if isinstance(reply, list) else [reply]:
        for caveat in result.warnings if isinstance(result, Result) else ():
            warnings.warn(f"{caveat.code}: {caveat.message}", QuietbeamWarning, stacklevel=stacklevel)
    return reply


class Client:
    """A connection to a quietbeam service. Threads may share it.

    `url` defaults to `$QUIETBEAM_URL` or `http://localhost:8080`, and `api_key` to `$QUIETBEAM_API_KEY`. `timeout` is
    the seconds to wait for a reply. While the service is busy or absent, a request is tried again for `retry_for`
    seconds. `verify` is as in httpx, for a lab's own certificates.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float | None = 300,
        retry_for: float = 10,
        verify: ssl.SSLContext | bool = True,
    ) -> None:
        address = url or os.environ.get("QUIETBEAM_URL") or "http://localhost:8080"
        base_url = httpx.URL(address if "://" in address else f"http://{address}")
        key = (api_key or os.environ.get("QUIETBEAM_API_KEY", "")).strip()
        http = httpx.Client(
            base_url=base_url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(timeout, connect=_CONNECT_TIMEOUT),
            verify=verify,
            # A site's proxy cannot reach a service on this machine, and should not see its data.
            trust_env=base_url.host not in _THIS_MACHINE,
        )
        self._transport = transport = Transport(http, retry_for)
        self.denoise = Endpoint(transport, calls.denoise)
        self.batch = Endpoint(transport, calls.batch)
        self.repeats = Endpoint(transport, calls.repeats)
        self.wiener = Endpoint(transport, calls.wiener)
        self.deblend = Endpoint(transport, calls.deblend)
        self.simulate = Endpoint(transport, calls.simulate)
        self.compare = Endpoint(transport, calls.compare)
        self.inspect = Endpoint(transport, calls.inspect)
        self.datasets = Datasets(transport)
        self.jobs = Jobs(transport)

    def close(self) -> None:
        self._transport.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
