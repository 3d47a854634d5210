"""A new workspace starts from a copy of an empty database, which is never a workspace's own."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.metadata import version

from banksom.deployments.server import temporary_server
from tests.operations.support import Api


def serve_once(home, flow):
    """Register a flow, and return the names of all that the server knows."""
    with temporary_server(home) as server:
        server.wait_until_ready()
        api = Api(server)
        api.post("/flows/", {"name": flow})
        return {each["name"] for each in api.post("/flows/filter")}


def query(file, sql):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(sql).fetchall()


def test_a_damaged_copy_is_made_again_and_holds_no_history(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    kept = tmp_path / f"cache/banksom/prefect-{version('prefect')}.db"
    kept.parent.mkdir(parents=True)
    kept.write_bytes(b"SQLite format 3\0" + b"damaged" * 1000)
    first, second = tmp_path / "first", tmp_path / "second"
    assert serve_once(first, "one") == {"one"}
    made = kept.stat()

    # As that of an earlier banksom or Prefect, this database must be migrated where it is.
    query(first / "prefect.db", "pragma user_version = 0")
    with ThreadPoolExecutor() as pool:
        known = pool.map(serve_once, [first, second], ["two", "three"])
        assert list(known) == [{"one", "two"}, {"three"}]
    assert (kept.stat().st_ino, kept.stat().st_mtime_ns) == (made.st_ino, made.st_mtime_ns)
    for sql in ("select sql from sqlite_schema order by 1", "pragma user_version"):
        assert query(first / "prefect.db", sql) == query(second / "prefect.db", sql)
