"""The segment that a whole window would give, from its last few months.

Totals grow with the window, and rare habits are missed in a short one. A ridge regression learns
from established clients how far their few months lie from their whole window, in the cut's space.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from banksom.arrays import Floats, Indices
from banksom.cluster.nearest import nearest
from banksom.cluster.threads import single_threaded_blas
from banksom.modelling.model import Model, Segments
from banksom.modelling.preparation import Matrix, project

RIDGE = 100
"""On columns of unit variance. It counts as so many clients who need no correction but a shift."""


class Length(NamedTuple):
    """The rows that hold the windows of one length."""

    joiners: Indices
    established: Indices


def extrapolate(
    model: Model, features: pd.DataFrame, lengths: Sequence[Length], whole: Indices
) -> Segments:
    """Each row's segment. An established client's is found as if the fit had left them out.

    `whole` are the rows of the established clients' whole windows, in their order in each length.
    """
    scaled = model.preparation.scaled(features)
    points = model.cut.transform(model.preparation.apply(features)).copy()
    target = points[whole].astype(np.float64)
    for joiners, established in lengths if len(whole) > 1 else ():
        errors = target - points[established]
        correction, misses = _regress(scaled[established], errors, scaled[joiners])
        points[joiners] += correction
        points[established] = target - misses
    wholes = model.cut.clusters[nearest(points, model.cut.centres, 1)[0]]
    segments = model.merged(wholes)
    for number, split in model.splits.items():
        parts = extrapolate(split, features, lengths, whole)
        segments = np.where(wholes == number, parts, segments)
    return segments


def _regress(known: Matrix, values: Floats, others: Matrix) -> tuple[Floats, Floats]:
    """The predictions for `others`, and the leave-one-out residuals of `known`."""
    middle, shift = known.mean(axis=0, dtype=np.float64), values.mean(axis=0)
    # A column that hardly varies in a short window must not be blown up.
    spread = known.std(axis=0, dtype=np.float64).clip(0.01)
    z = (known - middle) / spread
    with single_threaded_blas():
        solution = z @ np.linalg.inv(z.T @ z + RIDGE * np.eye(z.shape[1]))
        slopes = solution.T @ (values - shift)
        residuals = values - shift - z @ slopes
    leverage = 1 / len(z) + (z * solution).sum(axis=1, keepdims=True)
    predictions = shift + project((others - middle) / spread, slopes.astype(np.float32))
    return predictions, residuals / (1 - leverage)
