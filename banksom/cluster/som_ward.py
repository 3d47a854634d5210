"""A self-organising map whose units Ward's method joins into clusters."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from banksom.cluster.nearest import nearest
from banksom.cluster.som import SOM
from banksom.cluster.ward import cut, ward_linkage


class SOMWard(ClusterMixin, BaseEstimator):
    def __init__(
        self,
        n_clusters: int = 5,
        *,
        rows: int = 159,
        cols: int = 9,
        epochs: int = 50,
        weighted: bool = True,
        random_state: int | None = 0,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.rows = rows
        self.cols = cols
        self.epochs = epochs
        self.weighted = weighted
        self.random_state = random_state
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        data = validate_data(self, X)
        som = SOM(self.rows, self.cols, self.epochs, self.random_state, self.n_threads).fit(data)
        self.som_ = som
        self.units_ = np.flatnonzero(som.hits_)
        weights = som.hits_[self.units_] if self.weighted else None
        self.linkage_ = ward_linkage(som.codebook_[self.units_], weights)
        self.unit_labels_ = cut(self.linkage_, self.n_clusters)
        self.labels_ = self.unit_labels_[self.units_.searchsorted(som.labels_)]
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        check_is_fitted(self)
        data = validate_data(self, X, reset=False)
        return self.unit_labels_[nearest(data, self.som_.codebook_[self.units_], self.n_threads)[0]]
