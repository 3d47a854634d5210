"""From a file's own columns, signs and codes to the view `mapped`."""

from collections.abc import Iterable
from dataclasses import dataclass

from banksom.io.database import Database, sql_text
from banksom.io.reading.dates import Dates, find_dates, timestamp_sql
from banksom.io.reading.numbers import CURRENCY, AmbiguousError, Mark, find_mark, number_sql
from banksom.io.reading.table import Table, literal
from banksom.ledger import unmapped, words
from banksom.ledger.rules import category_sql, ignored_sql, is_among, type_sql, unbooked_sql
from banksom.ledger.signs import Signs
from banksom.settings.source import Source

MONEY = "decimal(18, 4)"
MONEY_FIELDS = ("amount", "debit", "credit", "balance")
ID_FIELDS = ("client_id", "account_id", "transaction_id")
REQUIRED = ("client_id", "timestamp", "amount")
OPTIONAL = ("account_id", "type", "category", "balance", "transaction_id", "currency")

Fields = dict[str, int]
"""The column of each field that a file has. Its status columns are `status 1`, `status 2`..."""


@dataclass(frozen=True)
class Style:
    """How one file writes its dates and money."""

    dates: Dates
    mark: Mark | None
    signs: Signs
    unmapped_direction: int | None
    """A column of debit and credit codes beside amounts that the settings take as signed."""


@dataclass(frozen=True)
class Hints:
    """What the other files say, for a file that can be read in more than one way."""

    formats: tuple[str, ...] = ()
    mark: Mark | None = None


def column_names(source: Source) -> dict[str, str]:
    """The name to look for, for each field that the settings use."""
    names = {field: field if name is None else name for field, name in source.columns}
    if source.accounts:  # the rows are stored by account, and then given to its holders
        names["client_id"], names["account_id"] = id_columns(source)[0], ""
    if source.columns.debit:
        names["amount"] = ""
    # Rules for the bank's own channels alone only add to the type column.
    if any(rule.type not in source.own_types for rule in source.type_rules):
        names["type"] = ""
    if source.direction:
        names["direction"] = source.direction.column
        if source.columns.type is None and source.direction.column.lower() == "type":
            names["type"] = ""
    return {field: name for field, name in names.items() if name}


def id_columns(source: Source) -> tuple[str, str]:
    """The names of the account and of the client.

    A draft for transactions without clients calls the account a client. With source.accounts
    added to it, that column is the account again.
    """
    account, client = source.columns.account_id, source.columns.client_id or "client_id"
    if source.accounts and (client == account or words.named([client], "account_id")):
        return account or client, "client_id"
    return account or "account_id", client


def code_columns(source: Source) -> list[str]:
    """Those whose few values decide what a row means."""
    names = column_names(source)
    coded = ("type", "category", "currency", "direction", "balance_direction")
    in_rules = (name for rule in source.rules for name in rule.when)
    return [*(names[field] for field in coded if field in names), *in_rules]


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
            key = "account_id" if source.accounts and field == "client_id" else field
            fields[field] = table.require(
                name, f"Name the right one in source.columns.{key}; `banksom init` drafts this."
            )
        elif (column := table.find(name)) is not None:
            fields[field] = column
    if "credit" not in fields:
        unmapped.refuse_half_a_pair(table, source, fields.get("debit", fields.get("amount", 0)))
    for number, column in enumerate(unmapped.status_columns(table, source), 1):
        fields[f"status {number}"] = column
    return fields


def find_style(
    db: Database, table: Table, source: Source, fields: Fields, hints: Hints, *, whole: bool
) -> Style:
    """From the sample if that leaves no doubt, and else from the whole columns."""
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
    return Style(dates, mark, Signs(), unmapped.direction_column(db, table, source))


