"""The fields that each job takes. They are the service's own, which its `/docs/` page describes."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Required, TypedDict

from numpy.typing import ArrayLike

Covariance = Mapping[str, Any] | str
"""Such as `{"kind": "matern", "nu": 1.5}`."""

MeasureKind = Literal["peak", "peaks", "edge", "integral"]
Measure = TypedDict(
    "Measure",
    {"kind": Required[MeasureKind], "from": float, "to": float, "dip": bool, "precision": Mapping[str, float]},
    total=False,
)


class Noise(TypedDict, total=False):
    model: Literal["auto", "poisson", "gaussian", "anscombe"]
    scale: float
    correlation: ArrayLike
    spikes: Literal["keep", "remove"]


class FileFields(TypedDict, total=False):
    """What to read from a file: a label, or a number from 1."""

    scan: str | int
    x_column: str | int
    y_column: str | int
    sigma_column: str | int
    exposure_column: str | int


class RowFields(FileFields, total=False):
    x: ArrayLike | None
    x_min: float | None
    x_max: float | None
    exclude: ArrayLike | None
    meta: Mapping[str, Any]


class ScanFields(RowFields, total=False):
    y: ArrayLike
    sigma: ArrayLike | None
    exposure: ArrayLike | None
    gain: ArrayLike | None
    mask: ArrayLike | None
    dataset: str


class PosteriorFields(ScanFields, total=False):
    at: ArrayLike | None
    level: float
    samples: int
    seed: int | None
    solver: Literal["auto", "dense", "sparse"]
    include: Sequence[Literal["derivative", "simultaneous", "residuals", "covariance", "lines", "data"]]


class DenoiseFields(PosteriorFields, total=False):
    noise: Noise
    prior: Mapping[str, Any] | str
    measure: Sequence[Measure | MeasureKind]
    next: int


class WienerFields(PosteriorFields, total=False):
    signal: Required[Covariance]
    mean: ArrayLike
    noise: Covariance


class DeblendFields(PosteriorFields, total=False):
    components: Required[Sequence[Mapping[str, Any]]]
    noise: Covariance


class CompareFields(ScanFields, total=False):
    models: Required[Sequence[Mapping[str, Any]]]


class SimulateFields(TypedDict, total=False):
    signal: Required[Covariance]
    x: ArrayLike
    size: int
    mean: ArrayLike
    f_nl: float
    samples: int
    seed: int | None
    noise: Covariance


class RepeatsFields(RowFields, total=False):
    scans: ArrayLike
    sigmas: ArrayLike | None
    datasets: Sequence[str]
    include: Sequence[Literal["ranks"]]
    holdout: int
