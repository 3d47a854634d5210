"""Workbooks: xlsx, xlsb, xls and ods."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from banksom.errors import BanksomError
from banksom.io.database import Database
from banksom.io.reading import layout, workbook_parts
from banksom.io.reading.layout import Record
from banksom.io.reading.table import Line, Table, check_width

NO_VALUE = "#FORMULA!"


@dataclass(frozen=True)
class _Sheet:
    title: str
    is_visible: bool
    rows: list[tuple[int, list[Any]]]
    """Those that are not empty, with their numbers."""
    expected: Sequence[str]

    @cached_property
    def top(self) -> list[Record]:
        return [_as_record(cells) for _, cells in self.rows[: 2 * layout.MAX_TITLE_ROWS]]

    @cached_property
    def header_at(self) -> int:
        return layout.find_header(self.top, self.expected) or 0

    @property
    def has_the_fields(self) -> bool:
        """The client, the date and the amount."""
        return self.count_named(self.expected[:3]) == 3

    def count_named(self, names: Sequence[str]) -> int:
        return layout.count_named(self.top[self.header_at], names)


def sheet_headers(path: Path, name: str) -> dict[str, Record]:
    """By the sheets' titles, the visible and the long ones first."""
    with _refusing_damage(name):
        sheets = _read_sheets(path, name, ())
    sheets.sort(key=lambda sheet: (sheet.is_visible, len(sheet.rows)), reverse=True)
    return {sheet.title: [cell.strip() for cell in sheet.top[sheet.header_at]] for sheet in sheets}


def open_workbook(
    db: Database, path: Path, name: str, wanted: str | Sequence[str] | None, expected: Sequence[str]
) -> Table:
    with _refusing_damage(name):
        sheets = _read_sheets(path, name, expected)
        is_1904 = workbook_parts.counts_from_1904(path)
    titles = [wanted] if isinstance(wanted, str) else wanted or []
    sheet = _choose(_among(sheets, titles, name), name)
    at = sheet.header_at
    title = {number: _as_record(cells) for number, cells in sheet.rows[:at]}
    layout.check_title(name, title, sheet.top[at + 1 :])
    header, rows = [cell.strip() for cell in sheet.top[at]], sheet.rows[at + 1 :]
    check_width(name, len(header))
    columns = {f"c{i}": _column([cells[i] for _, cells in rows]) for i in range(len(header))}
    cells = db.connection.from_arrow(pa.table(columns))
    cells.create_view("cells")
    cells.create_view("sampled_cells")
    others = sum(len(other.rows) for other in sheets if other is not sheet)
    return Table(
        name=name,
        header=header,
        types=[str(kind) for kind in cells.types],
        rows=len(rows),
        tail=[_as_record(cells) for _, cells in rows[-layout.MAX_FOOTER_ROWS :]],
        outside={"title": at, "other sheet": others},
        lines=lambda: (Line(number, _as_record(cells)) for number, cells in rows),
        header_line=sheet.rows[at][0],
        counts_from_1904=is_1904,
        faults=_formula_faults(name, header, rows),
    )


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (CalamineError, zipfile.BadZipFile, zlib.error, KeyError, SyntaxError):
        raise BanksomError(
            f"{name} is cut off, locked with a password or not a workbook. Have it delivered "
            "again; a zip archive needs unpacking first."
        ) from None


def _read_sheets(path: Path, name: str, expected: Sequence[str]) -> list[_Sheet]:
    workbook_parts.check_size(path, name)
    sheets = []
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        for number, about in enumerate(book.sheets_metadata):
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            cells: list[Any] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            _mark(cells, workbook_parts.formulas_without_value(path, about.name, number))
            rows = [(n, row) for n, row in enumerate(cells, 1) if any(cell != "" for cell in row)]
            is_visible = about.visible == SheetVisibleEnum.Visible
            sheets.append(_Sheet(about.name, is_visible, rows, expected))
    return [sheet for sheet in sheets if sheet.rows]


