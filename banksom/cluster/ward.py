"""Ward's method for points that stand for several rows each, such as a map's units."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

MAX_POINTS = 12_000


def ward_linkage(X: ArrayLike, weights: ArrayLike | None = None) -> NDArray[np.float64]:
    """Ward's (1963) tree as a SciPy linkage matrix. A weight of w equals w copies of the row.

    Heights are those of SciPy's `ward` and R's `ward.D2`. Of equally cheap merges, the one with
    the earliest rows goes first. The last column counts points, not weights, as SciPy demands.
    """
    points = np.asarray(X, dtype=np.float64)
    mass = np.ones(len(points)) if weights is None else np.array(weights, dtype=np.float64)
    _check(points, mass)
    n = len(points)
    cost = cdist(points, points)
    for i in range(n):
        cost[i] = cost[i] ** 2 * (2 * mass[i] * mass / (mass[i] + mass))
    np.fill_diagonal(cost, np.inf)
    partner, cheapest = cost.argmin(axis=1), cost.min(axis=1)
    node, size = np.arange(n), np.ones(n)
    linkage = np.empty((n - 1, 4))
    for step in range(n - 1):
        first = int(cheapest.argmin())
        a, b = sorted((first, int(partner[first])))
        size[a] += size[b]
        linkage[step] = *sorted((node[a], node[b])), np.sqrt(cost[a, b]), size[a]
        # Lance and Williams's update. The merged cluster takes a's place.
        merged = (mass[a] + mass) * cost[a] + (mass[b] + mass) * cost[b] - mass * cost[a, b]
        cost[a] = cost[:, a] = merged / (mass[a] + mass[b] + mass)
        cost[:, b] = np.inf
        mass[a] += mass[b]
        node[a] = n + step
        partner[a], partner[b], cheapest[b] = b, -1, np.inf
        # A merge is never nearer to a third cluster than its nearer half was, so only the
        # clusters that pointed at a half need a new partner.
        stale = np.flatnonzero((partner == a) | (partner == b))
        partner[stale] = cost[stale].argmin(axis=1)
        cheapest[stale] = cost[stale, partner[stale]]
    return linkage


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


def _check(points: NDArray[np.float64], mass: NDArray[np.float64]) -> None:
    if points.ndim != 2 or not len(points) or not np.isfinite(points).all():
        raise ValueError("Ward's method needs a table of finite numbers with at least one row.")
    if mass.shape != (len(points),) or not (np.isfinite(mass) & (mass > 0)).all():
        raise ValueError("Give one positive weight for each row, and drop rows that have none.")
    if len(points) > MAX_POINTS:
        raise ValueError(
            f"Ward's method on {len(points):,} points needs {8 * len(points) ** 2 / 1e9:,.1f} GB; "
            f"the limit is {MAX_POINTS:,} points. Use SOMWard, with a map of fewer units than that."
        )
