"""The smoothers that people would otherwise use, each given every fair advantage.

They work along the rows, on the square root of counts, and with weights where `sigma` is reported.
"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import pywt
from celerite2 import GaussianProcess
from celerite2.terms import Matern32Term
from scipy.interpolate import make_smoothing_spline
from scipy.optimize import minimize
from scipy.signal import savgol_filter
from scipy.stats import poisson
from whittaker_eilers import WhittakerSmoother

from .signals import Array, Scan

Peer = Callable[[Scan], Array]

# The mean of √(y + ⅜) at each Poisson rate. Its square falls short of the rate by ⅛ only when counts are many.
RATES = np.linspace(0, 40, 401)
MEAN_ROOTS = poisson.pmf(np.arange(120), RATES[:, None]) @ np.sqrt(np.arange(120) + 3 / 8)

WAVELET_LEVELS = 7


def values(scan: Scan) -> Array:
    return np.sqrt(scan.y + 3 / 8) if scan.counts else scan.y


def estimate(scan: Scan, smoothed: Array) -> Array:
    """Undoes `values`, without bias."""
    if not scan.counts:
        return smoothed
    root = np.maximum(smoothed, MEAN_ROOTS[0])
    return np.asarray(root**2 + np.interp(root, MEAN_ROOTS, RATES - MEAN_ROOTS**2))


def weights(scan: Scan) -> Array | None:
    return None if scan.sigma is None else np.min(scan.sigma**2) / scan.sigma**2


def rows(scan: Scan) -> Array:
    return np.arange(scan.y.size, dtype=float)


def whittaker(scan: Scan) -> Array:
    """Of second order, tuned by cross-validation. The noise is independent, so it need not thin the rows."""
    given = weights(scan)
    smoother = WhittakerSmoother(1, 2, scan.y.size, weights=None if given is None else given.tolist())
    tried = smoother.smooth_optimal(values(scan).tolist(), break_serial_correlation=False)
    return estimate(scan, np.array(tried.get_optimal().get_smoothed()))


def smoothing_spline(scan: Scan) -> Array:
    """Cubic, tuned by generalised cross-validation."""
    return estimate(scan, make_smoothing_spline(rows(scan), values(scan), weights(scan))(rows(scan)))


def celerite(scan: Scan) -> Array:
    """Matérn 3/2, tuned by maximum likelihood, as is the noise where it is not known."""
    offset, spread = values(scan).mean(), values(scan).std()
    standard = (values(scan) - offset) / spread
    known = 0.5 if scan.counts else scan.sigma

    def factorised(logs: Array) -> GaussianProcess:
        # The default `eps` is too coarse for a length scale of many rows.
        kernel = Matern32Term(sigma=np.exp(logs[0]), rho=np.exp(logs[1]), eps=1e-5)
        return GaussianProcess(kernel, t=rows(scan), yerr=np.exp(logs[2]) if known is None else known / spread)

    def misfit(logs: Array) -> float:
        return float(-factorised(logs).log_likelihood(standard) / standard.size)

    free = 3 if known is None else 2
    start, bounds = np.log([1, 15, 0.1]), [(-4, 4), (-1, 8), (-8, 1)]
    fitted = minimize(misfit, start[:free], method="L-BFGS-B", bounds=bounds[:free])
    return estimate(scan, offset + spread * factorised(fitted.x).predict(standard))


def nearest_the_truth(scan: Scan, candidates: Iterator[Array]) -> Array:
    return min((estimate(scan, smoothed) for smoothed in candidates), key=scan.error)


def savitzky_golay(scan: Scan) -> Array:
    """The truth picks the window and the degree."""
    windows = {2 * round(half) + 1 for half in np.geomspace(2, scan.y.size / 5, 32)}
    settings = product(sorted(windows), (2, 4, 6))
    return nearest_the_truth(scan, (savgol_filter(values(scan), *pair) for pair in settings if pair[0] > pair[1]))


def wavelets(scan: Scan) -> Array:
    """Shift-invariant hard thresholding. The truth picks the wavelet, the depth and the threshold."""
    period = 2**WAVELET_LEVELS
    inside = slice(2 * period, 2 * period + scan.y.size)
    mirrored = np.pad(values(scan), (inside.start, inside.start + -scan.y.size % period), "symmetric")
    noise = 0.5 if scan.counts else np.sqrt(np.median(scan.variance))

    def candidates() -> Iterator[Array]:
        for wavelet, depth in product(("haar", "db2", "sym4", "sym8"), (4, WAVELET_LEVELS)):
            trend, *details = pywt.swt(mirrored, wavelet, depth, trim_approx=True)
            for sds in (2, 2.5, 3, 3.5, 4, 5, 7):
                large = [pywt.threshold(detail, sds * noise, "hard") for detail in details]
                yield pywt.iswt([trend, *large], wavelet)[inside]

    return nearest_the_truth(scan, candidates())


SELF_TUNING: dict[str, Peer] = {"Whittaker": whittaker, "SciPy spline": smoothing_spline, "celerite2": celerite}
TUNED_ON_TRUTH: dict[str, Peer] = {"Savitzky-Golay": savitzky_golay, "Wavelets": wavelets}
