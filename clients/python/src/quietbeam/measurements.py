"""Numbers read off a curve."""

import math

from .view import Field, View, array, many, optional


class Estimate(View):
    """A number with its sd, and its interval at the request's `level`."""

    mean = Field(float)
    sd = Field(float)
    lower = Field(float)
    upper = Field(float)

    def __float__(self) -> float:
        return self.mean

    def __repr__(self) -> str:
        decimals = 1 - math.floor(math.log10(self.sd)) if self.sd > 0 else None
        if decimals is None or not -6 <= decimals <= 10:
            return f"{self.mean:.10g} ± {self.sd:.2g}"
        return " ± ".join(f"{round(value, decimals):.{max(decimals, 0)}f}" for value in (self.mean, self.sd))


class Segment(View):
    """A straight line between two points."""

    x = Field(array)
    y = Field(array)


class Line(View):
    """One line of a scan that was taken apart."""

    position = Field(Estimate)
    height = Field(Estimate)
    fwhm = Field(Estimate)
    area = Field(Estimate)


class Peak(View):
    """A peak above its base. What the scan does not show is None."""

    position = optional(Estimate)
    top = optional(Estimate)
    centroid = optional(Estimate)
    height = optional(Estimate)
    fwhm = optional(Estimate)
    area = optional(Estimate)
    overlapped = Field(bool)
    base = optional(Segment)
    chord = optional(Segment)


class Measurement(Peak):
    """The result of one entry of `measure`. What its kind does not have is None, or empty."""

    kind = Field(str)
    peaks = many(Peak)
    inflection = optional(Estimate)
    width = optional(Estimate)
    levels = many(Segment)
    value = optional(Estimate)
    enough = optional(bool)
    exposure_factor = optional(float)

    @property
    def found(self) -> bool:
        """Whether there is a peak, an edge or an integral to report."""
        return bool(self.json.get("found") or self.peaks or self.value)

    @property
    def window(self) -> tuple[float, float]:
        return self.json["from"], self.json["to"]
