"""A table or a query: its months as the database sums them up, and its rows as Parquet."""

import re
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import pyarrow as pa

from banksom.errors import MissingMonthError
from banksom.io.database import connect
from banksom.io.parquet import parquet_writer
from banksom.io.reading.dates import FIRST_YEAR, LAST_YEAR, any_dates, timestamp_sql
from banksom.io.reading.table import DIGITS_NOTE, SAMPLE_ROWS, Table, literal
from banksom.io.remote.connection import RemoteDatabase
from banksom.io.remote.dialects import Column, Dialect
from banksom.months import Month
from banksom.settings.places import Rows
from banksom.settings.source import Source

UNDATED = "undated"
# Each is a row group, and DuckDB gives each of its threads one.
BYTES_AT_ONCE = 1 << 22
ROWS_WORTH_A_TWIN = 100_000
# So much of a date as text tells its day. A Unix time's first five digits span 28 hours.
DAY_CHARACTERS, COUNT_CHARACTERS = 11, 5
_COUNT = re.compile(r"(1\d{9}(\d{3})?|[2-6]\d{4})(\.\d+)?")


@dataclass(frozen=True)
class Piece:
    """Every row is in one piece. It is nearly always its month's, but nothing relies on that."""

    label: str
    condition: str
    rows: int
    digest: list[str]


