"""Bottom-up trees, with the seven linkages of R's `hclust`."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster import hierarchy

from banksom.arrays import Floats
from banksom.cluster.by_distance import ByDistance
from banksom.cluster.checks import refuse_too_many, require_distinct, row_weights
from banksom.cluster.merging import merge_all, structure_coefficient
from banksom.cluster.ward import cut

LINKAGES = ("single", "complete", "average", "mcquitty", "centroid", "median", "ward")
GEOMETRIC = ("centroid", "median", "ward")
COUNT_ROWS = ("average", "centroid", "ward")
"""The other linkages give the same tree however often a row is repeated."""


class Agglomerative(ByDistance):
    """A fit has `labels_`, SciPy's `linkage_` matrix and the `agglomerative_coefficient_`.

    Ward's heights are those of `ward.D2`. Centroid and median work on squared distances and
    report their roots. A `sample_weight` of w equals w copies of the row.
    """

    def __init__(
        self,
        n_clusters: int = 5,
        *,
        linkage: str = "ward",
        metric: str = "euclidean",
        feature_weights: ArrayLike | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.metric = metric
        self.feature_weights = feature_weights

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        if self.linkage not in LINKAGES:
            raise ValueError(f"The linkage is one of {', '.join(LINKAGES)}, not {self.linkage!r}.")
        if self.linkage in GEOMETRIC and self.metric not in ("euclidean", "mahalanobis"):
            raise ValueError(f"{self.linkage} linkage needs Euclidean or Mahalanobis distance.")
        data = self._validated(X)
        refuse_too_many(len(data), f"{self.linkage.capitalize()} linkage", "SOMWard or TwoStep")
        rows, weights = self._embedded(data), row_weights(sample_weight, data)
        counted = np.flatnonzero(weights)
        self._exemplars = rows[counted]
        require_distinct(self._exemplars, self.n_clusters)
        self.linkage_ = self._tree(self._exemplars, weights[counted])
        self.agglomerative_coefficient_ = structure_coefficient(self.linkage_)
        self._exemplar_labels = cut(self.linkage_, self.n_clusters)
        self.labels_ = np.empty(len(rows), np.int32)
        self.labels_[counted] = self._exemplar_labels
        nearest_leaf, _ = self.distance_.closest(rows[weights == 0], self._exemplars)
        self.labels_[weights == 0] = self._exemplar_labels[nearest_leaf]
        return self

    def _tree(self, rows: Floats, weights: Floats) -> Floats:
        if len(rows) == 1:
            return np.empty((0, 4))
        if self.linkage in COUNT_ROWS and (weights != 1).any():
            return _weighted_tree(self.distance_.between(rows, rows), weights, self.linkage)
        method = "weighted" if self.linkage == "mcquitty" else self.linkage
        return np.asarray(hierarchy.linkage(self.distance_.condensed(rows), method))


def _weighted_tree(cost: Floats, mass: Floats, linkage: str) -> Floats:
    """Lance and Williams's updates, as SciPy takes no weights."""
    if linkage in GEOMETRIC:
        cost **= 2
    if linkage == "ward":
        for row, own in zip(cost, mass, strict=True):
            row *= 2 * own * mass / (own + mass)

    def join(a: int, b: int) -> Floats:
        both = mass[a] + mass[b]
        if linkage == "ward":
            merged = (mass[a] + mass) * cost[a] + (mass[b] + mass) * cost[b] - mass * cost[a, b]
            merged /= both + mass
        else:
            merged = (mass[a] * cost[a] + mass[b] * cost[b]) / both
        if linkage == "centroid":
            merged -= mass[a] * mass[b] * cost[a, b] / both**2
        mass[a] = both
        return np.asarray(merged.clip(0))

    tree = merge_all(cost, join)
    if linkage in GEOMETRIC:
        tree[:, 2] **= 0.5
    return tree
