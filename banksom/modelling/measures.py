"""The counts that the matrix, model and labels gates judge."""

import numpy as np
import pandas as pd

from banksom.modelling import stable, thesis
from banksom.modelling.features import count_clients
from banksom.modelling.fitting import Training
from banksom.modelling.labelling import labels_path
from banksom.modelling.model import Model
from banksom.modelling.outliers import LARGEST_SHARE_LEFT_OUT, fixed_limits
from banksom.modelling.preparation import correlations
from banksom.modelling.samples import Fit, sample_sizes
from banksom.run import Run


def measure_matrix(run: Run, fit: Fit, training: Training) -> pd.DataFrame:
    """A row for each column of the cleaned matrix."""
    matrix = training.preparation.scaled(training.features)
    is_finite = np.isfinite(matrix)
    sizes = sample_sizes(count_clients(run), run.settings.sampling.fractions, fit.k)
    sampled = sizes[fit.sample - 1]
    is_capped = not fixed_limits(run.settings.model.outlier_limits, fit.horizon)
    allowed = int(LARGEST_SHARE_LEFT_OUT * sampled) if is_capped else sampled
    low, high = -stable.Z_LIMIT, stable.Z_LIMIT
    correlated = np.zeros(matrix.shape[1], int)
    if run.settings.model.recipe == "thesis":
        low, high = 0, 1
        is_close = np.abs(correlations(matrix.T)) > thesis.HIGHEST_CORRELATION + 1e-4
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


def measure_labels(run: Run, k: int) -> pd.DataFrame:
    with run.connect() as database:
        database.view("clients", [run.clients])
        database.view("labels", [labels_path(run)])
        return database.frame("modelling/labels_counts", k=k)