class RemoteTable:
    def __init__(self, database: RemoteDatabase, rows: Rows, query_name: str) -> None:
        self.database, self.dialect = database, database.dialect
        self.name = rows.table or query_name
        if rows.table:
            self.relation = self.dialect.table_sql(rows.table)
        else:
            self.relation = f"(\n{(rows.query or '').rstrip().rstrip(';')}\n)"
        with self._plain_errors():
            self.columns = self.dialect.columns(self.relation)
        self._idle: SimpleQueue[Dialect] = SimpleQueue()
        self._idle.put(self.dialect)

    @contextmanager
    def connections(self, rows: int) -> Iterator[int]:
        """How many pieces can be copied at once, if a second connection could take so many rows."""
        with self._plain_errors():
            twin = self.dialect.twin() if rows >= ROWS_WORTH_A_TWIN else None
        if twin is None:
            yield 1
            return
        with closing(twin):
            self._idle.put(twin)
            yield 2

    @contextmanager
    def _connection(self) -> Iterator[Dialect]:
        dialect = self._idle.get()
        try:
            yield dialect
        finally:
            self._idle.put(dialect)

    def months(self, source: Source, codes: Sequence[str]) -> list[Piece]:
        """One pass in the database. `codes` name the columns that decide a row's meaning."""
        header = Table(self.name, [column.name for column in self.columns], [], 0, [])
        remedy = "Name the right one in source.columns.timestamp; `banksom init` drafts this."
        dated = self.columns[header.require(source.columns.timestamp or "timestamp", remedy)]
        cell = f"t.{self.dialect.quoted(dated.name)}"
        coded = [each.sql for i, each in enumerate(self.columns) if i in {*map(header.find, codes)}]
        with self._plain_errors():
            key = self._day(cell) if dated.kind == "time" else self._day_prefix(dated, cell)
            shown = "0" if dated.kind == "time" else self._text(cell)
            groups = self.dialect.summarise(self.relation, self.columns, key, shown, coded)
        if not groups:
            raise self.empty_error()
        if dated.kind == "time":
            months = {day: Month.of(day) for day, *_ in groups if day}
        else:
            months = self._read_months(source, dated, {day: text for day, text, *_ in groups})
        by_month: dict[Month | None, list[tuple[Any, ...]]] = defaultdict(list)
        for group in groups:
            by_month[months.get(group[0])].append(group)
        pieces = []
        for month, own in by_month.items():
            if dated.kind == "time":
                condition = self._in_month(cell, month) if month else f"{key} is null"
            elif month:
                condition = f"{key} in ({_listed({day for day, *_ in own})})"
            else:
                condition = f"{key} is null or {key} not in ({_listed({*months})})"
                condition = condition if months else "1 = 1"
            digest = [self.relation, repr(self.columns), *sorted(map(repr, own))]
            rows = sum(int(count) for _, _, count, *_ in own)
            pieces.append(Piece(str(month or UNDATED), condition, rows, digest))
        return sorted(pieces, key=lambda piece: piece.label)

    def copy(self, target: Path, piece: Piece | None = None, most_rows: int | None = None) -> None:
        """The next rows arrive while the last are written."""
        query = f"select {', '.join(column.sql for column in self.columns)} from {self.relation} t"
        rows = 0
        with (
            closing(self._stream(f"{query} where {piece.condition}" if piece else query)) as parts,
            parquet_writer(target) as append,
            ThreadPoolExecutor(1) as pool,
        ):
            writing: Future[None] = pool.submit(lambda: None)
            for part in parts:
                writing.result()
                writing = pool.submit(append, part)
                rows += len(part)
                if most_rows and rows >= most_rows:
                    break
            writing.result()
        if piece and rows != piece.rows:
            raise MissingMonthError(
                f"{self.name} had {piece.rows:,} rows for {piece.label} and then gave {rows:,}. It "
                "is still being loaded, or the query gives other rows each time. Run again."
            )

    def empty_error(self) -> MissingMonthError:
        return MissingMonthError(f"{self.name} has no rows. Run again when it is loaded.")

    def _stream(self, query: str) -> Generator[pa.Table, None, None]:
        with self._plain_errors(), self._connection() as own, own.adbc.cursor() as cursor:
            reader = cursor.execute(query).fetch_record_batch()
            waiting, size = [], 0
            for batch in reader:
                waiting.append(batch)
                size += batch.nbytes
                if size >= BYTES_AT_ONCE:
                    yield self._named(pa.Table.from_batches(waiting))
                    waiting, size = [], 0
            yield self._named(pa.Table.from_batches(waiting, reader.schema))

    def _named(self, rows: pa.Table) -> pa.Table:
        fields, arrays = [], []
        for column, array in zip(self.columns, rows.columns, strict=True):
            if isinstance(array.type, pa.BaseExtensionType):
                array = array.cast(array.type.storage_type)
            if column.kind in ("digits", "text"):
                array = array.cast(pa.string())
            note = DIGITS_NOTE if column.kind == "digits" else None
            fields.append(pa.field(column.name, array.type, metadata=note))
            arrays.append(array)
        return pa.Table.from_arrays(arrays, schema=pa.schema(fields))

    def _day(self, cell: str) -> str:
        first, after = (self.dialect.date_sql(date(y, 1, 1)) for y in (FIRST_YEAR, LAST_YEAR + 1))
        return f"case when {cell} >= {first} and {cell} < {after} then cast({cell} as date) end"

    def _in_month(self, cell: str, month: Month) -> str:
        """The ranges serve an index. A row's day is worked out only near the month's ends."""

        def days(margin: int) -> str:
            first, last = month.first_day - timedelta(margin), month.last_day + timedelta(margin)
            return f"between {self.dialect.date_sql(first)} and {self.dialect.date_sql(last)}"

        return f"{cell} {days(2)} and ({cell} {days(-1)} or cast({cell} as date) {days(0)})"

    def _day_prefix(self, column: Column, cell: str) -> str:
        """SQL for what the rows of one day share, in a column of text or numbers."""
        text = self._text(cell)
        asked = f"select {text} from {self.relation} t where {cell} is not null limit {SAMPLE_ROWS}"
        sample = [str(value) for (value,) in self.dialect.rows(asked)]
        if 2 * sum(bool(_COUNT.fullmatch(value)) for value in sample) > len(sample):
            return f"substr({text}, 1, {COUNT_CHARACTERS})"
        if column.kind == "whole" and all(len(value) <= len("20250131") for value in sample):
            return cell  # which an index can serve
        return f"substr({text}, 1, {DAY_CHARACTERS})"

    def _read_months(
        self, source: Source, column: Column, days: dict[Any, str]
    ) -> dict[Any, Month]:
        """From one cell of each day, read as the ledger will read it."""
        table = Table(self.name, [column.name], ["VARCHAR"], len(days), [])
        access = self.dialect.access
        with connect(access.resources, access.scratch) as db:
            db.define("reading/macros")
            cells = pa.table({"c0": pa.array(days.values(), pa.string())})
            db.connection.from_arrow(cells).create_view("cells")
            dates = any_dates(db, table, "cells", 0, source.date_format)
            moment = timestamp_sql(table, 0, dates, source.timezone)
            found = (
                db.connection.view("cells").select(f"year({moment}), month({moment})").fetchall()
            )
        return {
            day: Month.of(date(year, month, 1))
            for day, (year, month) in zip(days, found, strict=True)
            if year and FIRST_YEAR <= year <= LAST_YEAR
        }

    def _text(self, cell: str) -> str:
        return f"cast({cell} as {self.dialect.text_type})"

    def _plain_errors(self) -> AbstractContextManager[None]:
        return self.database.plain_errors(f"read {self.name} from")


def _listed(keys: set[Any]) -> str:
    return ", ".join(str(key) if isinstance(key, int) else literal(key) for key in sorted(keys))
