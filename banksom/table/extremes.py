"""The few rows that lie so far out that they would distort a scaling or take a cluster."""

import numpy as np
from numpy.typing import NDArray

from banksom.arrays import Floats

TAILS = (0.05, 0.02, 0.01, 0.002)
SPANS = 2
"""A column's fences lie this many times its central span outside it: 8 sd if it is normal."""
RADII = 2.5


def extreme_rows(numbers: Floats) -> NDArray[np.bool_]:
    """Rows beyond a column's fences, or far from the centre in all columns together.

    More than a few such rows are a group or a long tail. The fences then move out, by counting a
    smaller tail as outside the centre, until only a few rows are left beyond them.
    """
    few = max(0.015 * len(numbers), min(20, 0.05 * len(numbers)))
    if not numbers.size or few < 1:
        return np.zeros(len(numbers), bool)
    lows = np.nanquantile(numbers, TAILS, axis=0, method="higher")
    highs = np.nanquantile(numbers, 1 - np.array(TAILS), axis=0, method="lower")
    for level, tail in enumerate(TAILS):
        # A column whose centre is a single value is judged by the first span that has a length.
        spans = highs[level:] - lows[level:]
        first = level + (spans > 0).argmax(axis=0), np.arange(numbers.shape[1])
        low, high = lows[first], highs[first]
        reach = np.where(high > low, SPANS * (high - low), np.inf)
        is_beyond = (numbers < low - reach) | (numbers > high + reach)
        radius = _radius(np.where(is_beyond, np.nan, numbers), has_fences=high > low)
        limit = RADII * np.quantile(radius, 1 - tail, method="lower")
        is_extreme: NDArray[np.bool_] = is_beyond.any(axis=1) | (radius > (limit or np.inf))
        if is_extreme.sum() <= few:
            return is_extreme
    return np.zeros(len(numbers), bool)


def _radius(numbers: Floats, has_fences: NDArray[np.bool_]) -> Floats:
    squares = np.zeros(len(numbers))
    for column in numbers.T[has_fences]:
        squares += np.nan_to_num((column - np.nanmean(column)) / np.nanstd(column)) ** 2
    return np.sqrt(squares)
