"""Simulated scans of the kinds that beamlines and laboratories see, each with the truth beneath it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit, j1, voigt_profile
from scipy.stats import exponnorm

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Scan:
    x: Array
    y: Array
    truth: Array
    variance: Array
    counts: bool = False
    sigma: Array | None = None
    """Given only where the instrument would report it."""

    def fields(self) -> dict[str, object]:
        fields: dict[str, object] = {"x": self.x, "y": self.y.astype(int) if self.counts else self.y}
        return fields if self.sigma is None else fields | {"sigma": self.sigma}

    def error(self, estimate: Array) -> float:
        """The mean squared error over the noise variance, so that the raw data score 1."""
        return float(np.mean((estimate - self.truth) ** 2 / self.variance))


def counted(rng: Generator, x: Array, rate: Array) -> Scan:
    return Scan(x, rng.poisson(rate).astype(float), rate, rate, counts=True)


def measured(rng: Generator, x: Array, truth: Array, sd: Array | float, reported: bool = False) -> Scan:
    sigma = np.full_like(x, sd)
    return Scan(x, rng.normal(truth, sigma), truth, sigma**2, sigma=sigma if reported else None)


def line(x: Array, centre: float, gaussian: float, lorentzian: float = 0) -> Array:
    """A Voigt profile of height 1, from its Gaussian sd and its Lorentzian half width."""
    return np.asarray(voigt_profile(x - centre, gaussian, lorentzian) / voigt_profile(0, gaussian, lorentzian))


def powder(rng: Generator, points: int, background: float = 50, twin: float = 0) -> Scan:
    """A reflection to every 120 points, wider at higher angles. `twin` is the relative height of Kα₂."""
    angle = np.linspace(15, 120, points)
    step = angle[1] - angle[0]
    rate = 0.8 + 12 / angle + 0.3 * line(angle, 27, 7)
    for centre in rng.uniform(20, 115, max(points // 120, 1)):
        tangent = np.tan(np.radians(centre / 2))
        width = step * np.sqrt(5 + 6 * tangent**2)
        # Only the nearby rows, so that a million points take seconds to make.
        near = slice(*np.searchsorted(angle, [centre - 2000 * step, centre + 2000 * step]))
        shape = line(angle[near], centre, width, width / 2)
        if twin:
            shape += twin * line(angle[near], centre + np.degrees(2 * 0.002485 * tangent), width, width / 2)
        rate[near] += rng.lognormal(2, 1.1) / (1 + 2 * tangent) * shape
    return counted(rng, angle, background * rate)


def faint_powder(rng: Generator, points: int) -> Scan:
    return powder(rng, points, background=2)


def doublets(rng: Generator, points: int) -> Scan:
    return powder(rng, points, background=300, twin=0.5)


def rocking_curve(rng: Generator, points: int) -> Scan:
    angle = np.linspace(-1, 1, points)
    centre = rng.uniform(-0.3, 0.3)
    return counted(rng, angle, 4 + 400 * line(angle, centre, 0.05, 0.01) + 30 * line(angle, centre + 0.15, 0.15))


def glass(rng: Generator, points: int) -> Scan:
    q = np.linspace(0.8, 25, points)
    first, second = rng.uniform(1.5, 1.8), rng.uniform(2.5, 3.1)
    structure = 1 + 0.5 * np.sin(first * q) * np.exp(-q / 9) + 0.4 * np.sin(second * q) * np.exp(-q / 5)
    return counted(rng, q, 900 * structure / (1 + (q / 7) ** 2))


def small_angle(rng: Generator, points: int) -> Scan:
    """Long rods with a spread of radii."""
    q = np.linspace(0.008, 0.4, points)
    phase = np.outer(rng.uniform(30, 50) * np.linspace(0.92, 1.08, 17), q)
    intensity = 0.02 + np.mean((2 * j1(phase) / phase) ** 2, axis=0) / q
    return measured(rng, q, intensity, 0.01 * np.sqrt((intensity + 0.3) / q), reported=True)


def reflectivity(rng: Generator, points: int) -> Scan:
    """A rough film on a substrate, in the Born approximation."""
    q = np.linspace(0.04, 0.6, points)
    amplitude = np.exp(-4 * q**2) + 0.45 * np.exp(-7 * q**2 + 1j * q * rng.uniform(150, 300))
    return counted(rng, q, 2 + 3 * np.abs(amplitude) ** 2 / q**4)


def absorption_edge(rng: Generator, points: int) -> Scan:
    """The steps are finest at the edge."""
    energy = 25 * np.sinh(np.linspace(-2.2, 4, points))
    k = 0.512 * np.sqrt(np.logaddexp(0, energy))
    shells = 0.3 * np.sin(k * rng.uniform(3.6, 4.4)) + 0.12 * np.sin(k * rng.uniform(6, 8) + 1)
    absorption = expit(energy / 1.2) * (1 + shells / (1 + k**2 / 12)) + 0.4 * line(energy, 4, 1.5, 1.5)
    return measured(rng, 8979 + energy, 0.3 + absorption - energy / 4000, 0.015)


def fluorescence(rng: Generator, points: int) -> Scan:
    """Kα and Kβ of six elements, on an energy-dispersive detector."""
    energy = np.linspace(1, 21, points)
    rate = 1 + 25 * line(energy, 11, 4) + 200 * line(energy, 18.5, 0.45)
    for element in rng.choice(np.arange(19, 39), 6, replace=False):
        alpha = 0.0103 * (element - 1) ** 2
        width = np.sqrt(0.0015 + 0.0004 * alpha)
        rate += rng.lognormal(5.5, 1.3) * (line(energy, alpha, width) + 0.15 * line(energy, 1.11 * alpha, width))
    return counted(rng, energy, rate)


def raman(rng: Generator, points: int) -> Scan:
    """Bands of many widths on a luminescent background, with shot and read noise."""
    shift = np.linspace(200, 1900, points)
    intensity = 300 + 500 * expit((shift - 1100) / 350)
    for centre in rng.uniform(260, 1840, 12):
        intensity += rng.lognormal(5.3, 0.9) * line(shift, centre, 1.5, rng.uniform(2, 16))
    return measured(rng, shift, intensity, np.sqrt(100 + 1.6 * intensity))


def chromatogram(rng: Generator, points: int) -> Scan:
    """Tailing peaks on a drifting baseline."""
    minutes = np.linspace(0, 20, points)
    response = 0.1 * minutes + np.sin(minutes / 5)
    for start in rng.uniform(1, 18, 10):
        response += rng.lognormal(0.5, 1) * exponnorm.pdf(minutes, rng.uniform(0.5, 3), start, 0.03 + start / 300)
    return measured(rng, minutes, response, 0.15)


def lifetime(rng: Generator, points: int) -> Scan:
    """Two decays, seen through a Gaussian response."""
    time = np.linspace(0, 50, points)
    fast, slow = (exponnorm.pdf(time, tau / 0.12, 4, 0.12) for tau in (rng.uniform(0.5, 1.5), rng.uniform(5, 9)))
    return counted(rng, time, 3 + 2500 * fast + 4000 * slow)


def steps(rng: Generator, points: int) -> Scan:
    """A current that switches between levels."""
    time = np.linspace(0, 1, points)
    levels = np.cumsum(rng.choice([-2.0, -1.0, 1.0, 2.0], 15))
    return measured(rng, time, levels[np.searchsorted(np.sort(rng.random(14)), time)], 0.25)


def one_length_scale(rng: Generator, points: int) -> Scan:
    """A stationary random field with a Matérn 3/2 spectrum, which is celerite2's own model."""
    power = (1 + (np.arange(points // 2 + 1) / 12) ** 2) ** -2
    field = np.fft.irfft(np.sqrt(power) * np.fft.rfft(rng.normal(size=points)), points)
    return measured(rng, np.linspace(0, 1, points), field / field.std(), 0.25)


def oscillations(rng: Generator, points: int) -> Scan:
    """Two tones that beat."""
    time = np.linspace(0, 1, points)
    phase = 2 * np.pi * rng.uniform(18, 26) * time
    return measured(rng, time, np.sin(phase) + 0.6 * np.cos(1.17 * phase), 0.4)


KINDS: dict[str, tuple[Callable[[Generator, int], Scan], int]] = {
    "Powder pattern": (powder, 3000),
    "Powder pattern, few counts": (faint_powder, 3000),
    "Powder pattern, Kα doublets": (doublets, 4000),
    "Rocking curve": (rocking_curve, 200),
    "Scattering by a glass": (glass, 2000),
    "Small-angle scattering": (small_angle, 800),
    "Reflectivity": (reflectivity, 700),
    "Absorption edge": (absorption_edge, 500),
    "X-ray fluorescence": (fluorescence, 2048),
    "Raman spectrum": (raman, 1600),
    "Chromatogram": (chromatogram, 2400),
    "Lifetime decay": (lifetime, 1024),
    "Steps": (steps, 1500),
    "One length scale": (one_length_scale, 1500),
    "Smooth oscillations": (oscillations, 1500),
}
"""What makes each kind of scan, and its usual number of points."""
