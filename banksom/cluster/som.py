"""Kohonen's self-organising map."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from banksom.cluster.grid import ADJACENT, Grid
from banksom.cluster.nearest import nearest
from banksom.cluster.threads import single_threaded_blas


class SOM(BaseEstimator):
    def __init__(
        self,
        rows: int = 159,
        cols: int = 9,
        epochs: int = 50,
        random_state: int | None = 0,
        n_threads: int | None = None,
        *,
        init: str | ArrayLike = "random",
        radius: tuple[float, float] | None = None,
        neighbourhood: str = "gaussian",
        topology: str = "hexagonal",
        toroidal: bool = False,
    ) -> None:
        self.rows = rows
        self.cols = cols
        self.epochs = epochs
        self.random_state = random_state
        self.n_threads = n_threads
        self.init = init
        self.radius = radius
        self.neighbourhood = neighbourhood
        self.topology = topology
        self.toroidal = toroidal

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        data = validate_data(self, X, dtype=np.float64, order="C")
        grid = self.grid_ = Grid(self.rows, self.cols, self.topology, self.toroidal)
        n = len(data)
        if isinstance(self.init, str):
            rng = np.random.default_rng(self.random_state)
            codes = data[rng.choice(n, grid.units, replace=n < grid.units)]
        else:
            codes = np.array(self.init, dtype=np.float64)
        start, end = self.radius or (grid.default_radius(), 0.0)
        with single_threaded_blas():
            for epoch in range(self.epochs):
                radius = max(start - (start - end) * epoch / self.epochs, 1e-8)
                best, _ = nearest(data, codes, self.n_threads)
                members = csr_array((np.ones(n), (best, np.arange(n))), shape=(grid.units, n))
                totals = np.column_stack([members @ data, members.sum(axis=1)])
                totals = grid.smooth(totals, radius, self.neighbourhood)
                np.divide(totals[:, :-1], totals[:, -1:], out=codes, where=totals[:, -1:] > 1e-300)
        self.codebook_ = codes
        self.positions_ = grid.positions
        self.labels_ = nearest(data, codes, self.n_threads)[0]
        self.hits_ = np.bincount(self.labels_, minlength=grid.units)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        return nearest(self._rows(X), self.codebook_, self.n_threads)[0]

    def quantization_error(self, X: ArrayLike) -> float:
        squared = nearest(self._rows(X), self.codebook_, self.n_threads)[1]
        return float(np.sqrt(squared).mean(dtype=np.float64))

    def topographic_error(self, X: ArrayLike) -> float:
        from scipy.spatial.distance import cdist

        data = self._rows(X)
        apart = 0
        for start in range(0, len(data), 512):
            two = cdist(data[start : start + 512], self.codebook_).argpartition(1, axis=1)
            apart += int((self.grid_.between(two[:, 0], two[:, 1]) > ADJACENT).sum())
        return apart / len(data)

    def _rows(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
