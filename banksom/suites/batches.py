"""The rows that each suite sees, as queries: an expectation reads only the columns it names."""

from collections.abc import Sequence, Set
from pathlib import Path
from typing import get_args

from duckdb import ColumnExpression, DuckDBPyRelation

from banksom.catalogue import column_name, feature_name
from banksom.catalogue.categories import category_key
from banksom.catalogue.features import Input, category_of
from banksom.io.database import Database, sql_text
from banksom.ledger import Ledger
from banksom.ledger.storage import Tally, view_rows
from banksom.months import Month
from banksom.settings import Settings
from banksom.suites.folder import LABELS, LEDGER
from banksom.suites.reading import Suite

ALL_INPUTS = frozenset({*get_args(Input), "category"})
LABEL_TYPES = {
    "client_id": "varchar",
    "segment": "smallint",
    "segment_name": "varchar",
    "status": "varchar",
    "previous_segment": "smallint",
    "confidence": "double",
    "provisional_segment": "smallint",
}
MADE_UP_VALUES = {"varchar": "'text ' || range", "timestamp": "to_timestamp(range)"}


def ledger_month(db: Database, ledger: Ledger, month: Month) -> DuckDBPyRelation:
    return _transactions(db, ledger.files(month))


def ledger_columns(db: Database, ledger: Ledger, months: Sequence[Month]) -> list[str]:
    """Those that hold a value: most expectations would pass on a column that the extracts lack."""
    total = sum(map(ledger.tally, months), Tally())
    filled = {
        "account_id": total.accounts,
        "category": total.categorised,
        "balance": total.balances,
    }
    return [column for column in _transactions(db, []).columns if filled.get(column, total.rows)]


def side_by_side(db: Database, files: Sequence[Path]) -> DuckDBPyRelation:
    """The columns of files that list the same clients in the same order."""
    for number, file in enumerate(files):
        db.view(f"file_{number}", [file])
    others = (
        f"positional join (select * exclude (client_id) from file_{number})"
        for number in range(1, len(files))
    )
    return db.connection.sql(" ".join(["from file_0", *others]))


def feature_columns(settings: Settings, suite: Suite, inputs: Set[str] = ALL_INPUTS) -> list[str]:
    """Those that a run may publish. Only the data tells its categories and its clients' flags."""
    catalogue = settings.features.catalogue
    names = [feature.name for feature in catalogue.available(inputs | {"quality_banking"})]
    of_clients = tuple(f"{category_key(name)}_" for name in settings.features.from_clients)
    for name in (feature_name(column) for check in suite.checks for column in check.reads):
        is_category = category_of(name) and "category" in inputs
        if (is_category or f"{name}_".startswith(of_clients)) and not catalogue.excluding(name):
            names.append(name)
    horizons = settings.features.horizons
    return ["client_id", *(column_name(name, months) for name in names for months in horizons)]


def made_up(db: Database, settings: Settings, name: str, suite: Suite) -> DuckDBPyRelation:
    """A few rows with the columns and types that the suite `name` will see."""
    types: dict[str, str]
    if name == LEDGER:
        rows = _transactions(db, [])
        types = {column: kind.id for column, kind in zip(rows.columns, rows.types, strict=True)}
    elif name == LABELS:
        types = LABEL_TYPES
    else:
        types = dict.fromkeys(feature_columns(settings, suite), "double") | {"client_id": "varchar"}
    values = (
        f"({MADE_UP_VALUES.get(kind, 'range')})::{kind} as {ColumnExpression(column)}"
        for column, kind in types.items()
    )
    return db.connection.sql("from range(1, 4)").select(", ".join(values))


def _transactions(db: Database, files: Sequence[Path]) -> DuckDBPyRelation:
    view_rows(db, "stored_transactions", files)
    db.connection.sql(sql_text("ledger/transactions")).create_view("transactions")
    return db.connection.sql(sql_text("suites/ledger"))
