"""Pictures of a self-organising map."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from banksom.arrays import Floats
from banksom.cluster.grid import Grid
from banksom.report.canvas import BARE, NARROW, WIDE, badge, canvas, png
from banksom.report.palette import INK, RULE, WHITE, Colours, blend

Integers = NDArray[np.integer[Any]]

# Neither ramp is a segment's colour. style.css draws their keys.
DISTANCE_RAMP = colormaps["Greys"]
VALUE_RAMP = colormaps["cividis"].with_extremes(bad=RULE)
LONGEST_ASPECT = 4.5
STRIP_GAP = 1.6
FILL_STEPS = 6


@dataclass(frozen=True)
class HexMap:
    """A grid whose units have segments. It lies on its long side, folded into strips if thin."""

    grid: Grid
    segments: Integers
    colours: Colours

    def u_matrix(self, codebook: NDArray[np.floating[Any]]) -> bytes:
        """Dark where a unit is far from its neighbours."""
        heights = neighbour_distances(self.grid, codebook)
        low, high = np.quantile(heights, [0.02, 0.98])
        shades = 0.13 + 0.53 * np.clip((heights - low) / max(high - low, 1e-12), 0, 1)
        return self._draw([DISTANCE_RAMP(shades)], WIDE)[0]

    def hits(self, hits: Integers, min_rows: int = 1) -> bytes:
        """A unit's coloured area grows with its rows.

        Where a few rows must not show, it counts those of its neighbours too, in coarse steps.
        """
        rows = hits.astype(float)
        if min_rows > 1:
            pairs, units = neighbours(self.grid), self.grid.units
            rows += np.bincount(pairs.ravel(), hits[pairs[:, ::-1].ravel()], units)
            rows *= (rows >= min_rows) / (1 + np.bincount(pairs.ravel(), minlength=units))
        area = (rows / np.quantile(rows[rows > 0], 0.95)).clip(0, 1) if rows.any() else rows
        fill = np.sqrt(np.ceil(FILL_STEPS * area) / FILL_STEPS if min_rows > 1 else area)
        pale = [blend(self.colours[number], WHITE, 0.85) for number in self.segments]
        return self._draw([pale], WIDE, fill=fill)[0]

    def planes(self, shades: list[Floats]) -> list[bytes]:
        """Each of `shades` runs from 0 to 1, and is NaN where a unit stays blank."""
        return self._draw([*map(VALUE_RAMP, shades)], NARROW, border=WHITE)

    @property
    def strips(self) -> int:
        length, breadth = np.ptp(self._lying, axis=0) + 1
        if length / breadth <= LONGEST_ASPECT:
            return 1
        return max(1, round(math.sqrt(length / (breadth + STRIP_GAP) / 2)))

    @cached_property
    def _is_turned(self) -> bool:
        width, height = np.ptp(self.grid.positions, axis=0)
        return bool(height > width)

    @cached_property
    def _lying(self) -> Floats:
        return self.grid.positions[:, ::-1] if self._is_turned else self.grid.positions

    @cached_property
    def _strip(self) -> Integers:
        row, col = np.divmod(np.arange(self.grid.units), self.grid.cols)
        along = row if self._is_turned else col
        return np.asarray(along // math.ceil((along.max() + 1) / self.strips))

    @cached_property
    def _centres(self) -> Floats:
        centres = self._lying.copy()
        for strip in np.unique(self._strip):
            here = self._strip == strip
            centres[here, 0] -= centres[here, 0].min()
        centres[:, 1] -= self._strip * (np.ptp(self._lying[:, 1]) + STRIP_GAP)
        return centres

    @property
    def _corners(self) -> Floats:
        sides = 6 if self.grid.topology == "hexagonal" else 4
        angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
        corners = np.column_stack([np.cos(angles), np.sin(angles)]) / 2 / np.cos(np.pi / sides)
        return np.asarray(corners[:, ::-1] if self._is_turned else corners)

    def _draw(
        self,
        colourings: list[Any],
        width: float,
        border: str = INK,
        fill: Floats | None = None,
    ) -> list[bytes]:
        """A picture for each colouring of the units. Only the colours are set anew."""
        low, high = self._centres.min(axis=0) - 0.65, self._centres.max(axis=0) + 0.65
        span = high - low
        height = float(np.clip(width * span[1] / span[0], 0.5, 0.75 * width))
        with canvas(height, width, BARE) as axes:
            cells: Any = self._centres[:, None] + self._corners
            units = PolyCollection(cells, ec="face", lw=0.2)
            axes.add_collection(units, autolim=False)
            if fill is not None:
                cells = self._centres[:, None] + 0.92 * fill[:, None, None] * self._corners
                solid = [self.colours[number] for number in self.segments]
                axes.add_collection(PolyCollection(cells, fc=solid, lw=0), autolim=False)
            weight = 1.3 if self.grid.units < 400 else 0.7
            lines = LineCollection(self._borders(), color=border, lw=weight, capstyle="round")
            axes.add_collection(lines, autolim=False)
            self._add_badges(axes)
            axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
            pictures = []
            for faces in colourings:
                units.set_facecolor(faces)
                pictures.append(png(axes))
            return pictures

    def _borders(self) -> Any:
        a, b = neighbours(self.grid).T
        is_border = (self.segments[a] != self.segments[b]) & (self._strip[a] == self._strip[b])
        start, end = self._centres[a[is_border]], self._centres[b[is_border]]
        side = np.linalg.norm(self._corners[0] - self._corners[1])
        half = (end - start)[:, ::-1] * [-1, 1] * side / 2
        return np.stack([(start + end) / 2 - half, (start + end) / 2 + half], axis=1)

    @cached_property
    def badges(self) -> list[tuple[int, bool]]:
        """The unit that carries each island's number, and whether that island is its largest."""
        pairs = neighbours(self.grid)
        pairs = pairs[self._strip[pairs[:, 0]] == self._strip[pairs[:, 1]]]
        reach = 2 * max(1.0, math.sqrt(self.grid.units) / 12) + 0.1
        return island_badges(self._centres, self.segments, pairs, reach)

    def _add_badges(self, axes: Axes) -> None:
        for unit, is_largest in self.badges:
            number, size = int(self.segments[unit]), 8 if is_largest else 6
            x, y = self._centres[unit]
            badge(axes, x, y, number, self.colours[number], size=size)


