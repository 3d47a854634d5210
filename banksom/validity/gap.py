"""The gap statistic (Tibshirani et al. 2001): are there any clusters, and how many?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import linkage

from banksom.arrays import Floats

MAX_ROWS = 800
REFERENCES = 20
STANDARD_ERRORS = 3
"""One cluster is compared with every other K, so chance gets many tries."""


@dataclass(frozen=True)
class Gap:
    """Each array runs from one cluster up."""

    log_w: Floats
    gap: Floats
    standard_error: Floats
    rows: int
    k: int

    def as_evidence(self) -> dict[str, Any]:
        return {
            "k": self.k,
            "ks": list(range(1, len(self.gap) + 1)),
            "values": self.gap.tolist(),
            "standard_errors": self.standard_error.tolist(),
            "log_w": self.log_w.tolist(),
            "rows": self.rows,
        }


def gap_statistic(
    rows: Floats,
    weights: Floats | None,
    largest: int,
    seed: int = 0,
    categories: Sequence[slice] = (),
) -> Gap:
    """Ward's method on the rows, against the same on uniform boxes along their principal axes.

    K is 1 unless some gap clearly exceeds that of one cluster. Otherwise it is the first K that
    does so and is within a standard error of the next gap. The paper's rule alone stops at 1
    whenever the first split happens to gain little, as it does among many distinct clusters.

    Each of `categories` is the 0/1 columns of one categorical variable. Against a box these would
    always look like clusters, so the references have them too, each shuffled by itself.
    """
    rng = np.random.default_rng(seed)
    if weights is not None and np.ptp(weights) > 0:
        rows = rows[rng.choice(len(rows), MAX_ROWS, p=weights / weights.sum())]
    elif len(rows) > MAX_ROWS:
        rows = rows[rng.choice(len(rows), MAX_ROWS, replace=False)]
    largest = min(largest, len(rows) - 1)
    numbers = np.delete(rows, [i for part in categories for i in range(part.start, part.stop)], 1)
    centred = numbers - numbers.mean(axis=0)
    sides = np.ptp(centred @ np.linalg.svd(centred, full_matrices=False).Vh.T, axis=0)

    def reference() -> Floats:
        box = rng.random((len(rows), len(sides))) * sides
        return np.hstack([box, *(rng.permutation(rows[:, part]) for part in categories)])

    expected = np.array([_log_dispersions(reference(), largest) for _ in range(REFERENCES)])
    observed = _log_dispersions(rows, largest)
    gap = expected.mean(axis=0) - observed
    error = expected.std(axis=0) * np.sqrt(1 + 1 / REFERENCES)
    error_of_gain = (expected - expected[:, :1]).std(axis=0) * np.sqrt(1 + 1 / REFERENCES)
    clear = gap - gap[0] > STANDARD_ERRORS * error_of_gain + 1e-9
    levels_off = np.append(gap[:-1] >= gap[1:] - error[1:], True)
    k = int((clear & levels_off if (clear & levels_off).any() else clear).argmax()) + 1
    return Gap(observed, gap, error, len(rows), k)


def _log_dispersions(rows: Floats, largest: int) -> Floats:
    """The log of half the within sum of squares, which is what R's clusGap reports."""
    # A merge of Ward's adds half its squared height to that sum.
    within = (linkage(rows, "ward")[:, 2] ** 2 / 2).cumsum()[::-1][:largest]
    return np.asarray(np.log(np.maximum(within, 1e-12 * within[0] + 1e-300) / 2))
