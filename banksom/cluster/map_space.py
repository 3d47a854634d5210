"""How a map compares rows with its units: under any metric, with weights and missing values."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from banksom.arrays import Floats
from banksom.cluster.distances import Distance
from banksom.cluster.kernel import kernel
from banksom.cluster.nearest import chunks, search
from banksom.cluster.tiles import Tiles, arrange

POWERS = {"manhattan": 1.0, "maximum": np.inf}


@dataclass(frozen=True)
class Rows:
    values: Floats
    points: Floats  # weighted or whitened; `values` itself where there is nothing to apply
    has_gaps: bool

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True)
class Space:
    """Units live in the data's own columns and units. Only comparisons use the metric."""

    distance: Distance

    @classmethod
    def fit(cls, X: Floats, metric: str, feature_weights: ArrayLike | None) -> Self:
        return cls(Distance.fit(X, metric, feature_weights))

    @property
    def power(self) -> float:
        return POWERS.get(self.distance.metric, 2.0)

    @property
    def is_plain(self) -> bool:
        return self.distance.factors.ndim == 1 and bool((self.distance.factors == 1).all())

    def embed(self, values: Floats) -> Floats:
        return values if self.is_plain else np.ascontiguousarray(self.distance.embed(values))

    def fill(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), self.distance.means, values)

    def rows(self, X: ArrayLike) -> Rows:
        """Means stand in only where the other columns cannot do: whitening, and an empty row."""
        values = np.require(X, np.float64, ["C", "W"])
        has_gaps = bool(np.isnan(values).any())
        if has_gaps:
            whitened = self.distance.metric == "mahalanobis"
            needs_means = whitened | np.isnan(self.embed(values)).all(axis=1, keepdims=True)
            values = np.where(needs_means, self.fill(values), values)
        return Rows(values, self.embed(values), has_gaps)

    def units(self, codes: Floats) -> "Units":
        points = np.require(self.embed(codes), np.float64, ["C", "W"])
        return Units(points, self.power, arrange(points) if self.power == 2 else None)

    def match(self, rows: Rows, codes: Floats, pool: Executor) -> NDArray[np.int32]:
        """Each row's best unit."""
        units = self.units(codes)
        parts = pool.map(
            lambda part: units.best(rows.points[part], rows.has_gaps), chunks(len(rows))
        )
        return np.concatenate(list(parts))

    def lengths(self, steps: Floats) -> Floats:
        """Of differences between points. A sum over some columns is scaled up to all of them."""
        sizes = np.abs(steps)
        if self.power == np.inf:
            return np.asarray(np.nanmax(sizes, axis=1))
        totals = np.nanmean(sizes**self.power, axis=1) * steps.shape[1]
        return np.asarray(totals ** (1 / self.power))


@dataclass(frozen=True)
class Units:
    """A codebook made ready for searching."""

    points: Floats
    power: float
    tiles: Tiles | None

    def best(self, points: Floats, has_gaps: bool) -> NDArray[np.int32]:
        if self.tiles is None:
            return self.best_two(points)[0]
        if not has_gaps:
            return search(points, self.points, self.tiles)
        best = np.empty(len(points), np.int32)
        whole = ~np.isnan(points).any(axis=1)
        best[~whole] = self.best_two(points[~whole])[0]
        if whole.any():
            best[whole] = search(points[whole], self.points, self.tiles)
        return best

    def best_two(self, points: Floats) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        best, second = np.empty((2, len(points)), np.int32)
        _best_two(points, self.points.T.copy(), self.power, best, second)
        return best, second


@kernel
def _best_two(
    points: Floats,
    columns: Floats,
    power: float,
    best: NDArray[np.int32],
    second: NDArray[np.int32],
) -> None:
    totals = np.empty(columns.shape[1])
    for i in range(len(points)):
        best[i] = compare(points[i], columns, power, totals)
        totals[best[i]] = np.inf
        second[i] = lowest(totals)


@kernel
def compare(point: Floats, columns: Floats, power: float, totals: Floats) -> int:
    """The best unit of a transposed codebook. `totals` gets the distances, without their root."""
    for unit in range(len(totals)):
        totals[unit] = 0
    for j in range(len(point)):
        value = point[j]
        if np.isnan(value):
            continue
        if power == 2:
            for unit in range(len(totals)):
                totals[unit] += (value - columns[j, unit]) * (value - columns[j, unit])
        elif power == 1:
            for unit in range(len(totals)):
                totals[unit] += abs(value - columns[j, unit])
        else:
            for unit in range(len(totals)):
                totals[unit] = max(totals[unit], abs(value - columns[j, unit]))
    return lowest(totals)


@kernel
def lowest(totals: Floats) -> int:
    at, low = 0, np.inf
    for unit in range(len(totals)):
        if totals[unit] < low:
            at, low = unit, totals[unit]
    return at
