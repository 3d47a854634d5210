"""Prefect's database, without the seconds that its hundred migrations take for each workspace.

A database is marked with the version of Prefect that migrated it. The first empty one is kept in
the user's cache folder, and later workspaces start from a copy.
"""

import sqlite3
import zlib
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from banksom.io.atomic import replacing

PREFECT = version("prefect")
MARK = zlib.crc32(PREFECT.encode()) >> 1  # SQLite's user_version has 31 bits


async def prepare_database(path: Path) -> None:
    """`path` is the database in Prefect's settings."""
    is_new = not path.exists()
    if is_new:
        with suppress(OSError, RuntimeError, sqlite3.Error):  # none is kept, or there is no home
            _copy_empty_database(path)
    with closing(sqlite3.connect(path)) as database:
        if database.execute("pragma user_version").fetchone() == (MARK,):
            return
        from prefect.server.database import provide_database_interface

        await provide_database_interface().create_db()
        database.execute(f"pragma user_version = {MARK}")
        if is_new:
            with suppress(OSError, RuntimeError, sqlite3.Error), replacing(_kept()) as draft:
                database.execute("vacuum into ?", [str(draft)])


def _kept() -> Path:
    return user_cache_path("banksom") / f"prefect-{PREFECT}.db"


def _copy_empty_database(target: Path) -> None:
    with closing(sqlite3.connect(f"{_kept().as_uri()}?mode=ro", uri=True)) as empty:
        if empty.execute("pragma integrity_check").fetchall() == [("ok",)]:
            with closing(sqlite3.connect(target)) as database:
                empty.backup(database)
