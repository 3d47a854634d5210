"""A model's labels for a whole bank, faster than `Model.predict` and the same.

The nearest centre has the highest of some scores that are linear in the scaled features, so one
float32 product gives them. Where rounding could have changed the winner, `predict` decides.
"""

import numpy as np
import pandas as pd

from banksom.cluster.threads import single_threaded_blas
from banksom.modelling.model import Model, Segments

MOST_CENTRES = 32
"""Among more, as on the thesis's map, the search that skips most of them is faster."""


def predict_many(model: Model, features: pd.DataFrame) -> Segments:
    centres = model.cut.centres.astype(np.float64)
    if model.splits or len(centres) > MOST_CENTRES:
        return model.predict(features)
    slopes, intercepts = 2 * centres.T, np.square(centres).sum(axis=1)
    reach, count_terms = abs(slopes), centres.shape[1]
    for matrix in (model.cut.metric, model.preparation.projection):
        if matrix is not None:
            slopes, reach = matrix @ slopes, abs(matrix) @ reach
            count_terms += len(matrix)
    scaled = model.preparation.scaled(features).T
    with single_threaded_blas():
        scores = slopes.T.astype(np.float32) @ scaled - intercepts[:, None].astype(np.float32)
    # No term is larger than this, and each may be rounded once, here and in `predict`.
    farthest = model.preparation.clip or abs(scaled).max(initial=0)
    largest = (farthest * reach.sum(axis=0) + intercepts).max()
    margin = 2 * (count_terms + 4) * np.finfo(np.float32).eps * largest
    is_close = scores >= scores.max(axis=0) - np.float32(margin)
    segments = model.merged(model.cut.clusters[is_close.argmax(axis=0)])
    if len(doubtful := np.flatnonzero(is_close.sum(axis=0) != 1)):
        segments[doubtful] = model.predict(features.take(doubtful))
    return segments
