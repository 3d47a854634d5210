"""The nearest centre of each row, without a rows-by-centres matrix.

Float32 products rank the centres for a block of rows. Where rounding could have changed a row's
winner, float64 differences decide. So the answer is that of a brute-force float64 search, whatever
the processor, the threads or the other rows.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from banksom.cluster.kernel import kernel
from banksom.cluster.threads import workers

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Indices = NDArray[np.int32]

CHUNK = 8192
BLOCK = 128
LANES = 4
FAR = 1e30


def nearest(
    X: ArrayLike, centres: ArrayLike, n_threads: int | None = None
) -> tuple[Indices, Singles]:
    """Each row's nearest centre, the first of equals, and its squared Euclidean distance."""
    rows = np.asarray(X)
    codes = np.array(centres, dtype=np.float64, order="C")
    if rows.ndim != 2 or codes.ndim != 2 or rows.shape[1] != codes.shape[1] or not len(codes):
        raise ValueError(f"Rows of shape {rows.shape} do not fit centres of shape {codes.shape}.")
    if not np.isfinite(codes).all():
        raise ValueError("The centres hold missing or infinite values.")
    index = np.empty(len(rows), np.int32)
    squared = np.empty(len(rows), np.float32)
    origin = np.median(codes, axis=0)
    shifted = codes - origin
    scale = 1 / (np.linalg.norm(shifted, axis=1).max() or 1.0)
    shifted *= scale
    operand = np.zeros((len(codes) + -len(codes) % LANES, codes.shape[1] + 1), np.float32)
    operand[:, -1] = FAR
    operand[: len(codes)] = np.column_stack([-2 * shifted, (shifted**2).sum(axis=1)])
    innermost = float(np.sqrt(operand[:, -1].min()))

    def search(start: int) -> None:
        part = slice(start, start + CHUNK)
        chunk = np.require(rows[part], np.float64, ["C", "W"])
        if not np.isfinite(chunk).all():
            raise ValueError("The rows hold missing or infinite values.")
        _search(chunk, codes, operand, origin, scale, innermost, index[part], squared[part])

    with workers(n_threads) as pool:
        list(pool.map(search, range(0, len(rows), CHUNK)))
    return index, squared


@kernel
def _search(
    rows: Floats,
    codes: Floats,
    operand: Singles,
    origin: Floats,
    scale: float,
    innermost: float,
    index: Indices,
    squared: Singles,
) -> None:
    units, width = codes.shape
    block = np.ones((BLOCK, width + 1), np.float32)
    scores = np.empty((len(operand), BLOCK), np.float32)
    low, second = np.empty(BLOCK, np.float32), np.empty(BLOCK, np.float32)
    best = np.empty(BLOCK, np.int32)
    for start in range(0, len(rows), BLOCK):
        count = min(BLOCK, len(rows) - start)
        for i in range(count):
            for j in range(width):
                block[i, j] = (rows[start + i, j] - origin[j]) * scale
        np.dot(operand, block.T, scores)
        _two_lowest(scores, low, second, best)
        for i in range(count):
            row = rows[start + i]
            norm = np.sqrt(_squared(row, origin)) * scale
            reach = min(1.0, 2 * norm + innermost)
            error = (width + 4) * (2.4e-7 * reach * (reach + 2 * norm) + 1e-15 * norm**2 + 1e-36)
            limit = low[i] + error if norm < FAR else np.inf
            if second[i] > limit:
                index[start + i], squared[start + i] = best[i], _squared(row, codes[best[i]])
                continue
            least = np.inf
            for unit in range(units - 1, -1, -1):
                if not scores[unit, i] > limit:
                    exact = _squared(row, codes[unit])
                    if exact <= least:
                        least, index[start + i] = exact, unit
            squared[start + i] = least


@kernel
def _two_lowest(scores: Singles, low: Singles, second: Singles, best: Indices) -> None:
    """Of each column. Written without branches, and `LANES` rows at a time, so as to vectorise."""
    for i in range(len(low)):
        low[i], second[i], best[i] = np.inf, np.inf, 0
    for first in range(0, len(scores), LANES):
        for i in range(scores.shape[1]):
            one, two, at = low[i], second[i], np.int32(0)
            for lane in range(LANES):
                score = scores[first + lane, i]
                loser = score if score > one else one
                two = loser if loser < two else two
                at = np.int32(first + lane) if score < one else at
                one = score if score < one else one
            low[i], second[i], best[i] = one, two, max(at, best[i])


@kernel
def _squared(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += (a[j] - b[j]) ** 2
    return total
