"""Replacing a month's rows in a table, in one transaction."""

import pyarrow as pa

from banksom.errors import BanksomError
from banksom.io.remote.connection import RemoteDatabase
from banksom.io.remote.dialects import Kind, kind_of
from banksom.months import Month

# An id in a column of numbers would lose its leading zeros.
FITTING: dict[Kind, set[Kind]] = {
    "text": {"text", "any"},
    "whole": {"whole", "number", "digits", "any"},
    "number": {"number", "digits", "any"},
}


def replace_month(database: RemoteDatabase, table: str, month: Month, rows: pa.Table) -> None:
    """`rows` has a column `month`. The table is made if there is none."""
    dialect = database.dialect
    name = dialect.table_sql(table)
    wanted = {field.name: kind_of(field.type) for field in rows.schema}
    with database.plain_errors(f"write {table} in"):
        found = dialect.declared_kinds(table)
        if found is None:
            types = {"text": dialect.text_type, "whole": "integer", "number": "double precision"}
            columns = (f"{dialect.quoted(column)} {types[kind]}" for column, kind in wanted.items())
            dialect.execute(f"create table {name} ({', '.join(columns)})")
        else:
            _require_shape(f"{table} in {database.address}", found, wanted)
        dialect.lock(table)
        dialect.execute(f"delete from {name} where {dialect.quoted('month')} = '{month}'")
        dialect.append(table, rows)
        dialect.adbc.commit()


def _require_shape(place: str, found: dict[str, Kind], wanted: dict[str, Kind]) -> None:
    differences = {
        "it lacks": [name for name in wanted if name not in found],
        "it also has": [name for name in found if name not in wanted],
        "it has another type for": [
            name for name, kind in wanted.items() if found.get(name, kind) not in FITTING[kind]
        ],
    }
    if faults := [f"{how} {', '.join(names)}" for how, names in differences.items() if names]:
        words = {"text": "text", "whole": "integer", "number": "number"}
        columns = ", ".join(f"{name} ({words[kind]})" for name, kind in wanted.items())
        raise BanksomError(
            f"The table {place} has another shape, and was left untouched: {'; '.join(faults)}. "
            f"Name a new table in output.table, or give this one the columns {columns}."
        )
