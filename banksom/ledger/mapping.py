"""From a file's own columns, signs and codes to the view `mapped`."""

from collections.abc import Iterable
from dataclasses import dataclass

from banksom.catalogue import TYPES
from banksom.io.database import Database, sql_text
from banksom.io.reading.dates import Dates, find_dates, timestamp_sql
from banksom.io.reading.numbers import CURRENCY, AmbiguousError, Mark, find_mark, number_sql
from banksom.io.reading.table import Table, literal
from banksom.settings.source import Rule, Source

MONEY = "decimal(18, 4)"
MONEY_FIELDS = ("amount", "debit", "credit", "balance")
REQUIRED = ("client_id", "timestamp", "amount")
OPTIONAL = ("account_id", "type", "balance", "transaction_id", "currency")

Fields = dict[str, int]
"""The column of each field that a file has."""


@dataclass(frozen=True)
class Style:
    """How one file writes its dates and money."""

    dates: Dates
    mark: Mark | None


@dataclass(frozen=True)
class Hints:
    """What the other files say, for a file that can be read in more than one way."""

    formats: tuple[str, ...] = ()
    mark: Mark | None = None


def column_names(source: Source) -> dict[str, str]:
    """The name to look for, for each field that the settings use."""
    names = {field: field if name is None else name for field, name in source.columns}
    if source.columns.debit:
        names["amount"] = ""
    if source.rules:
        names["type"] = ""
    if source.direction:
        names["direction"] = source.direction.column
        if source.columns.type is None and source.direction.column.lower() == "type":
            names["type"] = ""
    return {field: name for field, name in names.items() if name}


def find_fields(table: Table, source: Source) -> Fields:
    fields = {}
    for field, name in column_names(source).items():
        if field == "direction":
            fields[field] = table.require(name, "Mend source.direction.column.")
        elif (
            field in REQUIRED
            or getattr(source.columns, field)
            or (field == "currency" and source.currency)
        ):
            fields[field] = table.require(
                name, f"Name the right one in source.columns.{field}; `banksom init` drafts this."
            )
        elif (column := table.find(name)) is not None:
            fields[field] = column
    return fields


def find_style(
    db: Database, table: Table, source: Source, fields: Fields, hints: Hints, *, whole: bool
) -> Style:
    """Settle the spellings from the sample if it can, and else from the whole columns."""
    views = ["cells"] if whole else ["sampled_cells", "cells"]
    money = [fields[field] for field in MONEY_FIELDS if field in fields]
    dates = mark = None
    for view in views:
        is_last = view == "cells"
        try:
            dates = dates or find_dates(
                db,
                table,
                view,
                fields["timestamp"],
                date_format=source.date_format,
                zone=source.timezone,
                elsewhere=hints.formats if is_last else (),
            )
        except AmbiguousError:
            if is_last:
                raise
    for view in views:
        try:
            mark = source.decimal or find_mark(db, table, view, money, CURRENCY)
            break
        except AmbiguousError:
            mark = hints.mark
            if view == "cells" and mark is None:
                raise
    assert dates is not None
    return Style(dates, mark)


