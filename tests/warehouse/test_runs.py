"""Whole runs, from each kind of source to a CRM table."""

import io
import re
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest
import tomlkit
from prefect.blocks.system import Secret

from banksom.errors import MissingMonthError
from banksom.flows.monthly import run_backfill
from banksom.flows.segmentation import segment_clients
from banksom.io.remote.dialects import PostgreSQL
from banksom.months import Month
from banksom.operations.origin import Origin
from banksom.operations.output import OutputError, deliver, undelivered
from banksom.operations.status import find_status
from banksom.settings import Settings, load_settings
from banksom.tasks.records import flush_records
from banksom.tasks.sources import await_extract
from banksom.workspace import Workspace
from tests.conftest import QUICK_SETTINGS
from tests.operations.support import copy_workspace
from tests.warehouse.servers import PASSWORD
from tests.warehouse.support import COLUMNS, ZONE, file_sql, to_duckdb, to_postgres, to_sqlite

MARCH, APRIL = Month.parse("2025-03"), Month.parse("2025-04")


@pytest.fixture(scope="module")
def bank(small_bank):
    """January to April in the bank's own time, with ids such as 000012."""
    rows = pd.read_parquet(sorted((small_bank.folder / "transactions").iterdir())[:4])
    rows["client_id"] = [f"{number:06}" for number in pd.factorize(rows["client_id"])[0]]
    rows = rows[rows["account_id"] == rows.groupby("client_id")["account_id"].transform("min")]
    # The hour that comes twice when the clocks go back is left out.
    is_plain = rows["timestamp"].dt.tz_localize(ZONE, ambiguous="NaT").notna()
    return rows.loc[is_plain, ["client_id", "timestamp", "amount", "type", "balance"]]


def in_utc(rows, *months):
    rows = rows[rows["timestamp"].dt.month.isin(months)]
    return rows.assign(timestamp=rows["timestamp"].dt.tz_localize(ZONE).dt.tz_convert("UTC"))


def records(rows):
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


def configure(folder, source, **sections):
    text = tomlkit.dumps({"source": source | {"timezone": ZONE}, **sections})
    folder.mkdir(exist_ok=True)
    (folder / "banksom.toml").write_text(text + QUICK_SETTINGS)
    return load_settings(folder / "banksom.toml"), Workspace(folder / "workspace")


def states(workspace):
    found = find_status(workspace, Origin.of(workspace.root.with_name("banksom.toml")))
    return {each.month: " ".join([each.state, *each.reasons]) for each in found.months}


@pytest.fixture(scope="module")
def from_files(prefect_server, bank, tmp_path_factory):
    """March, from local times in a CSV file."""
    folder = tmp_path_factory.mktemp("files")
    bank[bank["timestamp"].dt.month <= 3].to_csv(folder / "a.csv", index=False)
    settings, workspace = configure(folder, {"files": "a.csv"})
    segment_clients(settings, workspace)
    return workspace


def assert_same_as_from_files(results, from_files):
    for name in ("labels.parquet", "features_l3m.parquet"):
        found, wanted = (
            pd.read_parquet(each / name) for each in (results, from_files.published(MARCH))
        )
        assert len(found) > 200 and found["client_id"].str.startswith("000").all()
        pd.testing.assert_frame_equal(found, wanted, check_exact=True)


@pytest.mark.parametrize("kind", ["sqlite", "duckdb", "s3"])
def test_each_source_gives_the_labels_of_the_files(bank, from_files, tmp_path, request, kind):
    rows = in_utc(bank, 1, 2, 3)
    if kind == "s3":
        folder = request.getfixturevalue("s3").folder / "lake/transactions"
        rows.assign(part=rows["timestamp"].dt.month).to_parquet(folder, partition_cols="part")
        source = {"files": "s3://lake/transactions/"}
    else:
        write = to_sqlite if kind == "sqlite" else to_duckdb
        source = write(tmp_path / "bank.db", records(rows), COLUMNS.format(time="timestamptz"))
    assert_same_as_from_files(segment_clients(*configure(tmp_path, source)), from_files)


