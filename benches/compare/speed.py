"""A whole HTTP request beside peers that are called in-process."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from celerite2 import GaussianProcess
from celerite2.terms import Matern32Term
from numpy.random import Generator
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from .accuracy import PRIORS
from .markdown import duration, factor, table
from .peers import SELF_TUNING
from .service import encode, serve
from .signals import Scan, measured, powder
from .timing import Stopwatch

SIZES = [100, 2_000, 10_000, 100_000, 1_000_000]
# Beyond this size the peers would take most of the benchmark's time.
LARGEST_FOR_PEERS = 100_000
# For the same reason, a peer that takes this many seconds more than the fastest is not tried on larger scans.
OUT_OF_THE_RACE = 1

NOISE_SD = 0.2
LENGTH_SCALE = 1.5


def request_time(watch: Stopwatch, job: str, fields: Mapping[str, object]) -> float:
    with serve() as service:
        return watch.best(partial(service.post, job, encode(fields)), service)


def denoise_rows(watch: Stopwatch, rng: Generator, sizes: Sequence[int]) -> Iterator[list[str]]:
    peers = SELF_TUNING
    for points in sizes:
        scan = powder(rng, points)
        ours = [request_time(watch, "denoise", scan.fields() | {"prior": {"kind": kind}}) for kind in PRIORS.values()]
        row = [f"{points:,}", *map(duration, ours)]
        if points > LARGEST_FOR_PEERS:
            yield [*row, "not run", "", ""]
            continue
        theirs = {name: watch.best(partial(peer, scan)) for name, peer in peers.items()}
        least, fastest = min((time, name) for name, time in theirs.items())
        peers = {name: peers[name] for name, time in theirs.items() if time < least + OUT_OF_THE_RACE}
        yield [*row, f"{fastest}, {duration(least)}", *(factor(least / time) for time in ours)]


def uneven_wave(rng: Generator, points: int) -> Scan:
    x = np.cumsum(rng.exponential(0.08, points))
    return measured(rng, x, np.cos(0.9 * x) + 0.5 * np.sin(0.37 * x), NOISE_SD)


def scikit_learn_fixed(scan: Scan) -> object:
    model = GaussianProcessRegressor(RBF(LENGTH_SCALE), alpha=NOISE_SD**2, optimizer=None)
    return model.fit(scan.x[:, None], scan.y).predict(scan.x[:, None], return_std=True)


def scikit_learn_fitted(scan: Scan) -> object:
    model = GaussianProcessRegressor(ConstantKernel() * RBF(LENGTH_SCALE) + WhiteKernel(NOISE_SD**2))
    return model.fit(scan.x[:, None], scan.y).predict(scan.x[:, None], return_std=True)


def celerite_fixed(scan: Scan, band: bool) -> object:
    process = GaussianProcess(Matern32Term(sigma=1, rho=LENGTH_SCALE), t=scan.x, yerr=NOISE_SD)
    return process.predict(scan.y, return_var=band)


@dataclass(frozen=True)
class Race:
    """One problem for `wiener`, and a peer's way to solve it."""

    problem: str
    points: int
    fields: Mapping[str, object]
    peer: str
    solve: Callable[[Scan], object]


def fixed(**kernel: object) -> dict[str, object]:
    return {"signal": kernel | {"amplitude": 1, "length_scale": LENGTH_SCALE}, "sigma": NOISE_SD}


SMOOTH, MATERN = fixed(kind="squared_exponential"), fixed(kind="matern", nu=1.5)
FITTED = {"signal": {"kind": "squared_exponential"}}
RACES = [
    Race("Squared exponential", 2000, SMOOTH, "scikit-learn", scikit_learn_fixed),
    Race("The same, with `solver: dense`", 2000, SMOOTH | {"solver": "dense"}, "scikit-learn", scikit_learn_fixed),
    Race("Squared exponential and noise, fitted", 1000, FITTED, "scikit-learn", scikit_learn_fitted),
    Race("Matérn 3/2", 3000, MATERN, "celerite2", partial(celerite_fixed, band=True)),
    Race("The same, the peer giving no band", 3000, MATERN, "celerite2", partial(celerite_fixed, band=False)),
]


def wiener_rows(watch: Stopwatch, rng: Generator, quick: bool) -> Iterator[list[str]]:
    for race in RACES:
        scan = uneven_wave(rng, SIZES[0] if quick else race.points)
        ours = request_time(watch, "wiener", {**scan.fields(), **race.fields})
        theirs = watch.best(partial(race.solve, scan))
        yield [
            race.problem,
            f"{scan.x.size:,}",
            duration(ours),
            f"{race.peer}, {duration(theirs)}",
            factor(theirs / ours),
        ]


def report(watch: Stopwatch, seed: int, quick: bool) -> None:
    rng = np.random.default_rng(seed)
    table(
        "Time to denoise",
        "A powder pattern. For quietbeam, a whole HTTP request on loopback: from connecting to the last byte of the "
        "JSON reply, band included. For the fastest of the self-tuning peers, a call in-process that gives the curve "
        f"alone. A speed-up below 1 is a win for the peer. {watch.method}",
        ["Points", *PRIORS, "Fastest peer", *(f"Speed-up, {prior.lower()}" for prior in PRIORS)],
        denoise_rows(watch, rng, SIZES[:2] if quick else SIZES),
    )
    table(
        "Time to Wiener-filter",
        "The posterior mean and band at unevenly spaced points, timed in the same way.",
        ["Covariance", "Points", "`wiener`", "Peer", "Speed-up"],
        wiener_rows(watch, rng, quick),
    )
