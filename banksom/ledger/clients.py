"""The optional client table."""

from pathlib import Path

from banksom.errors import BanksomError
from banksom.io.database import Database, connect
from banksom.io.reading.column_types import type_columns
from banksom.io.reading.dates import find_dates, timestamp_sql
from banksom.io.reading.formats import open_table
from banksom.io.reading.layout import column_key
from banksom.io.reading.table import Table
from banksom.io.reading.typed import keep_rows
from banksom.months import Month
from banksom.settings import Settings
from banksom.settings.source import Source

_YES, _NO = "'1', '1.0', 'true', 't', 'yes', 'y'", "'0', '0.0', 'false', 'f', 'no', 'n'"


def load_client_table(settings: Settings, month: Month, target: Path, scratch: Path) -> bool:
    """Write `source.clients` as it stood in `month`, a row a client. False if there is none."""
    source = settings.source
    if source.clients is None:
        return False
    # The delimiter and sheet that are set describe the transactions.
    file_format = source.model_copy(update={"delimiter": None, "sheet": None})
    names = ["client_id", source.columns.client_id or "client_id", "month", "quality_banking"]
    with (
        connect(settings.resources, scratch) as db,
        open_table(
            db, source.clients, file_format, expected=names, scratch=scratch, partitions=False
        ) as table,
    ):
        client = table.find("client_id")
        if client is None:
            client = table.require(names[1], "The client table needs the clients' ids.")
        dated, quality = table.find("month"), table.find("quality_banking")
        keep_rows(db, table)
        special = [column for column in (client, dated, quality) if column is not None]
        columns = {"client_id": table.id_text(client)}
        if quality is not None:
            columns["quality_banking"] = _flag(db, table, quality)
        taken = {column_key(table.header[column]) for column in special}
        for name, typed in type_columns(db, table, source.decimal, special).items():
            if column_key(name) not in taken:
                columns[name] = typed.sql
        since = "0" if dated is None else _month_index(db, table, dated, source)
        _refuse(db, table, client, f"{columns['client_id']} is null", "is empty")
        _write(db, table, columns, since, month, target)
    return True


def _flag(db: Database, table: Table, column: int) -> str:
    cell = f"code({table.text(column)})"
    is_no = f"{cell} in ({_NO}) or is_missing({cell})"
    flag = f"case when {cell} in ({_YES}) then 1 when {is_no} then 0 end"
    _refuse(db, table, column, f"{flag} is null", "is neither 0 nor 1")
    return flag


def _month_index(db: Database, table: Table, column: int, source: Source) -> str:
    months = "['%Y-%m', '%Y/%m', '%Y%m', '%m/%Y', '%m.%Y', '%m-%Y', '%b-%y', '%b %Y', '%B %Y']"
    moment = f"try_strptime({table.text(column)}, {months})"
    if _first(db, f"{moment} is null"):
        dates = find_dates(
            db, table, "kept", column, zone=source.timezone, date_format=source.date_format
        )
        moment = f"coalesce({moment}, {timestamp_sql(table, column, dates, source.timezone)})"
    _refuse(db, table, column, f"{moment} is null", "is not a month such as 2025-03")
    return f"year({moment}) * 12 + month({moment}) - 1"


def _write(
    db: Database, table: Table, columns: dict[str, str], since: str, month: Month, target: Path
) -> None:
    values = ", ".join(f"{sql} as v{i}" for i, sql in enumerate(columns.values()))
    db.connection.execute(f"""
        create temp table latest as
        select min(position) as position, columns('^v')
        from (
            from (select position, {since} as since, {values} from kept)
            where since <= {month.index}
            qualify since = max(since) over (partition by v0)
        )
        group by all
    """)
    twice = "select max(position) from latest group by v0 having count(*) > 1 order by 1 limit 1"
    for (position,) in db.connection.execute(twice).fetchall():
        raise BanksomError(
            f"{table.locate(position)} differs from an earlier row of the same client. Keep one "
            "row a client, or date the rows in a column `month`."
        )
    quoted = (name.replace('"', '""') for name in columns)
    named = ", ".join(f'v{i} as "{name}"' for i, name in enumerate(quoted))
    db.connection.sql(f"select {named} from latest order by v0").write_parquet(str(target))


def _first(db: Database, condition: str) -> int | None:
    found = db.connection.execute(f"select min(position) from kept where {condition}").fetchall()
    return found[0][0]  # type: ignore[no-any-return]


def _refuse(db: Database, table: Table, column: int, condition: str, fault: str) -> None:
    if position := _first(db, condition):
        raise BanksomError(
            f"{table.locate(position)}, column {table.header[column]!r} {fault}. Mend the cell."
        )
