"""A table as the source: the rows that reach the ledger, and what is fetched for them."""

import re
import socket
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

import pyarrow.parquet as pq
import pytest

from banksom.errors import BanksomError, MissingMonthError, UnreachableError
from banksom.io.remote.tables import RemoteTable
from banksom.ledger import ingest, load_client_table
from banksom.ledger.soundness import check_files
from banksom.months import Month
from banksom.onboarding.drafting import draft_for_table
from banksom.settings import Settings, load_settings
from banksom.workspace import Workspace
from tests.ledger.bank import (
    as_tuples,
    changed,
    in_month,
    make_rows,
    read_back,
    stored_frame,
    write_csv,
)
from tests.warehouse.servers import LOOPBACK, PASSWORD, Line
from tests.warehouse.support import (
    COLUMNS,
    copies,
    fetched_since,
    load,
    to_duckdb,
    to_postgres,
    to_sqlite,
)

ROWS = make_rows(clients=6, months=3)
MARCH = Month.parse("2025-03")


def test_a_new_month_or_a_corrected_one_is_all_that_is_fetched(database, tmp_path, caplog):
    caplog.set_level("INFO", "banksom")
    source = database.add(in_month(ROWS, 1, 2))
    load(tmp_path, **source)
    before = copies(tmp_path)
    database.add(in_month(ROWS, 3))
    assert read_back(load(tmp_path, **source)) == as_tuples(ROWS)
    assert fetched_since(tmp_path, before) == ["2025-03"]

    rows = [dict(row) for row in ROWS]
    one, other = in_month(rows, 2)[:2]
    corrections = [
        [(one, "amount", -one["amount"])],
        [(one, "type", "air")],
        [(one, "amount", other["amount"]), (other, "amount", -one["amount"])],
        [(one, "client_id", "0007" if one["client_id"] != "0007" else "0008")],
    ]
    for correction in corrections[: 2 if "acme" in source["database"] else None]:
        before = copies(tmp_path)
        for row, column, value in correction:
            row[column] = value
            when = f"\"timestamp\" = '{row['timestamp']}'"
            database.sql(f"update transactions set {column} = '{value}' where {when}")
        assert read_back(load(tmp_path, **source)) == as_tuples(rows)
        assert fetched_since(tmp_path, before) == ["2025-02"]
    assert "transactions (2025-02) has changed since it was last read" in caplog.text


@pytest.mark.parametrize(
    ("declared", "written"),
    [
        ("date", "{:%Y-%m-%d}"),
        ("integer", "{:%Y%m%d}"),
        ("text", "{:%d/%m/%Y %H:%M:%S}"),
        ("bigint", "epoch"),
    ],
)
def test_months_are_found_however_the_dates_are_written(postgres, tmp_path, declared, written):
    def write(row):
        moment = row["timestamp"].replace(tzinfo=UTC)
        return int(moment.timestamp()) if written == "epoch" else written.format(moment)

    rows = [row | {"timestamp": write(row)} for row in ROWS]
    rows.append(rows[0] | {"timestamp": None})
    ledger = load(tmp_path, **to_postgres(postgres, rows, COLUMNS.format(time=declared)))
    found, wanted = (
        sorted((client, moment.date(), amount) for client, moment, amount, *_ in each)
        for each in (read_back(ledger), as_tuples(ROWS))
    )
    assert found == wanted
    assert {"2025-01", "2025-02", "2025-03", "undated"} <= {*fetched_since(tmp_path, {})}
    assert len(ledger.extracts) <= 5


def test_postgresql_types_names_and_rows_without_a_date(postgres, tmp_path):
    table = 'core."Odd.""name"'
    postgres.sql(f"""
        create domain core.sum as numeric;
        create type core.kind as enum ('pos', 'other');
        create table {table} (
            "Who; --" uuid, "timestamp" timestamptz, amount money, type core.kind,
            balance core.sum, account_id numeric(30), note json, valid_to timestamp
        );
        insert into {table}
        select '{UUID(int=7)}', moment::timestamptz, -12.5, 'pos', 1.234, 1e25::numeric + 1,
            '{{}}', 'infinity'
        from unnest('{{2025-03-31 22:30Z, 2025-03-31 21:30Z, infinity, 0001-01-01}}'::text[]) moment
    """)
    source = {"database": "env:BANK_DB", "table": table, "columns": {"client_id": "Who; --"}}
    source |= {"timezone": "Africa/Johannesburg", "decimal": ","}
    ledger = load(tmp_path, **source)
    assert read_back(ledger) == [
        (str(UUID(int=7)), moment, Decimal("-12.5"), "pos", Decimal("1.234"))
        for moment in (datetime(2025, 3, 31, 23, 30), datetime(2025, 4, 1, 0, 30))
    ]
    assert stored_frame(ledger, MARCH)["account_id"].tolist() == [str(10**25 + 1)]

    def unreadable(tolerance):
        settings = Settings(source=source | {"unreadable_tolerance": tolerance})
        found = check_files(ledger, MARCH + 1, settings.source)
        return sum(each.value for each in found if each.measure == "unreadable_rows")

    assert (unreadable(0.4), unreadable(0.5)) == (2, 0)


