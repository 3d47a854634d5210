"""Maps whose units Ward's method joins into clusters (Vesanto and Alhoniemi, 2000)."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin, clone
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from banksom.arrays import Floats
from banksom.cluster.checks import MAX_PAIRED_ROWS
from banksom.cluster.estimator import TakesGaps
from banksom.cluster.gsom import GSOM
from banksom.cluster.map_base import Map, Seed
from banksom.cluster.som import SOM
from banksom.cluster.threads import workers
from banksom.cluster.ward import cut, map_linkage

METRICS = ("euclidean", "sqeuclidean", "mahalanobis")
MOST_DEFAULT_UNITS = 1600


@dataclass(eq=False, repr=False)
class MapWard(ClusterMixin, TakesGaps):
    """Units without rows are left out.

    Attributes
    ----------
    labels_ : each training row's cluster, from 0.
    som_ : the fitted map.
    units_, unit_labels_, linkage_ : its units that have rows, their clusters and their tree.
    """

    n_clusters: int = 5

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """The cluster of the nearest unit that has training rows."""
        check_is_fitted(self)
        data = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        space, codes = self.som_.space_, self.som_.codebook_[self.units_]
        with workers(self.som_.n_threads) as pool:
            return self.unit_labels_[space.match(space.rows(data), codes, pool)]

    def _validated(self, X: ArrayLike) -> Floats:
        data: Floats = validate_data(self, X, ensure_all_finite="allow-nan")
        check_scalar(self.n_clusters, "n_clusters", Integral, min_val=1, max_val=len(data))
        return data

    def _fit(self, som: Map, data: Floats, weighted: bool = True) -> Self:
        self.som_ = som.fit(data)
        self.units_ = np.flatnonzero(som.hits_)
        if len(self.units_) < self.n_clusters:
            raise ValueError(
                f"The rows fall on {len(self.units_)} of the map's {len(som.hits_)} units, too few "
                f"for {self.n_clusters} clusters. Ask for fewer clusters or, if there are more "
                "distinct rows than that, for a larger map."
            )
        self.linkage_ = map_linkage(som.space_.embed(som.codebook_), som.hits_, weighted)
        self.unit_labels_ = cut(self.linkage_, self.n_clusters)
        self.labels_ = self.unit_labels_[self.units_.searchsorted(som.labels_)]
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class GrownMapWard(MapWard):
    """On a map that finds its own size. `som` is a GSOM (the default) or a GHSOM."""

    som: Any = None

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        return self._fit(GSOM() if self.som is None else clone(self.som), self._validated(X))


@dataclass(eq=False, repr=False, kw_only=True)
class SOMWard(MapWard):
    """On a batch map of a fixed size.

    Parameters
    ----------
    rows, cols : the map's sides. By default it has about 5 sqrt(n) units, at most 1,600 but at
        least 10 for each cluster, and is twice as long as wide.
    weighted : whether a unit counts as often as it has rows, or once.
    metric : "euclidean", "sqeuclidean" or "mahalanobis", since Ward's method adds up squares.
    epochs, feature_weights, n_threads : as for `SOM`.
    """

    rows: int | None = None
    cols: int | None = None
    epochs: int = 50
    weighted: bool = True
    metric: str = "euclidean"
    feature_weights: ArrayLike | None = None
    random_state: Seed = 0
    n_threads: int | None = None

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        data = self._validated(X)
        if self.metric not in METRICS:
            raise ValueError(f"Ward's method needs one of {METRICS}, not {self.metric!r}.")
        som = SOM(*self._sides(len(data)), self.epochs, self.random_state, self.n_threads)
        som.set_params(metric=self.metric, feature_weights=self.feature_weights)
        return self._fit(som, data, self.weighted)

    def _sides(self, count: int) -> tuple[int, int]:
        units = max(min(5 * count**0.5, MOST_DEFAULT_UNITS), 10 * self.n_clusters)
        for name in ("rows", "cols"):
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, Integral, min_val=1)
        cols = self.cols or max(1, round(units / self.rows if self.rows else (units / 2) ** 0.5))
        rows = self.rows or max(1, round(units / cols))
        if min(rows * cols, count) > MAX_PAIRED_ROWS:
            raise ValueError(
                f"Ward's method joins at most {MAX_PAIRED_ROWS:,} units, and the map has "
                f"{rows * cols:,}. Use a smaller map."
            )
        return rows, cols
