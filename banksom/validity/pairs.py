"""Indices of one partition that compare distances inside clusters with those between them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

from banksom.arrays import Floats
from banksom.validity.scores import widths_from_sums


class Pairs:
    """All pairs of rows, sorted by distance once for all partitions. A pair weighs w_i * w_j."""

    def __init__(self, rows: Floats, weights: Floats) -> None:
        distances = pdist(rows)
        self.weights = weights
        self.matrix = squareform(distances)
        order = distances.argsort()
        self.first, self.second = (side[order] for side in np.triu_indices(len(rows), 1))
        self.distances = distances[order]
        self.mass = weights[self.first] * weights[self.second]
        self.tie_starts = np.flatnonzero(np.diff(self.distances, prepend=-1.0))
        self.tie_mass = np.add.reduceat(self.mass, self.tie_starts)
        self.mass_below = self.tie_mass.cumsum() - self.tie_mass
        self.total, self.sum = self.mass.sum(), self.mass @ self.distances
        deviations = self.distances - self.sum / self.total
        self.sd = np.sqrt(self.mass @ deviations**2 / (self.total - 1))

    def indices(self, labels: NDArray[Any]) -> dict[str, float]:
        small = labels.astype(np.int16)
        together = small.take(self.first) == small.take(self.second)
        if together.all() or not together.any():
            return {}
        mass = self.mass * together
        inside, sum_inside = mass.sum(), mass @ self.distances
        outside = self.total - inside
        mean_inside, mean_outside = sum_inside / inside, (self.sum - sum_inside) / outside
        shortest = self.distances[together.argmax()]
        longest = self.distances[-1 - together[::-1].argmax()]
        return {
            "Silhouette": self._silhouette(labels),
            "Dunn": self.distances[together.argmin()] / longest,
            "Cindex": (mean_inside - shortest) / (longest - shortest),
            "PtBiserial": (mean_outside - mean_inside)
            * np.sqrt(inside * outside)
            / (self.total * self.sd),
            "Gamma": self._gamma(mass, inside, outside),
        }

    def _silhouette(self, labels: NDArray[Any]) -> float:
        present, labels = np.unique(labels, return_inverse=True)
        members = (labels[:, None] == np.arange(len(present))) * self.weights[:, None]
        widths = widths_from_sums(self.matrix @ members, members.sum(axis=0), labels, self.weights)
        return float(np.average(widths, weights=self.weights))

    def _gamma(self, mass: Floats, inside: float, outside: float) -> float:
        """Baker and Hubert's: how much oftener a pair inside is the shorter than the longer."""
        tied = len(self.tie_starts) < len(mass)
        within = np.add.reduceat(mass, self.tie_starts) if tied else mass
        longer = within @ (self.mass_below - within.cumsum() + within)
        unequal = inside * outside - within @ (self.tie_mass - within)
        return float(1 - 2 * longer / unequal)
