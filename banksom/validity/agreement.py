"""How far two labellings of the same rows agree, from their contingency table.

The indices count pairs of rows (Hubert and Arabie 1985), so the clusters' numbers do not matter.
"""

from dataclasses import dataclass
from math import comb, sqrt
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Agreement:
    rand: float
    adjusted_rand: float
    jaccard: float
    fowlkes_mallows: float


def contingency(a: NDArray[Any], b: NDArray[Any], shape: tuple[int, int]) -> NDArray[np.int64]:
    """Count the rows with each pair of labels, which are integers from 0 to below `shape`."""
    cells = np.bincount(a.astype(np.int64) * shape[1] + b, minlength=shape[0] * shape[1])
    return cells.reshape(shape)


def agreement(a: ArrayLike, b: ArrayLike) -> Agreement:
    """Compare two labellings with labels of any kind."""
    (a_codes, a_labels), (b_codes, b_labels) = (pd.factorize(np.asarray(x)) for x in (a, b))
    return agreement_of_table(contingency(a_codes, b_codes, (len(a_labels), len(b_labels))))


def agreement_of_table(table: NDArray[np.int64]) -> Agreement:
    in_both, in_a, in_b = map(_count_pairs, (table, table.sum(axis=1), table.sum(axis=0)))
    if in_both == in_a == in_b:
        return Agreement(1.0, 1.0, 1.0, 1.0)
    pairs = comb(int(table.sum()), 2)
    by_chance = in_a * in_b / pairs
    return Agreement(
        rand=(pairs - in_a - in_b + 2 * in_both) / pairs,
        adjusted_rand=(in_both - by_chance) / ((in_a + in_b) / 2 - by_chance),
        jaccard=in_both / (in_a + in_b - in_both),
        fowlkes_mallows=in_both / sqrt(in_a * in_b) if in_both else 0.0,
    )


def _count_pairs(counts: NDArray[np.int64]) -> int:
    # In Python's integers: a product of two pair counts overflows 64 bits at 80,000 rows.
    return sum(comb(count, 2) for count in counts[counts > 1].tolist())
