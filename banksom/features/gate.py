"""What the features gate judges: a row for each feature, counting the clients that break a rule."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from banksom.catalogue import CHANNELS, FEATURES

UPPER_BOUNDS = {"share": 1, "flag": 1, "days": 30}
TOLERANCE = 1e-9


def measure(
    columns: Mapping[str, pa.ChunkedArray], horizon: int, eligible_clients: int
) -> pd.DataFrame:
    values = {name: column.to_numpy() for name, column in columns.items()}
    unbalanced = _unbalanced_clients(values) if "Other_Perc" in values else {}
    return pd.DataFrame(
        {
            "place": FEATURES[name].column(horizon),
            "clients": len(column),
            "eligible_clients": eligible_clients,
            "not_finite": np.count_nonzero(~np.isfinite(column)),
            "negative": np.count_nonzero(column < 0),
            "too_large": np.count_nonzero(column > UPPER_BOUNDS.get(FEATURES[name].unit, np.inf)),
            "unbalanced": unbalanced.get(name, 0),
        }
        for name, column in values.items()
    )


def _unbalanced_clients(values: Mapping[str, NDArray[np.float64]]) -> dict[str, int]:
    """The accounting identities, each under the feature that closes it."""

    def over_channels(pattern: str) -> NDArray[np.float64]:
        return np.asarray(sum(values[pattern.format(channel)] for channel in CHANNELS))

    debits = values["Val_Dt_Tran"]
    holds = {
        "Val_Other": np.isclose(over_channels("Val_{}") + values["Val_Other"], debits, TOLERANCE),
        "Other_Perc": np.isclose(
            over_channels("{}_Perc") + values["Other_Perc"], debits > 0, TOLERANCE
        ),
        "Num_Dt_Tran": over_channels("Num_{}") <= values["Num_Dt_Tran"],
    }
    return {name: int(np.count_nonzero(~is_true)) for name, is_true in holds.items()}
