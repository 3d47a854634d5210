"""Silhouette, Dunn and Davies-Bouldin, exact at any size and in bounded memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from banksom.arrays import Floats

BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Separation:
    widths: Floats
    """Rousseeuw's silhouette of each row."""
    dunn: float
    """The least distance between two clusters' rows over the greatest inside one."""

    @property
    def silhouette(self) -> float:
        return float(self.widths.mean())


def separation(
    X: ArrayLike, labels: ArrayLike, between: Callable[[Floats, Floats], Floats] = cdist
) -> Separation:
    """One pass over all pairs of rows, a block at a time, so the time is quadratic."""
    rows, codes = _checked(X, labels)
    order = codes.argsort(kind="stable")
    rows, codes = rows[order], codes[order]
    sizes = np.bincount(codes)
    ends = sizes.cumsum()
    widths = np.empty(len(rows))
    nearest, widest = np.inf, 0.0
    step = max(1, BLOCK_CELLS // len(rows))
    for first, end in zip(ends - sizes, ends, strict=True):
        for start in range(first, end, step):
            part = slice(start, min(start + step, end))
            block = between(rows[part], rows)
            sums = np.add.reduceat(block, ends - sizes, axis=1)
            widths[order[part]] = widths_from_sums(sums, sizes, codes[part], 1.0)
            widest = max(widest, block[:, first:end].max())
            nearest = min(nearest, block[:, end:].min(initial=np.inf))
    return Separation(widths, float(nearest / widest) if widest else np.inf)


def widths_from_sums(
    sums: Floats, sizes: NDArray[Any], labels: NDArray[Any], own_weight: Floats | float
) -> Floats:
    """Silhouettes from each row's summed distance to each cluster. A lone row has 0."""
    own = np.arange(len(labels)), labels
    others = sizes[labels] - own_weight
    alone = others <= 1e-9 * sizes[labels]
    inside = sums[own] / np.where(alone, 1, others)
    means = sums / sizes
    means[own] = np.inf
    outside = means.min(axis=1)
    larger = np.maximum(inside, outside)
    return np.where(alone, 0.0, (outside - inside) / np.where(larger > 0, larger, 1))


def davies_bouldin(X: ArrayLike, labels: ArrayLike) -> float:
    """With the mean Euclidean distance to the centroid as a cluster's scatter."""
    from sklearn.metrics import davies_bouldin_score

    rows, codes = _checked(X, labels)
    return 0.0 if codes.max() + 1 == len(rows) else float(davies_bouldin_score(rows, codes))


def _checked(X: ArrayLike, labels: ArrayLike) -> tuple[Floats, NDArray[np.intp]]:
    rows = np.asarray(X, dtype=np.float64)
    names, codes = np.unique(np.asarray(labels), return_inverse=True)
    if rows.ndim != 2 or codes.shape != (len(rows),) or len(names) < 2:
        raise ValueError("Give a table, one label for each of its rows, and two clusters or more.")
    return rows, codes
