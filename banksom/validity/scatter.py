"""Indices of one partition that need only its clusters' means and scatter.

Each is computed as R's NbClust does (Charrad et al. 2014), where the original papers are cited.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

from banksom.arrays import Floats


@dataclass(frozen=True)
class Scatter:
    labels: NDArray[Any]
    sizes: Floats
    centres: Floats
    squares: Floats
    """Clusters by columns: the sum of squared deviations from the centre."""
    within: Floats
    """The pooled matrix of cross products about the centres."""

    @classmethod
    def of(cls, rows: Floats, weights: Floats, labels: NDArray[Any]) -> Self:
        members = (labels == np.arange(labels.max() + 1)[:, None]) * weights
        sizes = members.sum(axis=1)
        centres = members @ rows / sizes[:, None]
        residuals = rows - centres[labels]
        within = (residuals.T * weights) @ residuals
        return cls(labels, sizes, centres, members @ residuals**2, within)

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def trace(self) -> np.float64:
        return np.float64(self.squares.sum())

    def cross_products(self) -> Floats:
        """About the origin, as NbClust takes them. Centre the rows for the textbook's."""
        return self.within + (self.centres.T * self.sizes) @ self.centres


def calinski_harabasz(part: Scatter, whole: Scatter) -> float:
    return (whole.trace / part.trace - 1) * (len(part.labels) - part.k) / (part.k - 1)


def hartigan(part: Scatter, finer: Scatter) -> float:
    """With NbClust's factor n - k, where Hartigan has n - k - 1."""
    return (part.trace / finer.trace - 1) * (len(part.labels) - part.k)


def krzanowski_lai(coarser: Scatter, part: Scatter, finer: Scatter) -> float:
    a, b, c = (s.k ** (2 / len(s.within)) * s.trace for s in (coarser, part, finer))
    return float(abs((a - b) / (b - c)))


def cubic_clustering_criterion(part: Scatter) -> float:
    """Sarle's: how far R-squared lies above that of a uniform box cut into equal cubes."""
    n, products = len(part.labels), part.cross_products()
    sides = np.sqrt(np.linalg.eigvalsh(products / (n - 1))[::-1].clip(0))
    sides = sides[sides > 1e-7 * sides[0]]

    def cubes_along(axes: int) -> Floats:
        return np.asarray(sides / np.exp((np.log(sides[:axes]).sum() - np.log(part.k)) / axes))

    axes = min(int((cubes_along(len(sides)) >= 1).sum()), part.k - 1) or len(sides)
    cubes = cubes_along(axes)
    spread = (1 / (n + cubes[:axes])).sum() + (cubes[axes:] ** 2 / (n + cubes[axes:])).sum()
    expected_rest = spread / (cubes**2).sum() * (n - part.k) ** 2 / n * (1 + 4 / n)
    ratio = expected_rest / (part.trace / products.trace())
    return float(np.log(ratio) * np.sqrt(n * axes / 2) / (1.001 - expected_rest) ** 1.2)


def scott_symons(part: Scatter) -> float:
    return len(part.labels) * (_log_det(part.cross_products()) - _log_det(part.within))


def marriott(part: Scatter) -> float:
    return float(part.k**2 * np.exp(_log_det(part.within)))


def rubin(part: Scatter) -> float:
    return float(part.cross_products().trace() / part.trace)


def ratkowsky_lance(part: Scatter, whole: Scatter) -> float:
    varies = whole.squares[0] > 0
    between = 1 - part.squares.sum(axis=0)[varies] / whole.squares[0, varies]
    return float(np.sqrt(between.clip(0)).mean() / np.sqrt(part.k))


def davies_bouldin_rms(part: Scatter) -> float:
    """With a cluster's root mean square radius, where `scores.davies_bouldin` has the mean."""
    radius = np.sqrt(part.squares.sum(axis=1) / part.sizes)
    apart = squareform(pdist(part.centres))
    np.fill_diagonal(apart, np.inf)
    return float(((radius[:, None] + radius) / apart).max(axis=1).mean())


def sd_index(part: Scatter, whole: Scatter, finest: Scatter) -> float:
    """Halkidi's: the clusters' mean scatter plus how close their centres lie."""

    def mean_scatter(of: Scatter) -> np.float64:
        return np.float64(np.linalg.norm(of.squares / of.sizes[:, None], axis=1).mean())

    def closeness(of: Scatter) -> float:
        apart = pdist(of.centres)
        return float(apart.max() / apart.min() * (1 / squareform(apart).sum(axis=1)).sum())

    return closeness(finest) * mean_scatter(part) / mean_scatter(whole) + closeness(part)


def _log_det(matrix: Floats) -> float:
    if np.linalg.cond(matrix) > 1e12:
        return np.nan
    return float(np.linalg.slogdet(matrix).logabsdet)
