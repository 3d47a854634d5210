"""A fitted model: all that it takes to give any client a segment."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.modelling.preparation import Matrix, Preparation, project
from banksom.months import Month
from banksom.settings.model import Limits, RecipeName

Segments = NDArray[np.int16]
"""Segment numbers count from 1; 0 stands for none."""

SOFTNESS = 2
"""Widens the memberships. At the segments' own variance most clients round to 1, and cannot be
ranked."""


@dataclass(frozen=True)
class Map:
    rows: int
    cols: int
    codebook: Matrix
    hits: NDArray[np.int64]
    """The training clients of each unit."""
    topology: str = "hexagonal"

    @property
    def prototypes(self) -> Matrix:
        """The units that have clients."""
        return self.codebook[self.hits > 0]

    @property
    def weights(self) -> NDArray[np.int64]:
        return self.hits[self.hits > 0]


@dataclass(frozen=True)
class MixtureQuality:
    log_likelihood: float
    breadth: float
    """The least share, of the difference between two segments, that lies beyond one topic."""


@dataclass(frozen=True)
class Cut:
    """A division of the map's space: a point takes the cluster of the nearest centre."""

    centres: Matrix
    clusters: NDArray[Any]
    metric: Matrix | None = None
    """Takes a point into the centres' space, if that is not the map's."""
    quality: MixtureQuality | None = None
    """If the cut comes from a mixture. It is not stored."""

    def transform(self, points: NDArray[Any]) -> Matrix:
        return points if self.metric is None else project(points, self.metric)

    def clusters_at(self, points: NDArray[Any], threads: int = 1) -> NDArray[Any]:
        from banksom.cluster.nearest import nearest  # `explain` cannot wait for numba to load

        return self.clusters[nearest(self.transform(points), self.centres, threads)[0]]


@dataclass(frozen=True)
class Baseline:
    """The sample that a published model was fitted to, as later months are compared with it."""

    edges: Matrix
    """The deciles of each of the model's features."""
    counts: NDArray[np.int64]
    """The clients between those edges."""
    sizes: NDArray[np.int64]
    means: Matrix
    """Each segment's mean point."""
    distance: NDArray[np.float64]
    """The clients' mean distance to the nearest of those."""


@dataclass(frozen=True)
class Model:
    recipe: RecipeName
    month: Month
    horizon: int
    settings: dict[str, Any]
    """The other settings that shaped it, by their names in banksom.toml."""
    outlier_limits: dict[str, Limits]
    preparation: Preparation
    map: Map
    cut: Cut
    """Its clusters are segment numbers."""
    variance: float
    """Of the training clients about their segment's mean, along one axis of the cut."""
    chosen_recipe: RecipeName | None = None
    """The one that fitted it, if `recipe` left a choice."""
    baseline: Baseline | None = None
    splits: dict[int, "Model"] = field(default_factory=dict)
    """For a segment that is split, the model that gives its clients the number of their part."""
    merges: dict[int, int] = field(default_factory=dict)
    """For a segment that is merged into another, that one's number."""

    @property
    def numbers(self) -> list[int]:
        """The segments before any is split or merged."""
        return sorted(set(self.cut.clusters.tolist()))

    @property
    def part_of(self) -> dict[int, int]:
        return {part: parent for parent, split in self.splits.items() for part in split.numbers}

    @property
    def segments(self) -> list[int]:
        """The numbers that clients get. A merge leaves a gap."""
        return sorted({*self.numbers, *self.part_of} - self.merges.keys())

    @property
    def k(self) -> int:
        return len(self.segments)

    @property
    def features(self) -> list[str]:
        of_splits = (name for split in self.splits.values() for name in split.features)
        return list(dict.fromkeys([*self.preparation.features, *self.outlier_limits, *of_splits]))

    def renumbered(self, numbers: dict[int, int]) -> Self:
        renamed = [numbers[old] for old in self.cut.clusters.tolist()]
        return replace(self, cut=replace(self.cut, clusters=np.array(renamed, np.int16)))

    def merged(self, segments: Segments) -> Segments:
        joined = segments.copy()
        for number, into in self.merges.items():
            joined[segments == number] = into
        return joined

    def segments_at(self, points: Matrix, threads: int = 1) -> Segments:
        """The segments, before any is split or merged, of points in the map's space."""
        return self.cut.clusters_at(points, threads)

    def predict(self, features: pd.DataFrame, threads: int = 1) -> Segments:
        if self.splits:
            return self.assign(features, threads)[0]
        return self.merged(self.segments_at(self.preparation.apply(features), threads))

    def assign(self, features: pd.DataFrame, threads: int = 1) -> tuple[Segments, Matrix]:
        """Each client's segment, and its soft membership of that segment."""
        points = self.preparation.apply(features)
        parents = self.segments_at(points, threads)
        segments, confidence = self.merged(parents), self._membership(points, threads)
        for parent, split in self.splits.items():
            inside = parents == parent
            segments[inside], within = split.assign(features[inside], threads)
            confidence[inside] *= within
        return segments, confidence

    def _membership(self, points: Matrix, threads: int) -> Matrix:
        """As in a mixture of round Gaussians, with each segment's at its nearest centre."""
        from scipy.spatial.distance import cdist
        from scipy.special import softmax

        from banksom.cluster.nearest import nearest

        points, centres = self.cut.transform(points), self.cut.centres
        if len(centres) == len(self.numbers):
            squared = cdist(points, centres, "sqeuclidean")
        else:
            groups = (centres[self.cut.clusters == number] for number in self.numbers)
            squared = np.column_stack([nearest(points, group, threads)[1] for group in groups])
        memberships = softmax(-squared / (2 * SOFTNESS * self.variance), axis=1)
        if self.merges:  # a merged segment has the memberships of all that it holds
            is_ordered = len(centres) > len(self.numbers)
            owners = self.merged(np.array(self.numbers) if is_ordered else self.cut.clusters)
            is_own = owners == owners[memberships.argmax(axis=1), None]
            return np.asarray(memberships.sum(axis=1, where=is_own), np.float32)
        return np.asarray(memberships.max(axis=1), np.float32)


def segment_means(points: Matrix, segments: NDArray[Any]) -> Matrix:
    """In the order of the segments' numbers."""
    means = [points[segments == s].mean(axis=0, dtype=np.float64) for s in np.unique(segments)]
    return np.array(means, np.float32)
