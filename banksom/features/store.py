"""A run's feature files, read in chunks so that memory does not grow with the bank."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from banksom.arrays import Indices
from banksom.catalogue import Catalogue, column_name
from banksom.parallel import map_in_order
from banksom.records import StageResult

CHUNK_CLIENTS = 65_536

T = TypeVar("T")


@dataclass(frozen=True)
class FeatureTables(StageResult):
    files: dict[int, Path]
    """By horizon: the eligible clients in one order, with a DOUBLE for each feature."""
    client_table: Path | None = None
    """As of the run's month, a row a client."""
    absent: dict[str, list[str]] = field(default_factory=dict)
    """The features that cannot be computed, and the inputs that they lack."""
    clients_without_quality_banking: int | None = None
    catalogue: Catalogue = field(default_factory=Catalogue)
    short_windows: Path | None = None
    """If there are joiners: `client_id`, `months`, `is_joiner` and the model's features."""

    def client_ids(self) -> pa.ChunkedArray:
        with pq.ParquetFile(next(iter(self.files.values()))) as file:
            return file.read(["client_id"])["client_id"]

    def present(self, horizon: int) -> list[str]:
        columns = set(pq.read_schema(self.files[horizon]).names)
        return [name for name in self.catalogue if column_name(name, horizon) in columns]

    def count_row_groups(self, horizon: int) -> int:
        return int(pq.read_metadata(self.files[horizon]).num_row_groups)

    def chunks(
        self, horizon: int, names: Sequence[str], threads: int, row_groups: list[int] | None = None
    ) -> Iterator[pd.DataFrame]:
        """The clients in file order, with float32 columns named without their horizon."""
        for batch in self._batches(horizon, names, threads, row_groups):
            values = np.empty((len(names), len(batch)), np.float32)
            for row, column in zip(values, batch.columns, strict=True):
                row[:] = column.to_numpy(zero_copy_only=False)
            yield pd.DataFrame(values.T, columns=list(names), copy=False)

    def take(
        self, horizon: int, names: Sequence[str], rows: Indices, threads: int
    ) -> NDArray[np.float32]:
        """Features x clients, for these rows of the file in rising order."""
        values = np.empty((len(names), len(rows)), np.float32)

        def fill(features: slice) -> None:
            start = 0
            for batch in self._batches(horizon, names[features], threads=1):
                own = slice(*rows.searchsorted([start, start + len(batch)]))
                places, start = rows[own] - start, start + len(batch)
                for row, column in zip(values[features], batch.columns, strict=True):
                    row[own] = np.asarray(column).take(places)

        shares = [slice(first, None, threads) for first in range(min(threads, len(names)))]
        list(map_in_order(fill, shares, threads))
        return values

    def map_chunks(
        self, function: Callable[[pd.DataFrame], T], horizon: int, names: list[str], threads: int
    ) -> list[T]:
        return list(map_in_order(function, self.chunks(horizon, names, threads), threads))

    def _batches(
        self, horizon: int, names: Sequence[str], threads: int, row_groups: list[int] | None = None
    ) -> Iterator[pa.RecordBatch]:
        columns = [column_name(name, horizon) for name in names]
        with pq.ParquetFile(self.files[horizon], pre_buffer=False) as file:
            for batch in file.iter_batches(
                CHUNK_CLIENTS, row_groups, columns, use_threads=threads > 1
            ):
                yield batch.select(columns)
