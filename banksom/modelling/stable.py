"""The default recipe, whose segments hold across samples, horizons and months.

No step makes a yes-or-no choice that one sample could make differently from another: features
and components are weighted down, never dropped. benchmarks/stability.py measures the result.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from banksom.arrays import Floats
from banksom.catalogue import STANDARD, Catalogue, Feature
from banksom.cluster.pca import pca
from banksom.cluster.scaling import fit_scaling
from banksom.modelling.model import Cut, Map
from banksom.modelling.preparation import Column, Matrix, Preparation, correlations, transform
from banksom.modelling.refinement import discriminant_cut, kmeans_centres

KNEE = 0.3
"""The log bends at this share of a typical value, so it is the same in any currency."""
Z_LIMIT = 1.5
"""Tight, or the few users of a rare channel would draw a segment to themselves."""
SCALE = (-Z_LIMIT, Z_LIMIT)
HIGHEST_CORRELATION = 1.0
WEIGHTED_UNITS = True
COMPONENTS = 20
LONGEST_SIDE = 16
CLIENTS_A_UNIT = 4
EPOCHS = 12
MOST_CLIENTS_REFINED = 60_000


def prepare(
    training: pd.DataFrame, catalogue: Catalogue = STANDARD
) -> tuple[Preparation, dict[str, str]]:
    features = [catalogue[name] for name in training.columns if catalogue[name].is_modelled]
    columns = [_column(feature, training) for feature in features]
    values = transform(training, columns)
    varies = np.ptp(values, axis=1) > 1e-6
    dropped = {c.name: "constant" for c, kept in zip(columns, varies, strict=True) if not kept}
    offset, scale = fit_scaling(values.T, "z")
    scaling = Preparation(
        columns=tuple(column for column in columns if column.name not in dropped),
        offset=offset[varies],
        scale=scale[varies],
        clip=Z_LIMIT,
    )
    del values
    if not varies.any():
        return scaling, dropped
    emphasis = np.array([_emphasis(catalogue[column.feature]) for column in scaling.columns])
    return replace(scaling, projection=_weighted_pca(scaling.scaled(training).T, emphasis)), dropped


def _column(feature: Feature, training: pd.DataFrame) -> Column:
    name, values = feature.name, training[feature.name].to_numpy()
    # As a plain count it would show how busy a client is, and not what they buy.
    if feature.category and feature.unit == "count" and "Num_Dt_Tran" in training:
        return Column(name, name, "sqrt", per="Num_Dt_Tran")
    if feature.unit in ("share", "flag"):
        return Column(name, name, "sqrt")
    used = abs(values[values != 0]) if feature.is_own else values[values > 0]
    typical = float(np.sqrt(used).mean(dtype=np.float64)) ** 2 if len(used) else 1
    return Column(name, name, "asinh" if feature.is_own else "log", knee=KNEE * typical)


def _emphasis(feature: Feature) -> float:
    """Tastes tell most. A feature that stands alone, such as recency, would get too much weight."""
    return 1.5 if feature.category else 0.5 if feature.is_beyond_thesis else 1


def _weighted_pca(z: Matrix, emphasis: Floats) -> Matrix:
    correlation = correlations(z)
    # Seven features that say the same thing count as one.
    weights = emphasis * np.square(correlation).sum(axis=1) ** -0.5
    spread = weights * z.std(axis=1)
    variances, axes = pca(correlation * np.outer(spread, spread))
    # The first component left out is taken as noise, and every other loses that much variance.
    # So it hardly matters which of two close components falls on which side of the cut.
    noise = variances[COMPONENTS] if len(variances) > COMPONENTS else 0
    noise = np.clip(noise, 0, variances[0] / 2)
    kept = np.count_nonzero(variances[:COMPONENTS] - noise > 1e-6 * variances[0])
    axes = axes[:, :kept] * np.sqrt(1 - noise / variances[:kept])
    return np.asarray(weights[:, None] * axes, np.float32)


def map_size(points: Matrix, k: int, sample: int) -> tuple[int, int, int]:
    side = min(LONGEST_SIDE, math.isqrt(len(points) // CLIENTS_A_UNIT))
    side = max(side, math.isqrt(2 * k) + 1)
    return side, side, EPOCHS


def cut_map(points: Matrix, som: Map, k: int, seed: int) -> Cut:
    clients = points[:MOST_CLIENTS_REFINED].astype(np.float64)
    return discriminant_cut(clients, kmeans_centres(clients, som, k, seed))
