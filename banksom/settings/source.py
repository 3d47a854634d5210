"""Where the transactions are and how to read them."""

import codecs
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from banksom.settings.base import Section
from banksom.settings.places import Address, ClientTable, Location, Rows, SideTable


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_texts(value: Any) -> Any:
    return [str(item) if isinstance(item, int) else item for item in _as_list(value)]


Codes = Annotated[tuple[str, ...], BeforeValidator(_as_texts), Field(min_length=1)]
UsualSign = Literal["positive", "negative", "either"]
IGNORE = "ignore"
MonthText = Annotated[str, Field(pattern=r"^\d{4}-(0[1-9]|1[0-2])$")]


class Columns(Section):
    """The files' name for each field. Unset means the field's own name, and "" means none."""

    client_id: str | None = Field(default=None, min_length=1)
    timestamp: str | None = Field(default=None, min_length=1)
    time: str = ""
    amount: str | None = Field(default=None, min_length=1)
    debit: str = ""
    credit: str = ""
    type: str | None = None
    category: str | None = None
    balance: str | None = None
    balance_direction: str = ""
    account_id: str | None = None
    transaction_id: str | None = None
    currency: str | None = None

    @model_validator(mode="after")
    def _one_kind_of_amount(self) -> Self:
        if self.amount and (self.debit or self.credit):
            raise ValueError("name either amount, or debit and credit")
        if self.credit and not self.debit:
            raise ValueError("credit needs a debit column beside it")
        return self


class Direction(Section):
    column: str = Field(min_length=1)
    credit: Codes
    debit: Codes

    @model_validator(mode="after")
    def _codes_differ(self) -> Self:
        if {c.strip().lower() for c in self.credit} & {c.strip().lower() for c in self.debit}:
            raise ValueError("a code is listed under both credit and debit")
        return self


class Rule(Section):
    """Gives `type` to rows that have a listed code, or word, in every column named.

    A rule whose type is "" is undecided, and matches nothing. "ignore" excludes the rows.
    """

    type: Annotated[str, StringConstraints(to_lower=True)] | None = None
    category: str | None = Field(default=None, min_length=1)
    when: dict[str, Codes] = Field(default_factory=dict)
    contains: dict[str, Codes] = Field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return [*self.when, *self.contains]

    @field_validator("contains")
    @classmethod
    def _has_words(cls, contains: dict[str, Codes]) -> dict[str, Codes]:
        if not all(word.strip() for words in contains.values() for word in words):
            raise ValueError("a word to look for is empty")
        return contains

    @model_validator(mode="after")
    def _gives_something(self) -> Self:
        if self.type is None and self.category is None:
            raise ValueError("a rule needs a type, a category or both")
        return self


class FileFormat(Section):
    """How a file is written. What is unset is worked out from the file."""

    encoding: str = "utf-8"
    delimiter: str | None = Field(default=None, pattern=r'^[^"\r\n\w]$')
    quotes: Literal["doubled", "backslash", "none"] | None = None
    sheet: str | tuple[str, ...] | None = None
    decimal: Literal[".", ","] | None = None

    @field_validator("encoding")
    @classmethod
    def _is_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding such as cp1252 or utf-16") from None


class Accounts(SideTable):
    """Who holds each account."""

    joint: Literal["each", "split"] = "each"


class Source(Rows, FileFormat):
    files: Annotated[tuple[Location, ...], BeforeValidator(_as_list)] = ()
    clients: ClientTable | None = None
    accounts: Accounts | None = None
    date_format: str | None = Field(default=None, min_length=1)
    timezone: str | None = None
    positive: Literal["inflow", "outflow"] = "inflow"
    debit_sign: UsualSign | None = None
    credit_sign: UsualSign | None = None
    currency: str | None = Field(default=None, min_length=1)
    columns: Columns = Columns()
    unused_columns: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = ()
    direction: Direction | None = None
    rules: tuple[Rule, ...] = ()
    own_types: tuple[str, ...] = ()
    """Filled from features.channels."""
    unreadable_tolerance: float = Field(default=0, ge=0, lt=1)
    accept_months: Annotated[tuple[MonthText, ...], BeforeValidator(_as_list)] = ()

    @property
    def side_tables(self) -> dict[str, SideTable]:
        """By their setting. Those in a database are in the source's, unless they name another."""
        tables = {"clients": self.clients, "accounts": self.accounts}
        return {
            key: table.model_copy(update={"database": table.database or self.database})
            if table.is_in_database
            else table
            for key, table in tables.items()
            if table
        }

    @property
    def databases(self) -> list[Address]:
        return list(dict.fromkeys(rows.database for rows in self._in_database if rows.database))

    @property
    def _in_database(self) -> list[Rows]:
        tables: list[Rows] = [self, *self.side_tables.values()]
        return [rows for rows in tables if rows.is_in_database]

    @property
    def has_sides(self) -> bool:
        """Whether a code or a column, and not the amount's sign, tells debits from credits."""
        return self.direction is not None or bool(self.columns.debit)

    @property
    def type_rules(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.type not in (None, IGNORE))

    @property
    def category_rules(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.category)

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, name: str | None) -> str | None:
        if name is not None and name not in available_timezones():
            raise ValueError(f"{name!r} is not a time zone such as Africa/Johannesburg or UTC")
        return name

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if sum(map(bool, (self.files, self.table, self.query))) > 1:
            raise ValueError("name only one of files, table and query")
        if not all(rows.database for rows in self._in_database):
            raise ValueError('a table or a query needs a database, such as database = "env:NAME"')
        if self.database and not self._in_database:
            raise ValueError("database needs a table or a query beside it")
        return self

    @model_validator(mode="after")
    def _one_source_of_signs(self) -> Self:
        ways = [self.direction is not None, bool(self.columns.debit), self.positive == "outflow"]
        if sum(ways) > 1:
            raise ValueError('use only one of direction, columns.debit and positive = "outflow"')
        if (self.debit_sign or self.credit_sign) and not self.has_sides:
            raise ValueError("debit_sign and credit_sign need direction or columns.debit")
        return self
