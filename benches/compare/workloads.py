"""A typical request for each job, at any size."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from numpy.random import Generator

from .signals import glass, powder, rocking_curve
from .speed import MATERN, NOISE_SD, uneven_wave

Content = Mapping[str, object] | bytes
"""A request's fields, or a data file."""
Maker = Callable[[Generator, int], Content]


@dataclass(frozen=True)
class Workload:
    name: str
    job: str
    make: Maker
    usual_points: int = 2000
    svg: bool = False


def pattern(**options: object) -> Maker:
    return lambda rng, points: powder(rng, points).fields() | options


def wave(**options: object) -> Maker:
    return lambda rng, points: uneven_wave(rng, points).fields() | options


def one_peak(rng: Generator, points: int) -> Content:
    return rocking_curve(rng, points).fields() | {"measure": ["peak"], "next": 3}


def inferred_tolerance(rng: Generator, points: int) -> Content:
    """On a smooth scan. A pattern of many peaks would outlast the rest of the benchmark."""
    return glass(rng, points).fields() | {"prior": {"kind": "gibbs", "hypocrisy": {"tolerance": "auto"}}}


def text_file(rng: Generator, points: int) -> Content:
    scan = powder(rng, points)
    return "".join(f"{x:.6f} {y:.0f}\n" for x, y in zip(scan.x, scan.y, strict=True)).encode()


def ten_patterns(rng: Generator, points: int) -> Content:
    return {"requests": [powder(rng, points).fields() for _ in range(10)]}


def ten_repeats(rng: Generator, points: int) -> Content:
    scan = powder(rng, points)
    return {"x": scan.x, "scans": rng.poisson(scan.truth, (10, points))}


def ten_fields(rng: Generator, points: int) -> Content:
    return {"x": uneven_wave(rng, points).x, "signal": MATERN["signal"], "samples": 10}


COMPONENTS = [
    {"name": "fast", "signal": MATERN["signal"]},
    {"name": "slow", "signal": {"kind": "matern", "nu": 2.5, "amplitude": 0.5, "length_scale": 20}},
]
RANGES = {"amplitude": {"between": [0.1, 10]}, "length_scale": {"between": [0.3, 30]}}
MODELS = [{"name": f"Matérn {nu}", "signal": {"kind": "matern", "nu": nu, **RANGES}} for nu in (1.5, 2.5)]

WORKLOADS = [
    Workload("`denoise`", "denoise", pattern()),
    Workload("`denoise`, a text file", "denoise", text_file),
    Workload("`denoise`, as SVG", "denoise", pattern(), svg=True),
    Workload("`denoise`, 10 draws", "denoise", pattern(samples=10)),
    Workload("`denoise`, `lines`", "denoise", pattern(include=["lines"])),
    Workload("`denoise`, `measure: peaks`", "denoise", pattern(measure=["peaks"])),
    Workload("`denoise`, `measure: peak`, `next`, one peak", "denoise", one_peak),
    Workload("`denoise`, `gibbs`", "denoise", pattern(prior={"kind": "gibbs"})),
    Workload("`denoise`, `gibbs`, tolerance `auto`, a smooth scan", "denoise", inferred_tolerance),
    Workload("`batch` of 10", "batch", ten_patterns),
    Workload("`wiener`, Matérn", "wiener", wave(**MATERN)),
    Workload("`wiener`, Matérn, fitted", "wiener", wave(signal={"kind": "matern", "nu": 1.5})),
    Workload("`deblend`, 2 components", "deblend", wave(components=COMPONENTS, sigma=NOISE_SD)),
    Workload("`simulate`, 10 draws", "simulate", ten_fields),
    Workload("`compare`, 2 models", "compare", wave(models=MODELS, sigma=NOISE_SD), usual_points=500),
    Workload("`repeats` of 10", "repeats", ten_repeats),
    Workload("`inspect`", "inspect", text_file),
]
