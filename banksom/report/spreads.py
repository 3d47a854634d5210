"""How a feature's values spread, drawn so that no client can be picked out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from banksom.arrays import Floats
from banksom.profiles.groups import SKEWED_UNITS, Labels, on_even_scale
from banksom.profiles.statistics import significant
from banksom.report.canvas import badge, canvas, png
from banksom.report.formats import compact
from banksom.report.palette import INK, NEUTRAL, RULE, Colours

BINS = 26


@dataclass(frozen=True)
class Scale:
    """From `low` to `high`, in logs for the skewed units."""

    low: float
    high: float
    unit: str

    @classmethod
    def of(cls, values: Floats, unit: str, min_clients: int) -> Self:
        """The ends are rounded, and lie inside the most extreme clients."""
        low, high = (significant(x, 2) for x in inner_range(values, min_clients))
        if unit in ("share", "flag") and (high > 0.9 or high <= low):
            return cls(0, 1, unit)
        return cls(low, high if high > low else low + abs(low) + 1, unit)

    def position(self, values: Floats) -> Floats:
        """From 0 to 1. Values beyond an end are put on it."""
        low, high = on_even_scale(np.array([self.low, self.high]), self.unit)
        return np.asarray(((on_even_scale(values, self.unit) - low) / (high - low)).clip(0, 1))

    def label(self, axes: Axes) -> None:
        if self.unit in SKEWED_UNITS:
            options = [0, *(m * 10.0**e for m in (1, 3, 2, 5) for e in range(15))]
        else:
            options = list(MaxNLocator(5, steps=[1, 2, 2.5, 5]).tick_values(self.low, self.high))
        ticks: dict[float, float] = {}
        for value in (*options, self.low, self.high):
            position = float(self.position(np.array(value)))
            is_clear = all(abs(position - other) > 0.13 for other in ticks)
            if is_clear and self.low <= value <= self.high:
                ticks[position] = value
        is_share = self.unit in ("share", "flag")
        texts = [f"{compact(100 * x)}%" if is_share else compact(x) for x in ticks.values()]
        axes.set_xticks(list(ticks), texts)
        axes.set(xlim=(-0.02, 1.02), yticks=[])
        axes.spines["left"].set_visible(False)


def inner_range(values: Floats, min_clients: int) -> Floats:
    """The 1st to the 99th percentile, or less where that would leave too few clients outside."""
    tail = min(0.25, max(0.01, min_clients / len(values)))
    return np.quantile(values, [tail, 1 - tail])


def merged_bins(counts: Labels, min_clients: int) -> tuple[list[int], list[int]]:
    """Join neighbouring bins until each has enough clients. Gives the edges and the counts."""
    edges, totals, waiting = [0], [], 0
    for end, clients in enumerate(counts.tolist(), start=1):
        # An empty stretch stays empty, as does one with a stray client or two before a full bin.
        stretch = end - 1 - edges[-1]
        if clients and stretch and (not waiting or (clients >= min_clients and waiting < stretch)):
            edges.append(end - 1)
            totals.append(0)
        waiting += clients
        if waiting >= min_clients:
            edges.append(end)
            totals.append(waiting)
            waiting = 0
    while totals and not totals[-1]:
        del edges[-1], totals[-1]
    if totals:
        totals[-1] += waiting
    return edges, totals


def distributions(
    values: Floats, unit: str, segments: Labels, colours: Colours, min_clients: int
) -> bytes:
    """A histogram for each segment, each to its own height."""
    scale = Scale.of(values, unit, min_clients)
    most_bins = np.clip(len(values) // (5 * min_clients), 8, BINS)
    # A share of twelve months has thirteen values, which finer bins would turn into a comb.
    bins = int(np.clip(len(np.unique(values.clip(scale.low, scale.high))), 2, most_bins))
    positions = scale.position(values)
    with canvas(0.4 + 0.3 * len(colours), margins=(0.35, 0.3, 0.2, 0.05)) as axes:
        for row, (number, colour) in enumerate(colours.items()):
            counts = np.histogram(positions[segments == number], bins, (0, 1))[0]
            edges, totals = merged_bins(counts, min_clients)
            if totals:
                heights = np.array(totals) / np.diff(edges)
                tops = 0.88 * heights / heights.max() - row
                axes.stairs(tops, np.array(edges) / bins, baseline=-row, fill=True, color=colour)
            badge(axes, -0.07, 0.35 - row, number, colour, size=7)
        axes.hlines(-np.arange(len(colours)), 0, 1, color=RULE, lw=0.8, zorder=0)
        scale.label(axes)
        axes.set_ylim(0.9 - len(colours), 0.95)
        return png(axes)


def box_plot(values: Floats, unit: str, limits: list[float], min_clients: int) -> bytes:
    """Quartiles, whiskers to the inner range and no fliers. Dashed lines mark the `limits`."""
    low, high = inner_range(values, min_clients)
    ends = [max(0.0, min([0.7 * low, *limits])), max([1.4 * high + 1, *limits])]
    scale = Scale(significant(0.8 * ends[0], 1), significant(1.2 * ends[1], 2), unit)
    q1, median, q3 = scale.position(np.quantile(values, [0.25, 0.5, 0.75]))
    with canvas(0.7, margins=(0.15, 0.28, 0.2, 0.02)) as axes:
        axes.hlines(0, *scale.position(np.array([low, high])), color=INK, lw=1)
        axes.barh(0, q3 - q1, 1.1, q1, color=NEUTRAL, zorder=2)
        axes.vlines(median, -0.55, 0.55, color=INK, lw=1.5, zorder=3)
        axes.vlines(scale.position(np.array(limits)), -1, 1, color=INK, lw=1, ls="--")
        scale.label(axes)
        axes.set_ylim(-1, 1)
        return png(axes)
