"""The provisional segment of each joiner, and how often one is right at this bank."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.features.store import FeatureTables
from banksom.modelling.extrapolation import Extrapolation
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
    established = windows[~windows["is_joiner"]].sort_values("client_id")

    def established_over(months: int) -> pd.DataFrame:
        return values.iloc[established.index[established["months"] == months]]

    joiners, whole = windows[windows["is_joiner"]], established_over(model.horizon)
    segments, summaries = np.zeros(len(windows), np.int16), []
    for months in sorted(set(joiners["months"].tolist())):
        rows = joiners.index[joiners["months"] == months]
        extrapolation = Extrapolation(model, established_over(months), whole)
        segments[rows] = extrapolation.predict(values.iloc[rows])
        agreement = extrapolation.agreement() if len(whole) >= FEWEST_FOR_AGREEMENT else None
        summaries.append(Provisional(months, len(rows), agreement))
    columns = [joiners["client_id"], segments[joiners.index]]
    pq.write_table(pa.table(columns, NOBODY.column_names), file)
    return summaries
