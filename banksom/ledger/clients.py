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
from banksom.ledger.fetching import SourceFile
from banksom.ledger.ledger import Ledger
from banksom.ledger.mapping import id_columns
from banksom.ledger.storage import view_accounts
from banksom.months import Month
from banksom.settings import Settings
from banksom.settings.source import Source

_YES, _NO = "'1', '1.0', 'true', 't', 'yes', 'y'", "'0', '0.0', 'false', 'f', 'no', 'n'"
# A table may list only some of the clients, or many more than the files have. It must match this
# share of the month's clients, and this of the clients or of its own rows, whichever are fewer.
LEAST_OF_CLIENTS = 0.02
LEAST_OF_FEWER = 0.2


def checked_client_table(
    settings: Settings, ledger: Ledger, month: Month, folder: Path
) -> Path | None:
    """Load it into `folder`, if there is one."""
    table = folder / "client_table.parquet"
    if not load_client_table(settings, ledger.client_file, month, table, folder):
        return None
    require_matching_clients(settings, ledger, month, table, folder)
    return table


def load_client_table(
    settings: Settings, file: SourceFile | None, month: Month, target: Path, scratch: Path
) -> bool:
    """Write the table as it stood in `month`, a row a client. False if there is none."""
    source = settings.source
    if file is None:
        return False
    # The delimiter and sheet that are set describe the transactions.
    file_format = source.model_copy(update={"delimiter": None, "sheet": None})
    names = ["client_id", id_columns(source)[1], "month", "quality_banking"]
    with (
        connect(settings.resources, scratch) as db,
        open_table(
            db,
            file.path,
            file_format,
            name=file.name,
            expected=names,
            scratch=scratch,
            partitions=False,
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
        since = None if dated is None else _month_index(db, table, dated, source)
        refuse_bad_ids(db, table, client)
        _write(db, table, columns, since, month, target)
    return True


def require_matching_clients(
    settings: Settings, ledger: Ledger, month: Month, client_table: Path, scratch: Path
) -> None:
    """Refuse a loaded client table whose ids are not those of the month's transactions."""
    assert ledger.client_file
    name = f"The client table {ledger.client_file.name}"
    with connect(settings.resources, scratch) as db:
        db.view("client_table", [client_table])
        view_accounts(db, "stored", ledger.files(month))
        clients, listed, matched = db.frame("ledger/client_matches").to_numpy()[0]
        if matched == clients:
            return
        if matched < listed and (differences := _respellings(db, ledger, month)):
            raise BanksomError(
                f"{name} writes the ids of {sum(differences.values()):,} client(s) of {month} "
                "otherwise than the transactions do: they differ in "
                f"{', and in '.join(differences)}. Export the ids as text, in the same form. If "
                "they are other clients, add rows for those of the transactions."
            )
        if matched >= max(LEAST_OF_CLIENTS * clients, LEAST_OF_FEWER * min(clients, listed)):
            return
        view_accounts(db, "stored", ledger.files(month))
        if not listed:
            cause = f"It has no row for {month} or earlier"
        elif db.frame("ledger/listed_accounts")["count_listed"].item() > matched:
            cause = "Its ids look like account ids"
        elif matched > listed / 2:
            cause = f"It has only {listed:,} row(s), and may be cut off"
        else:
            cause = "Its ids may be from another system, or have a prefix or a check digit"
    raise BanksomError(
        f"{name} matches {matched:,} of the {clients:,} clients of {month}. {cause}. Deliver it "
        "with a row for each client, under the transactions' ids, or remove source.clients."
    )


def _respellings(db: Database, ledger: Ledger, month: Month) -> dict[str, int]:
    db.table("ledger/respelled_clients")
    if not len(db.connection.table("respelled_clients")):
        return {}
    # 7 may be a client beside 007, and have no rows in this month.
    view_accounts(db, "stored", [f for m in ledger.months if m <= month for f in ledger.files(m)])
    return respellings(db)


def respellings(db: Database) -> dict[str, int]:
    """How the ids of the table `respelled_clients` differ, and how many do."""
    return dict(db.frame("ledger/respellings").to_numpy())


def refuse_bad_ids(db: Database, table: Table, column: int) -> None:
    _refuse(db, table, column, f"{table.id_text(column)} is null", "is empty")
    spoiled = f"is_spoiled_id({table.id_text(column)})"
    _refuse(db, table, column, spoiled, "has lost digits as a number, like 1.23E+11")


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
    db: Database,
    table: Table,
    columns: dict[str, str],
    since: str | None,
    month: Month,
    target: Path,
) -> None:
    values = ", ".join(f"{sql} as v{i}" for i, sql in enumerate(columns.values()))
    rows = db.connection.table("kept").select(f"position, {since or 0} as since, {values}")
    rows.create_view("dated_clients")
    db.table("ledger/latest_clients", month=month.index, is_dated=bool(since))
    for position in db.frame("ledger/conflicting_clients")["later_position"]:
        raise BanksomError(
            f"{table.locate(position)} differs from an earlier row of the same client. Keep one "
            "row a client, or date the rows in a column `month`."
        )
    quoted = (name.replace('"', '""') for name in columns)
    named = ", ".join(f'v{i} as "{name}"' for i, name in enumerate(quoted))
    db.connection.table("latest_clients").order("v0").select(named).write_parquet(str(target))


def _first(db: Database, condition: str) -> int | None:
    found = db.connection.table("kept").filter(condition).min("position").fetchall()
    return found[0][0]  # type: ignore[no-any-return]


def _refuse(db: Database, table: Table, column: int, condition: str, fault: str) -> None:
    if position := _first(db, condition):
        raise BanksomError(
            f"{table.locate(position)}, column {table.header[column]!r} {fault}. Mend the cell."
        )
