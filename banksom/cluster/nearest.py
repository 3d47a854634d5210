"""The nearest centre of each row, without a rows-by-centres matrix."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from banksom.cluster.threads import workers

CHUNK = 8192
BLOCK = 64


def nearest(
    X: ArrayLike, centres: ArrayLike, n_threads: int | None = None
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Each row's nearest centre, the first of equals, and its squared Euclidean distance."""
    rows = np.asarray(X)
    codes = np.array(centres, dtype=np.float64, order="C")
    if rows.ndim != 2 or codes.ndim != 2 or rows.shape[1] != codes.shape[1] or not len(codes):
        raise ValueError(f"Rows of shape {rows.shape} do not fit centres of shape {codes.shape}.")
    index = np.empty(len(rows), np.int32)
    squared = np.empty(len(rows), np.float32)
    origin = np.median(codes, axis=0)

    def search(start: int) -> None:
        part = slice(start, start + CHUNK)
        chunk = np.array(rows[part], dtype=np.float64, order="C")
        if not np.isfinite(chunk).all():
            raise ValueError("The rows hold missing or infinite values.")
        _search(chunk, codes, origin, index[part], squared[part])

    with workers(n_threads) as pool:
        list(pool.map(search, range(0, len(rows), CHUNK)))
    return index, squared


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _search(
    rows: NDArray[np.float64],
    codes: NDArray[np.float64],
    origin: NDArray[np.float64],
    index: NDArray[np.int32],
    squared: NDArray[np.float32],
) -> None:
    units, width = codes.shape
    right = np.zeros((width + 1, units), np.float32)
    for unit in range(units):
        for j in range(width):
            right[j, unit] = -2 * (codes[unit, j] - origin[j])
            right[width, unit] += (codes[unit, j] - origin[j]) ** 2
    left = np.ones((BLOCK, width + 1), np.float32)
    norms = np.zeros(BLOCK)
    for start in range(0, len(rows), BLOCK):
        count = min(BLOCK, len(rows) - start)
        for i in range(count):
            norms[i] = 0
            for j in range(width):
                left[i, j] = rows[start + i, j] - origin[j]
                norms[i] += (rows[start + i, j] - origin[j]) ** 2
        scores = np.dot(left, right)
        for i in range(count):
            low = scores[i, 0]
            for unit in range(units):
                low = min(low, scores[i, unit])
            reach = 2 * np.sqrt(norms[i]) + np.sqrt(max(low + norms[i], 0.0))
            limit = low + (width + 4) * 2.4e-7 * reach**2
            best = np.inf
            for unit in range(units):
                if not scores[i, unit] > limit:
                    exact = 0.0
                    for j in range(width):
                        exact += (rows[start + i, j] - codes[unit, j]) ** 2
                    if exact < best:
                        best = exact
                        index[start + i] = unit
            squared[start + i] = best
