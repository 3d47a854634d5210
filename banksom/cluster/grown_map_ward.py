"""Clusters from a map that finds its own size."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from banksom.cluster.agglomerative import Agglomerative
from banksom.cluster.gsom import GSOM


class GrownMapWard(ClusterMixin, BaseEstimator):
    """Ward's method, weighted by hits, on the units of `som`: a GSOM (the default) or a GHSOM.

    The fitted attributes are those of `SOMWard`.
    """

    def __init__(self, n_clusters: int = 5, *, som: Any = None) -> None:
        self.n_clusters = n_clusters
        self.som = som

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        data = validate_data(self, X, dtype=np.float64)
        som = self.som_ = (GSOM() if self.som is None else clone(self.som)).fit(data)
        self.units_ = np.flatnonzero(som.hits_)
        if len(self.units_) < self.n_clusters:
            raise ValueError(
                f"The map grew {len(self.units_)} units for n_samples={len(data)}, too few for "
                f"{self.n_clusters} clusters. Ask for fewer clusters, or use another method."
            )
        self._ward = Agglomerative(self.n_clusters).fit(
            som.space_.embed(som.codebook_[self.units_]), sample_weight=som.hits_[self.units_]
        )
        self.linkage_, self.unit_labels_ = self._ward.linkage_, self._ward.labels_
        self.labels_ = self.unit_labels_[self.units_.searchsorted(som.labels_)]
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """The cluster of the nearest unit that has training rows."""
        check_is_fitted(self)
        data = validate_data(self, X, reset=False, dtype=np.float64)
        return self._ward.predict(self.som_.space_.embed(data))
