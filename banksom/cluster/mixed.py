"""A table of continuous and categorical columns, as the cluster features that TwoStep adds up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_array

from banksom.arrays import Floats
from banksom.cluster.scaling import fit_scaling

MAX_CATEGORIES = 1_000
BLOCK_CELLS = 1_000_000
MISSING = ""


@dataclass(frozen=True)
class Rows:
    numbers: Floats
    categories: list[pd.Categorical]
    count: int

    @classmethod
    def of(cls, frame: pd.DataFrame, categorical: Sequence[int]) -> Self:
        continuous = [i for i in range(frame.shape[1]) if i not in categorical]
        numbers = np.empty((len(frame), 0))
        if continuous:
            numbers = check_array(
                frame.iloc[:, continuous], dtype=np.float64, ensure_all_finite="allow-nan"
            )
        return cls(numbers, [as_categories(frame.iloc[:, i]) for i in categorical], len(frame))

    def order(self, seed: int) -> NDArray[np.intp]:
        """A shuffle that depends on what the rows hold, and not on the order they came in."""
        keys = np.full(self.count, seed, np.uint64)
        for column in (*self.numbers.T, *self.categories):
            keys = pd.util.hash_array(keys ^ pd.util.hash_array(column))
        return keys.argsort(kind="stable")


def as_categories(column: "pd.Series[Any]") -> pd.Categorical:
    """As text, so that 1 and 1.0 are one category. Missing values are a category too."""
    codes, values = pd.factorize(column)
    names = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
    distinct, merged = np.unique(np.array([*map(str, names), MISSING], object), return_inverse=True)
    return pd.Categorical.from_codes(merged[codes], pd.Index(distinct)).remove_unused_categories()


@dataclass(frozen=True)
class Coding:
    """Holds plain lists, so that it can be stored as JSON."""

    categorical: list[int]
    levels: list[list[str]]
    means: list[float]
    scales: list[float]
    lows: list[float]
    highs: list[float]

    @classmethod
    def fit(cls, rows: Rows, categorical: list[int], standardize: bool) -> Self:
        means, scales = [], []
        for column in rows.numbers.T:
            values = np.sort(column[~np.isnan(column)])  # sorted: a sum depends on its order
            mean, sd = fit_scaling(values, "z", ddof=1) if len(values) else (0.0, 1.0)
            means.append(float(mean))
            scales.append(float(sd) if standardize else 1.0)
        return cls(categorical, [[] for _ in categorical], means, scales, means, means)

    def including(self, rows: Rows) -> Self:
        """With the rows' categories and extremes. Means and scales stay as they were."""
        levels = [
            known + sorted(set(column.categories) - set(known))
            for known, column in zip(self.levels, rows.categories, strict=True)
        ]
        if (count := sum(map(len, levels))) > MAX_CATEGORIES:
            raise ValueError(
                f"The categorical columns have {count:,} categories, and the limit is "
                f"{MAX_CATEGORIES:,}. Leave out identifiers, and pool rare categories."
            )
        lows = np.fmin(self.lows, np.fmin.reduce(rows.numbers)).tolist()
        highs = np.fmax(self.highs, np.fmax.reduce(rows.numbers)).tolist()
        return replace(self, levels=levels, lows=lows, highs=highs)

    @property
    def starts(self) -> NDArray[np.intp]:
        """Where each categorical column's counts begin in a CF and, last, the CF's width."""
        return np.cumsum([1 + 2 * len(self.means), *map(len, self.levels)])

    def features(self, rows: Rows, order: NDArray[np.intp]) -> Iterator[Floats]:
        """Each row's CF, in blocks. A missing number counts as its column's mean."""
        p, starts = len(self.means), self.starts
        lookups = [
            pd.Index(levels).get_indexer(column.categories)
            for levels, column in zip(self.levels, rows.categories, strict=True)
        ]
        step = max(1, BLOCK_CELLS // starts[-1])
        for first in range(0, len(order), step):
            part = order[first : first + step]
            z = np.nan_to_num((rows.numbers[part] - self.means) / self.scales)
            block = np.zeros((len(part), starts[-1]))
            block[:, 0], block[:, 1 : 1 + p], block[:, 1 + p : 1 + 2 * p] = 1, z, z**2
            for start, lookup, column in zip(starts[:-1], lookups, rows.categories, strict=True):
                level = lookup[column.codes[part]]
                block[level >= 0, start + level[level >= 0]] = 1
            yield block

    def widened(self, features: Floats, before: Self) -> Floats:
        """CFs of an earlier coding, with counts of 0 for the categories that it did not know."""
        added = np.diff(self.starts) - np.diff(before.starts)
        return np.ascontiguousarray(np.insert(features, before.starts[1:].repeat(added), 0, axis=1))

    def log_volume(self) -> float:
        """Of the box that holds all rows, over which noise is taken to be spread evenly."""
        sides = (np.array(self.highs) - self.lows) / self.scales
        return float(np.log([*sides[sides > 0], *map(len, self.levels)]).sum())
