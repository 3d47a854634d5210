"""The months that a delivery is judged against, each summed up once on a sample of clients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from banksom.arrays import Floats
from banksom.io.database import Database, connect, sql_text
from banksom.ledger.extract import Extract
from banksom.ledger.ledger import Ledger
from banksom.ledger.memos import Memos
from banksom.ledger.storage import stored_files, view_accounts, view_rows
from banksom.months import Month
from banksom.settings.resources import Resources
from banksom.workers import spread

SAMPLED_CLIENTS = 10_000
YEAR = 12
# A month before the window with less of the next one's rows is only the edge of an extract.
EDGE_SHARE = 0.25
SUMMARIES = ("ids", "activity", "kinds", "accounts", "signs", "overlaps")

Clients = NDArray[np.uint64]
"""The hashes of their ids."""


@dataclass(frozen=True)
class History:
    """Its database has a view of all the months for `totals` and each of `SUMMARIES`."""

    db: Database
    months: list[Month]
    stride: int
    clients: Clients
    client_months: pd.DataFrame
    """sql/delivery/client_months.sql"""

    def __getitem__(self, column: str) -> Floats:
        """Months x clients, with 0 where a client has no rows."""
        return self._grid(self.client_months, column)

    def kinds(self) -> Iterator[tuple[str, Floats, Floats, Floats]]:
        """Each kind of row, with the figures of sql/delivery/kinds.sql as months x clients."""
        rows = self.db.frame("delivery/client_kinds", stride=self.stride)
        for kind, table in rows.groupby("kind"):
            grid = partial(self._grid, _located(table, self.months, self.clients))
            yield str(kind), grid("count_rows"), grid("largest"), grid("smallness")

    def summary(self, name: str) -> list[dict[Any, Any]]:
        return list(self.db.connection.table(name).order("all").df().to_dict("records"))

    def _grid(self, table: pd.DataFrame, column: str) -> Floats:
        grid = np.zeros((len(self.months), len(self.clients)))
        grid[table["row"], table["column"]] = table[column]
        return grid


def load_history(
    db: Database, memos: Memos, window: Sequence[Month], resources: Resources
) -> History:
    """The window and the year before it, as far as the files go."""
    ledger = memos.ledger
    months = [month for month in window if month in ledger.parts]
    while months[0] > window[0] - YEAR and (
        ledger.count_rows(months[0] - 1) > EDGE_SHARE * ledger.count_rows(months[0])
    ):
        months.insert(0, months[0] - 1)
    db.define("delivery/macros")
    names = {month: [extract.folder.name for extract in sources(ledger, month)] for month in months}
    owed = [month for month in months if not memos.has(month, "summary", names[month])]

    def summarise(month: Month, resources: Resources) -> None:
        memos.get(month, "summary", names[month], partial(_summarise, memos, month, resources))

    list(spread("ledger gate", summarise, owed, resources))
    folders = [memos.entry(month, "summary", names[month]) for month in months]
    for name in ("totals", *SUMMARIES):
        db.view(name, [folder / f"{name}.parquet" for folder in folders])
    stride = int(db.connection.table("totals").df()["stride"].max())
    table = db.frame("delivery/client_months", stride=stride, as_of=months[-1].index)
    clients = np.unique(table["client"])
    return History(db, months, stride, clients, _located(table, months, clients))


def sources(ledger: Ledger, month: Month) -> list[Extract]:
    """The files with rows of a month, in the order of the summaries' `source_number`."""
    extracts = (extract for extract in ledger.extracts if month.index in extract.tallies)
    return sorted(extracts, key=lambda extract: extract.folder.name)


def _located(table: pd.DataFrame, months: list[Month], clients: Clients) -> pd.DataFrame:
    return table.assign(
        row=np.searchsorted([month.index for month in months], table["month_index"]),
        column=np.searchsorted(clients, table["client"]),
    )


def _summarise(memos: Memos, month: Month, resources: Resources, folder: Path) -> None:
    with connect(resources, memos.scratch) as db:
        db.define("delivery/macros")
        _write_summaries(db, memos.ledger, month, folder)


def _write_summaries(db: Database, ledger: Ledger, month: Month, folder: Path) -> None:
    by_bucket = []
    for bucket in range(ledger.buckets):  # a bucket's clients fit in the processor's cache
        view_accounts(db, "stored_accounts", ledger.files(month, bucket))
        by_bucket.append(db.arrow("delivery/client_totals"))
    db.connection.register("client_totals", pa.concat_tables(by_bucket))
    totals = folder / "totals.parquet"
    db.write("delivery/totals", totals, month=month.index, sampled_clients=SAMPLED_CLIENTS)
    stride = int(pd.read_parquet(totals)["stride"].item())
    stored = [
        (number, file)
        for number, extract in enumerate(sources(ledger, month))
        for bucket in range(0, ledger.buckets, stride)  # the others hold no sampled client
        for file in stored_files(extract.folder / "rows", month, bucket)
    ]
    view_rows(db, "stored", [file for _, file in stored], numbered=True)
    values: dict[str, Any] = {"sources": [number for number, _ in stored], "stride": stride}
    db.connection.execute(
        f"create or replace temp table sampled as {sql_text('delivery/sample')}", values
    )
    db.define("delivery/sample_duplicates")
    for name in SUMMARIES:
        values = {"month": month.index} | ({"stride": stride} if name == "ids" else {})
        db.write(f"delivery/{name}", folder / f"{name}.parquet", **values)
