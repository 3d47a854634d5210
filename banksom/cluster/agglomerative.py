"""Bottom-up trees, with the seven linkages of R's `hclust`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster import hierarchy

from banksom.arrays import Floats
from banksom.cluster.by_distance import ByDistance
from banksom.cluster.checks import refuse_too_many, require_distinct, row_weights
from banksom.cluster.merging import GEOMETRIC, structure_coefficient, weighted_linkage
from banksom.cluster.ward import cut

LINKAGES = ("single", "complete", "average", "mcquitty", "centroid", "median", "ward")
COUNT_ROWS = ("average", "centroid", "ward")
"""The other linkages give the same tree however often a row is repeated."""


@dataclass(eq=False, repr=False, kw_only=True)
class Agglomerative(ByDistance):
    """A fit has `labels_`, SciPy's `linkage_` matrix and the `agglomerative_coefficient_`.

    Ward's heights are those of `ward.D2`. Centroid and median work on squared distances and
    report their roots. A `sample_weight` of w equals w copies of the row.
    """

    linkage: str = "ward"

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        if self.linkage not in LINKAGES:
            raise ValueError(f"The linkage is one of {', '.join(LINKAGES)}, not {self.linkage!r}.")
        if self.linkage in GEOMETRIC and self.metric not in ("euclidean", "mahalanobis"):
            raise ValueError(f"{self.linkage} linkage needs Euclidean or Mahalanobis distance.")
        data = self._validated(X)
        refuse_too_many(len(data), f"{self.linkage.capitalize()} linkage", "SOMWard or TwoStep")
        rows, weights = self._embedded(data), row_weights(sample_weight, data)
        counted = np.flatnonzero(weights)
        leaves = rows[counted]
        require_distinct(leaves, self.n_clusters)
        self.linkage_ = self._tree(leaves, weights[counted])
        self.agglomerative_coefficient_ = structure_coefficient(self.linkage_)
        labels = cut(self.linkage_, self.n_clusters)
        self._set_exemplars(leaves, labels)
        self.labels_ = np.empty(len(rows), np.int32)
        self.labels_[counted] = labels
        self.labels_[weights == 0] = labels[self.distance_.closest(rows[weights == 0], leaves)[0]]
        return self

    def _tree(self, rows: Floats, weights: Floats) -> Floats:
        if len(rows) == 1:
            return np.empty((0, 4))
        if self.linkage in COUNT_ROWS and (weights != 1).any():
            return weighted_linkage(self.distance_.between(rows, rows), weights, self.linkage)
        method = "weighted" if self.linkage == "mcquitty" else self.linkage
        return np.asarray(hierarchy.linkage(self.distance_.condensed(rows), method))
