"""The fitted steps that take a client's features into the space where segments are found."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.catalogue import Catalogue
from banksom.catalogue.features import TENURE
from banksom.cluster.threads import single_threaded_blas
from banksom.settings.model import Limits

BLOCK = 2048

Matrix = NDArray[np.float32]
Transform = Literal["none", "log", "sqrt", "flag", "asinh"]

_TRANSFORMS: dict[Transform, np.ufunc] = {
    "none": np.positive,
    "log": np.log1p,
    "sqrt": np.sqrt,
    "flag": np.sign,
    "asinh": np.arcsinh,  # a log that also takes negative values
}


@dataclass(frozen=True)
class Column:
    name: str
    feature: str
    transform: Transform
    knee: float = 1
    """The value is divided by this before its transform."""
    per: str | None = None
    """And by this other feature, a count that is taken as at least 1."""
    window: int | None = None
    """The value of a client who has fewer months than this is scaled up to so many."""
    ceiling: float | None = None
    """But no further than this."""


def as_arrays(features: pd.DataFrame) -> dict[str, Matrix]:
    """pandas takes longer to hand over each column by itself than NumPy to transform it."""
    numbers = features.select_dtypes("number")
    return dict(zip(numbers.columns, numbers.to_numpy().T, strict=True))


def transform(features: pd.DataFrame, columns: Sequence[Column]) -> Matrix:
    """A row for each column, with negatives clipped to 0 first unless it is an asinh."""
    values = np.empty((len(columns), len(features)), np.float32)
    raw = as_arrays(features)

    @cache
    def months_made_up(window: int) -> Matrix:
        return np.asarray(window / raw[TENURE].astype(np.float32).clip(1, window))

    for row, column in zip(values, columns, strict=True):
        lowest = -np.inf if column.transform == "asinh" else 0
        np.maximum(raw[column.feature], lowest, out=row)
        if column.window:
            row *= months_made_up(column.window)
        if column.ceiling:
            np.minimum(row, column.ceiling, out=row)
        row /= column.knee
        if column.per:
            row /= raw[column.per].astype(np.float32).clip(1)
        _TRANSFORMS[column.transform](row, out=row)
    return values


@dataclass(frozen=True)
class Preparation:
    columns: tuple[Column, ...]
    offset: Matrix
    scale: Matrix
    clip: float | None = None
    projection: Matrix | None = None

    @property
    def behaviours(self) -> list[str]:
        names = [column.feature for column in self.columns] + [c.per for c in self.columns if c.per]
        return list(dict.fromkeys(names))

    @property
    def features(self) -> list[str]:
        return self.behaviours + [TENURE] * any(column.window for column in self.columns)

    def scaled(self, features: pd.DataFrame) -> Matrix:
        """The cleaned matrix, clients x columns."""
        values = transform(features, self.columns)
        values -= self.offset[:, None]
        values /= self.scale[:, None]
        if self.clip is not None:
            values.clip(-self.clip, self.clip, out=values)
        return values.T

    def apply(self, features: pd.DataFrame) -> Matrix:
        """The clients as points in the map's space."""
        scaled = self.scaled(features)
        if self.projection is None:
            return np.ascontiguousarray(scaled)
        return project(scaled, self.projection)


@dataclass(frozen=True)
class Training:
    """A cleaned sample."""

    features: pd.DataFrame
    catalogue: Catalogue
    count_outliers: int
    outlier_limits: dict[str, Limits]
    preparation: Preparation
    dropped: dict[str, str]
    points: Matrix


def project(rows: NDArray[np.floating], matrix: Matrix) -> Matrix:
    """BLAS adds up in an order that depends on a row's position; 64 bits leave no trace of it."""
    product = np.empty((len(rows), matrix.shape[1]), np.float32)
    wide = matrix.astype(np.float64)
    with single_threaded_blas():
        for start in range(0, len(rows), BLOCK):
            product[start : start + BLOCK] = rows[start : start + BLOCK].astype(np.float64) @ wide
    return product


def correlations(values: Matrix) -> NDArray[np.float64]:
    """Between the rows of `values`. Rounded, so that the order of a sum cannot break a tie."""
    centred = values - values.mean(axis=1, keepdims=True, dtype=np.float64)
    with single_threaded_blas():
        products = centred @ centred.T
    spread = np.sqrt(products.diagonal())
    return np.asarray(products / np.outer(spread, spread)).round(9)
