"""Rows on disk: FOLDER/month=M/bucket=B/*.parquet, and the tallies that sum them up."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from banksom.database import Database, literal_path, sql_text
from banksom.months import Month
from banksom.reading.table import literal

# Only types and currencies repeat enough for a dictionary; trying one for the rest costs a tenth.
PARQUET_OPTIONS = (
    "format parquet, compression lz4, dictionary_size_limit 64, write_bloom_filter false"
)


@dataclass(frozen=True)
class Tally:
    """Some rows of one month."""

    rows: int = 0
    credits: int = 0
    debits: int = 0
    typed: int = 0
    balances: int = 0
    accounts: int = 0
    ids: int = 0
    content_sum: int = 0
    content_xor: int = 0
    """0 if every row is there an even number of times."""
    days: int = 0
    """A bit for each day that has rows; the lowest is the 1st."""
    currencies: tuple[str, ...] = ()
    """The first and the last in the alphabet, of each file."""

    def __add__(self, other: Self) -> "Tally":
        added = {f.name: getattr(self, f.name) + getattr(other, f.name) for f in fields(self)}
        added["content_xor"] = self.content_xor ^ other.content_xor
        added["days"] = self.days | other.days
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


def write_partitions(db: Database, query: str, folder: Path, **values: Any) -> None:
    """Write the rows of `query` by its columns `month` and `bucket`."""
    execute = db.connection.execute
    execute("set preserve_insertion_order = false")
    execute(
        f"copy (\n{query}\n) to $folder ({PARQUET_OPTIONS}, partition_by (month, bucket))",
        {**values, "folder": str(folder)},
    )
    execute("reset preserve_insertion_order")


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


@contextmanager
def building(target: Path, scratch: Path) -> Iterator[Path]:
    """A folder that becomes `target` in one step, so that a kill leaves no half of it."""
    with tempfile.TemporaryDirectory(dir=scratch) as work:
        folder = Path(work) / "entry"
        folder.mkdir()
        yield folder
        target.parent.mkdir(parents=True, exist_ok=True)
        discard(target, scratch)
        folder.rename(target)


def discard(path: Path, scratch: Path) -> None:
    if path.exists():
        with tempfile.TemporaryDirectory(dir=scratch) as trash:
            shutil.move(path, trash)
