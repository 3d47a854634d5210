import asyncio
import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.resources import files

import pytest
import yaml
from prefect import get_client
from prefect.blocks.notifications import CustomWebhookNotificationBlock
from prefect.flow_engine import run_flow
from prefect.flows import load_flow_from_entrypoint
from prefect.states import Crashed, Scheduled

from banksom.deployments.monthly import deployments, resume_schedule
from banksom.errors import BanksomError, GateError, MissingMonthError
from banksom.flows.monthly import run_backfill, run_monthly
from banksom.flows.segmentation import segment_clients
from banksom.months import Month
from banksom.operations.due import due_month, owed_months, require_extract
from banksom.operations.sources import last_sources
from banksom.settings import Settings, load_settings
from banksom.simulation import Shift, simulate
from banksom.tasks.records import flush_records
from tests.operations.support import (
    APRIL,
    JUNE,
    MAY,
    add_settings,
    assert_same_labels,
    copy_workspace,
    eventually,
    states,
)


@pytest.fixture
def inbox(prefect_server, config):
    """What a webhook on loopback receives through the block that the settings name."""
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        CustomWebhookNotificationBlock(
            name="team",
            url=f"http://127.0.0.1:{receiver.server_port}/",
            json_data={"subject": "{{subject}}", "body": "{{body}}"},
        ).save("team", overwrite=True)
        add_settings(config, '[notifications]\nblock = "custom-webhook/team"')
        yield received
        receiver.shutdown()


@pytest.mark.parametrize(
    ("sections", "scheduled", "due"),
    [
        ({}, "2025-10-31T22:00Z", "2025-09"),
        ({"source": {"timezone": "Europe/Athens"}}, "2025-10-31T22:00Z", "2025-10"),
        ({"schedule": {"timezone": "America/Lima"}}, "2026-01-01T03:00Z", "2025-11"),
    ],
)
def test_the_due_month_goes_by_the_banks_clock(sections, scheduled, due):
    settings = Settings.model_validate(sections)
    assert str(due_month(settings, datetime.fromisoformat(scheduled))) == due


@pytest.mark.parametrize(
    ("published", "due", "owed"),
    [([], 9, [9]), ([5, 6], 9, [7, 8, 9]), ([8, 9], 9, [9]), ([8, 9], 8, []), ([9], 8, [8])],
)
def test_owed_months(published, due, owed):
    assert owed_months([*map(Month, published)], Month(due)) == [*map(Month, owed)]


def test_a_few_early_rows_are_not_the_months_extract(history):
    sources = last_sources(history).model_copy(update={"last_complete_month": "2025-05"})
    with pytest.raises(MissingMonthError, match="its rows stop before"):
        require_extract(Settings(), sources, JUNE)
    require_extract(
        Settings.model_validate({"source": {"accept_months": "2025-06"}}), sources, JUNE
    )


def test_an_overdue_run_catches_up_then_retries_and_fails_for_a_late_extract(
    history, config, inbox, tmp_path, api
):
    workspace = copy_workspace(history, tmp_path / "workspace", without=[MAY, JUNE])
    add_settings(
        config, '[schedule]\ntimezone = "Europe/Athens"\nretries = 2\nretry_minutes = 1e-3'
    )
    parameters = {"config": str(config), "workspace": str(workspace.root)}
    first_of_august_in_athens = Scheduled(scheduled_time=datetime(2025, 7, 31, 21, tzinfo=UTC))
    with get_client(sync_client=True) as client:
        overdue = client.create_flow_run(
            run_monthly, parameters=parameters, state=first_of_august_in_athens
        )

    with pytest.raises(MissingMonthError, match="The extract of 2025-07 has not come"):
        run_flow(run_monthly, overdue, parameters)
    flush_records()

    assert_same_labels(workspace, history, MAY)
    assert_same_labels(workspace, history, JUNE)
    runs = api.flow_runs(workspace)
    assert [(run["name"], run["state_type"]) for run in runs] == [
        ("monthly 2025-07", "FAILED"),
        ("2025-05", "COMPLETED"),
        ("2025-06", "COMPLETED"),
    ]
    [waiting] = eventually(
        lambda: [t for t in api.of_run("task_runs", runs[0]) if t["state_type"] == "FAILED"]
    )
    assert (waiting["name"], waiting["run_count"]) == ("2025-07 wait for the extract", 3)
    assert states(workspace, config)[JUNE + 1][0] == "failed"
    assert inbox[-1]["subject"] == "banksom: monthly 2025-07 failed"


def test_a_failed_gate_notifies_once(workspace, config, inbox):
    folder = config.parent / "transactions"
    (folder / "late.csv").write_text("client_id,timestamp,amount\nC1,2025-04-09,ten\n")
    with pytest.raises(GateError) as failure:
        run_backfill("2025-04", "2025-06", str(config), str(workspace.root))
    assert inbox == [{"subject": "banksom: 2025-04 failed", "body": str(failure.value)}]

    config.write_text(config.read_text().replace("custom-webhook/team", "custom-webhook/misspelt"))
    with pytest.raises(GateError):
        segment_clients(load_settings(config), workspace, APRIL)
    assert len(inbox) == 1


def test_a_drift_refit_notifies(workspace, config, inbox):
    simulate(config.parent, 300, 6, start=JUNE - 5, shift=Shift(APRIL, share=0.9))
    segment_clients(load_settings(config), workspace)
    [message] = inbox
    assert message["subject"] == "banksom: drift in 2025-06, model refitted"
    assert "drifted" in message["body"]


def test_a_run_that_a_restart_cut_short_is_repeated_once_for_its_time(workspace, config, api):
    deployment = deployments(Settings(), config, workspace)[0].apply()
    with get_client(sync_client=True) as client:
        for month in (6, 7):
            due = datetime(2025, month, 2, tzinfo=UTC)
            run = client.create_flow_run_from_deployment(
                deployment, state=Scheduled(scheduled_time=due)
            )
            client.set_flow_run_state(run.id, Crashed(), force=True)

    for place in ("here", "moved"):
        asyncio.run(resume_schedule(deployment, {"workspace": str(workspace.root / place)}))

    [again] = [run for run in api.flow_runs(workspace) if run["state_type"] == "SCHEDULED"]
    assert datetime.fromisoformat(again["expected_start_time"]) == due
    assert again["parameters"]["workspace"].endswith("moved")


def test_a_bad_cron_is_named(workspace, config):
    with pytest.raises(BanksomError, match=r"schedule\.cron"):
        deployments(Settings.model_validate({"schedule": {"cron": "monthly"}}), config, workspace)


def test_prefect_yaml_has_the_deployments_that_serve_has(workspace, config):
    listed = yaml.safe_load(files("banksom.deployments").joinpath("prefect.yaml").read_bytes())
    served = deployments(Settings(), config, workspace)
    for entry, deployment in zip(listed["deployments"], served, strict=True):
        assert (entry["name"], entry["entrypoint"]) == (deployment.name, deployment.entrypoint)
        assert load_flow_from_entrypoint(entry["entrypoint"]).name == deployment.flow_name
        assert entry["parameters"].keys() == deployment.parameters.keys()
        crons = [each.schedule.cron for each in deployment.schedules or ()]
        assert [each["cron"] for each in entry.get("schedules", ())] == crons
