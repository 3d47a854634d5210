"""What the estimators ask of their input before they allocate."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_array

from banksom.arrays import Floats

MAX_PAIRED_ROWS = 15_000


def refuse_too_many(rows: int, method: str, alternative: str) -> None:
    if rows > MAX_PAIRED_ROWS:
        raise ValueError(
            f"{method} on {rows:,} rows needs {8 * rows**2 / 1e9:,.1f} GB for their distances; "
            f"the limit is {MAX_PAIRED_ROWS:,} rows. Use {alternative}, or fit a sample and "
            "predict the other rows."
        )


def row_weights(sample_weight: ArrayLike | None, X: Floats) -> Floats:
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(len(X), 1.0 if sample_weight is None else sample_weight)
    weights: Floats = check_array(sample_weight, ensure_2d=False, dtype=np.float64, copy=True)
    if weights.shape != (len(X),) or weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight needs a weight of 0 or more for each row, not all zero.")
    return weights


def first_distinct(X: NDArray[Any], count: int) -> list[int]:
    """The first rows that differ from each other, `count` at most, without sorting the table."""
    found: dict[bytes, int] = {}
    for number, row in enumerate(X):
        found.setdefault((row + 0).tobytes(), number)  # adding 0 turns -0.0 into 0.0
        if len(found) == count:
            break
    return list(found.values())


def require_distinct(X: NDArray[Any], n_clusters: Any) -> list[int]:
    """The numbers of `n_clusters` distinct rows."""
    if not isinstance(n_clusters, Integral) or int(n_clusters) < 1:
        raise ValueError(f"n_clusters must be a whole number from 1 up, not {n_clusters!r}.")
    found = first_distinct(X, int(n_clusters))
    if len(found) < int(n_clusters):
        raise ValueError(
            f"There are {len(found)} distinct rows among n_samples={len(X)}, too few for "
            f"{n_clusters} clusters. Ask for fewer clusters."
        )
    return found
