"""How each cluster differs from all rows in one column, as in SPSS TwoStep's importance plots.

Arguments and results have an entry for each cluster.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc, stdtr

from banksom.arrays import Floats


def effect_sizes(sizes: NDArray[Any], means: Floats, variances: Floats, ddof: int = 0) -> Floats:
    """Each mean less the mean of all rows, in standard deviations of all rows."""
    centre = np.average(means, weights=sizes)
    squares = sizes @ (variances + (means - centre) ** 2)
    spread = np.sqrt(squares / max(sizes.sum() - ddof, 1))
    return np.asarray((means - centre) / spread if spread > 1e-9 * abs(centre) else 0 * means)


def t_test(
    sizes: ArrayLike, shifts: ArrayLike, variances: ArrayLike, decimals: int | None = None
) -> tuple[Floats, Floats]:
    """Student's t of a mean that lies `shifts` from that of all rows, and its p-value."""
    freedom = np.maximum(np.subtract(sizes, 1), 1)
    t = np.asarray(shifts / np.sqrt(variances / freedom))
    t = t if decimals is None else t.round(decimals)
    return t, 2 * stdtr(freedom, -abs(t))


def chi_square(counts: NDArray[Any], shares: Floats) -> tuple[Floats, Floats]:
    """Of the counts of categories, along the last axis, against their `shares` of all rows."""
    counts, shares = counts[..., shares > 0], shares[shares > 0]
    expected = counts.sum(axis=-1, keepdims=True) * shares
    statistic = ((counts - expected) ** 2 / expected).sum(axis=-1)
    return statistic, chdtrc(max(len(shares) - 1, 1), statistic)
