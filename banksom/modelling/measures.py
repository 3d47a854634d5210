"""The counts that the matrix and model gates judge."""

import numpy as np
import pandas as pd

from banksom.modelling.fitting import recipe_of
from banksom.modelling.model import Model
from banksom.modelling.outliers import LARGEST_SHARE_LEFT_OUT, fixed_limits
from banksom.modelling.preparation import Training, correlations
from banksom.modelling.samples import Fit
from banksom.settings import Settings


def measure_matrix(settings: Settings, fit: Fit, sampled: int, training: Training) -> pd.DataFrame:
    """A row for each column of the matrix that was cleaned from `sampled` clients."""
    matrix = training.preparation.scaled(training.features)
    is_finite = np.isfinite(matrix)
    is_capped = not fixed_limits(settings.model.outlier_limits, fit.horizon)
    allowed = int(LARGEST_SHARE_LEFT_OUT * sampled) if is_capped else sampled
    recipe = recipe_of(settings, fit)
    low, high = recipe.SCALE
    correlated = np.zeros(matrix.shape[1], int)
    if recipe.HIGHEST_CORRELATION < 1:
        is_close = np.abs(correlations(matrix.T)) > recipe.HIGHEST_CORRELATION + 1e-4
        correlated = np.tril(is_close, -1).sum(axis=1)
    return pd.DataFrame(
        {
            "place": [column.name for column in training.preparation.columns],
            "count_not_finite": (~is_finite).sum(axis=0),
            "count_unlike_first": (matrix != matrix[0]).sum(axis=0),
            "count_off_scale": ((matrix < low) | (matrix > high)).sum(axis=0),
            "count_correlated": correlated,
            "count_unaccounted": sampled - len(matrix) - training.count_outliers,
            "count_excess_outliers": max(0, training.count_outliers - allowed),
        }
    )


def measure_model(fit: Fit, training: Training, model: Model) -> pd.DataFrame:
    """A row for each segment that was asked for."""
    numbers = np.arange(1, fit.k + 1)
    arrays = (model.map.codebook, model.cut.centres)
    not_finite = sum(int((~np.isfinite(array)).sum()) for array in arrays)
    segments = np.zeros(0, int) if not_finite else model.segments_at(training.points)
    return pd.DataFrame(
        {
            "place": [f"segment {number}" for number in numbers],
            "count_clients": [int((segments == number).sum()) for number in numbers],
            "count_not_finite": not_finite,
            "count_unknown_segment": int((~np.isin(model.cut.clusters, numbers)).sum()),
            "count_off_map": len(training.points) - int(model.map.hits.sum()),
        }
    )
