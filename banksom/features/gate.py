"""What the features gate judges: a row for each feature, counting the clients that break a rule."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from banksom.arrays import Floats
from banksom.catalogue import Catalogue, Feature, column_name

TOLERANCE = 1e-9


def measure(
    catalogue: Catalogue,
    values: Mapping[str, Floats],
    names: list[str],
    horizon: int,
    eligible_clients: int,
) -> pd.DataFrame:
    """Of the features in `names`. `values` also has the excluded ones, which the sums need."""
    unbalanced = _unbalanced_clients(values, [*catalogue.channels])
    return pd.DataFrame(
        {
            "place": column_name(name, horizon),
            "clients": len(column := values[name]),
            "eligible_clients": eligible_clients,
            "not_finite": np.count_nonzero(~np.isfinite(column)),
            "negative": 0 if catalogue[name].is_own else np.count_nonzero(column < 0),
            "too_large": np.count_nonzero(column > _upper_bound(catalogue[name])),
            "unbalanced": unbalanced.get(name, 0),
        }
        for name in names
    )


def _upper_bound(feature: Feature) -> float:
    if feature.unit in ("share", "flag"):
        return 1
    return 30 if feature.name.startswith("AVG_TTSB") else np.inf


def _unbalanced_clients(values: Mapping[str, Floats], channels: list[str]) -> dict[str, int]:
    """The accounting identities, each under the feature that closes it."""

    def over_channels(pattern: str) -> Floats:
        return np.asarray(sum(values[pattern.format(channel)] for channel in channels))

    debits = values["Val_Dt_Tran"]
    holds = {
        "Val_Other": np.isclose(over_channels("Val_{}") + values["Val_Other"], debits, TOLERANCE),
        "Other_Perc": np.isclose(
            over_channels("{}_Perc") + values["Other_Perc"], debits > 0, TOLERANCE
        ),
        "Num_Dt_Tran": over_channels("Num_{}") <= values["Num_Dt_Tran"],
    }
    return {name: int(np.count_nonzero(~is_true)) for name, is_true in holds.items()}
