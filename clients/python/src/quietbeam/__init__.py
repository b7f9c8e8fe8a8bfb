"""A client for the quietbeam service: the curve beneath a noisy scan, with an honest band."""

from .client import Client, Endpoint
from .errors import Busy, Denied, InvalidRequest, NoResult, NotFound, Problem, QuietbeamError, Unreachable
from .measurements import Estimate, Line, Measurement, Peak
from .results import (
    Comparison,
    Curve,
    Deblended,
    Denoised,
    Filtered,
    Inspection,
    QuietbeamWarning,
    Repeats,
    Scan,
    Simulation,
)
from .stored import Dataset, Job

__all__ = [
    "Busy",
    "Client",
    "Comparison",
    "Curve",
    "Dataset",
    "Deblended",
    "Denied",
    "Denoised",
    "Endpoint",
    "Estimate",
    "Filtered",
    "Inspection",
    "InvalidRequest",
    "Job",
    "Line",
    "Measurement",
    "NoResult",
    "NotFound",
    "Peak",
    "Problem",
    "QuietbeamError",
    "QuietbeamWarning",
    "Repeats",
    "Scan",
    "Simulation",
    "Unreachable",
]
