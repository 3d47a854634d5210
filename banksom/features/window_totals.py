"""Adding up the partials over windows, a month at a time, from the latest back.

Each window carries on from the shorter one, so every month is read and added once. A client has
the same row in every month, so nothing is grouped or joined.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.arrays import Counts, Floats, Indices
from banksom.features.partials import Partials
from banksom.ledger.money import UNIT, digits
from banksom.months import Month

# The columns that get each of the fields that sql/features/macros.sql explains.
FIELDS = {
    "total": r"^(value|count|sum|previous_days)_|_(spent|payments|days)$|_above_",
    "months": r"^(count|previous_days)_|_(spent|payments)$",
    "latest": r"_payments$",
    "at_start": r"^previous_days_",
    "at_end": r"^(first_month|days_to_spend_)",
    "by_month": r"^(last_flow_on|opening_balance|spend_ratio|value_credit)$",
}

Window = tuple[int, pa.ChunkedArray]
"""A number of months, and the clients to add them up for."""


def add_up(
    partials: Partials, bucket: int, as_of: Month, windows: Sequence[Window]
) -> list[pa.Table]:
    """For each window, a row for each of its clients. A column of the partials becomes a struct."""
    listed = partials.client_ids(as_of, bucket)
    places = rows_of_clients(listed, [clients for _, clients in windows])
    totals, tables = _Totals(len(listed)), dict[int, pa.Table]()
    for month, ending in months_back(as_of, windows):
        with pq.ParquetFile(partials.of(month, bucket).clients, pre_buffer=False) as file:
            totals.add(month, file)
        tables |= {number: totals.table(places[number]) for number in ending}
    return [tables[number] for number in range(len(windows))]


def rows_of_clients(listed: pa.ChunkedArray, lists: Sequence[pa.ChunkedArray]) -> list[Indices]:
    """Where the clients of each list are among those `listed`, or else -1."""
    wanted = pa.chunked_array([part for ids in lists for part in ids.chunks], listed.type)
    found = pc.index_in(wanted, value_set=listed).fill_null(-1).to_numpy().astype(np.intp)
    return np.split(found, np.cumsum([*map(len, lists)])[:-1])


def months_back(as_of: Month, windows: Sequence[Window]) -> Iterator[tuple[Month, list[int]]]:
    """Each month, with the numbers of the windows that it completes."""
    lengths = [months for months, _ in windows]
    for length, month in enumerate(reversed(as_of.window(max(lengths))), start=1):
        yield month, [number for number, own in enumerate(lengths) if own == length]


class _Totals:
    def __init__(self, clients: int) -> None:
        # Money is added as whole ten-thousandths, which a double holds exactly up to 900 billion.
        self.money: dict[str, Floats] = defaultdict(lambda: np.zeros(clients))
        self.counts: dict[str, Counts] = defaultdict(lambda: np.zeros(clients, np.int32))
        self.months: dict[str, Counts] = defaultdict(lambda: np.zeros(clients, np.int32))
        self.latest: dict[str, Counts] = defaultdict(lambda: np.zeros(clients, np.int32))
        self.kept: list[pa.Table] = []

    def add(self, month: Month, file: pq.ParquetFile) -> None:
        names = file.schema_arrow.names
        added, kept = _having(names, "total"), _having(names, "at_start", "by_month")
        if not self.kept:
            kept += _having(names, "at_end")
        rows = file.read([*{*kept, *added}], use_threads=False)
        seen = slice(len(rows))  # the others are not yet clients
        for name in added:
            is_money = pa.types.is_decimal(rows[name].type)
            values = digits(rows[name]) if is_money else _counts(rows[name])
            (self.money if is_money else self.counts)[name][seen] += values
            if re.search(FIELDS["months"], name):
                self.months[name][seen] += values > 0
            if re.search(FIELDS["latest"], name):
                latest = self.latest[name][seen]
                np.maximum(latest, (values > 0) * np.int32(month.index), out=latest)
        self.kept.append(rows.select(kept))

    def table(self, places: Indices) -> pa.Table:
        fields: dict[str, dict[str, object]] = defaultdict(dict)
        for name, sums in self.money.items():
            fields[name]["total"] = sums.take(places) / UNIT
        counted = {"total": self.counts, "months": self.months, "latest": self.latest}
        for field, columns in counted.items():
            for name, values in columns.items():
                fields[name][field] = values.take(places)
        for field, rows in (("at_start", self.kept[-1]), ("at_end", self.kept[0])):
            own = pa.array(places, mask=places >= len(rows))
            for name in _having(rows.column_names, field):
                fields[name][field] = rows[name].take(own).combine_chunks()
        lengths = np.array([*map(len, self.kept)])
        cells = places[:, None] + (lengths.cumsum() - lengths)
        cells[places[:, None] >= lengths] = lengths.sum()  # a null after the last month
        ends = np.arange(len(places) + 1, dtype=np.int32) * len(lengths)
        for name in _having(self.kept[0].column_names, "by_month"):
            kind = self.kept[0][name].type
            months = [chunk for rows in self.kept for chunk in rows[name].cast(kind).chunks]
            values = pa.concat_arrays([*months, pa.nulls(1, kind)]).take(cells.ravel())
            fields[name]["by_month"] = pa.ListArray.from_arrays(ends, values)
        return pa.table(
            {name: pa.StructArray.from_arrays([*f.values()], [*f]) for name, f in fields.items()}
        )


def _counts(column: pa.ChunkedArray) -> Counts:
    return np.asarray(column.fill_null(0) if column.null_count else column)


def _having(names: list[str], *fields: str) -> list[str]:
    pattern = re.compile("|".join(FIELDS[field] for field in fields))
    return [name for name in names if pattern.search(name)]
