"""Rows on disk: FOLDER/month=M/bucket=B/*.parquet, and the tallies that sum them up."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.io.database import Database, literal_path, sql_text
from banksom.io.reading.table import literal
from banksom.months import Month
from banksom.settings.resources import Resources
from banksom.workspace.cache import has_entry

ROWS_AT_ONCE_PER_GB = 500_000


class DamagedCacheError(BanksomError):
    """Stored rows were not as they were written. The next ingest rebuilds them."""


@dataclass(frozen=True)
class Tally:
    """Some rows of one month."""

    rows: int = 0
    credits: int = 0
    debits: int = 0
    typed: int = 0
    categorised: int = 0
    balances: int = 0
    accounts: int = 0
    ids: int = 0
    content_sum: int = 0
    content_xor: int = 0
    """0 if every row is there an even number of times."""
    day_bits: int = 0
    """A bit for each day that has rows; the lowest is the 1st."""
    currencies: tuple[str, ...] = ()
    """The first and the last in the alphabet, of each file."""

    def __add__(self, other: Self) -> "Tally":
        added = {f.name: getattr(self, f.name) + getattr(other, f.name) for f in fields(self)}
        added["content_xor"] = self.content_xor ^ other.content_xor
        added["day_bits"] = self.day_bits | other.day_bits
        added["currencies"] = tuple(sorted({*added["currencies"]}))
        return Tally(**added)


def tally(db: Database, files: Sequence[Path]) -> Tally:
    view_rows(db, "stored", files)
    row = db.frame("ledger/tally").iloc[0]
    counts = {
        name.removeprefix("count_"): int(value)
        for name, value in row.items()
        if isinstance(name, str) and not name.endswith("currency")
    }
    currencies = {row["first_currency"], row["last_currency"]}
    return Tally(**counts, currencies=tuple(sorted(c for c in currencies if isinstance(c, str))))


def write_partitions(
    db: Database, resources: Resources, query: str, folder: Path, **values: Any
) -> dict[int, Counter[str]]:
    """Write the rows of `query` by `month_index` and `bucket`, and count each month's by `outcome`.

    Rows with a negative bucket are only counted. DuckDB's partitioned COPY would first gather all
    the rows, which for a large file means writing them to disk twice.
    """
    db.connection.execute("set preserve_insertion_order = false; set arrow_output_version = '1.5'")
    at_once = int(ROWS_AT_ONCE_PER_GB * min(resources.memory_gb, 16))
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    with ThreadPoolExecutor(resources.threads) as pool:
        writing: list[Future[None]] = []
        for batch in db.connection.sql(query, params=values).to_arrow_reader(at_once):
            rows = batch.drop_columns(["month_index", "bucket", "outcome"])
            outcomes = pa.table(batch).group_by(["month_index", "outcome"], use_threads=False)
            for row in outcomes.aggregate([([], "count_all")]).to_pylist():
                counts[row["month_index"]][row["outcome"]] += row["count_all"]
            for write in writing:
                write.result()
            writing = []
            for month, bucket, positions in _partitions(batch):
                if bucket >= 0:
                    target = folder / f"month={month}" / f"bucket={bucket}" / f"{uuid4()}.parquet"
                    writing.append(pool.submit(_write, rows, positions, target))
        for write in writing:
            write.result()
    db.connection.execute("reset preserve_insertion_order; reset arrow_output_version")
    return counts


def _partitions(batch: pa.RecordBatch) -> Iterator[tuple[int, int, np.ndarray]]:
    months, buckets = batch["month_index"].to_numpy(), batch["bucket"].to_numpy()
    keys, _ = pd.factorize((months.astype(np.int64) << 32) + buckets)
    # NumPy sorts keys of up to 16 bits by radix.
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    for positions in np.split(order, np.cumsum(np.bincount(keys)))[:-1]:
        yield int(months[positions[0]]), int(buckets[positions[0]]), positions


def _write(rows: pa.RecordBatch, positions: np.ndarray, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(
        pa.table(rows if len(positions) == len(rows) else rows.take(positions)),
        target,
        compression="lz4",
        use_dictionary=["type", "category", "currency"],
        store_decimal_as_integer=True,
        store_schema=False,
        write_statistics=False,
        row_group_size=1 << 17,
    )


def stored_files(folder: Path, month: Month, bucket: int | None = None) -> list[Path]:
    wanted = "*" if bucket is None else bucket
    return sorted(folder.glob(f"month={month.index}/bucket={wanted}/*.parquet"))


def view_rows(db: Database, name: str, files: Sequence[Path]) -> None:
    """Define a view with all the stored columns, whichever of them the files have."""
    query = sql_text("ledger/no_rows")
    if files:
        paths = ", ".join(literal(literal_path(file)) for file in files)
        rows = f"read_parquet([{paths}], union_by_name = true, hive_partitioning = false)"
        query += f"union all by name from {rows}"
    db.connection.execute(f"create or replace temp view {name} as {query}")


def is_intact(entry: Path, scratch: Path, *, rehash: bool) -> bool:
    """An entry's summaries are always hashed again, and its rows if `rehash` is set."""
    return has_entry(entry, scratch, reread={*entry.glob("**/*" if rehash else "*")})


def verify_entry(entry: Path, files: Collection[Path], scratch: Path) -> None:
    """Hash these files of a cache entry again, because a failing disk changes no stamp."""
    if not has_entry(entry, scratch, reread=set(files)):
        raise DamagedCacheError(
            f"The workspace's cache was damaged in {entry}, and that part has been removed. The "
            "delivery is not at fault. Run again to rebuild it, and have the disk checked."
        )
