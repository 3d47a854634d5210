"""Why a model puts a client in one segment and not in another.

A client takes the segment of the nearest centre. The squared distances to two centres differ by a
linear function of the prepared columns, so that margin splits exactly into a term for each column.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from banksom.arrays import Floats, Indices
from banksom.modelling.model import Model


@dataclass(frozen=True)
class Choice:
    """One client among the centres of a model, or of the split of one of its segments."""

    model: Model
    squared: Floats
    """The client's squared distance to each centre."""
    segments: Indices
    """The segment that each centre would give this client, after merges and splits."""

    @property
    def own(self) -> int:
        return int(self.squared.argmin())

    @property
    def segment(self) -> int:
        return int(self.segments[self.own])

    @property
    def runner_up(self) -> int:
        return int(np.where(self.segments == self.segment, np.inf, self.squared).argmin())

    def margin(self, rival: int) -> float:
        return float(self.squared[rival] - self.squared[self.own])

    def scaled(self, features: pd.DataFrame) -> Floats:
        return self.model.preparation.scaled(features).astype(np.float64)

    def terms(self, rival: int, difference: Floats) -> "pd.Series[float]":
        """What a `difference` in the scaled columns adds to the margin, by feature."""
        centres, preparation = self.model.cut.centres.astype(np.float64), self.model.preparation
        slopes = 2 * (centres[self.own] - centres[rival])
        for matrix in (self.model.cut.metric, preparation.projection):
            slopes = slopes if matrix is None else matrix @ slopes
        features = [column.feature for column in preparation.columns]
        return pd.Series(slopes * difference, features).groupby(level=0, sort=False).sum()


def choices(model: Model, client: pd.DataFrame) -> list[Choice]:
    """The model's choice for a frame's one row, and then the split's if that segment is split."""
    point = model.cut.transform(model.preparation.apply(client))[0].astype(np.float64)
    squared = np.square(model.cut.centres - point).sum(axis=1)
    parts = {whole: choices(split, client)[0] for whole, split in model.splits.items()}
    segments = model.merged(model.cut.clusters).astype(np.intp)
    for whole, part in parts.items():
        segments[model.cut.clusters == whole] = part.segment
    first, whole = Choice(model, squared, segments), model.cut.clusters[squared.argmin()]
    return [first, parts[whole]] if whole in parts else [first]


def closest_call(made: list[Choice]) -> Choice:
    """A split has a space of its own, so margins compare in units of each model's variance."""
    return min(made, key=lambda choice: choice.margin(choice.runner_up) / choice.model.variance)
