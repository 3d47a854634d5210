"""Join the two nearest clusters until one is left, whatever "nearest" means."""

from collections.abc import Callable

import numpy as np

from banksom.arrays import Floats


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


def structure_coefficient(linkage: Floats) -> float:
    """The agglomerative or divisive coefficient: near 1, rows join early and clusters late."""
    is_row = linkage[:, :2] <= len(linkage)
    if not len(linkage) or not linkage[-1, 2]:
        return 0.0
    return float(1 - np.average(linkage[:, 2], weights=is_row.sum(axis=1)) / linkage[-1, 2])
