"""The bank's own features: its SQL over a client's month, and then over the months of a window."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from banksom.arrays import Floats
from banksom.errors import BanksomError
from banksom.io.database import Database, connect
from banksom.settings import Settings
from banksom.settings.features import Features

MONEY = pa.decimal128(18, 4)
ROWS = pa.schema(
    {
        "client_number": pa.int32(),
        "timestamp": pa.timestamp("us"),
        "amount": MONEY,
        "balance": MONEY,
        "type": pa.string(),
        "category": pa.string(),
    }
)
NUMBERS = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
# These would make a client's value depend on other clients, or on when it is computed.
REFUSED_NODES = {
    "SUBQUERY": "a subquery",
    "WINDOW": "a window function",
    "STAR": "* or columns()",
    "PARAMETER": "a parameter",
}
REFUSED_NAMES = {
    *("random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "sleep_ms", "write_log", "age"),
    *("now", "today", "current_date", "current_time", "current_timestamp", "localtime"),
    *("localtimestamp", "current_localtime", "current_localtimestamp", "get_current_time"),
    *("get_current_timestamp", "transaction_timestamp", "current_setting", "client_number"),
}


def check_own_features(settings: Settings) -> None:
    """Bind all the SQL to tables without rows, which finds every mistake in its text."""
    features = settings.features
    if features.monthly or features.own:
        with sandbox(settings) as db:
            months = own_months(db, features, ROWS.empty_table())
            months = months.append_column("month", pa.array([], pa.date32()))
            own_columns(db, features, months, 0)


@contextmanager
def sandbox(settings: Settings) -> Iterator[Database]:
    """A database that reaches no file and no network. One thread adds up in one order."""
    with connect(settings.resources.model_copy(update={"threads": 1})) as db:
        db.connection.execute(
            "set temp_directory = ''; set enable_external_access = false; "
            "set default_collation = 'nocase'; set lock_configuration = true"
        )
        yield db


def own_months(db: Database, features: Features, rows: pa.Table) -> pa.Table:
    """`client_number`, and a column for each of features.monthly."""
    sql = {name: (f"features.monthly.{name}", text) for name, text in features.monthly.items()}
    return _aggregate(db, rows, sql)


def own_columns(
    db: Database, features: Features, months: pa.Table, clients: int
) -> dict[str, Floats]:
    """Each feature by `client_number`, from 0 to `clients`. What has no finite value is 0."""
    sql = {name: (f"features.own.{name}.sql", own.sql) for name, own in features.own.items()}
    found, columns = _aggregate(db, months, sql), {}
    for name, own in features.own.items():
        columns[name] = np.zeros(clients)
        if not any(is_kind(found[name].type) for is_kind in NUMBERS):
            raise BanksomError(f"features.own.{name}.sql must give a number, or true or false.")
        values = found[name].cast(pa.float64(), safe=False).fill_null(0).to_numpy()
        values = np.nan_to_num(values, posinf=0, neginf=0)
        columns[name][found["client_number"].to_numpy()] = values
        if own.unit in ("share", "flag") and (wrong := int((abs(values - 0.5) > 0.5 + 1e-9).sum())):
            raise BanksomError(
                f"features.own.{name} is a {own.unit}, but lies outside 0 to 1 for {wrong:,} "
                'clients. Mend its SQL, or give it the unit "ratio".'
            )
        if own.unit in ("share", "flag"):
            columns[name] = columns[name].clip(0, 1)
    return columns


def _aggregate(db: Database, rows: pa.Table, sql: Mapping[str, tuple[str, str]]) -> pa.Table:
    """`sql` has a setting's name and its text for each column."""
    db.connection.register("given", rows)

    def query(names: list[str]) -> pa.Table:
        columns = [f'({_checked(db, *sql[name])}) as "{name}"' for name in names]
        selected = ", ".join(["client_number", *columns])
        return db.connection.sql(f"select {selected} from given group by 1").to_arrow_table()

    try:
        return query(list(sql))
    except (
        duckdb.BinderException,
        duckdb.CatalogException,
        duckdb.DataError,
        duckdb.InvalidInputException,
    ):
        for name, (setting, _) in sql.items():
            try:
                query([name])
            except duckdb.Error as error:
                raise _mistake(setting, error, rows) from None
        raise


def _mistake(setting: str, error: duckdb.Error, rows: pa.Table) -> BanksomError:
    if rows.num_rows:  # the message may quote a client's value
        return BanksomError(
            f"{setting} fails on some clients' values ({type(error).__name__}). Guard it with "
            "try(...) or try_cast."
        )
    cause = str(error).partition("\n")[0].partition("Error: ")[2].rstrip(".!")
    if "GROUP BY" in cause:
        cause = "it must be an aggregate, such as sum(...) or count(*), of all the columns it uses"
    return BanksomError(f"{setting}: {cause}. Its columns are {', '.join(rows.column_names[1:])}.")


def _checked(db: Database, setting: str, text: str) -> str:
    """One expression that sees only its own client, with 0 for every sum over no rows."""

    def visit(node: dict[str, Any]) -> dict[str, Any]:
        name = str(node.get("function_name") or node.get("column_names", [""])[-1]).lower()
        if refused := REFUSED_NODES.get(node.get("class", "")) or (name in REFUSED_NAMES and name):
            raise BanksomError(
                f"{setting} cannot use {refused}: a client's value must follow from its rows alone."
            )
        is_sum = node.get("class") == "FUNCTION" and name == "sum"
        return or_zero | {"children": [node, or_zero["children"][1]]} if is_sum else node

    def parse(expression: str) -> str:
        ((tree,),) = db.connection.execute(
            "select json_serialize_sql(?)", [f"select {expression}"]
        ).fetchall()
        return str(tree)

    or_zero = json.loads(parse("coalesce(x, 0)"))["statements"][0]["node"]["select_list"][0]
    try:
        tree = json.loads(parse(str(duckdb.SQLExpression(text))), object_hook=visit)
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0].partition("Error: ")[2]
        raise BanksomError(f"{setting} is not one SQL expression: {cause}.") from None
    ((sql,),) = db.connection.execute(
        "select json_deserialize_sql(?)", [json.dumps(tree)]
    ).fetchall()
    return str(sql).removeprefix("SELECT ")
