"""Grow a map from 2 x 2 units (Alahakoon, Halgamuge and Srinivasan, 2000)."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from banksom.arrays import Floats
from banksom.cluster.grid import pull
from banksom.cluster.map_base import sample_codes
from banksom.cluster.map_space import Rows, Space
from banksom.cluster.map_training import OnlineMap, train_batch

# The published rule adds up errors over all rows, so that more rows would give a larger map at the
# same spread factor. Here every round presents this many, and errors start from 0.
ROUND = 5000
LEARNING_RATE = 0.3
FEW_UNITS = 3.8  # the paper's R: the rate is scaled by 1 - R / units
DISTRIBUTION = 0.25  # an inner unit raises its neighbours' errors by this share
SMOOTHING_RADII = np.linspace(1.0, 0.4, 10)


def growth_threshold(space: Space, rows: Rows, spread_factor: float) -> float:
    """The paper's -p ln(SF) is for p columns from 0 to 1. This is the same for any ranges."""
    points = space.embed(space.fill(rows.values))
    low, high = np.quantile(points, [0.005, 0.995], axis=0)  # a few far rows must not stop growth
    ranges = high - low if (high > low).any() else np.ptp(points, axis=0)
    return float(-np.log(spread_factor) * space.lengths(ranges[None])[0] ** 2)


@dataclass(frozen=True)
class Growth:
    threshold: float
    rounds: int
    max_units: int
    round_size: int = ROUND

    def grow(
        self, space: Space, rows: Rows, rng: np.random.Generator, pool: Executor
    ) -> tuple[Floats, Floats]:
        """The codes and positions after growing online, and then smoothing in batch."""
        sheet = _Sheet(space, rows, rng, min(self.max_units, max(4, len(rows))))
        online = sheet.online
        for _ in range(self.rounds):
            passes = -(-self.round_size // len(rows))
            order = np.concatenate([rng.permutation(len(rows)) for _ in range(passes)])
            order = order[: self.round_size]
            online.errors[:] = 0
            while len(order):
                used, unit = online.present(order, sheet.pulls(), self.threshold)
                order = order[used:]
                if unit >= 0:
                    sheet.relieve(unit, self.threshold)
        positions = sheet.positions()
        apart = cdist(positions, positions)

        def smooth(totals: Floats, radius: float) -> Floats:
            return pull(apart, radius, "gaussian") @ totals

        return train_batch(space, rows, online.codes, smooth, SMOOTHING_RADII, pool), positions


class _Sheet:
    """Units on a square lattice. The address of (x, y) is `y * stride + x`."""

    def __init__(self, space: Space, rows: Rows, rng: np.random.Generator, max_units: int) -> None:
        self.max_units = max_units
        self.stride = 2 * max_units + 3
        self.steps = (1, -1, self.stride, -self.stride)
        address = max_units + np.array([0, 1, self.stride, self.stride + 1])
        self.online = OnlineMap(space, rows, sample_codes(space, rows, 4, rng), address)
        self.unit_at = {int(own): unit for unit, own in enumerate(address)}
        filled = space.fill(rows.values)
        self.low, self.high = filled.min(axis=0), filled.max(axis=0)

    def pulls(self) -> Floats:
        """A bubble over the winner and the four units beside it."""
        pulls = np.zeros(2 * self.stride + 1)
        rate = LEARNING_RATE * (1 - FEW_UNITS / len(self.unit_at))
        pulls[self.stride + np.array([0, *self.steps])] = rate
        return pulls

    def relieve(self, unit: int, threshold: float) -> None:
        """A unit on the edge grows into every free place. An inner one passes its error on."""
        here = int(self.online.address[unit])
        free = [step for step in self.steps if here + step not in self.unit_at]
        if free:
            for step in free[: self.max_units - len(self.unit_at)]:
                self.online.add(self._new_code(here, step), here + step)
                self.unit_at[here + step] = len(self.unit_at)
            self.online.errors[unit] = 0
        else:
            neighbours = [self.unit_at[here + step] for step in self.steps]
            with np.errstate(over="ignore"):
                self.online.errors[neighbours] *= 1 + DISTRIBUTION
            self.online.errors[unit] = threshold / 2

    def _new_code(self, here: int, step: int) -> Floats:
        """Midway to the unit beyond, or else in line with a neighbour, within the data's range."""
        codes = self.online.codes
        parent = codes[self.unit_at[here]]
        if here + 2 * step in self.unit_at:
            return np.asarray((parent + codes[self.unit_at[here + 2 * step]]) / 2)
        behind = next(here + back for back in (-step, *self.steps) if here + back in self.unit_at)
        return np.asarray((2 * parent - codes[self.unit_at[behind]]).clip(self.low, self.high))

    def positions(self) -> Floats:
        y, x = np.divmod(self.online.address, self.stride)
        return np.array([x - x.min() + 1, y - y.min() + 1], dtype=np.float64).T
