"""Ward's method for points that stand for several rows each, such as a map's units."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from banksom.arrays import Floats
from banksom.cluster.checks import refuse_too_many
from banksom.cluster.merging import weighted_linkage


def ward_linkage(X: ArrayLike, weights: ArrayLike | None = None) -> Floats:
    """Ward's (1963) tree as a SciPy linkage matrix. A weight of w equals w copies of the row.

    Heights are those of SciPy's `ward` and R's `ward.D2`. Of equally cheap merges, the one with
    the earliest rows goes first. The last column counts points, not weights, as SciPy demands.
    """
    points = np.asarray(X, dtype=np.float64)
    mass = np.ones(len(points)) if weights is None else np.array(weights, dtype=np.float64)
    if points.ndim != 2 or not len(points) or not np.isfinite(points).all():
        raise ValueError("Ward's method needs a table of finite numbers with at least one row.")
    if mass.shape != (len(points),) or not (np.isfinite(mass) & (mass > 0)).all():
        raise ValueError("Give one positive weight for each row, and drop rows that have none.")
    refuse_too_many(len(points), "Ward's method", "SOMWard")
    return weighted_linkage(cdist(points, points), mass, "ward")


def map_linkage(codebook: NDArray[Any], hits: NDArray[Any], weighted: bool = True) -> Floats:
    """Ward's tree of a map's units that have rows. Each counts as often as it has rows, or once."""
    return ward_linkage(codebook[hits > 0], hits[hits > 0] if weighted else None)


def cut(linkage: ArrayLike, k: int) -> NDArray[np.int32]:
    """Exactly `k` clusters, also where heights tie, numbered from 0 in order of first row."""
    merges = np.asarray(linkage)[:, :2].astype(np.intp)
    n = len(merges) + 1
    if not 1 <= k <= n:
        raise ValueError(f"A tree of {n} points cannot be cut into {k} clusters.")
    root = np.arange(2 * n - 1)
    for step in reversed(range(n - k)):
        root[merges[step]] = root[n + step]
    _, first_row, labels = np.unique(root[:n], return_index=True, return_inverse=True)
    return first_row.argsort().argsort()[labels].astype(np.int32)
