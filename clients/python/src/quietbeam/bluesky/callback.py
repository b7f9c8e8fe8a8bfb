"""A callback that denoises a scan while it runs."""

import logging
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from bluesky.callbacks.core import CallbackBase

from ..client import Client
from ..fields import DenoiseFields
from ..measurements import Estimate, Measurement
from ..results import Denoised
from ..view import Array
from .columns import Columns

logger = logging.getLogger(__name__)

_AS_IN_PEAK_STATS = {"x", "y", "cen", "com", "fwhm", "max", "min", "crossings", "lin_bkg"}


class LivePeak(CallbackBase):
    """Denoises the field `y` against the field `x` as a scan runs, and stands in for `PeakStats`.

    `cen`, `com`, `fwhm` and `max` are None unless a peak stands out from the noise. `peak` has them with their errors.

    The service is called from a thread, with the latest rows each time, so it never holds up or stops the scan. During
    a run, the attributes are those of the latest reply. After it, they wait up to `wait` seconds for the whole scan's,
    and are None if that does not come; `error` then says why.

    `sigma` and `exposure` name further fields. `options` go into each request: `{"measure": ["edge"]}` makes `cen` an
    edge's position. `on_result` is called with each reply, in the thread.
    """

    def __init__(
        self,
        x: str,
        y: str,
        client: Client | None = None,
        *,
        sigma: str | None = None,
        exposure: str | None = None,
        options: DenoiseFields | None = None,
        on_result: Callable[[Denoised], object] | None = None,
        stream: str = "primary",
        wait: float = 10,
    ) -> None:
        super().__init__()
        self.x, self.y = x, y
        self._client = client or Client(retry_for=1)
        self._keys = {"x": x, "y": y, "sigma": sigma, "exposure": exposure}
        self._options: DenoiseFields = {"measure": ["peak"], **(options or {})}
        self._on_result, self._stream, self._wait = on_result, stream, wait
        self._changed = threading.Condition()
        self._worker: threading.Thread | None = None
        self._run = _Run(Columns(**self._keys))

    def start(self, doc: Any) -> None:
        with self._changed:
            self._run = _Run(Columns(**self._keys))

    def descriptor(self, doc: Any) -> None:
        if doc.get("name") == self._stream and not self._run.columns.absent_from(doc["data_keys"]):
            self._run.descriptors.add(doc["uid"])

    def event(self, doc: Any) -> Any:
        with self._changed:
            if doc["descriptor"] in self._run.descriptors:
                self._run.columns.append(doc["data"])
                if self._worker is None:
                    self._worker = threading.Thread(target=self._catch_up, name="quietbeam", daemon=True)
                    self._worker.start()
        return doc

    def stop(self, doc: Any) -> None:
        with self._changed:
            self._run.ended = True

    def _catch_up(self) -> None:
        while True:
            with self._changed:
                run, rows = self._run, len(self._run.columns)
                if run.answered == rows:
                    self._worker = None
                    return
                request = run.columns.request(self._options)
            result, error = None, None
            try:
                result = self._client.denoise.quietly(**request)
            except Exception as failure:
                error = failure
                if run.error is None:
                    logger.warning("%s is not denoised: %s", self.y, failure)
            with self._changed:
                run.answered, run.result, run.error = rows, result, error
                self._changed.notify_all()
            if result is not None and self._on_result is not None and run is self._run:
                try:
                    self._on_result(result)
                except Exception:
                    logger.exception("on_result failed")

    def _outcome(self) -> tuple[Denoised | None, Exception | None]:
        with self._changed:
            run = self._run
            if run.ended and threading.current_thread() is not self._worker:
                patience = 0 if run.waited else self._wait
                complete = self._changed.wait_for(lambda: run.answered == len(run.columns), patience)
                run.waited = True
                if not complete:
                    return None, TimeoutError(f"the service gave no result for the whole scan in {self._wait} s")
                if not run.columns:
                    return None, LookupError(f"no event of the stream {self._stream!r} had {self.x!r} and {self.y!r}")
            return run.result, run.error

    @property
    def result(self) -> Denoised | None:
        return self._outcome()[0]

    @property
    def error(self) -> Exception | None:
        """Why there is no `result`."""
        return self._outcome()[1]

    @property
    def peak(self) -> Measurement | None:
        """The first measurement, if it found anything. Each of its estimates has `sd`, `lower` and `upper`."""
        result = self.result
        return result.measurements[0] if result and result.measurements and result.measurements[0].found else None

    def _mean(self, name: str) -> float | None:
        estimate: Estimate | None = getattr(self.peak, name, None)
        return None if estimate is None else estimate.mean

    @property
    def cen(self) -> float | None:
        """The middle of the chord at half height."""
        return self._mean("position")

    @property
    def com(self) -> float | None:
        """The centre of mass above the peak's base."""
        return self._mean("centroid")

    @property
    def fwhm(self) -> float | None:
        return self._mean("fwhm")

    @property
    def max(self) -> tuple[float, float] | None:
        """The x and y of the denoised peak's top."""
        peak = self.peak
        if peak is None or peak.top is None or peak.base is None:
            return None
        if peak.height is None:
            return self._point(np.nanargmax)
        return peak.top.mean, float(np.interp(peak.top.mean, peak.base.x, peak.base.y)) + peak.height.mean

    @property
    def min(self) -> tuple[float, float] | None:
        """The x and y of the denoised curve's lowest row."""
        return self._point(np.nanargmin)

    def _point(self, pick: Callable[[Array], Any]) -> tuple[float, float] | None:
        result = self.result
        return None if result is None else (float(result.x[row := pick(result.mean)]), float(result.mean[row]))

    @property
    def crossings(self) -> Array | None:
        """The ends of the chord at half height."""
        peak = self.peak
        return peak.chord.x if peak and peak.chord else None

    @property
    def lin_bkg(self) -> dict[str, float] | None:
        """The peak's base, as m x + b."""
        peak = self.peak
        if peak is None or peak.base is None:
            return None
        (x0, x1), (y0, y1) = peak.base.x, peak.base.y
        slope = float((y1 - y0) / (x1 - x0))
        return {"m": slope, "b": float(y0 - slope * x0)}

    @property
    def x_data(self) -> Array:
        return np.array(self._run.columns.values["x"])

    @property
    def y_data(self) -> Array:
        return np.array(self._run.columns.values["y"])

    def __getitem__(self, name: str) -> Any:
        if name not in _AS_IN_PEAK_STATS:
            raise KeyError(name)
        return getattr(self, name)

    def __repr__(self) -> str:
        peak = self.peak
        if peak is None:
            return f"LivePeak({self.y}: {self.error or 'no peak'})"
        return f"LivePeak({self.y}: cen={peak.position}, com={peak.centroid}, fwhm={peak.fwhm}, max={self.max})"


class _Run:
    """One run's rows, and the latest answer for them."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self.descriptors: set[str] = set()
        self.answered = 0
        self.result: Denoised | None = None
        self.error: Exception | None = None
        self.ended = False
        self.waited = False
