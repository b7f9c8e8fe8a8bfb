"""A plan that aligns a motor on a peak or an edge with as few points as it can."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from bluesky import plan_stubs, preprocessors
from bluesky.utils import MsgGenerator, get_hinted_fields, separate_devices

from ..client import Client
from ..errors import QuietbeamError
from ..fields import DenoiseFields
from ..measurements import Estimate
from ..results import Denoised
from .columns import Columns


@dataclass(frozen=True)
class Alignment:
    position: Estimate
    points: int
    result: Denoised


class NotAligned(QuietbeamError):
    """The points ran out before the precision was reached. `result` is what they showed."""

    def __init__(self, message: str, result: Denoised) -> None:
        super().__init__(message)
        self.result = result


def align(
    detectors: Sequence[Any],
    y: str,
    motor: Any,
    start: float,
    stop: float,
    *,
    precision: float,
    client: Client | None = None,
    feature: Literal["peak", "dip", "edge"] = "peak",
    first_points: int = 21,
    batch: int = 4,
    max_points: int = 200,
    x: str | None = None,
    sigma: str | None = None,
    exposure: str | None = None,
    options: DenoiseFields | None = None,
    md: Mapping[str, Any] | None = None,
) -> MsgGenerator[Alignment]:
    """Finds a feature of the field `y` to an sd of `precision`, moves `motor` there, and returns the `Alignment`.

    It measures `first_points` evenly, and then `batch` at a time wherever the service says that they help most. The
    motor stays between `start` and `stop`. After `max_points`, it raises `NotAligned`.

    `x` is the motor's field, if not the first that it hints. `sigma` and `exposure` name further fields, and `options`
    go into each request.
    """
    if not (precision > 0 and start != stop and 2 <= first_points <= max_points and batch >= 1):
        raise ValueError("align needs precision > 0, start != stop, 2 <= first_points <= max_points and batch >= 1")
    service, devices = client or Client(), separate_devices([*detectors, motor])
    x = x or next(iter(get_hinted_fields(motor)), motor.name)
    columns, (low, high) = Columns(x=x, y=y, sigma=sigma, exposure=exposure), sorted([start, stop])
    wanted: DenoiseFields = {
        **(options or {}),
        "next": batch,
        "measure": [
            {
                "kind": "edge" if feature == "edge" else "peak",
                "dip": feature == "dip",
                "precision": {"position": precision},
            }
        ],
    }
    metadata = {
        "plan_name": "align",
        "detectors": [detector.name for detector in detectors],
        "motors": [motor.name],
        "plan_args": {"y": y, "start": start, "stop": stop, "precision": precision, "feature": feature},
        "hints": {"dimensions": [([x], "primary")]},
        **(md or {}),
    }

    def search() -> MsgGenerator[Alignment]:
        positions = np.linspace(start, stop, first_points)
        while True:
            # One direction within each pass keeps backlash down.
            yield from _measure(sorted(positions.clip(low, high), reverse=start > stop), motor, devices, columns)
            result = yield from _denoise(service, columns.request(wanted))
            measurement = result.measurements[0]
            if measurement.enough and measurement.position is not None:
                yield from plan_stubs.mv(motor, min(max(measurement.position.mean, low), high))
                return Alignment(measurement.position, len(columns), result)
            if len(columns) >= max_points:
                raise NotAligned(_shortfall(result, feature, len(columns)), result)
            positions = result.next[: max_points - len(columns)]

    # The wrappers do not pass on what a plan returns.
    found: list[Alignment] = []

    def run() -> MsgGenerator[None]:
        found.append((yield from search()))

    yield from preprocessors.stage_wrapper(preprocessors.run_wrapper(run(), md=metadata), devices)
    return found[0]


def _measure(positions: Iterable[float], motor: Any, devices: Sequence[Any], columns: Columns) -> MsgGenerator[None]:
    for position in positions:
        yield from plan_stubs.checkpoint()
        yield from plan_stubs.mv(motor, float(position))
        readings = yield from plan_stubs.trigger_and_read(devices)
        data = {key: reading["value"] for key, reading in readings.items()}
        if absent := columns.absent_from(data):
            raise ValueError(f"no device gives the field {absent[0]!r}; they give {', '.join(data)}")
        columns.append(data)


def _denoise(client: Client, request: DenoiseFields) -> MsgGenerator[Denoised]:
    """Calls the service in a thread, so that the RunEngine can still be paused or aborted."""
    answers: list[Denoised | Exception] = []

    def call() -> None:
        try:
            answers.append(client.denoise.quietly(**request))
        except Exception as error:
            answers.append(error)

    yield from plan_stubs.checkpoint()
    yield from plan_stubs.wait_for([lambda: asyncio.to_thread(call)])
    if isinstance(answers[-1], Exception):
        raise answers[-1]
    return answers[-1]


def _shortfall(result: Denoised, feature: str, points: int) -> str:
    measurement = result.measurements[0]
    if measurement.position is not None:
        return f"after {points} points the {feature} is at {measurement.position}; count longer, or raise max_points"
    if measurement.found:
        return f"the {feature} is cut off by the end of the range; move or widen the range"
    return f"no {feature} stands out from the noise in {points} points; count longer, or try another range"