def define_mapped(
    db: Database, table: Table, source: Source, fields: Fields, style: Style
) -> list[str]:
    """Define the view `mapped`: a row for each of `cells`, with its `problem` if it has one.

    Returns those of the stored columns that this file can fill.
    """

    def cell(field: str) -> str:
        return f"c{fields[field]}" if field in fields else "null"

    def text(field: str) -> str:
        as_text = table.id_text if field.endswith("_id") else table.text
        return as_text(fields[field]) if field in fields else "null::varchar"

    def money(field: str) -> str:
        if field not in fields:
            return f"null::{MONEY}"
        return number_sql(table, fields[field], style.mark, MONEY, CURRENCY)

    size, amount_cell, sign = money("amount"), cell("amount"), "1"
    if source.positive == "outflow":
        sign = "-1"
    elif source.direction:
        is_debit = _is_among(text("direction"), source.direction.debit)
        is_credit = _is_among(text("direction"), source.direction.credit)
        debit_sign = _debit_sign(db, size, is_debit)
        sign = f"case when {is_debit} then {debit_sign} when {is_credit} then 1 end"
    elif "debit" in fields:
        debit, credit = (
            f"case when is_blank_amount({text(field)}) then 0 else {money(field)} end"
            for field in ("debit", "credit")
        )
        amount_cell = f"coalesce({text('debit')}, {text('credit')})"
        net = f"{credit} {'-' if _debit_sign(db, money('debit'), 'true') < 0 else '+'} {debit}"
        size = f"case when {amount_cell} is not null then try(({net})::{MONEY}) end"
    booked_at = timestamp_sql(table, fields["timestamp"], style.dates, source.timezone)
    if "time" in fields:
        booked_at = f"at_time({booked_at}, {text('time')})"
    columns = {
        "client_id": text("client_id"),
        "account_id": text("account_id"),
        "transaction_id": text("transaction_id"),
        "currency": "null::varchar"
        if source.columns.currency == ""
        else _currency(db, table, fields),
        "booked_at": booked_at,
        "size": size,
        "sign": sign,
        "type": _type(table, source, fields),
        "balance": money("balance"),
        "timestamp_cell": cell("timestamp"),
        "amount_cell": amount_cell,
        "balance_cell": cell("balance"),
    }
    selected = ", ".join(f"{sql} as {name}" for name, sql in columns.items())
    execute = db.connection.execute
    execute(f"create or replace temp view parsed as select *, {selected} from cells")
    execute("set variable client_header = ?", [table.header[fields["client_id"]]])
    execute("set variable wanted_currency = upper(?::varchar)", [source.currency])
    execute(f"create or replace temp view mapped as {sql_text('ledger/mapped')}")
    optional = [name for name in OPTIONAL if not columns[name].startswith("null::")]
    return ["client_id", "booked_at", "amount", *optional]


def _debit_sign(db: Database, size: str, is_debit: str) -> int:
    """Debits are negated unless the file already has them negative; the odd ones are reversals."""
    ((lean,),) = db.connection.execute(f"""
        select coalesce(sum(sign(size)), 0)
        from (from (select {size} as size from cells where {is_debit}) where size <> 0 limit 2000)
    """).fetchall()
    return 1 if lean < 0 else -1


def _currency(db: Database, table: Table, fields: Fields) -> str:
    """The currency column, or else the symbols that the amounts carry."""
    if "currency" in fields:
        return table.text(fields["currency"])
    if "amount" in fields and table.is_text(fields["amount"]):
        symbol = f"regexp_extract(c{fields['amount']}, {literal('[CD]R$|(' + CURRENCY + ')')}, 1)"
        if db.connection.execute(f"from sampled_cells where {symbol} <> '' limit 1").fetchall():
            return f"nullif({symbol}, '')"
    return "null::varchar"


def _type(table: Table, source: Source, fields: Fields) -> str:
    """NULL where no rule matches, or the type is none of ours."""
    if source.rules:
        cases = [f"when {_matches(table, r)} then '{r.type}'" for r in source.rules if r.type]
        return f"case {' '.join(cases)} end" if cases else "null::varchar"
    if "type" not in fields:
        return "null::varchar"
    cell, known = f"c{fields['type']}::varchar", ", ".join(map(literal, TYPES))
    plain = f"code({table.text(fields['type'])})"
    return f"case when {cell} in ({known}) then {cell} when {plain} in ({known}) then {plain} end"


def _matches(table: Table, rule: Rule) -> str:
    def text(name: str) -> str:
        return table.text(table.require(name, f"Mend the rule for the type {rule.type}."))

    tests = [_is_among(text(name), codes) for name, codes in rule.when.items()]
    for name, words in rule.contains.items():
        tests.append(f"has_words({text(name)}, {literal('|'.join(map(_pattern, words)))})")
    return " and ".join(tests) or "true"


def _pattern(words: str) -> str:
    return "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in words.strip())


def _is_among(text: str, codes: Iterable[str]) -> str:
    return f"code({text}) in ({', '.join(f'lower({literal(c.strip())})' for c in codes)})"
