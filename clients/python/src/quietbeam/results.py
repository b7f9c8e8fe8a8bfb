"""What the jobs give back. Arrays are NumPy's, with NaN for a missing value."""

from typing import TYPE_CHECKING

from .measurements import Line, Measurement
from .view import Array, Field, View, array, many, mapping, optional

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class QuietbeamWarning(UserWarning):
    """Something to know about a result that was nonetheless given."""


class Caveat(View):
    code = Field(str)
    message = Field(str)


class Scan(View):
    """A scan as it was read."""

    x = Field(array)
    y = Field(array)
    sigma = optional(array)
    exposure = optional(array)
    gain = optional(array)
    mask = optional(lambda values: array(values) > 0)
    meta = Field(mapping)

    @property
    def rate(self) -> Array:
        """y in the unit of a result's curve."""
        return self.y if self.exposure is None else self.y / array(self.exposure).clip(min=1e-300)


class Plottable(View):
    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws this on `ax`, or on a new figure. It needs matplotlib: install `quietbeam[plot]`."""
        from . import plotting

        return plotting.plot(self, ax)


class Band(View):
    lower = Field(array)
    upper = Field(array)


class Curve(Band, Plottable):
    """A noise-free signal and its band. `samples` has a row for each draw."""

    x = Field(array)
    mean = Field(array)
    sd = Field(array)
    samples = optional(array)


class Result(View):
    """What every reply says about its input."""

    warnings = many(Caveat)
    excluded = Field(mapping)
    meta = Field(mapping)
    source = optional(mapping)
    provenance = Field(mapping)
    data = optional(Scan)
    """The scan that was sent, where it is known."""


class Posterior(Result):
    """What `include` adds, and how the fit went."""

    derivative = optional(Curve)
    simultaneous = optional(Band)
    covariance = optional(array)
    residuals = optional(array)
    noise_sd = optional(array)
    noise = Field(mapping)
    diagnostics = Field(mapping)


class Denoised(Curve, Posterior):
    length_scale = Field(array)
    prior = Field(mapping)
    measurements = many(Measurement)
    next = Field(lambda positions: array(positions or []))
    lines = many(Line)
    line_shape = optional(mapping)
    background = optional(Curve)


class Filtered(Curve, Posterior):
    """The reply of `wiener`."""

    signal = Field(mapping)


class Component(Curve):
    name = Field(str)
    signal = Field(mapping)
    derivative = optional(Curve)
    simultaneous = optional(Band)
    covariance = optional(array)


class Deblended(Posterior, Plottable):
    components = many(Component)
    total = Field(Curve)


class Simulation(Plottable):
    """`samples` and `data` have a row for each draw."""

    x = Field(array)
    samples = Field(array)
    data = optional(array)
    provenance = Field(mapping)


class Model(View):
    name = Field(str)
    log_evidence = Field(float)
    log_evidence_error = Field(float)
    log_bayes_factor = Field(float)
    probability = Field(float)


class Comparison(Result, Plottable):
    models = many(Model)


class RepeatedScan(View):
    mean_rank = Field(float)
    scale = Field(float)
    scale_sd = Field(float)
    outlier = Field(bool)


class Holdout(View):
    mean = Field(array)
    reference = Field(array)
    phi = Field(array)
    msr = Field(float)
    msr_reference = Field(float)


class Repeats(Result, Plottable):
    summary = Field(str)
    exchangeable = Field(bool)
    p_value = Field(float)
    drifting = Field(bool)
    scans = many(RepeatedScan)
    noise = Field(mapping)
    merged = Field(Scan)
    spikes = many(tuple[int, int])
    ranks = optional(array)
    holdout = optional(Holdout)


class Inspection(View):
    """What a file holds, and what would be read from it."""

    format = Field(str)
    scans = many(mapping)
