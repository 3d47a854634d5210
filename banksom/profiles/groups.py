"""One column at a time, split by segment, so that memory holds a few columns and never a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from banksom.arrays import Floats
from banksom.catalogue import Catalogue, Feature, column_name
from banksom.catalogue.features import Unit
from banksom.cluster import profiling
from banksom.features.store import FeatureTables
from banksom.modelling.stability import read_segments
from banksom.parallel import map_in_order
from banksom.settings.resources import Resources

Labels = NDArray[np.integer[Any]]
R = TypeVar("R")

SKEWED_UNITS = ("money", "count", "ratio")


class Groups:
    """The rows of each segment, where `segments` holds a number for each row."""

    def __init__(self, segments: Labels) -> None:
        counts = np.bincount(segments)
        self.sizes = {int(number): int(counts[number]) for number in np.flatnonzero(counts)}
        self._order = np.argsort(segments, kind="stable")
        self._ends = np.cumsum(list(self.sizes.values()))[:-1]

    def split(self, values: Floats) -> list[Floats]:
        """Each segment's values in rising order, so that no sum depends on the order of rows."""
        parts = np.split(values.take(self._order), self._ends)
        for part in parts:
            part.sort()
        return parts


@dataclass(frozen=True)
class SegmentedFeatures:
    """One horizon's feature file, with the segment of each of its clients."""

    file: Path
    horizon: int
    present: list[str]
    groups: Groups
    catalogue: Catalogue

    @classmethod
    def of(cls, features: FeatureTables, horizon: int, labels: Path) -> Self:
        groups = Groups(read_segments(labels, features.client_ids()))
        return cls(
            features.files[horizon], horizon, features.present(horizon), groups, features.catalogue
        )

    @cached_property
    def _metadata(self) -> pq.FileMetaData:
        return pq.read_metadata(self.file)

    def read(self, name: str) -> Floats:
        with pq.ParquetFile(self.file, metadata=self._metadata) as file:
            table = file.read([column_name(name, self.horizon)], use_threads=False)
        return np.asarray(table.column(0).to_numpy())

    def map(
        self,
        function: Callable[[Feature, list[Floats]], R],
        names: list[str],
        resources: Resources,
        per: Floats | int | None = None,
    ) -> Iterator[R]:
        """Call `function` with each feature and its sorted values by segment, divided by `per`."""

        def visit(name: str) -> R:
            values = self.read(name) if per is None else self.read(name) / per
            return function(self.catalogue[name], self.groups.split(values))

        return map_in_order(visit, names, resources.workers(len(names)))


def on_even_scale(values: Floats, unit: Unit | str) -> Floats:
    """Logs for money, counts and ratios, or one rich client could make a segment look rich."""
    return np.copysign(np.log1p(abs(values)), values) if unit in SKEWED_UNITS else values


def effect_sizes(parts: Sequence[Floats], unit: Unit | str) -> Floats:
    """Each part's mean less the mean of all, in standard deviations of all."""
    even = [on_even_scale(part, unit) for part in parts]
    sizes = np.array([len(part) for part in even])
    means = np.array([part.mean() for part in even])
    return profiling.effect_sizes(sizes, means, np.array([part.var() for part in even]))