def define_mapped(
    db: Database,
    table: Table,
    source: Source,
    fields: Fields,
    style: Style,
    has_plain_ids: bool = False,
) -> list[str]:
    """Define the view `mapped`: a row for each of `cells`, with its `problem` if it has one.

    Returns those of the stored columns that this file can fill. See plain_ids.py for the last
    argument.
    """

    def cell(field: str) -> str:
        return f"c{fields[field]}" if field in fields else "null"

    def text(field: str) -> str:
        if field not in fields:
            return "null::varchar"
        if field not in ID_FIELDS:
            return table.text(fields[field])
        is_plain = has_plain_ids and table.is_text(fields[field])
        return cell(field) if is_plain else table.id_text(fields[field])

    def money(field: str) -> str:
        if field not in fields:
            return f"null::{MONEY}"
        return number_sql(table, fields[field], style.mark, MONEY, CURRENCY)

    def marked_side(field: str) -> str:
        is_text = field in fields and table.is_text(fields[field])
        return f"marked_side({cell(field)})" if is_text else "null::integer"

    first = "debit" if "debit" in fields else "amount"
    size, credit_size, amount_cell = money(first), money("credit"), cell(first)
    if "debit" in fields:
        amount_cell = f"coalesce({text('debit')}, {text('credit')})"
        size, credit_size = (
            f"case when not is_blank_amount({text(field)}) then {money(field)} "
            f"when {amount_cell} is not null then 0::{MONEY} end"
            for field in ("debit", "credit")
        )
    balance = money("balance")
    if {"balance", "balance_direction"} <= fields.keys():
        is_overdrawn = is_among(text("balance_direction"), sorted(words.DEBIT_CODES))
        balance = f"if({is_overdrawn}, -abs({balance}), {balance})"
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
        "marked_side": marked_side(first),
        "credit_size": credit_size,
        "credit_marked_side": marked_side("credit"),
        "side": _side(table, source, fields, style),
        "is_header": _is_header(table, fields),
        "is_ignored": ignored_sql(table, source),
        "is_unbooked": unbooked_sql(table, source, fields),
        "type": type_sql(table, source, fields),
        "category": category_sql(table, source, text("category")),
        "balance": balance,
        "timestamp_cell": cell("timestamp"),
        "amount_cell": amount_cell,
        "balance_cell": cell("balance"),
    }
    selected = ", ".join(f"{sql} as {name}" for name, sql in columns.items())
    execute = db.connection.execute
    variables = {
        "wanted_currency": source.currency,
        "has_plain_ids": has_plain_ids,
        "has_sides": source.has_sides,
        "has_credit_column": "credit" in fields,
        "is_outflow": source.positive == "outflow",
        "debit_sign": style.signs.debit,
        "credit_sign": style.signs.credit,
    }
    db.define("ledger/outcomes")
    for name, value in variables.items():
        execute(f"set variable {name} = ?", [value])
    parsed = f"with parsed as (select *, {selected} from cells)"
    execute(f"create or replace temp view mapped as {parsed} from ({sql_text('ledger/mapped')})")
    optional = [name for name in OPTIONAL if not columns[name].startswith("null::")]
    return ["client_id", "booked_at", "amount", *optional]


def _side(table: Table, source: Source, fields: Fields, style: Style) -> str:
    """-1 for a debit and 1 for a credit."""
    debits: Iterable[str] = sorted(words.DEBIT_CODES)
    credits: Iterable[str] = sorted(words.CREDIT_CODES)
    column = style.unmapped_direction
    if source.direction:
        column, debits, credits = (
            fields["direction"],
            source.direction.debit,
            source.direction.credit,
        )
    if column is None:
        return "-1" if "debit" in fields else "null::integer"
    text = table.text(column)
    return f"case when {is_among(text, debits)} then -1 when {is_among(text, credits)} then 1 end"


def _is_header(table: Table, fields: Fields) -> str:
    """The header again. With its names in another order, the rows below it would be misread."""
    names = ", ".join(map(literal, table.header))
    in_order = " and ".join(
        f"coalesce(list_position([{names}], {table.text(column)}) = {column + 1}, true)"
        for column in fields.values()
    )
    client = literal(table.header[fields["client_id"]])
    is_named = f"{table.text(fields['client_id'])} = {client}"
    return f"case when booked_at is not null then false when {is_named} then {in_order} end"


def _currency(db: Database, table: Table, fields: Fields) -> str:
    """The currency column, or else the symbols that the amounts carry."""
    if "currency" in fields:
        return table.text(fields["currency"])
    if "amount" in fields and table.is_text(fields["amount"]):
        symbol = f"regexp_extract(mark_as_sign(c{fields['amount']}), {literal(CURRENCY)})"
        if db.connection.view("sampled_cells").filter(f"{symbol} <> ''").limit(1).fetchall():
            return f"nullif({symbol}, '')"
    return "null::varchar"
