"""Join the two nearest clusters until one is left, whatever "nearest" means."""

from collections.abc import Callable

import numpy as np

from banksom.arrays import Floats

GEOMETRIC = ("centroid", "median", "ward")
"""The linkages that work on squared distances."""


def merge_all(distances: Floats, join: Callable[[int, int], Floats]) -> Floats:
    """A SciPy linkage matrix. `distances` is square, and is overwritten.

    `join(a, b)` merges cluster b into a, and returns its new distance to every cluster.
    """
    n = len(distances)
    np.fill_diagonal(distances, np.inf)
    partner, least = distances.argmin(axis=1), distances.min(axis=1)
    node, size, alive = np.arange(n), np.ones(n), np.ones(n, bool)
    linkage = np.empty((n - 1, 4))
    for step in range(n - 1):
        first = int(least.argmin())
        a, b = sorted((first, int(partner[first])))
        size[a] += size[b]
        linkage[step] = *sorted((node[a], node[b])), distances[a, b], size[a]
        node[a], alive[b] = n + step, False
        merged = np.where(alive, join(a, b), np.inf)
        merged[a] = np.inf
        distances[a] = distances[:, a] = merged
        distances[:, b] = least[b] = np.inf
        partner[a] = b
        stale = np.flatnonzero(alive & ((partner == a) | (partner == b) | (merged < least)))
        partner[stale] = distances[stale].argmin(axis=1)
        least[stale] = distances[stale, partner[stale]]
    return linkage


def weighted_linkage(cost: Floats, mass: Floats, linkage: str) -> Floats:
    """Average, centroid or Ward linkage by Lance and Williams's updates, as SciPy takes no weights.

    `cost` starts as the square matrix of distances. It and `mass` are overwritten.
    """
    if linkage in GEOMETRIC:
        cost **= 2
    if linkage == "ward":
        for row, own in zip(cost, mass, strict=True):
            row *= 2 * own * mass / (own + mass)

    def join(a: int, b: int) -> Floats:
        both = mass[a] + mass[b]
        if linkage == "ward":
            merged = (mass[a] + mass) * cost[a] + (mass[b] + mass) * cost[b] - mass * cost[a, b]
            merged /= both + mass
        else:
            merged = (mass[a] * cost[a] + mass[b] * cost[b]) / both
        if linkage == "centroid":
            merged -= mass[a] * mass[b] * cost[a, b] / both**2
        mass[a] = both
        return np.asarray(merged.clip(0))

    tree = merge_all(cost, join)
    if linkage in GEOMETRIC:
        tree[:, 2] **= 0.5
    return tree


def structure_coefficient(linkage: Floats) -> float:
    """The agglomerative or divisive coefficient: near 1, rows join early and clusters late."""
    is_row = linkage[:, :2] <= len(linkage)
    if not len(linkage) or not linkage[-1, 2]:
        return 0.0
    return float(1 - np.average(linkage[:, 2], weights=is_row.sum(axis=1)) / linkage[-1, 2])
