"""k-means started from Ward's clusters."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.utils.validation import check_is_fitted, validate_data

from banksom.cluster.agglomerative import Agglomerative
from banksom.cluster.checks import require_distinct, row_weights


@dataclass(eq=False, repr=False)
class WardKMeans(ClusterMixin, BaseEstimator):
    """Ward's method on at most `sample_size` rows gives the centres that k-means refines on all.

    A fit has `labels_`, `cluster_centers_`, `inertia_` and the sample's `linkage_`.
    """

    n_clusters: int = 5
    _: KW_ONLY
    sample_size: int = 5000
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        data = validate_data(self, X, dtype=np.float64)
        weights = row_weights(sample_weight, data)
        sample = np.flatnonzero(weights)
        distinct = sample[require_distinct(data[sample], self.n_clusters)]
        if len(sample) > self.sample_size:
            rng = np.random.default_rng(self.random_state)
            sample = np.union1d(distinct, rng.choice(sample, self.sample_size, replace=False))
        ward = Agglomerative(self.n_clusters).fit(data[sample], sample_weight=weights[sample])
        members = (ward.labels_ == np.arange(self.n_clusters)[:, None]) * weights[sample]
        start = members @ data[sample] / members.sum(axis=1, keepdims=True)
        self._kmeans = KMeans(self.n_clusters, init=start, n_init=1, tol=0, random_state=0)
        self._kmeans.fit(data, sample_weight=weights)
        self.linkage_ = ward.linkage_
        self.labels_ = self._kmeans.labels_
        self.cluster_centers_ = self._kmeans.cluster_centers_
        self.inertia_ = self._kmeans.inertia_
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        check_is_fitted(self)
        data = validate_data(self, X, reset=False, dtype=np.float64)
        return np.asarray(self._kmeans.predict(data))
