import base64
import json
import signal
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from banksom.deployments.server import Server
from banksom.months import Month
from banksom.simulation import simulate
from banksom.workspace import Workspace
from tests.commands import BANKSOM, banksom
from tests.conftest import QUICK_SETTINGS
from tests.operations.support import (
    Api,
    add_settings,
    assert_is_closed,
    eventually,
    forked,
    manifest,
    processes_in,
    watched_addresses,
    without_server,
)

ZONE = ZoneInfo("Africa/Johannesburg")
CRON = f"0 6 {(datetime.now(ZONE).day + 13) % 28 + 1} * *"  # not today
QUICK_POLLING = {
    "PREFECT_RUNNER_POLL_FREQUENCY": "1",
    "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "2",
}


@pytest.fixture
def serving(tmp_path):
    """`banksom serve` on a bank whose extracts run up to this month."""
    bank = simulate(tmp_path, 300, 5, start=Month.of(datetime.now(ZONE)) - 4)
    add_settings(bank.config, QUICK_SETTINGS.replace("[1.0]", "[1.0, 0.8]"))
    add_settings(bank.config, f'[schedule]\ncron = "{CRON}"\ntimezone = "{ZONE}"')
    environment = without_server(tmp_path / "watch.log") | QUICK_POLLING
    log = tmp_path / "serve.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*BANKSOM, "serve", "--port", "0"],
            cwd=tmp_path,
            env=environment,
            stdout=output,
            stderr=output,
        )
    try:
        eventually(lambda: "Serving" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        port = int(log.read_text().splitlines()[0].rpartition(":")[2])
        yield process, Server(tmp_path / "workspace/prefect", port)
    finally:
        process.terminate()
        process.wait(90)


def completed(api, workspace, name):
    def ended():
        runs = [run for run in api.flow_runs(workspace) if run["name"] == name]
        return [run for run in runs if run["end_time"]]

    run = eventually(ended)[-1]
    assert run["state_type"] == "COMPLETED", run["state"]["message"]
    return run


def test_serve_runs_a_backfill_by_parameters_and_a_month_by_schedule(serving, tmp_path):
    process, server = serving
    api, workspace = Api(server), Workspace(tmp_path / "workspace")
    assert_is_closed(server)
    assert "Another `banksom serve`" in banksom("serve", cwd=tmp_path, code=1).stderr
    served = {deployment["name"]: deployment for deployment in api.post("/deployments/filter")}
    [schedule] = [each["schedule"] for each in served["monthly"]["schedules"]]
    assert (schedule["cron"], schedule["timezone"]) == (CRON, str(ZONE))

    first = Month.of(datetime.now(ZONE)) - 2
    form = {"parameters": {"from_month": str(first), "to_month": str(first)}}
    api.post(f"/deployments/{served['backfill']['id']}/create_flow_run", form)
    completed(api, workspace, f"backfill {first} to {first}")

    soon = datetime.now(UTC) + timedelta(seconds=15)
    yearly = {"interval": 365 * 86400, "anchor_date": soon.isoformat()}
    api.post(f"/deployments/{served['monthly']['id']}/schedules", [{"schedule": yearly}])
    due = Month.of(soon.astimezone(ZONE)) - 1
    monthly = completed(api, workspace, f"monthly {due}")
    assert monthly["auto_scheduled"]
    assert workspace.published_months() == first.through(due)
    assert_tells_the_story(api, completed(api, workspace, str(due)), manifest(workspace, due))

    mistake = ["run", "--as-of", "1999-01", "--workspace", workspace.root]
    code, _ = forked(
        tmp_path, *mistake, "--config", tmp_path / "banksom.toml", env=without_server()
    )
    by_hand = [run for run in api.flow_runs(workspace) if run["name"] == "1999-01"]
    assert (code, [run["state_type"] for run in by_hand]) == (1, ["FAILED"])

    process.send_signal(signal.SIGTERM)
    assert process.wait(90) == 0
    assert not processes_in(tmp_path)
    assert "Traceback" not in (tmp_path / "serve.log").read_text()
    with closing(sqlite3.connect(server.home / "prefect.db")) as database:
        assert database.execute("select 1 from flow_run where state_type = 'SCHEDULED'").fetchall()
    hosts = {each["host"] for each in watched_addresses(tmp_path / "watch.log")}
    assert {"127.0.0.1"} <= hosts <= {"127.0.0.1", "::1", None}


def assert_tells_the_story(api, run, facts):
    month = facts["month"]
    expected = {f"{month} {name}" for name in ("fit 3M_SAMP1", "fit 3M_SAMP2", "publish")}
    eventually(lambda: expected <= {task["name"] for task in api.of_run("task_runs", run)})
    shown = {
        artifact["key"].removesuffix(f"-{month}"): artifact["data"]
        for artifact in api.of_run("artifacts", run)
    }
    assert base64.b64decode(shown.pop("map").partition(",")[2]).startswith(b"\x89PNG")
    tables = {key: json.loads(data) for key, data in shown.items()}
    assert {row["gate"]: row["result"] for row in tables["gates"]} == dict.fromkeys(
        facts["gates"], "passed"
    )
    for key in ("funnel", "segments"):
        assert [row["clients"] for row in tables[key]] == [row["clients"] for row in facts[key]]
    between_samples = facts["stability"]["between_samples"]
    assert float(tables["stability"][0]["3M_SAMP2"]) == pytest.approx(between_samples, abs=0.006)
