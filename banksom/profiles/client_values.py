"""One column of the client table for given clients, however the bank has written its values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.catalogue import column_key


def client_values(table: Path, name: str, clients: pa.ChunkedArray) -> tuple[pd.Series, pd.Series]:
    """Floats or text, missing where a client has no value, and whether the table lists each."""
    with pq.ParquetFile(table) as file:
        keys = [*map(column_key, file.schema_arrow.names)]
        # By position, because a dot in a name would select a nested field.
        ids, column = (file.reader.read_column(i) for i in (0, keys.index(column_key(name), 1)))
    rows = pc.index_in(clients, value_set=ids.cast(clients.type))
    values, is_listed = column.take(rows).to_pandas(), rows.is_valid().to_pandas()
    if pd.api.types.is_numeric_dtype(values):
        return values.astype(float).where(np.isfinite), is_listed
    # F and f are one value, under its commonest spelling.
    text = values.astype("str")
    usual: dict[str, str] = {}
    spellings = text.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    same = {x: usual.setdefault(x.strip().casefold(), x.strip()) for x in spellings if x.strip()}
    return text.map(same).astype("str"), is_listed
