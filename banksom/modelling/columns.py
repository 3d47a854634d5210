"""Features as z-scores on scales where a difference means the same for every client."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from banksom.catalogue import Catalogue, Feature
from banksom.catalogue.features import TENURE
from banksom.modelling.preparation import Column, Matrix, Preparation, as_arrays, transform

KNEE = 0.2
"""The log bends at this share of a typical value, so it is the same in any currency."""


def standardise(
    training: pd.DataFrame,
    catalogue: Catalogue,
    horizon: int,
    clip: float,
    without: Collection[str] = (),
) -> tuple[Preparation, dict[str, str]]:
    """Only constant features go: pruning would keep other features in each sample."""
    names = [name for name in training.columns if name not in without]
    features = [catalogue[name] for name in names if catalogue[name].is_modelled]
    raw = as_arrays(training)
    columns = [_column(feature, raw) for feature in features]
    if TENURE in training:
        columns = [_by_tenure(column, catalogue[column.feature], horizon) for column in columns]
    values = transform(training, columns)
    varies = np.ptp(values, axis=1) > 1e-6
    dropped = {c.name: "constant" for c, kept in zip(columns, varies, strict=True) if not kept}
    # A row at a time, whose deviations stay in the processor's cache.
    offset, scale = values.mean(axis=1), np.array([row.std() for row in values], np.float32)
    kept = tuple(column for column in columns if column.name not in dropped)
    return Preparation(kept, offset[varies], scale[varies], clip), dropped


def _column(feature: Feature, training: Mapping[str, Matrix]) -> Column:
    name, values = feature.name, training[feature.name]
    # As a plain count it would show how busy a client is, and not what they buy.
    if feature.category and feature.unit == "count" and "Num_Dt_Tran" in training:
        return Column(name, name, "sqrt", per="Num_Dt_Tran")
    if feature.unit in ("share", "flag"):
        return Column(name, name, "sqrt")
    used = abs(values[values != 0]) if feature.is_own else values[values > 0]
    typical = float(np.sqrt(used).mean(dtype=np.float64)) ** 2 if len(used) else 1
    return Column(name, name, "asinh" if feature.is_own else "log", knee=KNEE * typical)


def _by_tenure(column: Column, feature: Feature, horizon: int) -> Column:
    """The months before a client joined are no behaviour of theirs."""
    if column.per or not feature.counts_months:
        return column
    return replace(column, window=horizon, ceiling=1 if feature.unit == "share" else None)
