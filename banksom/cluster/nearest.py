"""The nearest centre of each row, without a rows-by-centres matrix.

A centre's score for a row is their squared distance less the row's squared length. Float32
products score one tile of centres at a time, for the rows that the triangle inequality does not
rule out. Where rounding could have changed a row's winner, float64 differences decide. So the
answer is that of a brute-force float64 search, whatever the processor, threads or other rows.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from banksom.arrays import Floats
from banksom.cluster.kernel import kernel
from banksom.cluster.threads import workers
from banksom.cluster.tiles import FAR, LANES, Singles, Tiles, arrange
from banksom.jit import jit

Indices = NDArray[np.int32]
Rows = NDArray[np.uint32]  # unsigned, which spares numba its test for negative indices

CHUNK = 8192
BLOCK = 256
CROWDED = 0.55  # if the rows need this share of the tiles, one product with all centres is faster
ROUNDING = 2.4e-7  # four times float32's relative rounding error


def nearest(
    X: ArrayLike, centres: ArrayLike, n_threads: int | None = None
) -> tuple[Indices, Singles]:
    """Each row's nearest centre, the first of equals, and its squared Euclidean distance."""
    rows = np.asarray(X)
    codes = np.array(centres, dtype=np.float64, order="C")
    if rows.ndim != 2 or codes.ndim != 2 or rows.shape[1] != codes.shape[1] or not len(codes):
        raise ValueError(f"Rows of shape {rows.shape} do not fit centres of shape {codes.shape}.")
    index = np.empty(len(rows), np.int32)
    squared = np.empty(len(rows), np.float32)

    def label(part: slice) -> None:
        chunk = np.require(rows[part], np.float64, ["C", "W"])
        if not np.isfinite(chunk).all():
            raise ValueError("The rows hold missing or infinite values.")
        index[part] = search(chunk, codes, tiles)
        _measure(chunk, codes, index[part], squared[part])

    with workers(n_threads) as pool:
        tiles, parts = arrange(codes), chunks(len(rows))
        # For one chunk, starting a thread takes longer than the search.
        list((pool.map if len(parts) > 1 else map)(label, parts))
    return index, squared