def test_sqlite_cells_of_any_type(tmp_path):
    """The driver takes a column's type from its first thousand rows."""
    first = {"client_id": 7, "timestamp": "2025-03-01", "amount": -1, "balance": None}
    last = {"client_id": "007", "timestamp": "2025-03-02", "amount": -1.234, "balance": 0.1 + 0.2}
    source = to_sqlite(tmp_path / "a b?.db", [first] * 1500 + [last], ", ".join(first))
    rows = read_back(load(tmp_path, **source))
    assert rows[0] == ("007", datetime(2025, 3, 2), Decimal("-1.234"), "other", Decimal("0.3"))
    assert rows[1:] == [("7", datetime(2025, 3, 1), -1, "other", None)] * 1500


def test_duckdb_types(tmp_path):
    row = {"client_id": 10**30 + 1, "timestamp": "2025-03-01 10:00:00.123456789", "amount": -1.5}
    row |= {"type": "pos", "term": "1 day", "tags": "[1]"}
    columns = "client_id hugeint, timestamp timestamp_ns, amount float, type enum('pos'), "
    source = to_duckdb(tmp_path / "a.db", [row], columns + "term interval, tags int[]")
    moment = datetime(2025, 3, 1, 10, 0, 0, 123456)
    ((client, at, *rest),) = read_back(load(tmp_path, **source))
    assert (client, rest) == (str(10**30 + 1), [Decimal("-1.5"), "pos", None])
    assert abs(at - moment).microseconds <= 1


@pytest.mark.parametrize("database", ["postgresql", "sqlite"], indirect=True)
def test_a_query_a_client_table_and_a_draft(database, tmp_path):
    rows = changed(ROWS, balance=None)
    source = database.add(
        rows, "customer_no text, booked timestamp, amount decimal(9, 2), type text"
    )
    clients = [{"client_id": "0007", "income": Decimal("1.125")}]
    database.add(clients, "client_id text, income decimal(9, 3)", table="clients")
    query = "select * from transactions where type <> 'fee' -- no fees\n;\n"
    place = {"database": source["database"], "query": query}
    draft = draft_for_table(place, tmp_path, Workspace(tmp_path / "init"))
    (tmp_path / "banksom.toml").write_text(f'{draft.text}[source.clients]\ntable = "clients"\n')
    settings = load_settings(tmp_path / "banksom.toml")
    ledger = ingest(settings, Workspace(tmp_path / "workspace"))
    assert read_back(ledger) == as_tuples(row for row in rows if row["type"] != "fee")
    load_client_table(settings, ledger.client_file, MARCH, tmp_path / "clients", tmp_path)
    assert pq.read_table(tmp_path / "clients").to_pylist() == [clients[0] | {"income": 1.125}]

    with pytest.raises(BanksomError, match=r"Cannot read absent from .*absent"):
        load(tmp_path, database=source["database"], table="absent")
    with pytest.raises(BanksomError, match=r"no column 'timestamp'. Its columns are customer_no"):
        load(tmp_path, **source)


def test_a_cut_connection_loses_and_doubles_nothing(postgres, tmp_path, monkeypatch):
    rows = make_rows(clients=100, months=3, rows_a_month=20)
    source = to_postgres(postgres, rows)
    with Line(postgres.port) as whole:
        monkeypatch.setenv("BANK_DB", postgres.url(port=whole.port))
        load(tmp_path / "whole", **source)
    with Line(postgres.port, most=whole.received - 60_000) as line:
        monkeypatch.setenv("BANK_DB", postgres.url(port=line.port))
        with pytest.raises(UnreachableError, match=r"core.transactions .* the connection was cut"):
            load(tmp_path, **source)
    before = copies(tmp_path)
    monkeypatch.setenv("BANK_DB", postgres.url())
    assert read_back(load(tmp_path, **source)) == as_tuples(rows)
    assert fetched_since(tmp_path, before) == ["2025-03"]


