"""The table's rows as points: in an order of their own, scaled, weighted and without gaps."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.impute import KNNImputer

from banksom.arrays import Floats, Indices
from banksom.cluster.distances import Distance
from banksom.cluster.mixed import Rows
from banksom.cluster.scaling import fit_scaling
from banksom.table.columns import Columns
from banksom.table.extremes import extreme_rows
from banksom.table.options import Options

DONORS = 1_000
BLOCK_CELLS = 5_000_000
ORDINARY, EXTREME, INCOMPLETE = "segmented", "outlier", "incomplete"


class Space:
    """Rows are shuffled by their content, so the first few are a sample whatever the file's order.

    `order` is each row's position in the file. Only the `ordinary` rows shape the space and the
    clusters; the others are pulled in to their range, and labelled like any new row.
    """

    def __init__(self, columns: Columns, options: Options) -> None:
        numbers = columns.numbers.to_numpy(np.float64) + 0.0
        categories = [pd.Categorical(columns.categories[name]) for name in columns.categories]
        by_content = Rows(numbers, categories, len(numbers)).order(0)
        self.order = np.random.default_rng(options.seed).permutation(by_content)
        self._columns, numbers = columns, numbers[self.order]
        self._categories = [column[self.order] for column in categories]
        self.status = _statuses(numbers, options.clean)
        self.ordinary = np.flatnonzero(self.status == ORDINARY)

        own = numbers[self.ordinary]
        self.numbers = numbers.clip(np.nanmin(own, axis=0), np.nanmax(own, axis=0))
        self._fill_gaps(*fit_scaling(own, "z", ddof=1))
        self._origin, self._unit = fit_scaling(own, options.scale, ddof=1)

        widths = [1] * numbers.shape[1] + [len(c.categories) for c in categories]
        ends = np.cumsum(widths)
        spans = [slice(end - width, end) for width, end in zip(widths, ends, strict=True)]
        self.indicators = spans[numbers.shape[1] :]
        weights = [columns.weights.get(name, 1) for name in [*columns.numbers, *columns.categories]]
        self._width = int(ends[-1])
        self.distance = Distance.fit(
            self._scaled(self.ordinary[: BLOCK_CELLS // self._width]),
            options.distance or "euclidean",
            np.repeat(weights, widths) if columns.weights else None,
        )

    def points(self, rows: Indices) -> Floats:
        """A category is a column of 0 and 1."""
        return self.distance.embed(self._scaled(rows))

    def frame(self, rows: Indices) -> pd.DataFrame:
        """In the table's own units, with the categories as they are."""
        values = [*self.numbers[rows].T, *(column[rows] for column in self._categories)]
        names = [*self._columns.numbers, *self._columns.categories]
        return pd.DataFrame(dict(zip(names, values, strict=True)))

    def blocks(self, rows: Indices) -> Iterator[Indices]:
        step = BLOCK_CELLS // self._width
        return (rows[start : start + step] for start in range(0, len(rows), step))

    def in_file_order(self, values: NDArray[np.generic]) -> NDArray[np.generic]:
        return values[self.order.argsort()]

    def _scaled(self, rows: Indices) -> Floats:
        indicators = [c.codes[rows, None] == np.arange(len(c.categories)) for c in self._categories]
        return np.hstack([(self.numbers[rows] - self._origin) / self._unit, *indicators])

    def _fill_gaps(self, mean: Floats, sd: Floats) -> None:
        """From the most similar row. A column's mean would put the row between the clusters."""
        gapped = np.flatnonzero(np.isnan(self.numbers).any(axis=1))
        if len(gapped):
            donors = (self.numbers[self.ordinary[:DONORS]] - mean) / sd
            imputer = KNNImputer(n_neighbors=1, keep_empty_features=True).fit(donors)
            with config_context(working_memory=64):
                filled = imputer.transform((self.numbers[gapped] - mean) / sd) * sd + mean
            own = self.numbers[gapped]
            self.numbers[gapped] = np.where(np.isnan(own), filled, own)


def _statuses(numbers: Floats, clean: bool) -> NDArray[np.object_]:
    status = np.full(len(numbers), ORDINARY, object)
    if clean and numbers.size:
        is_missing = np.isnan(numbers)
        is_incomplete = is_missing.mean(axis=1) > 0.5
        if is_incomplete.mean() < 0.5:
            status[is_incomplete] = INCOMPLETE
        status[extreme_rows(numbers)] = EXTREME
        if is_missing[status == ORDINARY].all(axis=0).any():  # a column that only they fill
            status[:] = ORDINARY
    return status
