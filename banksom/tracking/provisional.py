"""The provisional segment of each joiner, and how often one is right at this bank."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.arrays import Indices
from banksom.features.store import FeatureTables
from banksom.modelling.extrapolation import Length, extrapolate
from banksom.modelling.model import Model
from banksom.records import Provisional

FEWEST_FOR_AGREEMENT = 30
NOBODY = pa.schema({"client_id": pa.string(), "provisional_segment": pa.int16()}).empty_table()


def place_joiners(model: Model, features: FeatureTables, file: Path) -> list[Provisional]:
    """Write their `client_id` and `provisional_segment`."""
    if features.short_windows is None:
        pq.write_table(NOBODY, file)
        return []
    windows = pd.read_parquet(features.short_windows, columns=["client_id", "months", "is_joiner"])
    chunks = FeatureTables({model.horizon: features.short_windows}).chunks
    values = pd.concat(chunks(model.horizon, model.features, 1), ignore_index=True)
    # In one order, so that the regression's sums do not depend on the buckets.
    windows = windows.sort_values("client_id")
    joiners, established = windows[windows["is_joiner"]], windows[~windows["is_joiner"]]

    def rows(clients: pd.DataFrame, months: int) -> Indices:
        return clients.index[clients["months"] == months].to_numpy(np.intp)

    present, whole = sorted(set(joiners["months"].tolist())), rows(established, model.horizon)
    lengths = [Length(rows(joiners, months), rows(established, months)) for months in present]
    segments = extrapolate(model, values, lengths, whole)
    columns = [joiners["client_id"], segments[joiners.index]]
    pq.write_table(pa.table(columns, NOBODY.column_names), file)
    return [
        Provisional(
            months,
            len(each.joiners),
            float(np.mean(segments[each.established] == segments[whole]))
            if len(whole) >= FEWEST_FOR_AGREEMENT
            else None,
        )
        for months, each in zip(present, lengths, strict=True)
    ]