def _mark(cells: list[list[Any]], formulas: set[tuple[int, int]]) -> None:
    """Formulas without a value may lie outside the rectangle of values."""
    if formulas:
        height, width = (max(indexes) + 1 for indexes in zip(*formulas, strict=True))
        cells += [[] for _ in range(height - len(cells))]
        width = max(width, len(cells[0]))
        for row in cells:
            row += [""] * (width - len(row))
        for number, column in formulas:
            cells[number][column] = NO_VALUE


def _among(sheets: list[_Sheet], titles: Sequence[str], name: str) -> list[_Sheet]:
    """Sheets are named anew in each month's workbook, so one without the title goes by columns."""
    if not sheets:
        raise BanksomError(f"{name} is empty. Deliver it again, or leave it out.")
    if named := [sheet for sheet in sheets if sheet.title in titles]:
        return named
    if titles and not any(sheet.has_the_fields for sheet in sheets):
        raise BanksomError(
            f"{name} has no sheet {' or '.join(map(repr, titles))} with rows. Name one of "
            f"{', '.join(sheet.title for sheet in sheets)} in source.sheet, which may be a list."
        )
    return sheets


def _choose(sheets: list[_Sheet], name: str) -> _Sheet:
    """The one sheet that holds the data."""
    best = max(sheets, key=lambda s: (s.count_named(s.expected), s.is_visible, len(s.rows)))
    rivals = [sheet for sheet in sheets if sheet is best or _is_rival(sheet, best)]
    if len(rivals) > 1:
        titles = (s.title if s.is_visible else f"the hidden {s.title}" for s in rivals)
        raise BanksomError(
            f"{name} has data on several sheets ({', '.join(titles)}). Name one in source.sheet, "
            "which may list a name for each such workbook, or save each as a file of its own."
        )
    return best


def _is_rival(sheet: _Sheet, best: _Sheet) -> bool:
    """Whether it may hold more of the same rows: under most of the same header, or under none."""
    if len(sheet.rows) == sheet.header_at + 1 and not any(layout.shape(sheet.top[-1])):
        return False  # a header alone
    header, score = layout.filled(best.top[best.header_at]), best.count_named(best.expected)
    # With no names to go by, only a short or hidden sheet is taken for notes.
    is_long = sheet.is_visible and len(sheet.rows) * 10 > len(best.rows)
    return (
        sheet.count_named(header) > len(header) / 2
        or sheet.has_the_fields
        or (sheet.count_named(best.expected) == score if score else is_long)
        or layout.looks_like(sheet.top[len(sheet.top) // 2], best.top[best.header_at + 1 :])
    )


def _formula_faults(
    name: str, header: list[str], rows: list[tuple[int, list[Any]]]
) -> dict[int, str]:
    """The first formula without a value in each column, unless it is in a total."""
    faults: dict[int, str] = {}
    for position, (number, cells) in enumerate(rows):
        if NO_VALUE not in cells:
            continue
        record = _as_record(cells)
        is_bare = position == len(rows) - 1 and not record[0] and {*record} == {"", NO_VALUE}
        if is_bare or layout.is_total(record, len(header)):
            continue
        for column in (column for column, cell in enumerate(record) if cell == NO_VALUE):
            faults.setdefault(
                column,
                f"{name}, line {number:,}, column {header[column]!r} is a formula whose value was "
                "never stored. Open the workbook in a spreadsheet, recalculate it and save it.",
            )
    return faults


def _column(cells: list[Any]) -> pa.Array:
    kinds = {type(cell) for cell in cells if cell != ""}
    # Excel keeps 15 digits, and as text a longer id shows that it has lost the rest.
    if kinds and kinds <= {int, float} and all(abs(cell or 0) < 1e15 for cell in cells):
        return pa.array([None if cell == "" else float(cell) for cell in cells], pa.float64())
    if kinds == {date}:
        return pa.array([cell or None for cell in cells], pa.date32())
    return pa.array(_as_record(cells), pa.string())


def _as_record(cells: Sequence[Any]) -> Record:
    return [*map(_as_text, cells)]


def _as_text(cell: Any) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float):
        if cell.is_integer():
            return f"{cell:.0f}" if abs(cell) < 1e15 else f"{cell:.14E}"
        # The exponent keeps 1.234 from being read as thousands among cells typed as text.
        return repr(cell) if "e" in repr(cell) else f"{cell!r}e0"
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell)
