"""What the estimators that work from any distance between rows have in common."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from banksom.arrays import Floats
from banksom.cluster.distances import Distance
from banksom.cluster.estimator import TakesGaps


@dataclass(eq=False, repr=False)
class ByDistance(ClusterMixin, TakesGaps):
    """A new row takes the label of its nearest exemplar: a medoid, or a leaf of the tree."""

    n_clusters: int = 5
    _: KW_ONLY
    metric: str = "euclidean"
    feature_weights: ArrayLike | None = None

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        check_is_fitted(self)
        rows = self.distance_.embed(self._validated(X, reset=False))
        index, _ = self.distance_.closest(rows, self._exemplars)
        return self._exemplar_labels[index].astype(np.int32)

    def _set_exemplars(self, rows: Floats, labels: NDArray[Any]) -> None:
        self._exemplars, self._exemplar_labels = rows, labels

    def _validated(self, X: ArrayLike, reset: bool = True) -> Floats:
        data: Floats = validate_data(
            self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan"
        )
        return data

    def _embedded(self, data: Floats) -> Floats:
        self.distance_ = Distance.fit(data, self.metric, self.feature_weights)
        return self.distance_.embed(data)
