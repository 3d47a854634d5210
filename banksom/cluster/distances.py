"""Distances between rows, with weights for the variables and with missing values."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist, pdist

from banksom.arrays import Floats
from banksom.cluster.nearest import nearest

SCIPY_NAMES = {
    "euclidean": "euclidean",
    "sqeuclidean": "sqeuclidean",
    "manhattan": "cityblock",
    "maximum": "chebyshev",
    "mahalanobis": "euclidean",
}
BLOCK_CELLS = 500_000
WORTH_COMPILING = 50_000_000


@dataclass(frozen=True)
class Distance:
    """`embed` applies the weights or the whitening. The other methods take embedded rows.

    A pair is compared on the columns that both rows have, and a sum over them is scaled up to all
    columns, as R does. A pair that shares none is compared with the means filled in.
    """

    metric: str
    means: Floats
    factors: Floats
    """One for each column or, for Mahalanobis, a matrix."""

    @classmethod
    def fit(cls, X: Floats, metric: str, feature_weights: ArrayLike | None = None) -> Self:
        if metric not in SCIPY_NAMES:
            raise ValueError(f"The metric is one of {', '.join(SCIPY_NAMES)}, not {metric!r}.")
        means = np.nansum(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
        if metric == "mahalanobis":
            if feature_weights is not None:
                raise ValueError("Mahalanobis distance undoes weights. Give one or the other.")
            return cls(metric, means, _whitening(np.nan_to_num(X - means)))
        weights = np.ones(len(means)) if feature_weights is None else np.array(feature_weights)
        if weights.shape != means.shape or not (weights.min() >= 0 and 0 < weights.max() < np.inf):
            raise ValueError("Give each column a weight of 0 or more, and not all of them 0.")
        return cls(metric, means, weights ** (0.5 if metric.endswith("euclidean") else 1.0))

    def embed(self, X: Floats) -> Floats:
        if self.factors.ndim == 2:
            return np.nan_to_num(X - self.means) @ self.factors
        return np.ascontiguousarray((X * self.factors)[:, self.factors > 0])

    def between(self, A: Floats, B: Floats) -> Floats:
        if not (np.isnan(A).any() or np.isnan(B).any()):
            return np.asarray(cdist(A, B, SCIPY_NAMES[self.metric]))
        distances = np.empty((len(A), len(B)))
        for part in _blocks(len(A), len(B)):
            distances[part] = self._with_gaps(A[part], B)
        return distances

    def condensed(self, rows: Floats) -> Floats:
        """Each pair once, in SciPy's order."""
        if not np.isnan(rows).any():
            return np.asarray(pdist(rows, SCIPY_NAMES[self.metric]))
        tails = [self.between(rows[i : i + 1], rows[i + 1 :])[0] for i in range(len(rows))]
        return np.concatenate(tails)

    def closest(self, rows: Floats, others: Floats) -> tuple[NDArray[np.intp], Floats]:
        """For each row, the first of its nearest `others` and the distance to it."""
        index, distance = np.empty(len(rows), np.intp), np.empty(len(rows))
        slow = np.arange(len(rows))
        is_large = len(others) > 100 and len(rows) * len(others) > WORTH_COMPILING
        if is_large and self._is_euclidean() and not np.isnan(others).any():
            whole = ~np.isnan(rows).any(axis=1)
            index[whole], slow = nearest(rows[whole], others)[0], slow[~whole]
            squared = ((rows[whole] - others[index[whole]]) ** 2).sum(axis=1)
            distance[whole] = squared if self.metric == "sqeuclidean" else np.sqrt(squared)
        for part in _blocks(len(slow), len(others)):
            block = self.between(rows[slow[part]], others)
            index[slow[part]], distance[slow[part]] = block.argmin(axis=1), block.min(axis=1)
        return index, distance

    def _is_euclidean(self) -> bool:
        return SCIPY_NAMES[self.metric].endswith("euclidean")

    def _with_gaps(self, A: Floats, B: Floats) -> Floats:
        total = np.zeros((len(A), len(B)))
        for a, b in zip(A.T, B.T, strict=True):
            apart = np.fmax(abs(a[:, None] - b), 0)  # fmax turns NaN into 0
            if self.metric == "maximum":
                np.maximum(total, apart, out=total)
            else:
                total += apart**2 if self._is_euclidean() else apart
        shared = ~np.isnan(A) @ (~np.isnan(B)).T.astype(np.float64)
        if self.metric != "maximum":
            total *= A.shape[1] / np.maximum(shared, 1)
        if self.metric == "euclidean":
            total = np.sqrt(total)
        if shared.all():
            return total
        centre = self.embed(self.means[None])
        filled = self.between(np.where(np.isnan(A), centre, A), np.where(np.isnan(B), centre, B))
        return np.where(shared > 0, total, filled)


def _blocks(rows: int, columns: int) -> list[slice]:
    step = max(1, BLOCK_CELLS // max(columns, 1))
    return [slice(start, start + step) for start in range(0, rows, step)]


def _whitening(centred: Floats) -> Floats:
    """Leaves out the directions in which the rows do not vary."""
    spread = np.sqrt((centred**2).sum(axis=0) / max(len(centred) - 1, 1))
    spread[spread == 0] = 1
    standard = centred / spread
    variances, axes = np.linalg.eigh(standard.T @ standard / max(len(centred) - 1, 1))
    varies = variances > 1e-10 * variances[-1]
    if not varies.any():
        return np.eye(len(spread))
    return np.asarray(axes[:, varies] / np.sqrt(variances[varies]) / spread[:, None])
