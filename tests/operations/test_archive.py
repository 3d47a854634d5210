"""Removing the extracts from before the window changes nothing."""

import shutil

import pandas as pd
import pytest

from banksom.errors import BanksomError
from banksom.features.partials import plan_partials
from banksom.flows.monthly import run_backfill
from banksom.flows.segmentation import segment_clients
from banksom.ledger import ingest
from banksom.settings import load_settings
from banksom.workspace import Workspace
from banksom.workspace.run import new_run
from tests.operations.support import (
    APRIL,
    JUNE,
    MAY,
    assert_same_labels,
    copy_workspace,
    edit_manifest,
    manifest,
    states,
)
from tests.support import compute_features

SAVINGS = 1_000_000


@pytest.fixture(scope="module")
def whole(prefect_server, small_bank, tmp_path_factory):
    """A bank in which a third of the clients last touched a savings account in January."""
    root = tmp_path_factory.mktemp("dormant")
    bank = shutil.copytree(small_bank.folder, root / "bank")
    for file in (bank / "transactions").iterdir():
        rows = pd.read_parquet(file).assign(account_id="current")
        if file.stem == "2025-01":
            savings = rows[rows["amount"] > 0].drop_duplicates("client_id")[::3]
            savings = savings.assign(account_id="savings", balance=savings["balance"] + SAVINGS)
            rows = pd.concat([rows, savings])
        rows.drop(columns="transaction_id", errors="ignore").to_parquet(file, index=False)
    workspace = Workspace(root / "workspace")
    run_backfill("2025-04", "2025-06", str(bank / "banksom.toml"), str(workspace.root))
    return workspace


@pytest.fixture
def workspace(whole, tmp_path):
    return copy_workspace(whole, tmp_path / "workspace", without=[JUNE])


@pytest.fixture
def config(whole, tmp_path):
    """The settings of a copy of the bank that has only the three files of June's window."""
    bank = shutil.copytree(whole.root.with_name("bank"), tmp_path / "bank")
    for month in ("01", "02", "03"):
        (bank / f"transactions/2025-{month}.parquet").rename(bank / f"{month}.parquet")
    return bank / "banksom.toml"


def june_features(workspace, config):
    with new_run(load_settings(config), workspace, JUNE) as run:
        return pd.read_parquet(compute_features(run)[1].files[3])


def assert_has_the_whole_banks_features(whole, workspace, config):
    expected = pd.read_parquet(whole.published(JUNE) / "features_l3m.parquet")
    assert (expected["Avg_Dep_Bal_L3M"] > SAVINGS).sum() > 80
    found = june_features(workspace, config).sort_values("client_id", ignore_index=True)
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_archiving_changes_no_label_rebuilds_nothing_and_leaves_nothing_stale(
    whole, workspace, config
):
    may = {path: path.stat().st_ino for path in workspace.cache.glob("partials/2025-05*/*.parquet")}
    segment_clients(load_settings(config), workspace, JUNE)
    assert_same_labels(workspace, whole, JUNE)
    assert may and may == {path: path.stat().st_ino for path in may}
    assert set(states(workspace, config).values()) == {("up to date",)}
    kept = [name for name in manifest(workspace, JUNE)["files"] if name.startswith("balances")]
    assert kept == ["balances/2025-06.parquet"]

    run_backfill("2025-04", "2025-06", str(config), str(workspace.root))
    assert manifest(workspace, APRIL) == manifest(whole, APRIL)


def test_the_balances_outlast_the_cache_and_its_buckets(whole, workspace, config, monkeypatch):
    shutil.rmtree(workspace.cache)
    monkeypatch.setattr("banksom.ledger.buckets.BUCKET_ROWS_PER_GB", 1000)
    assert_has_the_whole_banks_features(whole, workspace, config)


@pytest.mark.parametrize("first_day", [8, 31])
def test_a_month_of_which_only_the_end_is_left_is_archived(whole, workspace, config, first_day):
    march = pd.read_parquet(config.with_name("03.parquet"))
    left = march[march["timestamp"].dt.day >= first_day]
    left.to_parquet(config.parent / "transactions/rest.parquet")
    shutil.rmtree(workspace.cache)
    assert_has_the_whole_banks_features(whole, workspace, config)
    assert states(workspace, config)[MAY] == ("up to date",)


def test_a_correction_of_the_first_month_is_no_archiving(whole, workspace, config):
    for month in ("01", "02", "03"):
        rows = pd.read_parquet(config.with_name(f"{month}.parquet"))
        rows = rows[:-50] if month == "01" else rows
        rows.to_parquet(config.parent / f"transactions/{month}.parquet")
    assert states(workspace, config)[MAY] == ("stale", "rows changed in 2025-01")


def test_without_the_balances_a_run_stops_unless_the_month_is_accepted(workspace, config):
    for month in (APRIL, MAY):  # as the first release published them
        edit_manifest(workspace, month, lambda m: m["files"].pop("balances/2025-03.parquet", 0))
    with pytest.raises(BanksomError, match="extracts of 2025-01 to 2025-03 back"):
        june_features(workspace, config)
    config.write_text(config.read_text().replace("[source]", '[source]\naccept_months = "2025-04"'))
    assert june_features(workspace, config)["Avg_Dep_Bal_L3M"].max() < SAVINGS


def test_altered_balances_are_refused(workspace, config):
    (workspace.published(APRIL) / "balances/2025-03.parquet").write_bytes(b"PAR1")
    settings = load_settings(config)
    with pytest.raises(BanksomError, match=r"2025-03\.parquet is missing or damaged"):
        plan_partials(settings, workspace, ingest(settings, workspace), JUNE)


def test_new_account_ids_in_every_file_would_count_balances_twice(workspace, config):
    for file in (config.parent / "transactions").iterdir():
        pd.read_parquet(file).assign(account_id="migrated").to_parquet(file)
    with pytest.raises(BanksomError, match="other account ids than in 2025-03"):
        june_features(workspace, config)
