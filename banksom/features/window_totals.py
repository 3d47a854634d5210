"""Adding up the partials over windows, a month at a time, from the latest back.

Each window carries on from the shorter one, so every month is read and added once. Grouping in
SQL is slower.
"""

import re
from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from banksom.arrays import Floats, Indices
from banksom.features.partials import Partials
from banksom.ledger.money import UNIT, digits
from banksom.months import Month

# The columns that get a `total`, those that also get `months` and `latest`, and those `by_month`.
ADDED = re.compile(r"^(value|count|sum)_|_(spent|payments|days)$|_above_")
COUNTED = re.compile(r"^count_|_(spent|payments)$")
LISTED = re.compile(r"first_month|last_flow_on|opening_balance|spend_|value_credit")


def add_up(partials: Partials, bucket: int, window: list[Month], *totals: "WindowTotals") -> None:
    listed = partials.client_ids(window[-1], bucket)
    places = [pc.index_in(each.clients, value_set=listed).to_numpy() for each in totals]
    for month in reversed(window):
        with pq.ParquetFile(partials.of(month, bucket).clients, pre_buffer=False) as file:
            names = [n for n in file.schema.names if ADDED.search(n) or LISTED.search(n)]
            rows = file.read(names, use_threads=False).combine_chunks()
        for each, own in zip(totals, places, strict=True):
            each.add(month, rows, own.astype(np.intp))


class WindowTotals:
    """`tables` gets one for each length of window, with a row for each of the clients.

    In it a column of the partials is a struct, whose fields sql/features/macros.sql explains.
    """

    def __init__(self, clients: pa.ChunkedArray, lengths: Collection[int]) -> None:
        self.clients, self.lengths, size = clients, lengths, len(clients)
        self.tables: dict[int, pa.Table] = {}
        self.length = 0
        # Money is added as whole ten-thousandths, which a double holds exactly up to 900 billion.
        self.sums: dict[str, Floats] = defaultdict(lambda: np.zeros(size))
        self.units: dict[str, int] = {}
        self.months: dict[str, NDArray[np.int32]] = defaultdict(lambda: np.zeros(size, np.int32))
        self.latest: dict[str, NDArray[np.int32]] = defaultdict(lambda: np.zeros(size, np.int32))
        self.lists: dict[str, list[pa.Array]] = defaultdict(list)

    def add(self, month: Month, rows: pa.Table, places: Indices) -> None:
        """`places` are the clients' rows, past the end for a client who is not yet seen."""
        if len(self.tables) == len(self.lengths):
            return
        found = pa.array(places, mask=places >= len(rows))
        for name in filter(LISTED.search, rows.column_names):
            self.lists[name].append(rows[name].take(found).combine_chunks())
        for name in filter(ADDED.search, rows.column_names):
            is_money = pa.types.is_decimal(rows[name].type)
            column = digits(rows[name]) if is_money else rows[name].to_numpy()
            values = np.append(column, column.dtype.type(0)).take(places, mode="clip")
            self.sums[name] += values
            self.units[name] = UNIT if is_money else 1
            if COUNTED.search(name):
                is_used, latest = values > 0, self.latest[name]
                self.months[name] += is_used
                np.maximum(latest, is_used * np.int32(month.index), out=latest)
        self.length += 1
        if self.length in self.lengths:
            self.tables[self.length] = self._table()

    def _table(self) -> pa.Table:
        fields: dict[str, dict[str, object]] = defaultdict(dict)
        for name, sums in self.sums.items():
            fields[name]["total"] = sums / self.units[name]
        for name, months in self.months.items():
            fields[name] |= {"months": months.copy(), "latest": self.latest[name].copy()}
        for name, columns in self.lists.items():
            fields[name]["by_month"] = _side_by_side(columns)
        return pa.table(
            {name: pa.StructArray.from_arrays([*f.values()], [*f]) for name, f in fields.items()}
        )


def _side_by_side(columns: list[pa.Array]) -> pa.ListArray:
    """A list for each row, of its value in each column."""
    cells = np.arange(len(columns) * len(columns[0]), dtype=np.int32)
    values = pa.concat_arrays(columns).take(cells.reshape(len(columns), -1).T.ravel())
    return pa.ListArray.from_arrays(np.append(cells[:: len(columns)], len(cells)), values)
