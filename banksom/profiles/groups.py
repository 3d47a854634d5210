"""One column at a time, split by segment, so that memory holds a few columns and never a table."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from banksom.arrays import Floats
from banksom.catalogue import FEATURES, Feature, Unit
from banksom.parallel import map_in_order
from banksom.run import Run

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
        parts = np.split(values[self._order], self._ends)
        for part in parts:
            part.sort()
        return parts


def map_features(
    run: Run,
    horizon: int,
    names: Sequence[str],
    groups: Groups,
    function: Callable[[Feature, list[Floats]], R],
) -> Iterator[R]:
    """Call `function` with each feature and its sorted values by segment."""
    metadata = pq.read_metadata(run.features(horizon))

    def visit(name: str) -> R:
        with pq.ParquetFile(run.features(horizon), metadata=metadata) as file:
            column = file.read([FEATURES[name].column(horizon)], use_threads=False).column(0)
        return function(FEATURES[name], groups.split(column.to_numpy()))

    return map_in_order(visit, names, run.settings.resources.workers(len(names)))


def on_even_scale(values: Floats, unit: Unit | str) -> Floats:
    """Logs for money, counts and ratios, or one rich client could make a segment look rich."""
    return np.log1p(values.clip(0)) if unit in SKEWED_UNITS else values


def effect_sizes(parts: Sequence[Floats], unit: Unit | str) -> Floats:
    """Each part's mean less the mean of all, in standard deviations of all."""
    even = [on_even_scale(part, unit) for part in parts]
    sizes = np.array([len(part) for part in even])
    means = np.array([part.mean() for part in even])
    centre = np.average(means, weights=sizes)
    within = np.array([part.var() for part in even])
    spread = np.sqrt(np.average(within + (means - centre) ** 2, weights=sizes))
    varies = spread > 1e-9 * abs(centre)
    return np.asarray((means - centre) / spread if varies else np.zeros(len(even)))
