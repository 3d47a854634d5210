"""The two ways to train a map: all rows at once, or one row at a time."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from banksom.arrays import Floats
from banksom.cluster.kernel import kernel
from banksom.cluster.map_space import Rows, Space, compare
from banksom.cluster.nearest import chunks

NO_WEIGHT = 1e-300  # below this a Gaussian's tail has lost its digits


def train_batch(
    space: Space,
    rows: Rows,
    codes: Floats,
    smooth: Callable[[Floats, float], Floats],
    radii: Iterable[float],
    pool: Executor,
) -> Floats:
    """At each radius, every unit moves to the weighted mean of its neighbourhood's rows."""
    codes = codes.copy()
    width = codes.shape[1]
    addends = rows.values
    if rows.has_gaps:  # each column counts its own rows
        addends = np.hstack([np.nan_to_num(addends), ~np.isnan(addends)])
    for radius in radii:
        totals = smooth(_totals(space, rows, addends, codes, pool), radius)
        weights = totals[:, width:-1] if rows.has_gaps else totals[:, -1:]
        np.divide(totals[:, :width], weights, out=codes, where=weights > NO_WEIGHT)
    return codes


def _totals(space: Space, rows: Rows, addends: Floats, codes: Floats, pool: Executor) -> Floats:
    """For each unit, the sums over its rows and then their count."""
    units, parts = space.units(codes), chunks(len(rows))
    totals = np.zeros((len(codes), addends.shape[1] + 1))
    winners = pool.map(lambda part: units.best(rows.points[part], rows.has_gaps), parts)
    # Threads search, but only this one adds, in row order: the sums cannot depend on the threads.
    for part, best in zip(parts, winners, strict=True):
        _add(addends[part], best, totals)
    return totals


@kernel
def _add(addends: Floats, best: NDArray[np.int32], totals: Floats) -> None:
    width = addends.shape[1]
    for i in range(len(addends)):
        unit = np.uint64(best[i])
        for j in range(width):
            totals[unit, j] += addends[i, j]
        totals[unit, width] += 1


class OnlineMap:
    """Units that move towards one row at a time.

    The pull of unit a's row on unit b is `pulls[len(pulls) // 2 + address[b] - address[a]]`, and
    none if that lies outside `pulls`. `errors` adds up each unit's squared distances.
    """

    def __init__(self, space: Space, rows: Rows, codes: Floats, address: NDArray[np.intp]) -> None:
        self._space = space
        self._width = rows.points.shape[1]
        # Weighting and whitening are linear, so a unit and its image can take the same steps.
        self._table = rows.values if space.is_plain else np.hstack([rows.points, rows.values])
        self._columns = self._with_image(codes)
        self._count_columns = codes.shape[1]
        self.address = address
        self.errors = np.zeros(len(codes))

    @property
    def codes(self) -> Floats:
        return self._columns[-self._count_columns :].T

    def add(self, code: Floats, address: int) -> None:
        self._columns = np.hstack([self._columns, self._with_image(code[None])])
        self.address = np.append(self.address, address)
        self.errors = np.append(self.errors, 0.0)

    def present(
        self, order: NDArray[np.intp], pulls: Floats, threshold: float = np.inf
    ) -> tuple[int, int]:
        """Stop when a winner's error passes `threshold`. Give the rows used, and it or -1."""
        return _present(
            self._table,
            order,
            self._width,
            self._space.power,
            self._columns,
            self.address,
            pulls,
            self.errors,
            threshold,
        )

    def _with_image(self, codes: Floats) -> Floats:
        both = codes if self._space.is_plain else np.hstack([self._space.embed(codes), codes])
        return both.T.copy()


@kernel
def _present(
    table: Floats,
    order: NDArray[np.intp],
    width: int,
    power: float,
    columns: Floats,
    address: NDArray[np.intp],
    pulls: Floats,
    errors: Floats,
    threshold: float,
) -> tuple[int, int]:
    units = len(address)
    totals, rates = np.empty(units), np.empty(units)
    for step in range(len(order)):
        row = table[order[step]]
        best = compare(row[:width], columns, power, totals)
        for unit in range(units):
            at = len(pulls) // 2 + address[unit] - address[best]
            rates[unit] = pulls[at] if 0 <= at < len(pulls) else 0.0
        for j in range(len(row)):
            value = row[j]
            if not np.isnan(value):
                for unit in range(units):
                    columns[j, unit] += rates[unit] * (value - columns[j, unit])
        errors[best] += totals[best] if power == 2 else totals[best] * totals[best]
        if errors[best] > threshold:
            return step + 1, best
    return len(order), -1
