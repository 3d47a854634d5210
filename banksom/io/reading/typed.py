"""Whole tables with each column as numbers or as text: client tables and tables to cluster."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from banksom.errors import BanksomError
from banksom.io.database import Database, connect
from banksom.io.reading import layout
from banksom.io.reading.formats import open_table
from banksom.io.reading.numbers import (
    SYMBOL,
    AmbiguousError,
    Mark,
    find_mark,
    is_numeric,
    number_sql,
)
from banksom.io.reading.table import Table
from banksom.settings.resources import Resources
from banksom.settings.source import FileFormat


def read_table(
    path: Path,
    spelling: FileFormat | None = None,
    *,
    text: Sequence[str] = (),
    numbers: Sequence[str] = (),
) -> pd.DataFrame:
    """Read a CSV, Parquet or Excel table in its row order, without title, blank rows and total.

    A column is float64 if every cell is a number or missing, and text otherwise. Those named in
    `text` stay text; for those in `numbers`, any other cell is an error that names its line.
    """
    spelling = spelling or FileFormat()
    with (
        connect(Resources()) as db,
        open_table(db, path, spelling, expected=[*text, *numbers]) as table,
    ):
        keep_rows(db, table)
        columns = type_columns(
            db,
            table,
            spelling.decimal,
            text=[table.require(name, "") for name in text],
            numbers=[table.require(name, "") for name in numbers],
        )
        selected = ", ".join(columns.values())
        frame = db.connection.execute(f"select {selected} from kept order by position").df()
    return frame.set_axis(list(columns), axis="columns")


def keep_rows(db: Database, table: Table) -> None:
    """Make the table `kept` of the data rows, each with its `position` in `cells`."""
    if table.cut_off_at:
        raise BanksomError(
            f"{table.name} is cut off in line {table.cut_off_at:,}. Have it delivered again."
        )
    db.connection.execute(
        "create or replace temp table kept as select row_number() over () as position, * from cells"
    )
    footer = count_footer(table)
    last = _one(db, "select count(*) from kept")
    if table.count_malformed() or footer:
        assert table.lines
        lines = [
            (line.number, line.is_in_view)
            for line in table.lines()
            if line.is_in_view or layout.filled(line.cells)
        ]
        data = lines[: len(lines) - footer]
        if broken := [number for number, is_in_view in data if not is_in_view]:
            raise BanksomError(
                f"{table.name}, line {broken[0]:,} does not have the header's "
                f"{len(table.header)} columns ({len(broken):,} such rows). Mend its quotes or "
                "delimiters."
            )
        last = len(data)
    # A row of nothing but dashes underlines the header.
    cells = ", ".join(map(table.text, range(len(table.header))))
    is_blank = f"trim(concat({cells}), '-=') = ''"
    db.connection.execute(f"delete from kept where position > {last} or {is_blank}")


def count_footer(table: Table) -> int:
    """The rows at the end that are totals or notes, with the blank ones among them."""
    count = footer = 0
    for record in reversed(table.tail):
        if layout.is_total(record, len(layout.filled(table.header))):
            count = footer = count + 1
        elif layout.filled(record):
            break
        else:
            count += len(record) >= len(table.header)
    return footer


def type_columns(
    db: Database,
    table: Table,
    decimal: Mark | None,
    text: Sequence[int] = (),
    numbers: Sequence[int] = (),
) -> dict[str, str]:
    """SQL over `kept` for each column, by a name that no other has.

    `decimal` settles the columns that can be read with either mark.
    """
    columns: dict[str, str] = {}
    free = [column for column in range(len(table.header)) if column not in text]
    wanted = [column for column in free if column in numbers or _is_numbers(db, table, column)]
    marks = _marks(db, table, wanted, decimal)
    for column, name in enumerate(table.header):
        sql = table.text(column)
        is_padding = not name and not _one(db, f"select count({sql}) from kept")
        if is_padding or name.startswith("__index_level_"):  # pandas saves its index under this
            continue
        if column in marks:
            number = number_sql(table, column, marks[column], "double", SYMBOL)
            is_bad = f"{number} is null and not is_missing({sql})"
            first = _one(db, f"select coalesce(min(position), 0) from kept where {is_bad}")
            if not first:
                sql = number
            elif column in numbers:
                raise BanksomError(
                    f"{table.locate(first)}, column {name!r} is not a number. Mend the cell."
                )
        name = name or f"column_{column + 1}"
        while name.lower() in map(str.lower, columns):
            name += f"_{column + 1}"
        columns[name] = sql
    return columns


def _is_numbers(db: Database, table: Table, column: int) -> bool:
    """Whether the first cells are numbers in some spelling. Codes such as 007 are not."""
    if not table.is_text(column):
        return is_numeric(table.types[column])
    point, comma = (number_sql(table, column, mark, "double", SYMBOL) for mark in (".", ","))
    present = f"(from kept where not is_missing({table.text(column)}) limit 1000)"
    is_code = rf"regexp_full_match({table.text(column)}, '0\d+|\d+(_\d+)+')"
    is_number = f"coalesce({point}, {comma}) is not null and not {is_code}"
    return bool(_one(db, f"select coalesce(bool_and({is_number}), false) from {present}"))


def _marks(
    db: Database, table: Table, columns: list[int], decimal: Mark | None
) -> dict[int, Mark | None]:
    """Each column's own decimal mark, or where it has two readings, that of the others."""
    marks: dict[int, Mark | None] = {}
    doubts: dict[int, AmbiguousError] = {}
    for column in columns:
        try:
            marks[column] = _own_mark(db, table, column)
        except AmbiguousError as error:
            doubts[column] = error
    shared = {decimal} if decimal else {mark for mark in marks.values() if mark}
    if not shared and table.delimiter == ",":
        shared = {"."}  # where commas part the columns, measurements have decimal points
    for column, doubt in doubts.items():
        if len(shared) != 1:
            raise doubt
        (marks[column],) = shared
    return marks


def _own_mark(db: Database, table: Table, column: int) -> Mark | None:
    try:
        mark = find_mark(db, table, "sampled_cells", [column], SYMBOL)
    except AmbiguousError:
        mark = None
    return mark or find_mark(db, table, "kept", [column], SYMBOL)


def _one(db: Database, query: str) -> int:
    return int(db.connection.execute(query).fetchall()[0][0])
