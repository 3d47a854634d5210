"""What the pipeline sees of the source files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from banksom.io.database import Database, sql_text
from banksom.ledger.completeness import (
    MONTHS_COMPARED,
    daily_clients,
    delivered_months,
    is_finished,
)
from banksom.ledger.extract import Extract
from banksom.ledger.fetching import SourceFile
from banksom.ledger.storage import Tally, stored_files, view_rows
from banksom.months import Month
from banksom.workspace.fingerprints import fingerprint


@dataclass(frozen=True)
class Part:
    """A month's rows from all the files, without duplicates."""

    entry: Path
    """Its place in the cache, which exists only if the rows have ids."""
    folders: tuple[Path, ...]
    tally: Tally


class Unheld(NamedTuple):
    """A month's accounts that have no holder."""

    accounts: int
    among: int
    rows: int
    untyped_rows: int


@dataclass(frozen=True)
class Ledger:
    extracts: Sequence[Extract]
    """Not a built-in list, which Prefect would search for futures at every task."""
    parts: dict[Month, Part]
    buckets: int
    """All the rows of a client are in one bucket, in every month."""
    memos: Path
    """The gate's own folder in the cache."""
    client_file: SourceFile | None = None
    by_account: "Ledger | None" = None
    """With source.accounts, the rows before they went to the holders. The gate judges those."""
    unheld: dict[Month, Unheld] = field(default_factory=dict)

    @property
    def as_delivered(self) -> "Ledger":
        return self.by_account or self

    @property
    def months(self) -> list[Month]:
        return sorted(self.parts)

    @property
    def delivered_months(self) -> list[Month]:
        """Without those that have only a few stray rows."""
        return delivered_months({month: self.count_rows(month) for month in self.parts})

    def last_complete_month(self) -> Month:
        """The last delivered month if its rows reach its final days, and else the one before."""
        months = self.delivered_months[-1 - MONTHS_COMPARED :]
        *earlier, own = (daily_clients(self.files(month, 0), month) for month in months)
        return months[-1] if is_finished(own, earlier) else months[-1] - 1

    def tally(self, month: Month) -> Tally:
        return self.parts[month].tally if month in self.parts else Tally()

    def inputs(self, as_of: Month) -> frozenset[str]:
        """Which of the inputs that features may need are in the rows up to `as_of`."""
        total = sum((self.tally(month) for month in self.parts if month <= as_of), Tally())
        counts = {"credits": total.credits, "type": total.typed, "balance": total.balances}
        counts["category"] = total.categorised
        return frozenset(name for name, count in counts.items() if count)

    def count_rows(self, month: Month) -> int:
        return self.tally(month).rows

    def checksum(self, month: Month) -> str:
        """Of the month's content, however its rows are ordered and spread over files."""
        return fingerprint(self.tally(month).rows, self.tally(month).content_sum)

    def files(self, month: Month, bucket: int | None = None) -> list[Path]:
        folders = self.parts[month].folders if month in self.parts else ()
        return [file for folder in folders for file in stored_files(folder, month, bucket)]

    def open_rows(self, db: Database, month: Month, bucket: int) -> None:
        """Define the view `transactions`; sql/ledger/transactions.sql has its columns."""
        view_rows(db, "stored_transactions", self.files(month, bucket))
        query = sql_text("ledger/transactions")
        db.connection.execute(f"create or replace temp view transactions as {query}")
