"""Each job's arguments, turned into a request and a reader of its reply."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, Unpack

import numpy as np

from . import fields as f
from .errors import Problem, problem
from .results import Comparison, Deblended, Denoised, Filtered, Inspection, Repeats, Result, Scan, Simulation
from .transport import Body, File

R = TypeVar("R")
WithScan = TypeVar("WithScan", bound=Result)


@dataclass(frozen=True)
class Call(Generic[R]):
    job: str
    body: Body
    read: Callable[[Any], R]


def body(fields: Mapping[str, Any], file: File | None) -> Body:
    return Body(fields, () if file is None else (file,))


def _keeping_data(kind: type[WithScan], fields: Mapping[str, Any]) -> Callable[[Any], WithScan]:
    """Reads a reply, and gives it a copy of the arrays that were sent, for plotting."""
    sent = {name: np.array(fields[name]) for name in ("x", "y", "exposure") if fields.get(name) is not None}

    def read(json: Any) -> WithScan:
        result = kind(json)
        if "y" in sent and result.data is None:
            vars(result)["data"] = Scan({"x": np.arange(len(sent["y"])), **sent})
        return result

    return read


def denoise(file: File | None = None, /, **fields: Unpack[f.DenoiseFields]) -> Call[Denoised]:
    """The curve beneath a scan, with its band. Give a file, `x` and `y`, or a `dataset`."""
    if "y" not in fields:
        asked = fields.get("include") or ()
        fields["include"] = [asked, "data"] if isinstance(asked, str) else [*asked, "data"]  # type: ignore[list-item]
    return Call("denoise", body(fields, file), _keeping_data(Denoised, fields))


def batch(requests: Sequence[f.DenoiseFields]) -> Call[list[Denoised | Problem]]:
    """Denoises many scans in one call. One that fails has its exception in the list, not raised."""
    readers = [_keeping_data(Denoised, request) for request in requests]

    def read(json: Any) -> list[Denoised | Problem]:
        return [_or_problem(read_one, item) for read_one, item in zip(readers, json["results"], strict=True)]

    return Call("batch", Body({"requests": requests}), read)


def _or_problem(read: Callable[[Any], Denoised], json: Any) -> Denoised | Problem:
    return problem(json) if "status" in json else read(json)


def wiener(file: File | None = None, /, **fields: Unpack[f.WienerFields]) -> Call[Filtered]:
    """The exact posterior of a signal whose covariance you give."""
    return Call("wiener", body(fields, file), _keeping_data(Filtered, fields))


def deblend(file: File | None = None, /, **fields: Unpack[f.DeblendFields]) -> Call[Deblended]:
    """Separates a scan into components, each with a covariance of its own."""
    return Call("deblend", body(fields, file), _keeping_data(Deblended, fields))


def simulate(**fields: Unpack[f.SimulateFields]) -> Call[Simulation]:
    """Random fields with a given covariance, and mock data."""
    return Call("simulate", Body(fields), Simulation)


def compare(file: File | None = None, /, **fields: Unpack[f.CompareFields]) -> Call[Comparison]:
    """The evidence for each of several models of a scan."""
    return Call("compare", body(fields, file), Comparison)


def repeats(*files: File, **fields: Unpack[f.RepeatsFields]) -> Call[Repeats]:
    """Whether repeated scans differ by noise alone, and their merged scan. Give files, `scans` or `datasets`."""
    return Call("repeats", Body(fields, files), Repeats)


def inspect(file: File, /, **fields: Unpack[f.FileFields]) -> Call[Inspection]:
    """A file's format, scans and columns."""
    return Call("inspect", body(fields, file), Inspection)


READERS: dict[str, Callable[[Any], Any]] = {
    "denoise": Denoised,
    "batch": lambda json: [_or_problem(Denoised, item) for item in json["results"]],
    "wiener": Filtered,
    "deblend": Deblended,
    "simulate": Simulation,
    "compare": Comparison,
    "repeats": Repeats,
    "inspect": Inspection,
}
"""For a stored job that another client submitted, by its kind."""
