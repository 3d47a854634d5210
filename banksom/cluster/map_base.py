"""What the fixed, the growing and the hierarchical map have in common."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from banksom.arrays import Floats
from banksom.cluster.estimator import TakesGaps
from banksom.cluster.grid import ADJACENT
from banksom.cluster.map_space import Rows, Space, Units
from banksom.cluster.nearest import chunks
from banksom.cluster.threads import workers

Seed = int | np.random.Generator | np.random.RandomState | None


@dataclass(eq=False, repr=False, kw_only=True)
class Map(TakesGaps):
    """Each kind of map adds `random_state` and `n_threads`."""

    metric: str = "euclidean"
    feature_weights: ArrayLike | None = None

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Train the map. The result depends on neither the order of the rows nor the threads."""
        data = validate_data(self, X, dtype=np.float64, order="C", ensure_all_finite="allow-nan")
        if self.n_threads is not None:
            check_scalar(self.n_threads, "n_threads", Integral, min_val=1)
        order = _own_order(data)
        data = data[order]
        with workers(self.n_threads) as pool:
            self.space_ = Space.fit(data, self.metric, self.feature_weights)
            rows = self.space_.rows(data)
            self.codebook_ = self._train(rows, np.random.default_rng(self.random_state), pool)
            self.labels_ = np.empty(len(rows), np.int32)
            self.labels_[order] = self.space_.match(rows, self.codebook_, pool)
        self.hits_ = np.bincount(self.labels_, minlength=len(self.codebook_))
        return self

    def fit_predict(self, X: ArrayLike, y: Any = None) -> NDArray[np.int32]:
        return self.fit(X).labels_

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """Each row's best unit, as a row of `codebook_`."""
        return self._over_rows(X, lambda units, rows: units.best(rows.points, rows.has_gaps))

    def best_distances(self, X: ArrayLike) -> Floats:
        """Each row's distance to its best unit, in the map's metric."""

        def measure(units: Units, rows: Rows) -> Floats:
            best = units.best(rows.points, rows.has_gaps)
            return self.space_.lengths(rows.points - units.points[best])

        distances = self._over_rows(X, measure)
        return distances**2 if self.metric == "sqeuclidean" else distances

    def quantization_error(self, X: ArrayLike) -> float:
        """The mean distance from a row to its best unit."""
        return float(self.best_distances(X).mean())

    def _train(self, rows: Rows, rng: np.random.Generator, pool: Executor) -> Floats:
        raise NotImplementedError

    def _over_rows(self, X: ArrayLike, work: Callable[[Units, Rows], NDArray[Any]]) -> NDArray[Any]:
        check_is_fitted(self)
        data = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        with workers(self.n_threads) as pool:
            units = self.space_.units(self.codebook_)
            parts = pool.map(lambda at: work(units, self.space_.rows(data[at])), chunks(len(data)))
            return np.concatenate(list(parts))


class FlatMap(Map):
    """A map whose units all lie on one sheet, at `positions_`."""

    positions_: Floats

    def topographic_error(self, X: ArrayLike) -> float:
        """The share of rows whose two best units do not touch (Kiviluoto, 1996)."""
        apart = self._over_rows(X, lambda units, rows: self._between(*units.best_two(rows.points)))
        return float((apart > ADJACENT).mean())

    def _between(self, a: NDArray[np.int32], b: NDArray[np.int32]) -> Floats:
        return np.asarray(np.linalg.norm(self.positions_[a] - self.positions_[b], axis=1))


def sample_codes(space: Space, rows: Rows, count: int, rng: np.random.Generator) -> Floats:
    """A random start: different rows, as far as there are enough."""
    return space.fill(rows.values[rng.choice(len(rows), count, replace=len(rows) < count)])


def _own_order(data: Floats) -> NDArray[np.intp]:
    """An order that follows from the rows' values, so that draws and sums ignore the given one."""
    direction = np.random.default_rng(0).uniform(1, 2, data.shape[1])
    key = np.einsum("ij,j->i", data, direction)
    gaps = np.isnan(key)
    key[gaps] = np.einsum("ij,j->i", np.nan_to_num(data[gaps], nan=np.pi), direction)
    return np.asarray(key.argsort())
