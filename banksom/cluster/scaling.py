"""Putting columns on one scale. Not scikit-learn's scalers, which have no sample deviation."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Scaling = Literal["z", "minmax", "none"]


def fit_scaling(X: NDArray[Any], kind: Scaling, ddof: int = 0) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each column's offset and scale, without its gaps. A constant column has a scale of 1."""
    low, high = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
    if kind == "none":
        return np.zeros_like(low), np.ones_like(low)
    offset, scale = low, high - low
    if kind == "z":
        mean, sd = (np.nanmean, np.nanstd) if np.isnan(X).any() else (np.mean, np.std)
        offset, scale = mean(X, axis=0), sd(X, axis=0, ddof=min(ddof, len(X) - 1))
    return offset, np.where((high > low) & (scale > 0), scale, 1)
