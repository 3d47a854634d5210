"""Rows on disk, and the tallies that sum them up.

In FOLDER/month=M/bucket=B, each NAME.rows.parquet has numbers in place of its ids, and
NAME.accounts.parquet lists the accounts that they stand for.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.io.atomic import discard
from banksom.io.database import Database, literal_path, sql_text
from banksom.io.reading.table import literal
from banksom.months import Month
from banksom.workspace.cache import are_as_written, has_entry

MARKS = ("content_hash", "day_of_month", "direction")
ID_COLUMNS = ("client_id", "account_id")
ROWS_SUFFIX, ACCOUNTS_SUFFIX = ".rows.parquet", ".accounts.parquet"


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
    """The first and the last in the alphabet."""

    @staticmethod
    def of(rows: pa.RecordBatch) -> "Tally":
        """Of rows that `marked` has selected."""
        hashes, days, direction = (rows[name].to_numpy() for name in MARKS)
        low, high = int((hashes & 0xFFFFFFFF).sum()), int((hashes >> 32).sum())
        filled = Counter({name: len(rows) - rows[name].null_count for name in rows.column_names})
        codes = pc.utf8_upper(rows["currency"].unique().drop_null()) if filled["currency"] else ()
        return Tally(
            rows=len(rows),
            credits=int(np.count_nonzero(direction > 0)),
            debits=int(np.count_nonzero(direction < 0)),
            typed=filled["type"],
            categorised=filled["category"],
            balances=filled["balance"],
            accounts=filled["account_id"],
            ids=filled["transaction_id"],
            content_sum=(high << 32) + low,
            content_xor=int(np.bitwise_xor.reduce(hashes)),
            day_bits=int(np.bitwise_or.reduce(1 << (days.astype(np.int32) - 1))),
            currencies=_ends([code.as_py() for code in codes]),
        )

    def __add__(self, other: Self) -> "Tally":
        added = {name: own + vars(other)[name] for name, own in vars(self).items()}
        added["content_xor"] = self.content_xor ^ other.content_xor
        added["day_bits"] = self.day_bits | other.day_bits
        added["currencies"] = _ends(added["currencies"])
        return Tally(**added)


def _ends(codes: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted({min(codes), max(codes)})) if codes else ()


def marked(query: str, columns: Sequence[str]) -> str:
    """SQL for these columns of a query's rows, and for the `MARKS` that a tally adds up."""
    rows = f"with unmarked as ({query}) from ({sql_text('ledger/marked')})"
    return f"select {', '.join([*columns, *MARKS])} from ({rows})"


def stored_files(folder: Path, month: Month, bucket: int | None = None) -> list[Path]:
    wanted = "*" if bucket is None else bucket
    return sorted(folder.glob(f"month={month.index}/bucket={wanted}/*{ROWS_SUFFIX}"))


def accounts_file(rows: Path) -> Path:
    return rows.with_name(rows.name.replace(ROWS_SUFFIX, ACCOUNTS_SUFFIX))


def read_accounts(files: Sequence[Path]) -> tuple[pa.Table, list[int]]:
    """The ids and `count_rows` of all the files' accounts, and where each file's begin."""
    columns = pa.schema(dict.fromkeys(ID_COLUMNS, pa.string()) | {"count_rows": pa.int64()})
    tables = []
    for file in files:
        with pq.ParquetFile(accounts_file(file), pre_buffer=False) as opened:
            tables.append(opened.read(columns.names, use_threads=False))
    together = pa.concat_tables([columns.empty_table(), *tables], promote_options="default")
    return together, [0, *accumulate(map(len, tables))][:-1]


def view_rows(db: Database, name: str, files: Sequence[Path], numbered: bool = False) -> None:
    """Define a view with the ids and all the stored columns, whichever of them the files have.

    If `numbered`, it also has each row's `file_index`.
    """
    accounts = _select("ledger/no_accounts", [*map(accounts_file, files)])
    rows = _select("ledger/no_rows", files)
    query = (
        f"with stored_accounts as ({accounts}), numbered_rows as ({rows}) "
        f"select * {'' if numbered else 'exclude (file_index)'} from ({sql_text('ledger/stored')})"
    )
    db.connection.execute(f"create or replace temp view {name} as {query}")


def view_without_ids(db: Database, name: str, files: Sequence[Path]) -> None:
    """As `view_rows`, for a query that needs no client or account."""
    rows = _select("ledger/no_rows", files)
    db.connection.execute(f"create or replace temp view {name} as {rows}")


def view_accounts(db: Database, name: str, files: Sequence[Path]) -> None:
    """For a query that needs the ids, and no row."""
    accounts = _select("ledger/no_accounts", [*map(accounts_file, files)])
    db.connection.execute(f"create or replace temp view {name} as {accounts}")


def _select(columns: str, files: Sequence[Path]) -> str:
    query = f"select *, null::ubigint as file_index from ({sql_text(columns)})"
    if files:
        paths = ", ".join(literal(literal_path(file)) for file in files)
        rows = f"read_parquet([{paths}], union_by_name = true, hive_partitioning = false)"
        query += f" union all by name select *, file_index from {rows}"
    return query


def is_intact(entry: Path, scratch: Path, *, rehash: bool) -> bool:
    """An entry's summaries are always hashed again, and its rows if `rehash` is set."""
    return has_entry(entry, scratch, reread={*entry.glob("**/*" if rehash else "*")})


def verify_entry(entry: Path, files: Collection[Path], scratch: Path) -> None:
    """Hash these files and their accounts again, because a failing disk changes no stamp."""
    if not are_as_written(entry, {*files, *map(accounts_file, files)}):
        discard(entry, scratch)
        raise DamagedCacheError(
            f"The workspace's cache was damaged in {entry}, and that part has been removed. The "
            "delivery is not at fault. Run again to rebuild it, and have the disk checked."
        )
