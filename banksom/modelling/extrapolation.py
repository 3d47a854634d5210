"""The segment that a whole window would give, from its last few months.

Totals grow with the window, and rare habits are missed in a short one. A ridge regression learns
from established clients how far their few months lie from their whole window, in the cut's space.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from banksom.arrays import Floats
from banksom.cluster.nearest import nearest
from banksom.cluster.threads import single_threaded_blas
from banksom.modelling.model import Model, Segments
from banksom.modelling.preparation import Matrix, project

RIDGE = 100
"""On columns of unit variance. It counts as so many clients who need no correction but a shift."""


@dataclass(frozen=True)
class _Regression:
    middle: Floats
    slopes: Floats
    shift: Floats
    held_out: Floats
    """The point of each client that it was fitted to, as if that client had been left out."""

    @classmethod
    def fit(cls, model: Model, short: pd.DataFrame, whole: pd.DataFrame) -> Self:
        scaled = model.preparation.scaled(short).astype(np.float64)
        target = _points(model, whole).astype(np.float64)
        errors = target - _points(model, short)
        # A column that hardly varies in a short window must not be blown up.
        middle, spread = scaled.mean(axis=0), scaled.std(axis=0).clip(0.01)
        z, shift = (scaled - middle) / spread, errors.mean(axis=0)
        with single_threaded_blas():
            solution = np.linalg.solve(z.T @ z + RIDGE * np.eye(z.shape[1]), z.T)
            slopes = solution @ (errors - shift)
            residuals = errors - shift - z @ slopes
        leverage = 1 / len(z) + (z * solution.T).sum(axis=1, keepdims=True)
        return cls(middle, slopes / spread[:, None], shift, target - residuals / (1 - leverage))

    def points(self, model: Model, short: pd.DataFrame) -> Floats:
        centred = model.preparation.scaled(short) - self.middle
        return _points(model, short) + self.shift + project(centred, self.slopes.astype(np.float32))


class Extrapolation:
    """For windows of one length. `short` and `whole` are the same established clients' features."""

    def __init__(self, model: Model, short: pd.DataFrame, whole: pd.DataFrame) -> None:
        self._model, self._whole = model, whole
        levels = [model, *model.splits.values()] if len(whole) > 1 else []
        self._fitted = {id(each): _Regression.fit(each, short, whole) for each in levels}

    def predict(self, short: pd.DataFrame) -> Segments:
        if not self._fitted:
            return self._model.predict(short)
        return _segments(self._model, lambda each: self._fitted[id(each)].points(each, short))

    def agreement(self) -> float:
        """The share of the established clients that it gets right, each left out of the fit."""
        found = _segments(self._model, lambda each: self._fitted[id(each)].held_out)
        return float(np.mean(found == self._model.predict(self._whole)))


def _points(model: Model, features: pd.DataFrame) -> Matrix:
    return model.cut.transform(model.preparation.apply(features))


def _segments(model: Model, points_in: Callable[[Model], Floats]) -> Segments:
    wholes = model.cut.clusters[nearest(points_in(model), model.cut.centres, 1)[0]]
    segments = model.merged(wholes)
    for whole, split in model.splits.items():
        segments = np.where(wholes == whole, _segments(split, points_in), segments)
    return segments