def test_from_postgresql_to_the_crm(
    bank, from_files, postgres, prefect_server, tmp_path, monkeypatch
):
    def load(*months):
        return to_postgres(
            postgres, records(in_utc(bank, *months)), COLUMNS.format(time="timestamptz")
        )

    def in_crm():
        return postgres.sql("select month, count(*) from crm.segments group by 1 order by 1")

    Secret(value=postgres.url()).save("bank-db", overwrite=True)
    source = load(1, 2, 3) | {"database": "secret:bank-db"}
    output = {"csv": "outbox/{month}.csv", "database": "env:BANK_DB", "table": "crm.segments"}
    settings, workspace = configure(tmp_path, source, output=output, schedule={"retries": 0})

    monkeypatch.setenv("BANK_DB", postgres.url("wr0ng"))
    with pytest.raises(OutputError, match=r"2025-03 is published, but not .* password is wrong"):
        segment_clients(settings, workspace)
    assert_same_as_from_files(workspace.published(MARCH), from_files)
    assert states(workspace)[MARCH].startswith("undelivered delivery failed")
    (tmp_path / "outbox/2025-03.csv").rename(tmp_path / "collected.csv")

    # The next run delivers March, although April has not come.
    monkeypatch.setenv("BANK_DB", postgres.url())
    with pytest.raises(MissingMonthError, match=r"core.transactions has no rows for 2025-04"):
        segment_clients(settings, workspace, APRIL)
    labels = pd.read_parquet(workspace.published(MARCH) / "labels.parquet", dtype_backend="pyarrow")
    lines = labels.assign(month="2025-03")[["month", *labels]].to_csv(index=False)
    assert (tmp_path / "collected.csv").read_text() == lines
    copied = postgres.sql("copy (select * from crm.segments order by 2) to stdout csv header")
    as_read = [
        pd.read_csv(io.StringIO(t), dtype={"client_id": str}) for t in ("\n".join(copied), lines)
    ]
    pd.testing.assert_frame_equal(*as_read)
    assert states(workspace) == {MARCH: "up to date"} and not any((tmp_path / "outbox").iterdir())
    with pytest.raises(MissingMonthError, match=r"2025-04 has not come: core.transactions has no"):
        await_extract(settings, workspace, APRIL)

    load(4)
    postgres.sql("""
        update core.transactions set type = 'cw' where ctid =
        (select min(ctid) from core.transactions where type = 'pos' and "timestamp" > '2025-02-10')
    """)
    assert states(workspace)[MARCH] == "stale rows changed in 2025-02"
    summarise, summaries = PostgreSQL.summarise, []
    monkeypatch.setattr(
        PostgreSQL, "summarise", lambda *given: summaries.append(1) or summarise(*given)
    )
    run_backfill("2025-03", "2025-04", str(tmp_path / "banksom.toml"), str(workspace.root))
    assert len(summaries) == 1
    april = len(pd.read_parquet(workspace.published(APRIL) / "labels.parquet"))
    assert in_crm() == [f"2025-03|{len(labels)}", f"2025-04|{april}"]
    assert states(workspace) == {MARCH: "up to date", APRIL: "up to date"}

    flush_records()
    written = [path for root in (tmp_path, prefect_server.home) for path in root.rglob("*")]
    for path in filter(Path.is_file, written):
        assert not re.search(f"{PASSWORD}|wr0ng".encode(), path.read_bytes()), path


def test_what_is_owed_and_what_is_never_overwritten(from_files, tmp_path, monkeypatch):
    workspace = copy_workspace(from_files, tmp_path / "workspace")
    shutil.copytree(workspace.published(MARCH), workspace.published(APRIL))
    target = tmp_path / "latest.csv"
    target.write_text("client_id,timestamp,amount\n")
    settings = Settings(output={"csv": target, "database": "env:CRM", "table": "crm.segments"})
    monkeypatch.setenv("CRM", f"duckdb:///{tmp_path}/crm.duckdb")
    with pytest.raises(OutputError, match="holds no labels"):
        deliver(settings, workspace, APRIL)
    assert target.read_text() == "client_id,timestamp,amount\n"
    target.unlink()
    assert deliver(settings, workspace, APRIL) == [str(target)]
    assert deliver(settings, workspace, MARCH) == ["crm.segments in env:CRM"]
    assert not undelivered(settings, workspace)
    assert set(pd.read_csv(target)["month"]) == {"2025-04"}
    months = file_sql(
        duckdb.connect, tmp_path / "crm.duckdb", "select distinct month from segments"
    )
    assert sorted(months) == ["2025-03", "2025-04"]
    monkeypatch.setenv("CRM", f"duckdb:///{tmp_path}/another.duckdb")
    assert [*undelivered(settings, workspace)] == [MARCH, APRIL]
