import json
import shutil
import threading
from itertools import cycle
from pathlib import Path

import pandas as pd
import pytest

from banksom.errors import BanksomError, GateError
from banksom.flows.monthly import run_backfill
from banksom.flows.segmentation import segment_clients
from banksom.operations.origin import last_origin
from banksom.operations.sources import last_sources
from banksom.settings import load_settings
from banksom.workspace import Workspace, folders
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


def test_a_run_gives_its_month_a_new_report_but_no_new_model(workspace, config):
    config.write_text(config.read_text().replace("k = 3", "k = 4"))
    before, model = published(workspace), manifest(workspace, JUNE)["model"]
    segment_clients(load_settings(config), workspace)
    assert published(workspace) == before

    add_settings(config, '[report.names]\n1 = "Ours"')
    segment_clients(load_settings(config), workspace)
    june = manifest(workspace, JUNE)
    assert (june["model"], june["names"]["shown"]["1"]) == (model, "Ours")
    assert published(workspace) | {JUNE: None} == before | {JUNE: None}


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


def test_filling_an_earlier_month_leaves_the_published_ones_alone(workspace, small_bank, api):
    before = published(workspace)

    run_backfill("2025-03", "2025-06", str(small_bank.config), str(workspace.root))

    after = published(workspace)
    march = after.pop(APRIL - 1) and manifest(workspace, APRIL - 1)
    assert after == before
    assert (march["model"]["month"], march["matching"]["month"]) == ("2025-03", "2025-04")
    assert set(states(workspace, small_bank.config).values()) == {FRESH}
    backfill = api.flow_runs(workspace)[0]
    assert api.whole_log(backfill)[-3:-1] == [
        "Built: 2025-03.",
        "Skipped as up to date: 2025-04, 2025-05, 2025-06.",
    ]
    reports = {artifact["key"]: artifact["data"] for artifact in api.of_run("artifacts", backfill)}
    for month in workspace.published_months():
        assert reports[f"report-{month}"].endswith(str(workspace.published(month) / "report.html"))


@pytest.mark.parametrize(
    ("form", "advice"),
    [
        ({"to_month": "2025-13"}, "'2025-13' is not a month. Write it as YYYY-MM"),
        ({"to_month": "2025-07"}, "no rows for 2025-07. Their last complete month is 2025-06"),
        ({"from_month": "2031-01", "to_month": "2031-01"}, "last complete month is 2025-06"),
        ({"from_month": "2025-02"}, "The first possible month is 2025-03"),
        ({"from_month": "1999-01", "to_month": "1999-02"}, "The first possible month is 2025-03"),
        ({"files": ["/no/such/extract.csv"]}, "matches no file"),
    ],
)
def test_a_slip_in_the_range_builds_nothing_and_leaves_no_trace(
    form, advice, workspace, small_bank, api
):
    origin = last_origin(workspace)
    usual = {"from_month": "2025-03", "to_month": "2025-06", "force": True}
    with pytest.raises(BanksomError, match=advice) as refusal:
        run_backfill(config=str(small_bank.config), workspace=str(workspace.root), **usual | form)
    assert "--as-of" not in str(refusal.value)
    assert len(api.flow_runs(workspace)) == 1
    assert states(workspace, small_bank.config) == dict.fromkeys([APRIL, MAY, JUNE], FRESH)
    assert last_origin(workspace) == origin


def test_a_single_month_outside_the_data_leaves_no_failure(workspace, small_bank):
    with pytest.raises(BanksomError, match="last complete month is 2025-06"):
        segment_clients(load_settings(small_bank.config), workspace, JUNE + 7)
    assert states(workspace, small_bank.config) == dict.fromkeys([APRIL, MAY, JUNE], FRESH)


def test_more_file_names_than_prefect_would_store(workspace, small_bank, tmp_path, api):
    folder = tmp_path.joinpath(*["the daily extracts of every branch " * 6] * 12)
    folder.mkdir(parents=True)
    links = [folder / f"{number}.parquet" for number in range(210)]
    for link, extract in zip(links, cycle(small_bank.transactions)):
        link.symlink_to(extract)  # a file counts once, so the rows are as before
    files = [str(path) for path in (*links, *small_bank.transactions)]
    assert len(json.dumps(files)) > 512 * 1024

    run_backfill("2025-06", "2025-06", str(small_bank.config), str(workspace.root), files=files)
    segment_clients(load_settings(small_bank.config, [*map(Path, files)]), workspace)

    backfill, *_, month = api.flow_runs(workspace)
    assert (backfill["state_type"], month["state_type"]) == ("COMPLETED", "COMPLETED")
    assert backfill["parameters"]["files"] == [*files[:50], "and 166 more"]


def test_a_run_that_waits_for_the_lock_says_so(workspace, small_bank, api, monkeypatch):
    monkeypatch.setattr(folders, "PATIENCE_SECONDS", 0)
    is_held, seen = threading.Event(), []

    def waiting_lines():
        lines = (line for run in api.flow_runs(workspace) for line in api.log(run))
        return [line for line in lines if "Waiting" in line]

    def hold_until_told():
        with workspace.locked():
            is_held.set()
            seen.extend(eventually(waiting_lines, seconds=60))

    holder = threading.Thread(target=hold_until_told)
    holder.start()
    is_held.wait(60)
    run_backfill("2025-06", "2025-06", str(small_bank.config), str(workspace.root))
    holder.join()
    [line] = seen
    assert line.startswith(f"{workspace.root} is in use by process")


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
