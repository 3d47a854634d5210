"""Carrying segment numbers over from earlier labels, by the clients that they share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from banksom.modelling.model import Model, Segments
from banksom.records import SegmentSummary
from banksom.validity.agreement import contingency

# The halves of a segment that falls in two reach 0.5 at best, and one of them should carry on.
LEAST_JACCARD = 1 / 3


def jaccards(a: Segments, b: Segments, size: int) -> NDArray[np.float64]:
    """Between segments of `a` and of `b`, indexed by number, over the clients that have both."""
    size = max(size, int(a.max(initial=0)), int(b.max(initial=0))) + 1
    shared = contingency(a, b, (size, size))
    shared[0, :] = shared[:, 0] = 0
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return np.asarray(shared / either.clip(1))


def continuations(segments: Segments, earlier: Segments) -> dict[int, int]:
    """For each segment that carries an earlier one on, that one's number."""
    overlap = jaccards(segments, earlier, 0)
    overlap[overlap < LEAST_JACCARD] = 0
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    return {int(now): int(then) for now, then in pairs if overlap[now, then]}


def best_numbers(
    segments: Segments, earlier: Segments, current: Sequence[int], free: Sequence[int]
) -> dict[int, int]:
    """Give each `current` segment one of the `free` numbers, its earlier one where it can."""
    overlap = jaccards(segments, earlier, max(*current, *free))[np.ix_(current, free)]
    # A real match outweighs any number of faint ones.
    score = np.where(overlap >= LEAST_JACCARD, overlap, overlap / 1000)
    pairs = zip(*linear_sum_assignment(score, maximize=True), strict=True)
    return {current[row]: free[column] for row, column in pairs}


def ids_of(sample: pd.DataFrame) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(sample.index, pa.string())])


def wholes(labels: Segments, segments: list[SegmentSummary]) -> Segments:
    """The labels with each part of a split counted as the segment that it was split from."""
    numbers = np.zeros(segments[-1].segment + 1, np.int16)
    for each in segments:
        numbers[each.segment] = each.part_of or each.segment
    return numbers[labels]


def numbers_after(
    model: Model, own: Segments, earlier: Segments, standing: Model | None, sample: pd.DataFrame
) -> dict[int, int]:
    """New numbers for a fit, whose labels are `own`, after the `earlier` ones of `standing`."""
    if standing and standing.merges and {*standing.features} <= {*sample}:
        # The labels no longer tell the merged segments apart, but their model does.
        own, earlier = (m.segments_at(m.preparation.apply(sample)) for m in (model, standing))
    if not earlier.any():
        return {number: number for number in model.numbers}
    return best_numbers(own, earlier, model.numbers, model.numbers)
