"""The lattice of a self-organising map. Units lie where R's kohonen package puts them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from banksom.arrays import Floats

TOPOLOGIES = ("hexagonal", "rectangular")
NEIGHBOURHOODS = ("gaussian", "bubble")
# Units that touch are 1 apart, or sqrt(2) at a corner; the next nearest are at least sqrt(3) apart.
ADJACENT = 1.5


@dataclass(frozen=True)
class Grid:
    """`rows` x `cols` units, numbered row by row. A toroidal grid joins its opposite edges."""

    rows: int
    cols: int
    topology: str = "hexagonal"
    toroidal: bool = False

    def __post_init__(self) -> None:
        if self.topology not in TOPOLOGIES:
            raise ValueError(f"The topology must be one of {TOPOLOGIES}, not {self.topology!r}.")
        if self.toroidal and self._hexagonal and self.rows % 2:
            raise ValueError(
                f"A hexagonal grid of {self.rows} rows cannot close into a torus: "
                "use an even number of rows."
            )

    @property
    def units(self) -> int:
        return self.rows * self.cols

    @cached_property
    def positions(self) -> Floats:
        """The (x, y) of each unit. Neighbours are 1 apart."""
        y, x = np.divmod(np.arange(self.units), self.cols)
        x, y = x + 1.0, y + 1.0
        if self._hexagonal:
            x, y = x + 0.5 * (y % 2), y * self._row_height
        return np.column_stack([x, y])

    def between(self, a: NDArray[np.integer], b: NDArray[np.integer]) -> Floats:
        """The grid distance from units `a` to units `b`, which broadcast."""
        x, y = self.positions.T
        return _length(self._across(x[a] - x[b]), self._along(y[a] - y[b]))

    def distances(self) -> Floats:
        """Units x units, in a straight line."""
        units = np.arange(self.units)
        return self.between(units[:, None], units)

    def adjacency(self) -> NDArray[np.bool_]:
        """Units x units: an inner unit touches 6 others if hexagonal, and 8 if rectangular."""
        distances = self.distances()
        return (distances > 0) & (distances < ADJACENT)

    def offsets(self) -> tuple[NDArray[np.intp], Floats]:
        """All distances in little room: `table[len(table) // 2 + address[a] - address[b]]`."""
        stride = 4 * self.cols + 1
        half_steps = (2 * self.positions[:, 0]).astype(np.intp)
        address = np.arange(self.units) // self.cols * stride + half_steps
        dx = self._across(np.arange(-2 * self.cols, 2 * self.cols + 1) / 2)
        dy = self._along(np.arange(1 - self.rows, self.rows, dtype=float) * self._row_height)
        return address, _length(dx, dy[:, None]).ravel()

    def default_radius(self) -> float:
        """kohonen's starting radius: the 2/3 quantile of `distances()`, without that matrix."""
        lengths, counts = [], []
        for _, x_to, y_to in self._lattices():
            for _, x_from, y_from in self._lattices():
                dx, nx = np.unique(self._across(x_to[:, None] - x_from), return_counts=True)
                dy, ny = np.unique(self._along(y_to[:, None] - y_from), return_counts=True)
                lengths.append(_length(dx[:, None], dy).ravel())
                counts.append(np.outer(nx, ny).ravel())
        length = np.concatenate(lengths)
        order = length.argsort()
        ends = np.concatenate(counts)[order].cumsum()
        rank, thirds = divmod(2 * (self.units**2 - 1), 3)
        low, high = length[order][ends.searchsorted([rank, rank + (thirds > 0)], side="right")]
        return float(low + (high - low) * thirds / 3)

    def smooth(self, values: Floats, radius: float, neighbourhood: str) -> Floats:
        """For each unit, the sum of all units' `values`, weighted by the neighbourhood function."""
        if neighbourhood == "gaussian":
            return self._smooth_by_axis(values, radius)
        units = np.arange(self.units)
        parts = np.array_split(units[:, None], -(-self.units // 32))
        return np.vstack(
            [pull(self.between(part, units), radius, neighbourhood) @ values for part in parts]
        )

    def _smooth_by_axis(self, values: Floats, radius: float) -> Floats:
        """A Gaussian is a product of one along each axis, which saves most of the work."""
        source = values.reshape(self.rows, self.cols, -1)
        total = np.zeros_like(source)
        for to, x_to, y_to in self._lattices():
            for origin, x_from, y_from in self._lattices():
                across = pull(self._across(x_to[:, None] - x_from), radius, "gaussian")
                along = pull(self._along(y_to[:, None] - y_from), radius, "gaussian")
                total[to] += np.tensordot(along, across @ source[origin], axes=1)
        return total.reshape(values.shape)

    def _lattices(self) -> list[tuple[slice, Floats, Floats]]:
        """The odd rows and the even rows each form a rectangular lattice: its rows, x and y."""
        points = self.positions.reshape(self.rows, self.cols, 2)
        halves = [slice(first, None, 2) for first in range(min(2, self.rows))]
        return [(half, points[half][0, :, 0], points[half][:, 0, 1]) for half in halves]

    @property
    def _hexagonal(self) -> bool:
        return self.topology == "hexagonal"

    @property
    def _row_height(self) -> float:
        return 3**0.5 / 2 if self._hexagonal else 1.0

    def _across(self, step: Floats) -> Floats:
        return self._shortest(step, self.cols)

    def _along(self, step: Floats) -> Floats:
        return self._shortest(step, self.rows * self._row_height)

    def _shortest(self, step: Floats, period: float) -> Floats:
        size: Floats = np.abs(step)
        return np.minimum(size, period - size) if self.toroidal else size


def _length(dx: Floats, dy: Floats) -> Floats:
    # Not hypot: a bubble's edge often falls on a unit, and must round as it does in kohonen.
    return np.sqrt(dx * dx + dy * dy)


def pull(distance: Floats, radius: float, neighbourhood: str) -> Floats:
    """The neighbourhood function: how strongly a row draws a unit this far from its best unit."""
    if neighbourhood == "bubble":
        return (distance <= radius).astype(np.float64)
    return np.exp(-(distance**2) / (2 * radius**2))
