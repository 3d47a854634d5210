"""A self-organising map whose units Ward's method joins into clusters."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from banksom.cluster.map_base import Seed
from banksom.cluster.som import SOM
from banksom.cluster.threads import workers
from banksom.cluster.ward import MAX_POINTS, cut, ward_linkage

METRICS = ("euclidean", "sqeuclidean", "mahalanobis")
MOST_DEFAULT_UNITS = 1600


class SOMWard(ClusterMixin, BaseEstimator):
    """Two-level clustering (Vesanto and Alhoniemi, 2000). Units without rows are left out.

    Parameters
    ----------
    rows, cols : the map's sides. By default it has about 5 sqrt(n) units, at most 1,600 but at
        least 10 for each cluster, and is twice as long as wide.
    weighted : whether a unit counts as often as it has rows, or once.
    metric : "euclidean", "sqeuclidean" or "mahalanobis", since Ward's method adds up squares.
    epochs, feature_weights, n_threads : as for `SOM`.

    Attributes
    ----------
    labels_ : each training row's cluster, from 0.
    som_ : the fitted map.
    units_, unit_labels_, linkage_ : its units that have rows, their clusters and their tree.
    """

    def __init__(
        self,
        n_clusters: int = 5,
        *,
        rows: int | None = None,
        cols: int | None = None,
        epochs: int = 50,
        weighted: bool = True,
        metric: str = "euclidean",
        feature_weights: ArrayLike | None = None,
        random_state: Seed = 0,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.rows = rows
        self.cols = cols
        self.epochs = epochs
        self.weighted = weighted
        self.metric = metric
        self.feature_weights = feature_weights
        self.random_state = random_state
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        data = validate_data(self, X, ensure_all_finite="allow-nan")
        check_scalar(self.n_clusters, "n_clusters", Integral, min_val=1, max_val=len(data))
        if self.metric not in METRICS:
            raise ValueError(f"Ward's method needs one of {METRICS}, not {self.metric!r}.")
        rows, cols = self._sides(len(data))
        som = self.som_ = SOM(
            rows,
            cols,
            self.epochs,
            self.random_state,
            self.n_threads,
            metric=self.metric,
            feature_weights=self.feature_weights,
        ).fit(data)
        self.units_ = np.flatnonzero(som.hits_)
        if len(self.units_) < self.n_clusters:
            raise ValueError(
                f"The rows fall on {len(self.units_)} of the map's {rows * cols} units, too few "
                f"for {self.n_clusters} clusters. Ask for fewer clusters or, if there are more "
                "distinct rows than that, for a larger map."
            )
        weights = som.hits_[self.units_] if self.weighted else None
        self.linkage_ = ward_linkage(som.space_.embed(som.codebook_[self.units_]), weights)
        self.unit_labels_ = cut(self.linkage_, self.n_clusters)
        self.labels_ = self.unit_labels_[self.units_.searchsorted(som.labels_)]
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """The cluster of the nearest unit that has training rows."""
        check_is_fitted(self)
        data = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        space, codes = self.som_.space_, self.som_.codebook_[self.units_]
        with workers(self.n_threads) as pool:
            return self.unit_labels_[space.match(space.rows(data), codes, pool)]

    def _sides(self, count: int) -> tuple[int, int]:
        units = max(min(5 * count**0.5, MOST_DEFAULT_UNITS), 10 * self.n_clusters)
        for name in ("rows", "cols"):
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, Integral, min_val=1)
        cols = self.cols or max(1, round(units / self.rows if self.rows else (units / 2) ** 0.5))
        rows = self.rows or max(1, round(units / cols))
        if min(rows * cols, count) > MAX_POINTS:
            raise ValueError(
                f"Ward's method joins at most {MAX_POINTS:,} units, and the map has "
                f"{rows * cols:,}. Use a smaller map."
            )
        return rows, cols

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
