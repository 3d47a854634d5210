"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from banksom.errors import BanksomError
from banksom.io.database import Database
from banksom.io.reading import layout
from banksom.io.reading.table import Line, Table, check_width

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 30_000_000
_CELL_REFERENCE = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)""")

Row = tuple[int, Sequence[Any]]


def open_workbook(
    db: Database, path: Path, name: str, sheet: str | None, expected: Sequence[str]
) -> Table:
    try:
        _check_size(path, name)
        with path.open("rb") as file:
            sheets = _sheets(CalamineWorkbook.from_filelike(file), name, sheet)
    except (CalamineError, zipfile.BadZipFile, zlib.error):
        raise BanksomError(
            f"{name} is cut off, locked with a password or not a workbook. Have it delivered "
            "again; a zip archive needs unpacking first."
        ) from None
    (_, first), *rows = _choose(sheets, name, expected)
    header = [_as_text(cell).strip() for cell in first]
    check_width(name, len(header))
    columns = {f"c{i}": _column([cells[i] for _, cells in rows]) for i in range(len(header))}
    cells = db.connection.from_arrow(pa.table(columns))
    cells.create_view("cells")
    cells.create_view("sampled_cells")
    return Table(
        name=name,
        header=header,
        types=[str(kind) for kind in cells.types],
        rows=len(rows),
        tail=[[*map(_as_text, cells)] for _, cells in rows[-layout.MAX_FOOTER_ROWS :]],
        lines=lambda: (Line(number, [*map(_as_text, cells)]) for number, cells in rows),
    )


def _check_size(path: Path, name: str) -> None:
    """A sheet is read into memory as a rectangle, out to its farthest cell."""
    too_large = BanksomError(
        f"{name} is too large: the limits for a workbook are {MAX_UNPACKED_BYTES // 10**6:,} MB "
        f"unpacked and {MAX_CELLS:,} cells, out to the farthest one. Save it as CSV."
    )
    if not zipfile.is_zipfile(path):
        if path.stat().st_size > MAX_UNPACKED_BYTES:
            raise too_large
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise too_large
        sheets = [member for member in archive.namelist() if "worksheets/" in member]
        if sum(_area(archive, member) for member in sheets) > MAX_CELLS:
            raise too_large


def _area(archive: zipfile.ZipFile, member: str) -> int:
    letters, height = {b"A"}, 0
    with archive.open(member) as file:
        block = b""
        while more := file.read(1 << 22):
            block = block[-200:] + more
            if cells := _CELL_REFERENCE.findall(block):
                letters.update(column for column, _ in cells)
                height = max(height, *(int(row) for _, row in cells[-2:]))
    widest = max(letters, key=lambda column: (len(column), column))
    return height * sum((letter - 64) * 26**place for place, letter in enumerate(widest[::-1]))


def _sheets(book: CalamineWorkbook, name: str, wanted: str | None) -> dict[str, list[Row]]:
    if wanted is not None and wanted not in book.sheet_names:
        raise BanksomError(
            f"{name} has no sheet {wanted!r}. Set source.sheet to one of "
            f"{', '.join(book.sheet_names)}."
        )
    visible = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    sheets: dict[str, list[Row]] = {}
    for title in visible if wanted is None else [wanted]:
        cells = book.get_sheet_by_name(title, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
        sheets[title] = [(n, row) for n, row in enumerate(cells, 1) if any(c != "" for c in row)]
    return sheets


def _choose(sheets: dict[str, list[Row]], name: str, expected: Sequence[str]) -> list[Row]:
    """The rows, from the header on, of the one sheet that holds the data."""
    tables, scores = {}, {}
    for title, rows in sheets.items():
        top = [[*map(_as_text, cells)] for _, cells in rows[: 2 * layout.MAX_TITLE_ROWS]]
        if (at := layout.find_header(top, expected)) is not None:
            tables[title] = rows[at:]
            scores[title] = layout.count_named(top[at], expected)
    if not tables:
        raise BanksomError(f"{name} is empty. Deliver it again, or leave it out.")
    best = max(scores.values())
    longest = max(len(rows) for rows in tables.values())
    # With no names to go by, a short sheet beside a long one is taken for notes.
    rivals = [
        title
        for title, rows in tables.items()
        if scores[title] == best and (best > 0 or len(rows) * 10 > longest)
    ]
    if len(rivals) > 1:
        raise BanksomError(
            f"{name} has data on several sheets ({', '.join(rivals)}). Name one in source.sheet, "
            "or save each as a file of its own."
        )
    return tables[rivals[0]]


def _column(cells: list[Any]) -> pa.Array:
    kinds = {type(cell) for cell in cells if cell != ""}
    # Excel keeps 15 digits, and as text a longer id shows that it has lost the rest.
    if kinds and kinds <= {int, float} and all(abs(cell or 0) < 1e15 for cell in cells):
        return pa.array([None if cell == "" else float(cell) for cell in cells], pa.float64())
    if kinds == {date}:
        return pa.array([cell or None for cell in cells], pa.date32())
    return pa.array([_as_text(cell) for cell in cells], pa.string())


def _as_text(cell: Any) -> str:
    if isinstance(cell, float):
        if cell.is_integer():
            return f"{cell:.0f}" if abs(cell) < 1e15 else f"{cell:.14E}"
        # The exponent keeps 1.234 from being read as thousands among cells typed as text.
        return repr(cell) if "e" in repr(cell) else f"{cell!r}e0"
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell)
