"""Whole tables with each column as numbers or as text: client tables and tables to cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from banksom.errors import BanksomError
from banksom.io.database import Database, connect
from banksom.io.reading import layout
from banksom.io.reading.column_types import Dash, count, survey, type_columns, view_column
from banksom.io.reading.formats import open_table
from banksom.io.reading.table import Table
from banksom.settings.resources import Resources
from banksom.settings.source import FileFormat


@dataclass(frozen=True)
class TypedTable:
    frame: pd.DataFrame
    """A row for each of the file's, also for the empty ones among the data."""
    doubts: dict[str, str]
    """Of the columns that are mostly numbers, those that cannot be relied on, and why."""
    not_data: int
    """How many underlines, totals and notes were left out."""


def read_table(
    path: Path,
    file_format: FileFormat | None = None,
    *,
    text: Sequence[str] = (),
    dash: Dash | None = None,
) -> TypedTable:
    """Read a CSV, Parquet or Excel table in its row order.

    A column is float64 if every cell is a number or missing, unless `text` names it.
    """
    file_format = file_format or FileFormat()
    with (
        connect(Resources()) as db,
        open_table(db, path, file_format, expected=text, partitions=False) as table,
    ):
        not_data = keep_rows(db, table)
        as_text = [table.require(name, "") for name in text]
        columns = type_columns(db, table, file_format.decimal, as_text, dash)
        selected = ", ".join(column.sql for column in columns.values())
        frame = db.connection.execute(f"select position, {selected} from kept order by 1").df()
        frame = _with_empty_rows(frame.set_index("position"), table, not_data)
        short_notes = table.count_malformed()  # `keep_rows` has refused any others
    doubts = {name: column.doubt for name, column in columns.items() if column.doubt}
    return TypedTable(
        frame.set_axis(list(columns), axis="columns"), doubts, len(not_data) + short_notes
    )


def _with_empty_rows(frame: pd.DataFrame, table: Table, not_data: list[int]) -> pd.DataFrame:
    """Results are matched to rows by counting. Only Parquet means the empty rows at its end."""
    last = table.rows if table.lines is None else max(frame.index, default=0)
    if table.lines and table.header_line:
        positions = np.array([0, *(line.number - table.header_line for line in table.lines())])
        frame = frame.set_axis(positions[frame.index])
        last, not_data = positions[last], list(positions[not_data])
    return frame.reindex(pd.RangeIndex(1, last + 1).difference(not_data)).reset_index(drop=True)


def keep_rows(db: Database, table: Table) -> list[int]:
    """Make the table `kept` of the filled data rows, each with its `position` in `cells`.

    Returns the positions of the other filled rows: underlines, totals and notes.
    """
    if table.cut_off_at:
        raise BanksomError(
            f"{table.name} is cut off in line {table.cut_off_at:,}. Have it delivered again."
        )
    db.connection.execute(
        "create or replace temp table kept as select row_number() over () as position, * from cells"
    )
    footer = _count_footer(table)
    last = count(db)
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
        while _is_data(db, table, last + 1):
            last += 1
    row = f"concat_ws(' ', {', '.join(map(table.text, range(len(table.header))))})"
    # A dash or two in a cell can be a zero or a gap.
    is_underline = (
        f"trim({row}, '-= ') = '' and "
        f"regexp_matches({row}, case when position = 1 then '--|=' else '---|=' end)"
    )
    # The first cell rules out most rows, whose other cells then need not become text.
    may_be_bare = f"trim(coalesce({table.text(0)}, ''), '-= ') = ''"
    is_bare = f"if({may_be_bare}, {row} = '' or {is_underline}, false)"
    deleted = db.connection.execute(
        f"delete from kept where position > {last} or {is_bare} returning position, {row} <> ''"
    ).fetchall()
    return [position for position, is_filled in deleted if is_filled]


def _is_data(db: Database, table: Table, position: int) -> bool:
    """Whether a last row only starts like a total or a note, as Total Foods or Count Basie do."""
    texts = ", ".join(map(table.text, range(len(table.header))))
    found = db.connection.sql(f"select {texts} from kept where position = {position}").fetchall()
    record = [cell or "" for row in found for cell in row]
    if not layout.filled(record):
        return False
    cells = []
    for column in (column for column, cell in enumerate(record) if cell):
        view_column(db, table, column)
        cells.append(survey(db, "footer_cell", position=position))
    if cells[0]["is_below_numbers"]:
        return False
    some = {key: any(cell[key] for cell in cells[1:]) for key in cells[0]}
    if layout.is_total(record, 0):  # no more than the word, so a firm only if all else is ordinary
        return all(record) and some["is_number"] and not (some["is_outside"] or some["adds_up"])
    label = layout.filled(record)[0]
    is_name = len(cells) == 1 and label.istitle() and label.replace(" ", "").isalpha()
    return is_name or ((some["is_number"] or some["recurs"]) and not some["adds_up"])


def _count_footer(table: Table) -> int:
    """The rows at the end that are totals or notes, with the blank ones among them."""
    rows = footer = 0
    for record in reversed(table.tail):
        if layout.is_total(record, len(layout.filled(table.header))):
            rows = footer = rows + 1
        elif layout.filled(record):
            break
        else:
            rows += len(record) >= len(table.header)
    return footer
