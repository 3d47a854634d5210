import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pandas as pd
import pytest
from prefect import flow

from banksom.errors import BanksomError
from banksom.tasks.records import flush_records
from banksom.tasks.stage import stage
from banksom.workspace import Workspace
from tests.commands import banksom
from tests.operations.support import (
    JUNE,
    assert_is_closed,
    contents,
    eventually,
    forked,
    manifest,
    processes_in,
    watched_addresses,
    without_server,
)

MARKER, AMOUNT = "ZQMARKER77", "48151.62"


@pytest.fixture(scope="module")
def runs(small_bank, tmp_path_factory):
    """Two runs at once, each with its own temporary server: a sound one and a failing one."""
    folder = tmp_path_factory.mktemp("runs")
    bank = shutil.copytree(small_bank.folder, folder / "bank")
    (bank / "transactions/late.csv").write_text(
        "client_id,account_id,timestamp,amount,type,balance\n"
        f"{MARKER},A{MARKER},2025-06-09,-{AMOUNT},pos,5.00\n"
        f"{MARKER},A{MARKER},2025-06-10,{AMOUNT} or so,pos,5.00\n"
    )
    profile = folder / "home/.prefect/profiles.toml"
    profile.parent.mkdir(parents=True)
    profile.write_text('active = "mine"\n[profiles.mine]\nPREFECT_API_URL = "not an address"\n')
    own_home = contents(profile.parent)
    sound, failing = Workspace(folder / "sound"), Workspace(folder / "failing")
    with ThreadPoolExecutor() as pool:
        cold = pool.submit(
            banksom,
            *("run", "--config", small_bank.config, "--workspace", sound.root),
            env=without_server(folder / "watch.log") | {"HOME": str(folder / "home")},
        )
        failure = forked(
            folder,
            *("run", "--config", bank / "banksom.toml", "--workspace", failing.root),
            env=without_server(),
        )
    return SimpleNamespace(
        folder=folder,
        sound=sound,
        failing=failing,
        done=cold.result(),
        failure=failure,
        home_is_untouched=contents(profile.parent) == own_home,
    )


def query(workspace, sql):
    with closing(sqlite3.connect(workspace.prefect / "prefect.db")) as database:
        return database.execute(sql).fetchall()


def test_a_whole_run_tries_no_connection_beyond_loopback(runs):
    seen = pd.DataFrame(watched_addresses(runs.folder / "watch.log"))
    assert seen["program"].str.contains("server_process.py").any()
    assert {"socket.bind", "socket.connect"} <= set(seen["event"])
    assert set(seen["host"].dropna()) <= {"127.0.0.1", "::1"}


def test_a_run_leaves_the_users_prefect_alone_and_no_process(runs):
    assert runs.home_is_untouched
    assert not processes_in(runs.folder)


def test_no_task_record_is_lost_at_exit(runs):
    stages = [*manifest(runs.sound, JUNE)["timings"], "manifest", "publish", "artifacts"]
    names = [name if name == "ingest" else f"2025-06 {name}" for name in stages]
    assert "ingest" in names
    recorded = query(runs.sound, "select name, state_type from task_run")
    assert sorted(recorded) == sorted((name, "COMPLETED") for name in names)


def test_the_terminal_gets_a_line_a_phase_and_a_summary(runs):
    assert len(runs.done.stderr.splitlines()) <= 9
    assert runs.done.stdout.startswith("As of 2025-06: ")
    assert f"Results: {runs.sound.published(JUNE)}" in runs.done.stdout


def test_a_failed_gate_names_no_client_anywhere(runs):
    code, output = runs.failure
    assert (code, output.count("The ledger gate failed")) == (1, 1)
    assert query(runs.failing, "select state_type from flow_run") == [("FAILED",)]
    [(gates,)] = query(runs.failing, "select data from artifact where key = 'gates-2025-06'")
    assert "FAILED" in gates and "late.csv" in gates
    assert any(
        "ledger gate failed" in log for (log,) in query(runs.failing, "select message from log")
    )

    files = contents(runs.failing.root) | {"terminal": output.encode()}
    for secret in (MARKER, AMOUNT):
        holders = {name.split("/")[0] for name, data in files.items() if secret.encode() in data}
        assert holders == {"rejects.csv", "cache"}


def test_a_librarys_message_stays_out_of_prefect(prefect_server, make_run, api):
    run = make_run()

    @stage("parse")
    def parse(run):
        return float(MARKER)

    with pytest.raises(BanksomError, match="unexpected ValueError") as failure:
        flow(lambda: parse(run), name="parse")()
    flush_records()

    failed = {
        "task_runs": {"name": {"any_": ["2025-12 parse"]}, "state": {"type": {"any_": ["FAILED"]}}}
    }
    eventually(lambda: api.post("/task_runs/filter", failed))
    assert MARKER not in str(failure.value)
    assert not any(MARKER.encode() in data for data in contents(prefect_server.home).values())
    assert MARKER in (run.workspace.state / "unexpected-error.txt").read_text()


def test_the_temporary_server_is_closed_to_others(prefect_server):
    assert_is_closed(prefect_server)
