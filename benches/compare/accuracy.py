"""The error of quietbeam and of its peers, and how often quietbeam's band holds the truth."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import gmean

from .markdown import factor, table
from .peers import SELF_TUNING, TUNED_ON_TRUTH
from .service import Service, encode, serve
from .signals import KINDS, Array, Scan

PRIORS = {"Default": "auto", "`spline`": "spline"}
PEERS = SELF_TUNING | TUNED_ON_TRUTH
SCANS_OF_A_KIND = 5
QUICK_POINTS = 200


@dataclass(frozen=True)
class Score:
    """Means over the scans of one kind: `ours` and `coverage` for each prior, `theirs` for each peer."""

    kind: str
    ours: Array
    coverage: Array
    theirs: Array


def error_and_coverage(service: Service, scan: Scan, prior: str) -> tuple[float, float]:
    reply = json.loads(service.post("denoise", encode(scan.fields() | {"prior": {"kind": prior}})))
    held = (np.array(reply["lower"]) <= scan.truth) & (scan.truth <= np.array(reply["upper"]))
    return scan.error(np.array(reply["mean"])), float(held.mean())


def score(service: Service, kind: str, scans: Sequence[Scan]) -> Score:
    ours = np.mean([[error_and_coverage(service, scan, prior) for prior in PRIORS.values()] for scan in scans], axis=0)
    theirs = np.mean([[scan.error(peer(scan)) for peer in PEERS.values()] for scan in scans], axis=0)
    return Score(kind, ours[:, 0], ours[:, 1], theirs)


def error_rows(scores: Sequence[Score]) -> Iterator[list[str]]:
    for each in scores:
        theirs = [f"**{error:.4f}**" if error < each.ours[0] else f"{error:.4f}" for error in each.theirs]
        yield [each.kind, *(f"{error:.4f}" for error in each.ours), *theirs, *(f"{c:.0%}" for c in each.coverage)]


def gain_rows(scores: Sequence[Score]) -> Iterator[list[str]]:
    ours, theirs = np.array([each.ours for each in scores]), np.array([each.theirs for each in scores])
    for name, errors in zip([*PEERS, "The best for each kind"], [*theirs.T, theirs.min(axis=1)], strict=True):
        gains = errors[:, None] / ours
        yield [name, *map(factor, gmean(gains)), f"{np.sum(gains[:, 0] < 1)} of {len(scores)}"]


def report(seed: int, quick: bool) -> None:
    repeats = 1 if quick else SCANS_OF_A_KIND
    scores = []
    with serve() as service:
        for index, (kind, (make, points)) in enumerate(KINDS.items()):
            rng = np.random.default_rng([seed, index])
            scores.append(score(service, kind, [make(rng, QUICK_POINTS if quick else points) for _ in range(repeats)]))
    table(
        "Error",
        f"Mean squared error over the noise variance, so raw data score 1, averaged over {repeats} simulated scans of "
        "each kind. quietbeam runs by default and with `prior.kind: spline`, and is not told the kind of noise. The "
        f"peers are, and get the Anscombe transform for counts. {', '.join(SELF_TUNING)} tune themselves; "
        f"{' and '.join(TUNED_ON_TRUTH)} are tuned on the truth, which no user could do. A peer that beats the default "
        "is in bold. Coverage is the share of points at which the 95% band holds the truth.",
        ["Signal", *PRIORS, *PEERS, *(f"Coverage, {prior.lower()}" for prior in PRIORS)],
        error_rows(scores),
    )
    table(
        "Gain in error",
        "A peer's error over quietbeam's, as the geometric mean over those kinds of signal.",
        ["Peer", *PRIORS, "Kinds on which it beats the default"],
        gain_rows(scores),
    )
