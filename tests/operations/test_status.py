import shutil

import pandas as pd
import pytest

from banksom.operations import status
from banksom.operations.origin import Origin
from banksom.workspace import Workspace
from banksom.workspace.publishing import prune
from tests.commands import banksom, command_environment
from tests.operations.support import APRIL, JUNE, MAY, add_settings, edit_manifest, manifest, states

FRESH = ("up to date",)
ALL_FRESH = dict.fromkeys([APRIL, MAY, JUNE], FRESH)


def test_the_command_lists_months_and_models_without_prefect(workspace):
    (workspace.published(MAY) / "labels.parquet").write_bytes(b"cut short")
    environment = command_environment() | {"PYTHONPROFILEIMPORTTIME": "1"}

    done = banksom("status", "--check", "--workspace", workspace.root, env=environment, code=1)

    april, may, reason = done.stdout.splitlines()[1:4]
    assert april.startswith("2025-04  up to date")
    assert manifest(workspace, APRIL)["model"]["id"] in april
    assert may.startswith("2025-05  stale")
    assert "labels.parquet" in reason
    assert "banksom backfill --from 2025-05 --to 2025-06" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "duckdb" in imported
    assert not imported & {"prefect", "great_expectations", "numba"}


def test_the_same_rows_in_another_file_are_no_change(workspace, config):
    folder = config.parent / "transactions"
    rows = pd.concat(map(pd.read_parquet, sorted(folder.iterdir())))
    shutil.rmtree(folder)
    folder.mkdir()
    rows.to_csv(folder / "all.csv", index=False)
    clients = config.parent / "clients.parquet"
    pd.read_parquet(clients)[::-1].to_parquet(clients, index=False)
    assert states(workspace, config) == ALL_FRESH


def test_changed_settings_are_mentioned_and_make_nothing_stale(workspace, config):
    add_settings(config, '[resources]\nthreads = 1\n[schedule]\ncron = "0 1 5 * *"')
    assert status.find_status(workspace, Origin.of(config)).notes == []
    config.write_text(config.read_text().replace("k = 3", "k = 4").replace("[3]", "[2, 3]"))
    add_settings(config, '[report]\ncurrency = "R"')

    done = banksom("status", "--check", "--workspace", workspace.root, "--config", config)

    assert "features.horizons, model.k, report.currency. They apply from 2025-07" in done.stdout
    assert "backfill" not in done.stdout


def test_a_dated_client_table_affects_only_the_months_from_its_change(workspace, config):
    path = config.parent / "clients.parquet"
    clients = pd.read_parquet(path).assign(month="2025-01")
    older = clients[:1].assign(month="2025-06", age=clients["age"][:1] + 1)
    pd.concat([clients, older]).to_parquet(path, index=False)
    assert states(workspace, config) == ALL_FRESH | {JUNE: ("stale", "the client table changed")}


def test_a_removed_extract_is_named(workspace, config):
    (config.parent / "transactions/2025-06.parquet").unlink()
    assert states(workspace, config)[JUNE] == ("stale", "the files no longer hold 2025-06")


def test_an_upgrade_makes_nothing_stale(workspace, config):
    def as_an_older_version_wrote_it(values):
        values["versions"]["banksom"] = "0.0.1"
        del values["settings"]["model"]["seed"]
        del values["settings"]["model"]["drift"]["sizes"]
        values["settings"]["model"]["drift"]["since_removed"] = 1
        for prints in values["fingerprints"]["months"].values():
            prints[0] = "hashed otherwise"

    edit_manifest(workspace, JUNE, as_an_older_version_wrote_it)
    assert states(workspace, config) == ALL_FRESH
    assert status.find_status(workspace, Origin.of(config)).notes == []


def test_a_withdrawn_month_is_a_gap(workspace, config):
    workspace.published(MAY).unlink()
    assert states(workspace, config) == {
        APRIL: FRESH,
        MAY: ("not run",),
        JUNE: ("stale", "it follows 2025-05, which is no longer published"),
    }


def test_large_new_files_are_named_and_not_read(workspace, config, monkeypatch):
    monkeypatch.setattr(status, "QUICK_BYTES", 1000)
    (config.parent / "transactions/2025-06.parquet").unlink()
    found = status.find_status(workspace, Origin.of(config))
    assert "have not been read" in found.notes[0]
    found = status.find_status(workspace, Origin.of(config), read_all=True)
    assert (found.notes, found.months[-1].state) == ([], "stale")


def test_a_copy_without_its_settings_still_shows_its_months(history, tmp_path):
    copy = Workspace(shutil.copytree(history.root, tmp_path / "copy"))  # follows the links
    found = status.find_status(copy, Origin.of(tmp_path / "gone.toml"))
    assert [month.state for month in found.months] == ["up to date"] * 3
    assert "gone.toml" in found.notes[0]


@pytest.mark.parametrize(("keep", "left"), [(None, "1234"), (2, "234"), (1, "24"), (0, "2")])
def test_pruning_spares_what_a_published_month_needs(workspace, keep, left):
    name = "20200101T000000Z-{}".format
    for number in "1234":
        (workspace.runs / "2025-05" / name(number)).mkdir()
    (workspace.runs / "2025-05/notes of mine").mkdir()
    edit_manifest(workspace, JUNE, lambda m: m["fingerprints"]["previous"].update(run_id=name(2)))

    prune(workspace, keep)

    expected = {*map(name, left), manifest(workspace, MAY)["run_id"], "notes of mine"}
    assert {run.name for run in workspace.runs.glob("2025-05/*")} == expected
