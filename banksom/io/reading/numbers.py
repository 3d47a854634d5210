"""Numbers as people write them. The decimal mark is settled from the column, never guessed."""

from collections.abc import Sequence
from typing import Literal

from banksom.errors import BanksomError
from banksom.io.database import Database
from banksom.io.reading.table import Table, literal

Mark = Literal[".", ","]

SYMBOL = r"\p{Sc}"
CURRENCY = r"[A-Z]{0,2}\p{Sc}|[A-Z]{3}|R|Rs|Rp|RM|KSh|Kč|kr|zł|Ft"


class AmbiguousError(BanksomError):
    """A column reads in more than one way. The same column in another file may settle it."""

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
    number = _spelled(cell, mark or ".", kind, unit)
    if mark is None:
        return f"case when not (contains({cell}, '.') or contains({cell}, ',')) then {number} end"
    return number


def is_numeric(kind: str) -> bool:
    return kind.startswith(("DOUBLE", "FLOAT", "DECIMAL")) or kind.endswith(("INT", "INTEGER"))


def _spelled(cell: str, mark: Mark, kind: str, unit: str) -> str:
    if mark == ",":
        return f"try_cast(from_comma({cell}, {literal(unit)}) as {kind})"
    spelled_out = f"try_cast(from_point({cell}, {literal(unit)}) as {kind})"
    return f"case when {cell} <> '' then coalesce(try_cast({cell} as {kind}), {spelled_out}) end"


def find_mark(
    db: Database, table: Table, view: str, columns: Sequence[int], unit: str
) -> Mark | None:
    """The decimal mark that reads more of these columns, or None if it makes no difference."""
    texts = [f"c{column}" for column in columns if table.is_text(column)]
    if not texts:
        return None
    point, comma = (_spelled("cell", mark, "double", unit) for mark in (".", ","))
    # Only the shape of a number matters, and a column has few shapes.
    counts = db.connection.execute(f"""
        with cells_with_marks as (
            select regexp_replace(cell, '[1-9]', '1', 'g') as cell, count(*) as cells
            from (select unnest([{", ".join(texts)}]) as cell from {view})
            where contains(cell, '.') or contains(cell, ',')
            group by all
        )
        select
            coalesce(sum(cells) filter (comma is null and point is not null), 0),
            coalesce(sum(cells) filter (point is null and comma is not null), 0),
            count(*) filter (point <> comma),
            count(*) filter (point = comma)
        from (select cells, {point} as point, {comma} as comma from cells_with_marks)
    """).fetchall()
    only_point, only_comma, differing, agreeing = counts[0]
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
