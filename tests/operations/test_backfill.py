import shutil

import pandas as pd
import pytest

from banksom.errors import GateError
from banksom.flows.monthly import run_backfill
from banksom.flows.segmentation import segment_clients
from banksom.operations.sources import last_sources
from banksom.settings import load_settings
from banksom.workspace import Workspace
from tests.commands import banksom
from tests.operations.support import (
    APRIL,
    JUNE,
    MAY,
    add_settings,
    assert_same_labels,
    contents,
    eventually,
    manifest,
    published,
    states,
    without_server,
)

FRESH = ("up to date",)


def test_backfill_equals_single_runs_on_files_that_end_at_their_month(
    history, small_bank, tmp_path
):
    singles = Workspace(tmp_path)
    for count, month in enumerate([APRIL, MAY, JUNE], start=4):
        settings = load_settings(small_bank.config, small_bank.transactions[:count])
        assert segment_clients(settings, singles) == singles.published(month)
        assert_same_labels(singles, history, month)
        assert manifest(singles, month)["model"] == manifest(history, month)["model"]


def test_an_up_to_date_month_runs_no_task(workspace, small_bank, api):
    settings = load_settings(small_bank.config)
    eventually(lambda: segment_clients(settings, workspace) and _files_are_known(workspace))
    shutil.rmtree(workspace.cache)
    before = contents(workspace.runs)

    assert segment_clients(settings, workspace) == workspace.published(JUNE)

    run = api.flow_runs(workspace)[-1]
    assert (run["name"], run["state_type"]) == ("2025-06", "COMPLETED")
    assert api.of_run("task_runs", run) == []
    assert contents(workspace.cache) == {}
    assert contents(workspace.runs) == before

    done = banksom(
        "run", "--config", small_bank.config, "--workspace", workspace.root, env=without_server()
    )
    assert "2025-06 is up to date" in done.stdout
    assert contents(workspace.cache) == contents(workspace.prefect) == {}


def _files_are_known(workspace):
    """A file written in the last two seconds is not trusted to be unchanged."""
    return all(last_sources(workspace).stamps.values())


def test_a_corrected_extract_rebuilds_its_month_and_the_later_ones(workspace, config):
    may = config.parent / "transactions/2025-05.parquet"
    rows = pd.read_parquet(may)
    client = pd.read_parquet(workspace.published(MAY) / "features_l3m.parquet")["client_id"][0]
    rows[rows["client_id"] != client].to_parquet(may)
    before = published(workspace)
    stale = ("stale", "rows changed in 2025-05")
    assert states(workspace, config) == {APRIL: FRESH, MAY: stale, JUNE: stale}

    run_backfill("2025-04", "2025-05", str(config), str(workspace.root))

    after = published(workspace)
    assert (after[APRIL], after[JUNE]) == (before[APRIL], before[JUNE])
    labels = pd.read_parquet(workspace.published(MAY) / "labels.parquet").set_index("client_id")
    assert pd.isna(labels.loc[client, "segment"])
    follows = "it follows 2025-05, which has other results now"
    assert states(workspace, config) == {APRIL: FRESH, MAY: FRESH, JUNE: (*stale, follows)}
    assert len([*workspace.runs.glob("2025-05/*")]) == 2


def test_an_unreadable_addition_is_not_passed_over_as_up_to_date(workspace, config):
    (config.parent / "transactions/late.csv").write_text(
        "client_id,account_id,timestamp,amount,type,balance\nC1,A1,2025-06-09,ten,pos,5\n"
    )
    for _ in range(2):
        with pytest.raises(GateError, match="unreadable"):
            segment_clients(load_settings(config), workspace)
    assert states(workspace, config)[JUNE][0] == "failed"

    (config.parent / "transactions/late.csv").unlink()
    segment_clients(load_settings(config), workspace)
    assert states(workspace, config)[JUNE] == FRESH


def test_filling_an_earlier_month_leaves_the_published_ones_alone(workspace, small_bank):
    before = published(workspace)

    run_backfill("2025-03", "2025-06", str(small_bank.config), str(workspace.root))

    after = published(workspace)
    march = after.pop(APRIL - 1) and manifest(workspace, APRIL - 1)
    assert after == before
    assert (march["model"]["month"], march["matching"]["month"]) == ("2025-03", "2025-04")
    assert set(states(workspace, small_bank.config).values()) == {FRESH}


def test_refit_runs_even_when_up_to_date_and_retention_prunes(history, config, tmp_path):
    # Copied as by a tool that follows links, so that the results are folders.
    workspace = Workspace(shutil.copytree(history.root, tmp_path / "workspace"))
    add_settings(config, "[retention]\nsuperseded_runs = 0")
    first = manifest(workspace, JUNE)["run_id"]

    segment_clients(load_settings(config), workspace, JUNE, refit=True)

    now = manifest(workspace, JUNE)
    assert now["run_id"] != first
    assert (now["model"]["month"], now["fingerprints"]["refit"]) == ("2025-06", True)
    assert [run.name for run in workspace.runs.glob("2025-06/*")] == [now["run_id"]]
    assert states(workspace, config)[JUNE] == FRESH
