"""CSV files that people open in a spreadsheet."""

from pathlib import Path

import pandas as pd

FORMULA_SIGNS = ("=", "+", "-", "@")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write UTF-8, with an apostrophe before any text that a spreadsheet would run."""
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].astype(object).map(_as_text)
    safe.to_csv(path, index=False, lineterminator="\r\n")


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and (
        cell.lstrip().startswith(FORMULA_SIGNS) or cell.startswith(("\t", "\r"))
    )
    return f"'{cell}" if is_formula else cell
