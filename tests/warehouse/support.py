"""The same rows in each kind of database, written by that database's own client."""

import csv
import io
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import duckdb
import pandas as pd

from banksom.ledger import ingest
from banksom.settings import Settings
from banksom.workspace import Workspace

ZONE = "Pacific/Auckland"
COLUMNS = """
    client_id varchar(20), "timestamp" {time}, amount numeric(18, 3), type text,
    balance numeric(18, 3)
"""


def to_postgres(server, rows, columns=None, table="core.transactions"):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row.values() for row in rows)
    server.sql(
        f"create table if not exists {table} ({columns or COLUMNS.format(time='timestamp')});\n"
        f"copy {table} from stdin csv;\n{text.getvalue()}\\.\n"
    )
    return {"database": "env:BANK_DB", "table": table}


def to_sqlite(path, rows, columns=None, table="transactions"):
    cells = [[x if isinstance(x, int | float | None) else str(x) for x in r.values()] for r in rows]
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"create table if not exists {table} ({columns or COLUMNS.format(time='')})")
        db.executemany(f"insert into {table} values ({', '.join('?' * len(rows[0]))})", cells)
    return {"database": f"sqlite:///{path}", "table": table}


def to_duckdb(path, rows, columns=None, table="transactions"):
    columns = columns or COLUMNS.format(time="timestamp")
    cells = pd.DataFrame(rows).map(str, na_action="ignore")
    with duckdb.connect(path) as db:
        db.execute(f"create table if not exists {table} ({columns})")
        db.from_df(cells).insert_into(table)
    return {"database": f"duckdb:///{path}", "table": table}


@dataclass
class Bank:
    """One kind of database: `add(rows)` returns its settings, and `sql` changes or reads it."""

    add: Callable
    sql: Callable


def file_sql(connect, path, statement):
    with closing(connect(path)) as db:
        rows = db.execute(statement).fetchall()
        db.commit()
    return ["|".join("" if cell is None else str(cell) for cell in row) for row in rows]


def load(folder, **source):
    return ingest(Settings(source=source), Workspace(folder / "workspace"))


def copies(folder):
    """Each fetched file, with when it was written."""
    paths = folder.glob("workspace/cache/fetched/transactions/*/**/*.*")
    return {path: path.stat().st_mtime_ns for path in paths if path.name != "checksums.json"}


def fetched_since(folder, before):
    return sorted(path.parent.name[:7] for path, _ in copies(folder).items() - before.items())
