"""Kohonen's self-organising map."""

from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, check_scalar

from banksom.arrays import Floats
from banksom.cluster.grid import NEIGHBOURHOODS, Grid, pull
from banksom.cluster.map_base import FlatMap, Seed, sample_codes
from banksom.cluster.map_space import Rows
from banksom.cluster.map_training import OnlineMap, train_batch
from banksom.cluster.pca import pca

CHOICES = {
    "mode": ("batch", "online"),
    "decay": ("linear", "exponential"),
    "neighbourhood": NEIGHBOURHOODS,
}
SMALLEST_RADIUS = 1e-8
ONLINE_STAGES = 200  # online training lowers its radius and rate at least this often


@dataclass(eq=False, repr=False)
class SOM(FlatMap):
    """A `rows` x `cols` grid of units that spreads over the data (Kohonen, 2001).

    From the same start, batch training on a hexagonal grid gives the codes of R's kohonen package.

    Parameters
    ----------
    epochs : passes over the data. With 0 the map keeps its start.
    n_threads : by default one for each usable core. It never changes a result.
    mode : "batch", or "online" for one row at a time, which is far slower.
    init : "random" rows, "linear" on the first two principal components, or units x features.
    radius : the neighbourhood's (start, end), in steps between units. The last epoch stops one
        step short of the end. By default from the 2/3 quantile of the grid's distances to 0.
    decay : "linear" or "exponential", from the start of `radius` to its end.
    neighbourhood : "gaussian" or "bubble".
    topology : "hexagonal" or "rectangular".
    toroidal : whether opposite edges join.
    learning_rate : (start, end) of online training.
    metric : "euclidean", "sqeuclidean", "manhattan", "maximum" or "mahalanobis". It picks the best
        unit, on the columns that a row has. Units move to means under every metric.
    feature_weights : each column's weight in the metric.

    Attributes
    ----------
    codebook_ : units x features, row by row of the grid.
    labels_, hits_ : each training row's best unit, and each unit's number of rows.
    grid_, positions_ : the lattice, and each unit's (x, y) on it.
    """

    rows: int = 159
    cols: int = 9
    epochs: int = 50
    random_state: Seed = 0
    n_threads: int | None = None
    _: KW_ONLY
    mode: str = "batch"
    init: str | ArrayLike = "random"
    radius: tuple[float, float] | None = None
    decay: str = "linear"
    neighbourhood: str = "gaussian"
    topology: str = "hexagonal"
    toroidal: bool = False
    learning_rate: tuple[float, float] = (0.05, 0.01)

    def _train(self, rows: Rows, rng: np.random.Generator, pool: Executor) -> Floats:
        self._check()
        self.grid_ = Grid(self.rows, self.cols, self.topology, self.toroidal)
        self.positions_ = self.grid_.positions
        codes = self._start(rows, rng)
        if self.epochs == 0:
            return codes
        if self.mode == "online":
            return self._train_online(rows, codes, rng)
        smooth = partial(self.grid_.smooth, neighbourhood=self.neighbourhood)
        return train_batch(self.space_, rows, codes, smooth, self._radii(self.epochs), pool)

    def _check(self) -> None:
        for name, least in (("rows", 1), ("cols", 1), ("epochs", 0)):
            check_scalar(getattr(self, name), name, Integral, min_val=least)
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")
        if self.radius is not None and not _is_pair(self.radius, 1e100):
            raise ValueError("radius must be a pair (start, end) of numbers that are 0 or more.")
        if self.decay == "exponential" and (self.radius is None or min(self.radius) == 0):
            raise ValueError("An exponential decay needs a radius (start, end) above 0.")
        if not _is_pair(self.learning_rate, 1):
            raise ValueError("learning_rate must be a pair (start, end) of numbers from 0 to 1.")

    def _start(self, rows: Rows, rng: np.random.Generator) -> Floats:
        if not isinstance(self.init, str):
            codes: Floats = check_array(self.init, dtype=np.float64, order="C", copy=True)
            shape = (self.grid_.units, self.n_features_in_)
            if codes.shape != shape:
                raise ValueError(f"init must be units x features, {shape}, not {codes.shape}.")
            return codes
        if self.init == "random":
            return sample_codes(self.space_, rows, self.grid_.units, rng)
        if self.init == "linear":
            return _principal_plane(self.space_.fill(rows.values), self.positions_)
        raise ValueError(f"init must be 'random', 'linear' or an array, not {self.init!r}.")

    def _radii(self, count: int) -> Floats:
        start, end = (self.grid_.default_radius(), 0.0) if self.radius is None else self.radius
        steps = np.arange(count)
        if self.decay == "exponential":
            return np.asarray(start * (end / start) ** (steps / count))
        return np.maximum(start - (start - end) * steps / count, SMALLEST_RADIUS)

    def _train_online(self, rows: Rows, codes: Floats, rng: np.random.Generator) -> Floats:
        address, distances = self.grid_.offsets()
        online = OnlineMap(self.space_, rows, codes, address)
        parts = -(-ONLINE_STAGES // self.epochs)
        radii = self._radii(parts * self.epochs)
        radii[radii < 1] = 0.5  # as kohonen does
        rates = np.linspace(*self.learning_rate, len(radii), endpoint=False)
        orders = (
            part
            for _ in range(self.epochs)
            for part in np.array_split(rng.permutation(len(rows)), parts)
        )
        for order, radius, rate in zip(orders, radii, rates, strict=True):
            online.present(order, rate * pull(distances, radius, self.neighbourhood))
        return online.codes.copy()

    def _between(self, a: NDArray[np.int32], b: NDArray[np.int32]) -> Floats:
        return self.grid_.between(a, b)


def _is_pair(value: ArrayLike, most: float) -> bool:
    pair = np.asarray(value, dtype=np.float64)
    return pair.shape == (2,) and bool(((pair >= 0) & (pair <= most)).all())


def _principal_plane(values: Floats, positions: Floats) -> Floats:
    """The grid, one standard deviation to each side, with its longer side on the first axis."""
    variances, axes = pca(np.cov(values, rowvar=False, bias=True))
    axes = (axes * np.sqrt(variances)).T[:2]
    sides = positions - positions.mean(axis=0)
    reach = np.abs(sides).max(axis=0)
    sides = (sides / reach.clip(0.25))[:, np.argsort(-reach, kind="stable")]
    return np.asarray(values.mean(axis=0) + sides[:, : len(axes)] @ axes)
