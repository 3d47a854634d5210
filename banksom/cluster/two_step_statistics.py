"""What TwoStep reads off its cluster features: how many clusters, and what sets each apart."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from banksom.arrays import Floats
from banksom.cluster.cf_tree import Layout, log_likelihood
from banksom.cluster.mixed import Coding
from banksom.cluster.profiling import chi_square, t_test

# SPSS's two constants.
SMALL_GAIN = 0.04
CLEAR_LEAD = 1.15


def moments(features: Floats, continuous: int) -> tuple[Floats, Floats]:
    """Each CF's means and variances."""
    means, squares = np.hsplit(features[:, 1 : 1 + 2 * continuous] / features[:, :1], 2)
    return means, (squares - means**2).clip(0)


def criteria(solutions: Sequence[Floats], layout: Layout) -> tuple[Floats, Floats]:
    """BIC and AIC of each solution, from one cluster up."""
    whole = solutions[0][0]
    categories = np.count_nonzero(whole[1 + 2 * layout.continuous :])
    per_cluster = 2 * layout.continuous + categories - layout.categorical
    parameters = per_cluster * np.arange(1, len(solutions) + 1)
    deviance = np.array([-2 * log_likelihood(solution, layout).sum() for solution in solutions])
    return deviance + parameters * np.log(whole[0]), deviance + 2 * parameters


def distance_ratios(linkage: Floats, count: int) -> Floats:
    """For each K from 1: how far apart its nearest clusters are, over the same for K + 1."""
    heights = np.concatenate([[np.nan], linkage[::-1, 2], [0.0]])[: count + 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(heights[:-1] / heights[1:])


def choose_count(criterion: Floats, ratios: Floats) -> int:
    """The criterion says how many clusters at most, and the largest jump in distance how many."""
    gains = -np.diff(criterion)
    if not len(gains) or gains[0] <= 0:
        return 1
    most = int(np.append(gains < SMALL_GAIN * gains[0], True).argmax()) + 1
    ranked = 1 + np.argsort(-ratios[1:most], kind="stable")[:2]
    is_clear = ratios[ranked[0]] > CLEAR_LEAD * ratios[ranked[-1]]
    return int(ranked[0] if is_clear else ranked.max()) + 1


def importance(clusters: Floats, coding: Coding, names: Sequence[Any]) -> pd.DataFrame:
    """A row for each cluster and variable: Student's t or chi-square, against all rows."""
    sizes, whole = clusters[:, 0], clusters.sum(axis=0, keepdims=True)
    means, variances = moments(clusters, len(coding.means))
    shifts = means - moments(whole, len(coding.means))[0]
    tests = []
    continuous = [name for column, name in enumerate(names) if column not in coding.categorical]
    for name, shift, variance in zip(continuous, shifts.T, variances.T, strict=True):
        # The floor keeps t finite where a cluster's rows all have the same value.
        tests.append((name, "t", *t_test(sizes, shift, variance.clip(1e-12))))
    for column, (start, end) in zip(coding.categorical, pairwise(coding.starts), strict=True):
        shares = whole[0, start:end] / sizes.sum()
        tests.append((names[column], "chi-square", *chi_square(clusters[:, start:end], shares)))
    return pd.DataFrame(
        [
            (cluster, name, test, values[cluster], p_values[cluster])
            for cluster in range(len(clusters))
            for name, test, values, p_values in tests
        ],
        columns=["cluster", "variable", "test", "statistic", "p_value"],
    )
