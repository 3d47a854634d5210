"""Reading a feature file in chunks, so that memory does not grow with the bank."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.catalogue import FEATURES
from banksom.parallel import map_in_order
from banksom.run import Run

CHUNK_CLIENTS = 32_768

T = TypeVar("T")


def count_clients(run: Run) -> int:
    return int(pq.read_metadata(run.features(run.settings.features.horizons[0])).num_rows)


def client_ids(run: Run) -> pa.Table:
    """The `client_id` column that every horizon's file shares."""
    with pq.ParquetFile(run.features(run.settings.features.horizons[0])) as file:
        return file.read(["client_id"])


def present_features(run: Run, horizon: int) -> list[str]:
    columns = set(pq.read_schema(run.features(horizon)).names)
    return [name for name, feature in FEATURES.items() if feature.column(horizon) in columns]


def read_chunks(run: Run, horizon: int, names: Sequence[str]) -> Iterator[pd.DataFrame]:
    """The clients in file order, with float32 columns named without their horizon."""
    columns = [FEATURES[name].column(horizon) for name in names]
    with pq.ParquetFile(run.features(horizon), pre_buffer=False) as file:
        is_threaded = run.settings.resources.threads > 1
        for batch in file.iter_batches(CHUNK_CLIENTS, columns=columns, use_threads=is_threaded):
            values = np.empty((len(columns), len(batch)), np.float32)
            for row, column in zip(values, columns, strict=True):
                row[:] = batch[column].to_numpy(zero_copy_only=False)
            yield pd.DataFrame(values.T, columns=list(names), copy=False)


def map_chunks(
    run: Run, horizon: int, names: Sequence[str], function: Callable[[pd.DataFrame], T]
) -> list[T]:
    chunks = read_chunks(run, horizon, names)
    return list(map_in_order(function, chunks, run.settings.resources.threads))