def chunks(count: int) -> list[slice]:
    """Even shares of `count` rows, each small enough for the processor's cache."""
    edges = np.linspace(0, count, -(-count // CHUNK) + 1).astype(int)
    return [slice(start, stop) for start, stop in pairwise(edges)]


def search(rows: Floats, codes: Floats, tiles: Tiles) -> Indices:
    """`nearest` in one thread, for a chunk of finite rows and `tiles = arrange(codes)`."""
    count = len(rows)
    points = np.empty((count, len(tiles.axes) + 1), np.float32)
    squares, margin = np.empty(count, np.float32), np.empty(count, np.float32)
    _project(rows, tiles, points, squares, margin)
    floors = tiles.anchors @ points.T
    ceiling = floors.min(axis=0) + margin
    _lower_to_floors(floors, squares, tiles.radii, (points.shape[1] + 4) * ROUNDING)
    if (floors[:, :BLOCK] <= ceiling[:BLOCK]).mean() > CROWDED:
        tiles = tiles._replace(starts=tiles.starts[[0, -1]])
        floors = floors.min(axis=0, keepdims=True)
    low, second = np.full((2, count), np.inf, np.float32)
    best = np.zeros(count, np.int32)
    everyone = np.arange(count, dtype=np.uint32)
    _rank(points, tiles, everyone, margin, floors, ceiling, low, second, best)
    doubtful = everyone[second <= ceiling]
    for start in range(0, len(doubtful), 4 * BLOCK):
        some = doubtful[start : start + 4 * BLOCK]
        _decide_exactly(rows, codes, points, tiles, some, floors, ceiling, best)
    return best


# Its sums only feed bounds, so they may add up in whichever order is fastest.
@jit(nogil=True, fastmath={"reassoc"})
def _project(
    rows: Floats, tiles: Tiles, points: Singles, squares: Singles, margin: Singles
) -> None:
    """Put the rows on the axes. Two scores within a row's margin may be in the wrong order."""
    rank, width = tiles.axes.shape
    origin, scale = tiles.origin, tiles.scale
    shifted, lengths = np.zeros((BLOCK, width)), np.empty(BLOCK)
    turned = np.empty((BLOCK, rank)) if rank < width else shifted
    for start in range(0, len(rows), BLOCK):
        count = min(BLOCK, len(rows) - start)
        for i in range(count):
            total = 0.0
            for j in range(width):
                value = (rows[np.uint64(start + i), j] - origin[j]) * scale
                shifted[i, j] = value
                total += value * value
            lengths[i] = total
        if rank < width:
            np.dot(shifted, tiles.axes.T, turned)
        for i in range(count):
            row = np.uint64(start + i)
            total = 0.0
            fits = lengths[i] < FAR
            for j in range(rank):
                value = turned[i, j] if fits else 0.0
                points[row, j] = value
                total += value * value
            points[row, rank], squares[row] = 1, total
            length = np.sqrt(lengths[i])
            reach = min(1.0, 2 * length + tiles.innermost)  # the winner's length, at most
            products = (rank + 4) * ROUNDING * reach * (reach + 2 * np.sqrt(total))
            flattening = tiles.off_axes * (4 * length + tiles.off_axes)
            doubles = (width + 4) * (1e-14 * (length + reach) ** 2 + 1e-36)
            margin[row] = products + flattening + doubles if fits else np.inf


@kernel
def _lower_to_floors(scores: Singles, squares: Singles, radii: Singles, rounding: float) -> None:
    """Turn each anchor's score into one that no centre of its tile can beat."""
    zero, less, more = np.float32(0), np.float32(1 - 8 * rounding), np.float32(1 + rounding)
    for tile in range(len(radii)):
        radius = radii[tile] * more
        for i in range(len(squares)):
            squared = scores[tile, i] + squares[i] * less
            gap = np.sqrt(squared if squared > zero else zero) * less - radius
            scores[tile, i] = (gap * gap if gap > zero else zero) - squares[i] * more


@kernel
def _rank(
    points: Singles,
    tiles: Tiles,
    rows: Rows,
    margin: Singles,
    floors: Singles,
    ceiling: Singles,
    low: Singles,
    second: Singles,
    best: Indices,
) -> None:
    """Find each row's two lowest scores. The floors of the tiles visited become their lowest."""
    chosen = np.empty(len(rows), np.uint32)
    one, two, at = (
        np.empty(BLOCK, np.float32),
        np.empty(BLOCK, np.float32),
        np.empty(BLOCK, np.int32),
    )
    for tile in range(len(floors)):
        first, floor = tiles.starts[tile], floors[tile]
        operands = tiles.operands[first : tiles.starts[tile + 1]]
        count = _choose(rows, floor, ceiling, chosen)
        for start in range(0, count, BLOCK):
            block = chosen[start : min(count, start + BLOCK)]
            _two_lowest(_scores(operands, points, block), one, two, at)
            for i in range(len(block)):
                row, score = block[i], one[i]
                before, centre = low[row], tiles.centres[np.uint64(first + at[i])]
                best[row] += (centre - best[row]) * (score < before)
                second[row] = min(second[row], two[i], max(score, before))
                low[row] = min(score, before)
                ceiling[row] = min(ceiling[row], score + margin[row])
                floor[row] = score


@kernel
def _decide_exactly(
    data: Floats,
    codes: Floats,
    points: Singles,
    tiles: Tiles,
    rows: Rows,
    floors: Singles,
    ceiling: Singles,
    best: Indices,
) -> None:
    """Measure the distance from these rows to each centre that scores under their ceiling."""
    chosen = np.empty(len(rows), np.uint32)
    least = np.full(len(data), np.inf)
    for tile in range(len(floors)):
        first = tiles.starts[tile]
        operands = tiles.operands[first : tiles.starts[tile + 1]]
        count = _choose(rows, floors[tile], ceiling, chosen)
        if count == 0:
            continue
        scores = _scores(operands, points, chosen[:count])
        for i in range(count):
            row = chosen[i]
            limit = ceiling[row]
            for member in range(len(operands)):
                if scores[member, i] <= limit:
                    centre = tiles.centres[first + member]
                    exact = _squared(data[row], codes[centre])
                    if exact < least[row] or (exact == least[row] and centre < best[row]):
                        least[row], best[row] = exact, centre


@kernel
def _measure(rows: Floats, codes: Floats, index: Indices, squared: Singles) -> None:
    for i in range(len(rows)):
        squared[i] = _squared(rows[i], codes[index[i]])


@kernel
def _squared(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += (a[j] - b[j]) * (a[j] - b[j])
    return total


@kernel
def _choose(rows: Rows, floor: Singles, ceiling: Singles, chosen: Rows) -> int:
    """List the rows whose winner may be in this tile, and count them."""
    count = 0
    for row in rows:
        chosen[np.uint64(count)] = row
        count += floor[row] <= ceiling[row]
    return count


@kernel
def _scores(operands: Singles, points: Singles, rows: Rows) -> Singles:
    """Centres x rows."""
    block = np.empty((len(rows), points.shape[1]), np.float32)
    for i in range(len(rows)):
        row = rows[i]
        for j in range(points.shape[1]):
            block[i, j] = points[row, j]
    scores = np.empty((len(operands), len(rows)), np.float32)
    np.dot(operands, block.T, scores)
    return scores


@kernel
def _two_lowest(scores: Singles, low: Singles, second: Singles, best: Indices) -> None:
    """Of each column. Written without branches, and `LANES` rows at a time, so as to vectorise."""
    for i in range(scores.shape[1]):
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
