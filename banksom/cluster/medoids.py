"""Partitioning around medoids (Kaufman and Rousseeuw 1990, chapters 2 and 3)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from banksom.arrays import Floats, Indices
from banksom.cluster.by_distance import ByDistance
from banksom.cluster.checks import refuse_too_many, require_distinct, row_weights
from banksom.cluster.kernel import kernel

ROUNDING = 1e-12


class _Medoids(ByDistance):
    def _keep(self, data: Floats, rows: Floats, weights: Floats, medoids: Indices) -> None:
        """Number the clusters in the order of their first rows, as R does."""
        labels, distances = self.distance_.closest(rows, rows[medoids])
        labels[medoids] = np.arange(len(medoids))
        order = np.unique(labels, return_index=True)[1].argsort()
        self.medoid_indices_ = medoids[order]
        self.cluster_centers_ = data[self.medoid_indices_]
        self.labels_ = order.argsort()[labels].astype(np.int32)
        self.inertia_ = float((weights * distances).sum())
        self._set_exemplars(rows[self.medoid_indices_], np.arange(len(medoids)))


@dataclass(eq=False, repr=False, kw_only=True)
class PAM(_Medoids):
    """The rows that lie nearest to all others: BUILD picks them greedily, SWAP improves them.

    SWAP makes the original's choices, in the time of FastPAM1 (Schubert and Rousseeuw 2021).
    `max_iter=0` stops after BUILD. A fit has `medoid_indices_`, `cluster_centers_` (those rows),
    `labels_` and `inertia_`, the summed distance to the medoids.
    """

    max_iter: int = 1000
    random_state: int | None = None  # never used: it lets PAM stand in for KMeans

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        data = self._validated(X)
        refuse_too_many(len(data), "PAM", "CLARA")
        rows, weights = self._embedded(data), row_weights(sample_weight, data)
        counted = np.flatnonzero(weights)
        require_distinct(rows[counted], self.n_clusters)
        distances = self.distance_.between(rows[counted], rows[counted])
        medoids = _build(distances, weights[counted], self.n_clusters)
        self.n_iter_ = _swap(distances, weights[counted], medoids, self.max_iter)
        self._keep(data, rows, weights, counted[medoids])
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class CLARA(_Medoids):
    """PAM on several samples, each holding the best medoids so far, judged on all rows.

    The book's samples have 40 + 2k rows. The default of 400 + 2k costs milliseconds and misses
    fewer small clusters. The fitted attributes are PAM's, and index the whole table.
    """

    n_draws: int = 5
    sample_size: int | None = None
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        data = self._validated(X)
        rows, weights = self._embedded(data), row_weights(sample_weight, data)
        counted = np.flatnonzero(weights)
        best, least = counted[require_distinct(rows[counted], self.n_clusters)], np.inf
        size = min(self.sample_size or 400 + 2 * self.n_clusters, len(counted))
        refuse_too_many(size, "PAM", "a smaller sample_size")
        rng = np.random.default_rng(self.random_state)
        for _ in range(max(self.n_draws, 1)):
            sample = np.union1d(best, rng.choice(counted, size, replace=False))
            distances = self.distance_.between(rows[sample], rows[sample])
            medoids = _build(distances, weights[sample], self.n_clusters)
            _swap(distances, weights[sample], medoids, len(sample))
            cost = (weights * self.distance_.closest(rows, rows[sample[medoids]])[1]).sum()
            if cost < least:
                best, least = sample[medoids], cost
        self._keep(data, rows, weights, best)
        return self


def _build(distances: Floats, weights: Floats, k: int) -> Indices:
    medoids = np.empty(k, np.intp)
    near = np.full(len(distances), np.inf)
    for slot in range(k):
        costs = _costs_with(distances, weights, near)
        costs[medoids[:slot]] = np.inf
        # Of equals R takes the last here, and the first in SWAP.
        medoids[slot] = np.flatnonzero(costs <= costs.min() * (1 + ROUNDING))[-1]
        near = np.minimum(near, distances[medoids[slot]])
    return medoids


def _swap(distances: Floats, weights: Floats, medoids: Indices, limit: int) -> int:
    """Make the best swap until none helps. Returns the number of passes."""
    for passes in range(limit):
        medoids.sort()
        to_medoids = np.vstack([distances[medoids], np.full(len(distances), np.inf)])
        near, second = np.partition(to_medoids, 1, axis=0)[:2]
        owner = to_medoids.argmin(axis=0)
        costs = _costs_of_swaps(distances, weights, owner, near, second, len(medoids))
        costs[medoids] = np.inf
        if not costs.min() < (weights * near).sum() * (1 - ROUNDING):
            return passes + 1
        row, slot = np.argwhere(costs <= costs.min() * (1 + ROUNDING))[0]
        medoids[slot] = row
    return limit


@kernel
def _costs_with(distances: Floats, weights: Floats, near: Floats) -> Floats:
    """For each row, the total cost if it became a further medoid."""
    costs = np.empty(len(distances))
    for row in range(len(distances)):
        total = 0.0
        for other in range(len(distances)):
            total += weights[other] * min(distances[row, other], near[other])
        costs[row] = total
    return costs


@kernel
def _costs_of_swaps(
    distances: Floats, weights: Floats, owner: Indices, near: Floats, second: Floats, k: int
) -> Floats:
    """Rows by medoids: the total cost if the row took the medoid's place."""
    costs = np.zeros((len(distances), k))
    for row in range(len(distances)):
        shared = 0.0
        for other in range(len(distances)):
            if_kept = min(distances[row, other], near[other])
            if_removed = min(distances[row, other], second[other])
            shared += weights[other] * if_kept
            costs[row, owner[other]] += weights[other] * (if_removed - if_kept)
        for slot in range(k):
            costs[row, slot] += shared
    return costs
