"""Files that people open in a spreadsheet."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from banksom.errors import BanksomError

FORMULA_SIGNS = ("=", "+", "-", "@")
MOST_ROWS = 1_048_575
"""Of a sheet, under its header."""


def write_csv(table: pd.DataFrame, path: Path, encoding: str = "utf-8") -> None:
    """Write UTF-8, with an apostrophe before any text that a spreadsheet would run."""
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].astype(object).map(_as_text)
    safe.to_csv(path, index=False, lineterminator="\r\n", encoding=encoding)


def write_workbook(table: pa.Table, path: Path) -> None:
    """One sheet of text and numbers. Text never runs, and stays text when it is edited."""
    import xlsxwriter

    if len(table) > MOST_ROWS:
        raise BanksomError(
            f"A sheet holds {MOST_ROWS:,} rows, and the list has {len(table):,}. Choose fewer "
            "clients, or write a .csv file."
        )
    options = {"constant_memory": True, "tmpdir": str(path.parent)}
    # Given a name, the library would hide a full disk behind an error of its own.
    with path.open("wb") as file, xlsxwriter.Workbook(file, options) as book:
        sheet, text = book.add_worksheet(), book.add_format({"num_format": "@"})
        heading, writers = book.add_format({"bold": True}), []
        for place, field in enumerate(table.schema):
            is_text = pa.types.is_string(field.type)
            longest = pc.max(pc.utf8_length(table[place])).as_py() if is_text else 0
            width = min(max(longest or 0, len(field.name) + 2) + 2, 60)
            sheet.set_column(place, place, width, text if is_text else None)
            sheet.write_string(0, place, field.name, heading)
            writers.append(sheet.write_string if is_text else sheet.write_number)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), table.num_columns - 1)
        batches = (batch.to_pydict().values() for batch in table.to_batches(10_000))
        rows = (row for columns in batches for row in zip(*columns, strict=True))
        for number, row in enumerate(rows, start=1):
            for place, cell in enumerate(row):
                if cell is not None:
                    writers[place](number, place, cell)


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and (
        cell.lstrip().startswith(FORMULA_SIGNS) or cell.startswith(("\t", "\r"))
    )
    return f"'{cell}" if is_formula else cell
