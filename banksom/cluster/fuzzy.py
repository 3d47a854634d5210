"""Fuzzy c-means (Bezdek 1981)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist, pdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.utils.validation import check_is_fitted, validate_data

from banksom.arrays import Floats
from banksom.cluster.checks import require_distinct, row_weights

FUZZINESS_TO_TRY = (2.0, 1.5, 1.25, 1.1, 1.02)


@dataclass(eq=False, repr=False)
class FuzzyCMeans(ClusterMixin, BaseEstimator):
    """Every row belongs to every cluster in some degree. The centres start from k-means's.

    The usual exponent, 2, draws the centres onto each other when there are many columns. So
    `fuzziness="auto"` takes 2 if they stay at least half as far apart as they started, and lowers
    it until they do. A fit has `cluster_centers_`, `memberships_`, `labels_`, `fuzziness_`,
    `objective_` and Bezdek's `partition_coefficient_`, which is 1 for a crisp partition.
    """

    n_clusters: int = 5
    _: KW_ONLY
    fuzziness: float | str = "auto"
    max_iter: int = 300
    tol: float = 1e-06
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        exponents = FUZZINESS_TO_TRY if self.fuzziness == "auto" else (float(self.fuzziness),)
        if not exponents[0] > 1:
            raise ValueError(f"The fuzziness must be above 1, or 'auto', not {self.fuzziness!r}.")
        data = validate_data(self, X, dtype=np.float64)
        weights = row_weights(sample_weight, data)
        require_distinct(data[weights > 0], self.n_clusters)
        kmeans = KMeans(self.n_clusters, n_init=10, random_state=self.random_state)
        start = kmeans.fit(data, sample_weight=weights).cluster_centers_
        for exponent in exponents:
            self.fuzziness_ = exponent
            self.cluster_centers_ = self._converge(data, weights, start)
            if (pdist(self.cluster_centers_) >= pdist(start) / 2).all():
                break
        squared = cdist(data, self.cluster_centers_, "sqeuclidean")
        self.memberships_ = _memberships(squared, self.fuzziness_)
        self.labels_ = self.memberships_.argmax(axis=1).astype(np.int32)
        self.objective_ = float(
            weights @ (self.memberships_**self.fuzziness_ * squared).sum(axis=1)
        )
        crispness = (self.memberships_**2).sum(axis=1)
        self.partition_coefficient_ = float(np.average(crispness, weights=weights))
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each row's membership of each cluster. They sum to 1."""
        check_is_fitted(self)
        data = validate_data(self, X, reset=False, dtype=np.float64)
        return _memberships(cdist(data, self.cluster_centers_, "sqeuclidean"), self.fuzziness_)

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        return np.asarray(self.predict_proba(X).argmax(axis=1), dtype=np.int32)

    def _converge(self, data: Floats, weights: Floats, centres: Floats) -> Floats:
        still = self.tol * np.sqrt(data.var(axis=0).mean())
        for iteration in range(self.max_iter):
            self.n_iter_ = iteration + 1
            shares = _memberships(cdist(data, centres, "sqeuclidean"), self.fuzziness_)
            pull = shares.T**self.fuzziness_ * weights
            before, centres = centres, pull @ data / pull.sum(axis=1, keepdims=True)
            if abs(centres - before).max() <= still:
                break
        return centres


def _memberships(squared: Floats, fuzziness: float) -> Floats:
    # Relative to the nearest centre, so that no power overflows and a row on a centre has 1.
    squared = np.maximum(squared, np.finfo(np.float64).tiny)
    closeness = (squared.min(axis=1, keepdims=True) / squared) ** (1 / (fuzziness - 1))
    return np.asarray(closeness / closeness.sum(axis=1, keepdims=True))
