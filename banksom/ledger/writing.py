"""Writing rows into FOLDER/month=M/bucket=B/, in few files whatever order they come in."""

import io
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.io.database import Database
from banksom.settings.resources import Resources

ROWS_AT_ONCE_PER_GB = 500_000
# An unfinished file keeps a description of each of its row groups in memory.
APPENDS_A_FILE = 64
KEYS = ["month_index", "bucket"]


def write_partitions(
    db: Database,
    resources: Resources,
    query: str,
    folder: Path,
    on_rows: Callable[[int], None] = lambda rows: None,
    **values: Any,
) -> dict[int, Counter[str]]:
    """Write the rows of `query` by `month_index` and `bucket`, and count each month's by `outcome`.

    Rows with a negative bucket are only counted. DuckDB's partitioned COPY would first gather all
    the rows, which for a large file means writing them to disk twice.
    """
    db.connection.execute("set preserve_insertion_order = false; set arrow_output_version = '1.5'")
    at_once = int(ROWS_AT_ONCE_PER_GB * min(resources.memory_gb, 16))
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    partitions: dict[Path, _Partition] = {}
    with ThreadPoolExecutor(resources.threads) as pool:
        writing: list[Future[None]] = []
        for batch in db.connection.sql(query, params=values).to_arrow_reader(at_once):
            rows = batch.drop_columns([*KEYS, "outcome"])
            outcomes = pa.table(batch).group_by(["month_index", "outcome"], use_threads=False)
            for row in outcomes.aggregate([([], "count_all")]).to_pylist():
                counts[row["month_index"]][row["outcome"]] += row["count_all"]
            for write in writing:
                write.result()
            writing = [
                pool.submit(partitions.setdefault(place, _Partition(place)).add, rows, positions)
                for place, positions in _split(batch, folder)
            ]
            on_rows(len(batch))
        for write in writing:
            write.result()
    for partition in partitions.values():
        partition.finish()
    db.connection.execute("reset preserve_insertion_order; reset arrow_output_version")
    return counts


def write_rows(batch: pa.RecordBatch, folder: Path) -> None:
    """Write a few rows that have `month_index` and `bucket`."""
    for place, positions in _split(batch, folder):
        partition = _Partition(place)
        partition.add(batch.drop_columns(KEYS), positions)
        partition.finish()


def _split(batch: pa.RecordBatch, folder: Path) -> Iterator[tuple[Path, np.ndarray]]:
    months, buckets = batch["month_index"].to_numpy(), batch["bucket"].to_numpy()
    keys, _ = pd.factorize((months.astype(np.int64) << 32) + buckets)
    # NumPy sorts keys of up to 16 bits by radix.
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    for positions in np.split(order, np.cumsum(np.bincount(keys)))[:-1]:
        if (bucket := buckets[positions[0]]) >= 0:
            yield folder / f"month={months[positions[0]]}" / f"bucket={bucket}", positions


class _Partition:
    """Its file is open only for a moment: there may be more of them than the system allows."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.buffer, self.appends = folder, io.BytesIO(), 0
        self.writer: pq.ParquetWriter | None = None

    def add(self, rows: pa.RecordBatch, positions: np.ndarray) -> None:
        if self.writer is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.file, self.appends = self.folder / f"{uuid4()}.parquet", 0
            self.writer = pq.ParquetWriter(
                self.buffer,
                rows.schema,
                compression="lz4",
                use_dictionary=["type", "category", "currency"],
                store_decimal_as_integer=True,
                store_schema=False,
                write_statistics=False,
            )
        own = rows if len(positions) == len(rows) else rows.take(positions)
        self.writer.write_batch(own, row_group_size=1 << 17)
        self.appends += 1
        self.finish() if self.appends == APPENDS_A_FILE else self._flush()

    def finish(self) -> None:
        if self.writer:
            self.writer.close()
            self.writer = None
            self._flush()

    def _flush(self) -> None:
        with self.file.open("ab") as file:
            file.write(self.buffer.getbuffer())
        self.buffer.seek(0)
        self.buffer.truncate()
