"""The months that a delivery is judged against, each summed up once on a sample of clients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.arrays import Floats
from banksom.io.database import Database, connect
from banksom.ledger.memos import Memos
from banksom.ledger.summaries import SUMMARIES, in_groups, sources, summarise, write_month
from banksom.months import Month
from banksom.settings.resources import Resources
from banksom.workers import spread

YEAR = 12
# A month before the window with less of the next one's rows is only the edge of an extract.
EDGE_SHARE = 0.25

Clients = NDArray[np.uint64]
"""The hashes of their ids."""


@dataclass(frozen=True)
class History:
    """Its database has a view of all the months for each of `SUMMARIES`."""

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

    def keep(group: list[Month], resources: Resources) -> None:
        with connect(resources, memos.scratch) as own_db:
            summaries = summarise(own_db, ledger, group)
        for month in group:
            memos.get(month, "summary", names[month], partial(write_month, summaries, month))

    list(spread("ledger gate", keep, in_groups(ledger, owed), resources))
    folders = [memos.entry(month, "summary", names[month]) for month in months]
    for name in SUMMARIES:
        db.view(name, [folder / f"{name}.parquet" for folder in folders])
    stride = int(db.connection.table("totals").df()["stride"].max())
    table = db.frame("delivery/client_months", stride=stride, as_of=months[-1].index)
    clients = np.unique(table["client"])
    return History(db, months, stride, clients, _located(table, months, clients))


def _located(table: pd.DataFrame, months: list[Month], clients: Clients) -> pd.DataFrame:
    return table.assign(
        row=np.searchsorted([month.index for month in months], table["month_index"]),
        column=np.searchsorted(clients, table["client"]),
    )
