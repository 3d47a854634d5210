"""What the estimators that work from any distance between rows have in common."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from banksom.arrays import Floats
from banksom.cluster.distances import Distance


class ByDistance(ClusterMixin, BaseEstimator):
    """A new row takes the label of its nearest exemplar: a medoid, or a leaf of the tree."""

    metric: str
    feature_weights: ArrayLike | None
    _exemplars: Floats
    _exemplar_labels: NDArray[Any]

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        check_is_fitted(self)
        rows = self.distance_.embed(self._validated(X, reset=False))
        index, _ = self.distance_.closest(rows, self._exemplars)
        return self._exemplar_labels[index].astype(np.int32)

    def _validated(self, X: ArrayLike, reset: bool = True) -> Floats:
        data: Floats = validate_data(
            self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan"
        )
        return data

    def _embedded(self, data: Floats) -> Floats:
        self.distance_ = Distance.fit(data, self.metric, self.feature_weights)
        return self.distance_.embed(data)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
