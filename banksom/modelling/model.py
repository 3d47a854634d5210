"""A fitted model: all that it takes to give any client a segment."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.cluster.nearest import nearest
from banksom.modelling.preparation import Matrix, Preparation
from banksom.months import Month
from banksom.settings.model import Limits, Recipe

Segments = NDArray[np.int16]


@dataclass(frozen=True)
class Map:
    rows: int
    cols: int
    codebook: Matrix
    hits: NDArray[np.int64]
    """The training clients of each unit."""


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    month: Month
    horizon: int
    outlier_limits: dict[str, Limits]
    preparation: Preparation
    map: Map
    centres: Matrix
    centre_segments: Segments
    """A client takes the segment of the nearest centre. Segments count from 1."""

    @property
    def k(self) -> int:
        return int(self.centre_segments.max())

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys([*self.preparation.features, *self.outlier_limits]))

    def segments_at(self, points: Matrix, threads: int = 1) -> Segments:
        return self.centre_segments[nearest(points, self.centres, threads)[0]]

    def predict(self, features: pd.DataFrame, threads: int = 1) -> Segments:
        return self.segments_at(self.preparation.apply(features), threads)
