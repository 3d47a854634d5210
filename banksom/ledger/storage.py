"""Rows on disk: FOLDER/month=M/bucket=B/*.parquet, and the tallies that sum them up."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from banksom.errors import BanksomError
from banksom.io.database import Database, literal_path, sql_text
from banksom.io.reading.table import literal
from banksom.months import Month
from banksom.workspace.cache import has_entry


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

    @staticmethod
    def of(row: dict[str, Any]) -> "Tally":
        """From a row of sql/ledger/tally.sql."""
        currencies = {row.pop("first_currency"), row.pop("last_currency")} - {None}
        counts = {name.removeprefix("count_"): int(value) for name, value in row.items()}
        return Tally(**counts, currencies=tuple(sorted(currencies)))

    def __add__(self, other: Self) -> "Tally":
        added = {f.name: getattr(self, f.name) + getattr(other, f.name) for f in fields(self)}
        added["content_xor"] = self.content_xor ^ other.content_xor
        added["day_bits"] = self.day_bits | other.day_bits
        added["currencies"] = tuple(sorted({*added["currencies"]}))
        return Tally(**added)


def tally(db: Database, files: Sequence[Path]) -> Tally:
    view_rows(db, "stored", files)
    return Tally.of(db.arrow("ledger/tally").to_pylist()[0])


def stored_files(folder: Path, month: Month, bucket: int | None = None) -> list[Path]:
    wanted = "*" if bucket is None else bucket
    return sorted(folder.glob(f"month={month.index}/bucket={wanted}/*.parquet"))


def view_rows(db: Database, name: str, files: Sequence[Path], numbered: bool = False) -> None:
    """Define a view with all the stored columns, whichever of them the files have.

    If `numbered`, it also has each row's `file_index`.
    """
    query = sql_text("ledger/no_rows")
    if numbered:
        query = f"select *, null::ubigint as file_index from ({query})"
    if files:
        paths = ", ".join(literal(literal_path(file)) for file in files)
        rows = f"read_parquet([{paths}], union_by_name = true, hive_partitioning = false)"
        query += f"union all by name select *{', file_index' * numbered} from {rows}"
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
