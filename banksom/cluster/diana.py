"""Divisive analysis (Macnaughton-Smith et al. 1964; Kaufman and Rousseeuw 1990, chapter 6)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from banksom.arrays import Floats
from banksom.cluster.by_distance import ByDistance
from banksom.cluster.checks import refuse_too_many, require_distinct
from banksom.cluster.kernel import kernel
from banksom.cluster.merging import structure_coefficient
from banksom.cluster.ward import cut


@dataclass(eq=False, repr=False, kw_only=True)
class DIANA(ByDistance):
    """Splits the widest cluster until every row is alone.

    A fit has `labels_`, the `divisive_coefficient_` and SciPy's `linkage_` matrix, whose heights
    are the diameters of the clusters that were split.
    """

    random_state: int | None = None  # never used: it lets DIANA stand in for KMeans

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        data = self._validated(X)
        refuse_too_many(len(data), "DIANA", "CLARA or DIANA on a SOM's codebook")
        rows = self._embedded(data)
        require_distinct(rows, self.n_clusters)
        self.linkage_ = _tree(self.distance_.between(rows, rows))
        self.divisive_coefficient_ = structure_coefficient(self.linkage_)
        self.labels_ = cut(self.linkage_, self.n_clusters)
        self._set_exemplars(rows, self.labels_)
        return self


def _tree(distances: Floats) -> Floats:
    n = len(distances)
    splits = np.empty((n - 1, 4))
    clusters = [np.arange(n)] if n > 1 else []
    for number in range(n - 1):
        members = clusters[number]
        leaves = np.zeros(len(members), np.bool_)
        splits[number, 2:] = _splinter(distances, members, leaves), len(members)
        for side, half in enumerate((members[leaves], members[~leaves])):
            splits[number, side] = half[0] if len(half) == 1 else n + len(clusters)
            if len(half) > 1:
                clusters.append(half)
    # Read upwards, a cluster must come after its halves, also where their diameters are equal.
    upwards = np.argsort(-splits[:, 2], kind="stable")[::-1]
    node = np.concatenate([np.arange(n), n + upwards.argsort()])
    splits[:, :2] = np.sort(node[splits[:, :2].astype(np.intp)], axis=1)
    return splits[upwards]


@kernel
def _splinter(distances: Floats, members: NDArray[np.intp], leaves: NDArray[np.bool_]) -> float:
    """Mark the members that form the splinter group, and return the cluster's diameter."""
    size = len(members)
    to_all, to_splinter = np.zeros(size), np.zeros(size)
    diameter, mover = 0.0, 0
    for i in range(size):
        row, total = distances[members[i]], 0.0
        for member in members:
            total += row[member]
            diameter = max(diameter, row[member])
        to_all[i] = total
        if total > to_all[mover]:
            mover = i
    if diameter == 0:  # equal rows, which would take cubic time to peel off one by one
        for i in range(size // 2):
            leaves[i] = True
        return 0.0
    for moved in range(1, size):
        leaves[mover] = True
        row, most = distances[members[mover]], 0.0
        for i in range(size):
            if not leaves[i]:
                to_splinter[i] += row[members[i]]
                pull = (to_all[i] - to_splinter[i]) / max(size - moved - 1, 1)
                pull -= to_splinter[i] / moved
                if pull > most:
                    most, mover = pull, i
        if most == 0:
            break
    return diameter
