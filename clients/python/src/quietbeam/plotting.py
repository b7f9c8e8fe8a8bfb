"""Results on matplotlib axes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import singledispatch

import numpy as np

try:
    from matplotlib.axes import Axes
except ImportError as error:
    raise ImportError("plot() needs matplotlib: pip install 'quietbeam[plot]'") from error

from .measurements import Measurement, Segment
from .results import Comparison, Curve, Deblended, Denoised, Filtered, Repeats, Result, Simulation
from .view import View

_MOST_DRAWS = 10
_MARK = "C3"


def plot(view: View, ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    _draw(view, ax)
    if isinstance(view, Result):
        # Labels come from files, so a $ in one must not start a formula.
        for name, text in [("title", ax.title), ("x_label", ax.xaxis.label), ("y_label", ax.yaxis.label)]:
            if name in view.meta and not isinstance(view, Comparison):
                text.set(text=str(view.meta[name]), parse_math=False)
    if ax.get_legend_handles_labels()[0]:
        for text in ax.legend(loc="upper right").get_texts():
            text.set_parse_math(False)
    return ax


@singledispatch
def _draw(view: View, ax: Axes) -> None:
    raise TypeError(f"a {type(view).__name__} cannot be plotted")


@_draw.register
def _curve(curve: Curve, ax: Axes, label: str = "mean", colour: str = "C0") -> None:
    order = np.argsort(curve.x)
    x = curve.x[order]
    # A band can be vast where there are no data, so it has no say in the axes' limits.
    with _limits_kept(ax):
        ax.fill_between(x, curve.lower[order], curve.upper[order], color=colour, alpha=0.3, linewidth=0)
        if curve.samples is not None:
            ax.plot(x, curve.samples[:_MOST_DRAWS, order].T, color=colour, alpha=0.35, linewidth=0.5)
    ax.plot(x, curve.mean[order], color=colour, linewidth=1.2, label=label)


@contextmanager
def _limits_kept(ax: Axes) -> Iterator[None]:
    limits = ax.dataLim.frozen()
    yield
    ax.dataLim.set(limits)


def _data(result: Result, ax: Axes) -> None:
    if result.data is None:
        return
    x, y = result.data.x, result.data.rate
    used = np.ones(len(y), bool)
    used[[row for rows in result.excluded.values() for row in rows]] = False
    ax.plot(x[used], y[used], ".", color="0.6", markersize=3, label="data", zorder=0.5)
    if not used.all():
        with _limits_kept(ax):
            ax.plot(x[~used], y[~used], "x", color=_MARK, markersize=3, label="left out")


@_draw.register
def _filtered(result: Filtered, ax: Axes) -> None:
    _data(result, ax)
    _curve(result, ax)


@_draw.register
def _denoised(result: Denoised, ax: Axes) -> None:
    _data(result, ax)
    _curve(result, ax)
    if result.background is not None:
        _curve(result.background, ax, "background", "C2")
    for label, positions, colour, height in [
        ("lines", [line.position.mean for line in result.lines], "C2", 0.02),
        ("next", list(result.next), "C1", 0.98),
    ]:
        if positions:
            ticks = [height] * len(positions)
            ax.plot(positions, ticks, "|", color=colour, label=label, transform=ax.get_xaxis_transform())
    for measurement in result.measurements:
        _measurement(measurement, ax)


def _measurement(measurement: Measurement, ax: Axes) -> None:
    def segment(line: Segment | None, style: str) -> None:
        if line is not None:
            ax.plot(line.x, line.y, style, color=_MARK, linewidth=1)

    for peak in [measurement, *measurement.peaks]:
        segment(peak.base, "--")
        segment(peak.chord, "-")
    for level in measurement.levels:
        segment(level, "--")
    if position := measurement.position:
        ax.axvline(position.mean, color=_MARK, linewidth=0.8, label=f"{measurement.kind} at {position}")
    if value := measurement.value:
        ax.axvspan(*measurement.window, color=_MARK, alpha=0.08, label=f"integral {value}")


@_draw.register
def _deblended(result: Deblended, ax: Axes) -> None:
    _data(result, ax)
    _curve(result.total, ax, "total")
    for index, component in enumerate(result.components):
        _curve(component, ax, component.name, f"C{index + 1}")


@_draw.register
def _simulation(result: Simulation, ax: Axes) -> None:
    order = np.argsort(result.x)
    for index, sample in enumerate(result.samples[:_MOST_DRAWS]):
        ax.plot(result.x[order], sample[order], color=f"C{index}", linewidth=1)
        if result.data is not None:
            ax.plot(result.x, result.data[index], ".", color=f"C{index}", markersize=2, alpha=0.5)


@_draw.register
def _comparison(result: Comparison, ax: Axes) -> None:
    places = range(len(result.models))
    ax.barh(places, [model.probability for model in result.models])
    ax.set_yticks(places, [model.name for model in result.models], parse_math=False)
    ax.set(xlim=(0, 1), xlabel="posterior probability")


@_draw.register
def _repeats(result: Repeats, ax: Axes) -> None:
    merged = result.merged
    if merged.sigma is not None:
        ax.fill_between(merged.x, merged.y - merged.sigma, merged.y + merged.sigma, alpha=0.3, linewidth=0)
    ax.plot(merged.x, merged.y, linewidth=0.8, label=f"{len(result.scans)} scans merged")