def island_badges(
    centres: Floats, segments: Integers, touching: Integers, reach: float
) -> list[tuple[int, bool]]:
    """For each island, the unit with most of it within `reach`. The largest come last, on top."""
    a, b = touching[segments[touching[:, 0]] == segments[touching[:, 1]]].T
    links = coo_array((np.ones(len(a)), (a, b)), shape=(len(segments), len(segments)))
    islands = connected_components(links, directed=False)[1]
    badges, numbered = [], set()
    for island in np.argsort(-np.bincount(islands), kind="stable"):
        units = np.flatnonzero(islands == island)
        crowd = KDTree(centres[units]).query_ball_point(centres[units], reach, return_length=True)
        best = units[crowd == crowd.max()]
        unit = best[np.linalg.norm(centres[best] - centres[best].mean(axis=0), axis=1).argmin()]
        badges.append((int(unit), segments[unit] not in numbered))
        numbered.add(segments[unit])
    return badges[::-1]


def neighbours(grid: Grid) -> Integers:
    """The pairs of units that share a side, which are 1 apart."""
    return np.asarray(KDTree(grid.positions).query_pairs(1.01, output_type="ndarray"))


def neighbour_distances(grid: Grid, codebook: NDArray[np.floating[Any]]) -> Floats:
    """The U-matrix: each unit's mean distance to the units that it touches."""
    pairs = neighbours(grid)
    lengths = np.linalg.norm(codebook[pairs[:, 0]] - codebook[pairs[:, 1]], axis=1)
    totals = np.bincount(pairs.ravel(), lengths.repeat(2), grid.units)
    return np.asarray(totals / np.bincount(pairs.ravel(), minlength=grid.units).clip(1))