@pytest.mark.parametrize("allowed", [1, 2], ids=["one connection allowed", "two"])
def test_a_load_during_the_fetch_is_not_half_seen(postgres, tmp_path, monkeypatch, allowed):
    source, connections, used = to_postgres(postgres, ROWS), RemoteTable.connections, []
    postgres.sql(f"""
        create role reader{allowed} login password '{PASSWORD}' connection limit {allowed};
        grant pg_read_all_data to reader{allowed}
    """)
    monkeypatch.setenv("BANK_DB", re.sub(r"//\w+:", f"//reader{allowed}:", postgres.url()))
    monkeypatch.setattr("banksom.io.remote.tables.ROWS_WORTH_A_TWIN", 1)

    @contextmanager
    def meanwhile(table, rows):
        postgres.sql("delete from core.transactions")
        with connections(table, rows) as count:
            used.append(count)
            yield count

    monkeypatch.setattr(RemoteTable, "connections", meanwhile)
    assert read_back(load(tmp_path, **source)) == as_tuples(ROWS)
    assert used == [allowed]
    monkeypatch.setenv("BANK_DB", postgres.url())
    before = copies(tmp_path)
    with pytest.raises(MissingMonthError, match=r"core.transactions has no rows"):
        load(tmp_path, **source)
    assert copies(tmp_path) == before


def test_failures_name_their_cause_and_no_password_or_cell(postgres, tmp_path, monkeypatch):
    source = to_postgres(postgres, ROWS)
    postgres.sql("""
        create function core.wipe() returns int language sql
        as 'delete from core.transactions returning 1'
    """)
    with socket.socket() as closed:
        closed.bind((LOOPBACK, 0))
        failures = [
            (postgres.url("wr0ng"), None, "the user or the password is wrong"),
            (postgres.url("wr0ng%zz"), None, "the URL is malformed"),
            (postgres.url(port=closed.getsockname()[1]), None, "no server answers"),
            ("password=wr0ng", None, "does not hold a URL"),
            ("", None, "BANK_DB is not set"),
            ("nodriver://me:wr0ng@127.0.0.1", None, "pip install adbc-driver-nodriver"),
            (postgres.url(), "select *, core.wipe() from core.transactions", "read-only"),
            (
                postgres.url(),
                "select *, ('wr' || '0ng' || type)::int n from core.transactions",
                "22P02",
            ),
        ]
        for url, query, cause in failures:
            monkeypatch.setenv("BANK_DB", url)
            with pytest.raises(BanksomError, match=cause) as caught:
                load(tmp_path, **source | ({"table": None, "query": query} if query else {}))
            assert "wr0ng" not in str(caught.value) and PASSWORD not in str(caught.value)
    assert postgres.sql("select count(*) from core.transactions") == [str(len(ROWS))]


def test_a_database_file_is_named_as_one_and_never_made(tmp_path, monkeypatch):
    source = to_sqlite(tmp_path / "bank.db", ROWS)
    with pytest.raises(BanksomError, match=r'is a database. Name it as database = "sqlite:///'):
        load(tmp_path, files=[tmp_path / "bank.db"])
    with pytest.raises(BanksomError, match="There is no database"):
        load(tmp_path, database=f"duckdb:///{tmp_path}/typo.db", table="transactions")
    assert not (tmp_path / "typo.db").exists()

    config = tmp_path / "banksom.toml"
    config.write_text('[source]\ndatabase = "sqlite:///bank.db"\ntable = "transactions"')
    workspace = Workspace(tmp_path / "workspace")
    assert read_back(ingest(load_settings(config), workspace)) == as_tuples(ROWS)
    instead = write_csv(tmp_path / "a.csv", ROWS[:5])
    assert read_back(ingest(load_settings(config, [instead]), workspace)) == as_tuples(ROWS[:5])

    monkeypatch.setitem(sys.modules, "adbc_driver_sqlite.dbapi", None)
    with pytest.raises(BanksomError, match="pip install adbc-driver-sqlite"):
        load(tmp_path, **source)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('[source]\ndatabase = "postgresql://me:s3cret@host/db"\ntable = "t"', "no password"),
        ('[source]\ndatabase = "postgresql://me:s3cret/1@host/db"\ntable = "t"', "no password"),
        ('[output]\ndatabase = "postgresql://host/db?password=s3cret"\ntable = "t"', "no password"),
        ('[source]\ndatabase = "host=a password=s3cret"\ntable = "t"', "env:NAME"),
        ('[source]\nfiles = "s3://key:s3cret/1@bucket/a"', "leave the keys"),
        ('[source]\nfiles = "postgresql://me:s3cret@host/db"', "goes in source.database"),
        ('[source]\ntable = "t"', "needs a database"),
        ('[source]\ndatabase = "env:A"', "needs a table"),
        ('[source]\ndatabase = "env:A"\ntable = "t"\nfiles = "a"', "only one of"),
        ('[source]\ndatabase = "env:A"\ntable = "a..b"', "not a name"),
        ('[source.accounts]\njoint = "split"', "one of file, table and query"),
        ('[output]\ntable = "t"', "both database and table"),
        ('[output]\ncsv = "{year}.csv"', "only {month}"),
    ],
)
def test_refused_settings(tmp_path, text, fault):
    (tmp_path / "banksom.toml").write_text(text)
    with pytest.raises(BanksomError, match=fault) as caught:
        load_settings(tmp_path / "banksom.toml")
    assert "s3cret" not in str(caught.value)
