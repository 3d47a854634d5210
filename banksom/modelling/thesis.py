"""The recipe of Enslin (2018), sections 5.5 to 6.5."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.catalogue import Catalogue, Feature
from banksom.cluster.scaling import fit_scaling
from banksom.cluster.ward import cut, map_linkage
from banksom.modelling.model import Cut, Map
from banksom.modelling.preparation import (
    Column,
    Matrix,
    Preparation,
    Training,
    correlations,
    transform,
)

FLAGS = {
    **{f"Flag_{channel}": f"Num_{channel}" for channel in ("CNP", "Branch", "SO", "INET")},
    **{f"Flag_{event}": event for event in ("InsufFunds", "DO_InsufFunds", "DO_Dispute")},
}
SCALE = (0.0, 1.0)
WEIGHTED_UNITS = False
MOST_ZEROS = 0.75
HIGHEST_CORRELATION = 0.7
CLIENTS_A_UNIT = 120
UNITS_A_SEGMENT = 10
EPOCHS = (50, 75, 100)


def candidate_columns(features: list[Feature]) -> list[Column]:
    names = [feature.name for feature in features]
    return [
        *(_column(each) for each in features if each.is_modelled and not each.is_beyond_thesis),
        *(Column(flag, source, "flag") for flag, source in FLAGS.items() if source in names),
    ]


def _column(feature: Feature) -> Column:
    if feature.unit in ("share", "flag"):
        return Column(feature.name, feature.name, "none")
    return Column(feature.name, feature.name, "asinh" if feature.is_own else "log")


def prepare(
    training: pd.DataFrame, catalogue: Catalogue, horizon: int
) -> tuple[Preparation, dict[str, str]]:
    columns = candidate_columns([catalogue[name] for name in training.columns])
    values = transform(training, columns)
    dropped = _constant_or_sparse(columns, values, catalogue)
    dense = [i for i, column in enumerate(columns) if column.name not in dropped]
    dropped |= _correlated([columns[i].name for i in dense], correlations(values[dense]))
    kept = [i for i in dense if columns[i].name not in dropped]
    offset, scale = fit_scaling(values.T, "minmax")
    return Preparation(tuple(columns[i] for i in kept), offset[kept], scale[kept]), dropped


def _constant_or_sparse(
    columns: list[Column], values: Matrix, catalogue: Catalogue
) -> dict[str, str]:
    zeros = dict(zip((c.name for c in columns), (values == 0).mean(axis=1), strict=True))
    dropped = {}
    for column, is_constant in zip(columns, np.ptp(values, axis=1) == 0, strict=True):
        channel = catalogue[column.feature].channel
        if is_constant:
            dropped[column.name] = "constant"
        elif column.transform == "flag":
            continue
        elif channel and zeros.get(f"Num_{channel}", 0) > MOST_ZEROS:
            dropped[column.name] = f"sparse channel: {zeros[f'Num_{channel}']:.0%} never use it"
        elif zeros[column.name] > MOST_ZEROS:
            dropped[column.name] = f"sparse: {zeros[column.name]:.0%} zeros"
    return dropped


def _correlated(names: list[str], signed: NDArray[np.float64]) -> dict[str, str]:
    """Take the closest pair first. Of two members that tie, the later one goes."""
    strength = np.abs(signed)
    np.fill_diagonal(strength, 0)
    dropped = {}
    while strength.max(initial=0) > HIGHEST_CORRELATION:
        stays, goes = divmod(int(strength.argmax()), len(names))
        if math.fsum(strength[stays]) > math.fsum(strength[goes]):
            stays, goes = goes, stays
        dropped[names[goes]] = f"correlated with {names[stays]}: r = {signed[stays, goes]:.2f}"
        strength[goes, :] = strength[:, goes] = 0
    return dropped


def count_units(clients: int, k: int) -> int:
    return max(round(clients / CLIENTS_A_UNIT), min(UNITS_A_SEGMENT * k, clients // 2), 1)


def grid_shape(points: Matrix, units: int) -> tuple[int, int]:
    """Rows and columns in the ratio of the first two eigenvalues, which are uncentred."""
    wide = points.astype(np.float64)
    eigenvalues = np.linalg.eigvalsh(wide.T @ wide)[::-1].clip(0)
    flatness = eigenvalues[1] / eigenvalues[0] if len(eigenvalues) > 1 else 0
    cols = max(1, round(math.sqrt(units * flatness)))
    rows = math.ceil(units / cols)
    leaves_two_clients_a_unit = 2 * rows * cols <= len(points)
    return rows if leaves_two_clients_a_unit else units // cols, cols


def map_size(points: Matrix, k: int, sample: int) -> tuple[int, int, int]:
    return *grid_shape(points, count_units(len(points), k)), EPOCHS[min(sample, len(EPOCHS)) - 1]


def cuts(training: Training, som: Map, most: int, seed: int) -> Callable[[int], Cut]:
    tree = map_linkage(som.codebook, som.hits, WEIGHTED_UNITS)
    return lambda k: Cut(som.prototypes, cut(tree, k))
