"""Numbers as people write them. The decimal mark is worked out from the column, never guessed."""

from collections.abc import Sequence
from typing import Literal

from banksom.errors import BanksomError
from banksom.io.database import Database
from banksom.io.reading.table import Table, literal

Mark = Literal[".", ","]

SYMBOL = r"\p{Sc}"
CURRENCY = r"[A-Z]{0,2}\p{Sc}|[A-Z]{3}|Rs\.?|Rp|RM|R|Fr\.|KSh|Kč|kr\.?|zł|Ft"


class AmbiguousError(BanksomError):
    """A column reads in more than one way. The same column in another file may decide it."""

    def __init__(self, message: str, setting: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.setting, self.choices = setting, choices


def number_sql(table: Table, column: int, mark: Mark | None, kind: str, unit: str) -> str:
    """SQL for a column as numbers of type `kind`. Without a mark, only whole numbers are read."""
    cell = f"c{column}"
    if table.types[column] in ("FLOAT", "VARCHAR") or not is_numeric(table.types[column]):
        cell = f"{cell}::varchar"  # a 32-bit 0.1 is 0.1 only as text
    if not table.is_text(column):
        return f"try_cast({cell} as {kind})"
    if mark == ",":
        return f"try_cast(from_comma({cell}, {literal(unit)}) as {kind})"
    formatted = f"try_cast(from_point({cell}, {literal(unit)}) as {kind})"
    number = f"case when {cell} <> '' then coalesce(try_cast({cell} as {kind}), {formatted}) end"
    if mark is None:
        return f"case when not (contains({cell}, '.') or contains({cell}, ',')) then {number} end"
    return number


def is_numeric(kind: str) -> bool:
    return kind.startswith(("DOUBLE", "FLOAT", "DECIMAL")) or kind.endswith(("INT", "INTEGER"))


def find_mark(
    db: Database, table: Table, view: str, columns: Sequence[int], unit: str
) -> Mark | None:
    """The decimal mark that reads more of these columns, or None if it makes no difference."""
    texts = [f"c{column}" for column in columns if table.is_text(column)]
    if not texts:
        return None
    cells = f"select unnest([{', '.join(texts)}]) as cell from {view}"
    db.connection.sql(cells).create_view("written")
    (counts,) = db.arrow("reading/decimal_marks", unit=unit).to_pylist()
    only_point, only_comma, differing, agreeing = counts.values()
    if only_point or only_comma:
        return "." if only_point >= only_comma else ","
    if differing:
        names = " and ".join(repr(table.header[column]) for column in columns)
        raise AmbiguousError(
            f"{table.name}, column {names}: numbers written like 1.234 or 1,234 may be thousands "
            'or decimals. Set the decimal mark: source.decimal = "." or ",".',
            "decimal",
            (".", ","),
        )
    return "." if agreeing else None
