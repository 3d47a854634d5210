"""A figure for a group of clients with its 95% interval, and a test against the other clients."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from banksom.arrays import Floats

FALSE_ALARM = 0.01
"""The chance that a whole table claims a difference where there is none (Bonferroni)."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    p_value: float
    """1 where there is nobody to compare with."""


def share(marked: int, clients: int, all_marked: int, all_clients: int) -> Estimate:
    """With Wilson's interval and Fisher's exact test."""
    value, spread = marked / clients, stats.norm.ppf(0.975) ** 2 / clients
    middle = (value + spread / 2) / (1 + spread)
    half = (spread * (value * (1 - value) + spread / 4)) ** 0.5 / (1 + spread)
    p_value = float(exact_test(np.array(marked), clients, np.array(all_marked), all_clients))
    return Estimate(value, max(0, middle - half), min(1, middle + half), p_value)


def exact_test(marked: Floats, clients: int, all_marked: Floats, all_clients: int) -> Floats:
    """Twice the smaller tail of the hypergeometric distribution."""
    draw = all_clients, all_marked, clients
    tails = stats.hypergeom.cdf(marked, *draw), stats.hypergeom.sf(marked - 1, *draw)
    return np.asarray(np.minimum(1, 2 * np.minimum(*tails)))


def ratio(tops: Floats, bottoms: Floats, inside: np.ndarray) -> Estimate:
    """The ratio of two sums over the clients inside, by the delta method. A mean has bottoms of 1.

    With skewed amounts Welch's test errs for a group that lacks the rare large values, and the
    pooled test for a group that has them. So the larger of their p-values counts.
    """
    clients, others = int(inside.sum()), int((~inside).sum())
    value, variance = _ratio(tops[inside], bottoms[inside])
    half = float(stats.t.ppf(0.975, clients - 1)) * (variance / clients) ** 0.5
    p_value = 1.0
    if others > 1 and bottoms[~inside].sum() > 0:
        rest, rest_variance = _ratio(tops[~inside], bottoms[~inside])
        pooled = (clients * variance + others * rest_variance) / (clients + others)
        welch = variance / clients + rest_variance / others
        error = max(welch, pooled / clients + pooled / others) ** 0.5
        if not np.isclose(value, rest, rtol=1e-9, atol=0):
            t = abs(value - rest) / error if error else np.inf
            p_value = float(2 * stats.t.sf(t, min(clients, others) - 1))
    return Estimate(value, value - half, value + half, p_value)


def _ratio(tops: Floats, bottoms: Floats) -> tuple[float, float]:
    """The ratio, and the variance that one client gives it."""
    value = float(tops.sum() / bottoms.sum())
    return value, float(np.var((tops - value * bottoms) / bottoms.mean(), ddof=1))
