"""The default recipe, whose segments hold across samples, horizons and months."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.cluster import KMeans

from banksom.catalogue import FEATURES
from banksom.cluster.ward import cut, ward_linkage
from banksom.modelling.model import Map, segment_means
from banksom.modelling.preparation import Column, Matrix, Preparation, correlations, transform

Z_LIMIT = 3.0


def prepare(training: pd.DataFrame, k: int) -> tuple[Preparation, dict[str, str]]:
    columns = [
        Column(name, name, "sqrt" if FEATURES[name].unit in ("share", "flag") else "log")
        for name in training.columns
    ]
    values = transform(training, columns)
    varies = np.ptp(values, axis=1) > 0
    dropped = {c.name: "constant" for c, kept in zip(columns, varies, strict=True) if not kept}
    kept = tuple(c for c in columns if c.name not in dropped)
    scaling = Preparation(kept, values.mean(axis=1)[varies], values.std(axis=1)[varies], Z_LIMIT)
    if not kept:
        return scaling, dropped
    z = scaling.scaled(training).T
    weights = (correlations(z) ** 2).sum(axis=1) ** -0.5
    axes = np.linalg.eigh(np.atleast_2d(np.cov(z * weights[:, None])))[1][:, ::-1][:, :4]
    projection = (weights[:, None] * axes).astype(np.float32)
    return Preparation(kept, scaling.offset, scaling.scale, Z_LIMIT, projection), dropped


def map_size(points: Matrix, k: int, sample: int) -> tuple[int, int, int]:
    side = max(1, min(14, int((len(points) / 4) ** 0.5)))
    return side, side, 20


def find_centres(points: Matrix, som: Map, k: int) -> tuple[Matrix, NDArray[np.int32]]:
    start = segment_means(som.prototypes, cut(ward_linkage(som.prototypes, som.weights), k))
    centres = KMeans(k, init=start, n_init=1).fit(points).cluster_centers_
    return centres, np.arange(k, dtype=np.int32)
