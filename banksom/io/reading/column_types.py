"""Which columns of the table `kept` are numbers, however people have formatted them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from babel.numbers import list_currencies

from banksom.io.database import Database
from banksom.io.reading.numbers import (
    SYMBOL,
    AmbiguousError,
    Mark,
    find_mark,
    is_numeric,
    number_sql,
)
from banksom.io.reading.table import Table, literal

Dash = Literal["zero", "missing"]

# Any three capitals would make a number of JAN 2025.
CURRENCY = r"[A-Z]{0,2}\p{Sc}|R[spM]?|Rs\.|Fr\.|kr\.?|KSh|Kč|zł|Ft|" + "|".join(
    sorted(list_currencies())
)
MULTIPLES = {"[kK]": 1e3, "M": 1e6, "bn": 1e9}
UNIT = "|".join([CURRENCY, "%", *MULTIPLES])
DASH = (
    rf"({CURRENCY})?[\s\p{{Z}}]*(--?|\x{{2013}}|\x{{2014}}|\x{{2212}})[\s\p{{Z}}]*({CURRENCY}|%)?"
)


@dataclass(frozen=True)
class TypedColumn:
    sql: str
    doubt: str | None = None
    """Why a column that is mostly numbers cannot be relied on as numbers, with the remedy."""


def type_columns(
    db: Database,
    table: Table,
    decimal: Mark | None,
    text: Sequence[int] = (),
    dash: Dash | None = None,
) -> dict[str, TypedColumn]:
    """Each column, by a name that no other has. Those in `text` stay text.

    `decimal` decides for the columns that can be read with either mark.
    """
    typed = {column: TypedColumn(table.text(column)) for column in range(len(table.header))}
    units = {}
    for column in (column for column in list(typed) if column not in text):
        if _is_plain(db, table, column):
            units[column] = SYMBOL
        elif table.is_text(column):
            view_column(db, table, column)
            share, stray = survey(db, "number_sample", dash=DASH).values()
            if share == 1:
                units[column] = UNIT
            elif share > 0.5:
                typed[column] = _with_stray(table, column, stray)
    for column, mark in _marks(db, table, units, decimal).items():
        number = number_sql(table, column, mark, "double", units[column])
        typed[column] = TypedColumn(number)
        if units[column] == UNIT:
            typed[column] = _formatted(db, table, column, number, mark or ".", dash)

    named: dict[str, TypedColumn] = {}
    for column, name in enumerate(table.header):
        is_padding = not name and not count(db, f"{table.text(column)} is not null")
        if is_padding or name.startswith("__index_level_"):  # pandas saves its index under this
            continue
        name = name or f"column_{column + 1}"
        while name.lower() in map(str.lower, named):
            name += f"_{column + 1}"
        named[name] = typed[column]
    return named


def view_column(db: Database, table: Table, column: int, number: str | None = None) -> None:
    """Define `column_cells`. By default, a number may have either decimal mark."""
    point, comma = (number_sql(table, column, mark, "double", UNIT) for mark in (".", ","))
    number = number or f"coalesce({point}, {comma})"
    cells = f"c{column}::varchar as written, {table.text(column)} as cell, {number} as number"
    db.connection.sql(f"select position, {cells} from kept").create_view("column_cells")


def count(db: Database, condition: str = "true") -> int:
    return int(db.connection.sql(f"select count(*) from kept where {condition}").fetchall()[0][0])


def survey(db: Database, name: str, **values: Any) -> dict[str, Any]:
    return dict(db.arrow(f"reading/{name}", **values).to_pylist()[0])


def _is_plain(db: Database, table: Table, column: int) -> bool:
    """Most columns need none of the patterns, which are slow to compile."""
    if not table.is_text(column):
        return is_numeric(table.types[column])
    view_column(db, table, column, "null")
    return bool(survey(db, "plain_column")["is_plain"])


def _formatted(
    db: Database, table: Table, column: int, number: str, mark: Mark, dash: Dash | None
) -> TypedColumn:
    cell = table.text(column)
    view_column(db, table, column, number)
    found = survey(db, "number_column", dash=DASH, currency=CURRENCY, mark=mark)
    name = table.header[column]
    if found["first_stray"]:
        return _with_stray(table, column, found["first_stray"])
    if found["mixes_units"]:
        mixes = "mixes currencies, or percentages and fractions. Write it in one unit."
        return TypedColumn(cell, f"{table.name}, column {name!r} {mixes}")
    multiples = (
        rf"when regexp_matches({cell}, '\d ?{suffix}\b') then {factor}"
        for suffix, factor in MULTIPLES.items()
    )
    number = f"{number} * case {' '.join(multiples)} else 1 end"
    dash = dash or found["dash"]
    if dash == "zero":
        number = f"case when regexp_full_match({cell}, {literal(DASH)}) then 0 else {number} end"
    if dash or not found["first_dash"]:
        return TypedColumn(number)
    return TypedColumn(
        number,
        f"{table.locate(found['first_dash'])}, column {name!r} has a dash, which may be zero or "
        "a missing number. Say which: --dash zero or --dash missing.",
    )


def _with_stray(table: Table, column: int, position: int) -> TypedColumn:
    where = f"{table.locate(position)}, column {table.header[column]!r}"
    return TypedColumn(table.text(column), f"{where} is not a number. Mend the cell.")


def _marks(
    db: Database, table: Table, units: dict[int, str], decimal: Mark | None
) -> dict[int, Mark | None]:
    """Each column's own decimal mark, or where it has two readings, that of the others."""
    marks: dict[int, Mark | None] = {}
    doubts: dict[int, AmbiguousError] = {}
    for column, unit in units.items():
        try:
            marks[column] = _own_mark(db, table, column, unit)
        except AmbiguousError as error:
            doubts[column] = error
    shared = {decimal} if decimal else {mark for mark in marks.values() if mark}
    if not shared and table.delimiter == ",":
        shared = {"."}  # where commas part the columns, measurements have decimal points
    for column, doubt in doubts.items():
        # Money rarely has three decimals, so €1.234 takes no point from its neighbours.
        is_money = count(db, rf"regexp_matches(c{column}, '\p{{Sc}}') and contains(c{column}, '.')")
        if len(shared) != 1 or (is_money and shared == {"."} and not decimal):
            raise doubt
        (marks[column],) = shared
    return marks


def _own_mark(db: Database, table: Table, column: int, unit: str) -> Mark | None:
    try:
        mark = find_mark(db, table, "sampled_cells", [column], unit)
    except AmbiguousError:
        mark = None
    return mark or find_mark(db, table, "kept", [column], unit)
