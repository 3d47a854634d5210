"""Writing rows into FOLDER/month=M/bucket=B/, in few files whatever order they come in."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from banksom.io.database import Database
from banksom.ledger.storage import MARKS, Tally, marked
from banksom.ledger.stored_file import ROW_GROUP_ROWS, StoredFile
from banksom.parallel import map_in_order
from banksom.settings.resources import Resources

# Small enough to be sorted within the processor's cache, in memory that is used again.
BATCH_ROWS = 1 << 16
ROWS_AT_ONCE_PER_GB = 1_000_000
ACCOUNTS_SHARE_OF_MEMORY = 0.2
KEYS = ["month_index", "bucket"]


class Written(NamedTuple):
    """By the index of the month."""

    tallies: dict[int, Tally]
    outcomes: dict[int, Counter[str]]


def write_partitions(
    db: Database,
    resources: Resources,
    query: str,
    columns: Sequence[str],
    folder: Path,
    on_rows: Callable[[pa.RecordBatch], None] = lambda rows: None,
    **values: Any,
) -> Written:
    """Write these columns of `query` by `month_index` and `bucket`, and count rows by `outcome`.

    Rows with a negative bucket are only counted. DuckDB's partitioned COPY would first gather all
    the rows, which for a large file means writing them to disk twice.
    """
    at_once = int(ROWS_AT_ONCE_PER_GB * min(resources.memory_gb, 16))
    outcomes: dict[int, Counter[str]] = defaultdict(Counter)
    partitions = _Partitions(folder)
    db.connection.execute("set preserve_insertion_order = false; set arrow_output_version = '1.5'")
    rows = db.connection.sql(marked(query, [*columns, *KEYS, "outcome"]), params=values)
    with ThreadPoolExecutor(resources.threads) as pool:
        writing: list[Future[None]] = []
        for batch in rows.to_arrow_reader(min(BATCH_ROWS, at_once)):
            on_rows(batch)
            _count_outcomes(batch, outcomes)
            partitions.add(batch.drop_columns("outcome"))
            if partitions.count_waiting >= min(at_once, ROW_GROUP_ROWS * len(partitions.waiting)):
                for write in writing:
                    write.result()
                partitions.limit_accounts(ACCOUNTS_SHARE_OF_MEMORY * resources.memory_gb * 1e9)
                writing = [pool.submit(file.append, own) for file, own in partitions.hand_over()]
        for write in writing:
            write.result()
    db.connection.execute("reset preserve_insertion_order; reset arrow_output_version")
    return Written(partitions.finish(resources.threads), outcomes)


def write_rows(batch: pa.RecordBatch, folder: Path) -> dict[int, Tally]:
    """Write a few marked rows that have `month_index` and `bucket`."""
    partitions = _Partitions(folder)
    partitions.add(batch)
    return partitions.finish(threads=1)


def _count_outcomes(batch: pa.RecordBatch, outcomes: dict[int, Counter[str]]) -> None:
    encoded, months = batch["outcome"].dictionary_encode(), batch["month_index"].to_numpy()
    names, first = encoded.dictionary.to_pylist(), int(months.min())
    cells = encoded.indices.to_numpy()
    counts = np.bincount(cells if months.max() == first else (months - first) * len(names) + cells)
    for cell in np.flatnonzero(counts).tolist():
        month, name = divmod(cell, len(names))
        outcomes[first + month][names[name]] += int(counts[cell])


class _Partitions:
    """Each month and bucket's file, and the rows that wait to be appended to it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.count_waiting = folder, 0
        self.files: dict[tuple[int, int], StoredFile] = {}
        self.waiting: dict[tuple[int, int], list[pa.RecordBatch]] = defaultdict(list)
        self.tallies: dict[int, Tally] = defaultdict(Tally)

    def add(self, batch: pa.RecordBatch) -> None:
        if not (is_used := batch["bucket"].to_numpy() >= 0).all():
            batch = batch.filter(is_used)
        for month, of_month in _split(batch, "month_index"):
            self.tallies[month] += Tally.of(of_month)
            for bucket, rows in _split(of_month.drop_columns(MARKS), "bucket"):
                self.waiting[month, bucket].append(rows)
        self.count_waiting += len(batch)

    def hand_over(self) -> list[tuple[StoredFile, list[pa.RecordBatch]]]:
        waiting, self.waiting, self.count_waiting = self.waiting, defaultdict(list), 0
        for month, bucket in waiting.keys() - self.files.keys():
            folder = self.folder / f"month={month}" / f"bucket={bucket}"
            self.files[month, bucket] = StoredFile(folder)
        return [(self.files[key], rows) for key, rows in waiting.items()]

    def limit_accounts(self, most_bytes: float) -> None:
        if sum(file.accounts_bytes for file in self.files.values()) > most_bytes:
            for file in self.files.values():
                file.forget_accounts()

    def finish(self, threads: int) -> dict[int, Tally]:
        last_rows = dict(self.hand_over())

        def finish(file: StoredFile) -> None:
            if file in last_rows:
                file.append(last_rows[file])
            file.finish()

        list(map_in_order(finish, self.files.values(), threads))
        return dict(sorted(self.tallies.items()))


def _split(batch: pa.RecordBatch, key: str) -> list[tuple[int, pa.RecordBatch]]:
    """Each value of a column with its rows, without that column."""
    if not len(batch):
        return []
    keys, rows = batch[key].to_numpy(), batch.drop_columns(key)
    first, last = int(keys.min()), int(keys.max())
    if first == last:
        return [(first, rows)]
    keys = (keys - first).astype(np.min_scalar_type(last - first))  # NumPy sorts these by radix
    rows = pc.take(rows, keys.argsort(kind="stable"), boundscheck=False)
    runs = enumerate(pairwise([0, *np.bincount(keys).cumsum().tolist()]), first)
    return [(value, rows[start:end]) for value, (start, end) in runs if end > start]
