import shutil
import sqlite3
from functools import partial
from pathlib import Path

import duckdb
import pytest

from tests.warehouse.servers import has_s3_server, postgres_server, program, s3_server
from tests.warehouse.support import Bank, file_sql, to_duckdb, to_postgres, to_sqlite


@pytest.fixture(scope="session")
def _postgres():
    if not program("initdb"):
        pytest.skip("PostgreSQL's server is not installed")
    with postgres_server() as server:
        yield server


@pytest.fixture
def postgres(_postgres, monkeypatch):
    """With the empty schemas core and crm, and its URL in BANK_DB."""
    _postgres.sql("drop schema if exists core, crm cascade; create schema core; create schema crm")
    monkeypatch.setenv("BANK_DB", _postgres.url())
    return _postgres


@pytest.fixture(scope="session")
def _s3(tmp_path_factory):
    if not has_s3_server():
        pytest.skip("rclone 1.65 or later, which serves S3, is not installed")
    with s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def s3(_s3, monkeypatch):
    """With the empty bucket lake. The client is told everything, so it asks no other host."""
    shutil.rmtree(_s3.folder / "lake", ignore_errors=True)
    (_s3.folder / "lake").mkdir()
    for name, value in _s3.environment().items():
        monkeypatch.setenv(name, value)
    return _s3


@pytest.fixture(params=["postgresql", "sqlite", "duckdb", "another driver"])
def database(request, tmp_path, monkeypatch):
    """Its table is called transactions. The other driver is DuckDB's, under an unknown name."""
    path = tmp_path / "bank.db"
    if request.param == "postgresql":
        server = request.getfixturevalue("postgres")
        server.sql("drop schema public cascade; create schema public")
        return Bank(partial(to_postgres, server, table="transactions"), server.sql)
    if request.param == "sqlite":
        return Bank(partial(to_sqlite, path), partial(file_sql, sqlite3.connect, path))
    bank = Bank(partial(to_duckdb, path), partial(file_sql, duckdb.connect, path))
    if request.param == "another driver":
        monkeypatch.syspath_prepend(Path(__file__).with_name("drivers"))
        address = {"database": f"acme://{path}"}
        return Bank(lambda *given, **named: bank.add(*given, **named) | address, bank.sql)
    return bank
