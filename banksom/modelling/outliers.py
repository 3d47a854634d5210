"""Clients whose totals are so extreme that they are left out of training."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.catalogue import column_name
from banksom.settings.model import OUTLIER_FEATURES, Limits

FAR_FENCE = 3.0
"""Tukey's far fences, in interquartile ranges beyond the quartiles."""
LARGEST_SHARE_LEFT_OUT = 0.01


def fixed_limits(setting: dict[str, Limits], horizon: int) -> dict[str, Limits]:
    columns = {name: column_name(name, horizon) for name in OUTLIER_FEATURES}
    return {name: setting[column] for name, column in columns.items() if column in setting}


def box_plot_limits(sample: pd.DataFrame) -> dict[str, Limits]:
    """Far fences on the log scale, all widened alike where they would cut too many clients."""
    names = [name for name in OUTLIER_FEATURES if name in sample]
    logs = np.log1p(sample[names].to_numpy(np.float64).clip(0))
    low, high = np.quantile(logs, [0.25, 0.75], axis=0)
    # Below this the quartiles differ by rounding alone.
    judged = np.flatnonzero(high - low > 1e-6)
    spread = (high - low)[judged]
    beyond = np.maximum(low[judged] - logs[:, judged], logs[:, judged] - high[judged]) / spread
    reach = _reach(beyond.max(axis=1, initial=0))
    return {
        names[i]: Limits(min=_amount(low[i] - reach * width), max=_amount(high[i] + reach * width))
        for i, width in zip(judged, spread, strict=True)
    }


def _reach(beyond: NDArray[np.float64]) -> float:
    allowed = int(LARGEST_SHARE_LEFT_OUT * len(beyond))
    farthest_kept = np.sort(beyond)[-allowed - 1]
    # The margin keeps that client inside a fence that has been through exp.
    return max(FAR_FENCE, float(farthest_kept) * (1 + 1e-6))


def _amount(log_value: float) -> float:
    return float(np.expm1(min(log_value, 100)))


def is_outlier(features: pd.DataFrame, limits: dict[str, Limits]) -> NDArray[np.bool_]:
    outside = np.zeros(len(features), bool)
    for name, limit in limits.items():
        values = features[name].to_numpy(np.float64)
        if limit.min is not None:
            outside |= values < limit.min
        if limit.max is not None:
            outside |= values > limit.max
    return outside
