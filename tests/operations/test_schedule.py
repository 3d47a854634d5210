import asyncio
import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.resources import files
from uuid import uuid4

import pytest
import yaml
from prefect import get_client
from prefect.blocks.notifications import CustomWebhookNotificationBlock
from prefect.flow_engine import run_flow
from prefect.flows import load_flow_from_entrypoint
from prefect.runner import Runner
from prefect.states import Cancelled, Cancelling, Crashed, Running, Scheduled

from banksom.deployments.monthly import SHUTDOWN_MESSAGE, deployments, register
from banksom.errors import BanksomError, GateError, MissingMonthError
from banksom.flows.monthly import run_backfill, run_monthly
from banksom.flows.segmentation import segment_clients
from banksom.months import Month
from banksom.operations.due import due_month, owed_months, require_extract
from banksom.operations.sources import last_sources
from banksom.settings import Settings, load_settings
from banksom.simulation import Shift, simulate
from banksom.tasks.records import flush_records
from banksom.workspace import Workspace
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
    log = "\n".join(api.whole_log(runs[0]))
    assert (log.count("has not come"), "Error(" in log) == (3, False)


def test_a_failed_gate_is_told_once(workspace, config, inbox, api):
    folder = config.parent / "transactions"
    (folder / "late.csv").write_text("client_id,timestamp,amount\nC1,2025-04-09,ten\n")
    with pytest.raises(GateError) as failure:
        run_backfill("2025-04", "2025-06", str(config), str(workspace.root))
    assert inbox == [{"subject": "banksom: 2025-04 failed", "body": str(failure.value)}]
    backfill, month = api.flow_runs(workspace)
    ending = [str(failure.value), "Finished in state Failed"]
    assert api.whole_log(month)[1:] == ending
    assert api.whole_log(backfill)[1:] == ["Not built: 2025-04, 2025-05, 2025-06.", *ending]

    config.write_text(config.read_text().replace("custom-webhook/team", "custom-webhook/misspelt"))
    with pytest.raises(GateError):
        segment_clients(load_settings(config), workspace, APRIL)
    assert len(inbox) == 1


def test_drift_notifies_and_says_what_became_of_the_model(workspace, config, inbox):
    simulate(config.parent, 300, 7, start=JUNE - 5, shift=Shift(APRIL, 0.4, "cash"))
    for month in (JUNE, JUNE + 1):
        segment_clients(load_settings(config), workspace, month)
    assert [message["subject"] for message in inbox] == [
        "banksom: drift in 2025-06, model kept",
        "banksom: drift in 2025-07, model refitted",
    ]
    assert "drifted" in inbox[1]["body"]


def test_drift_under_approval_notifies_of_its_candidate(workspace, config, inbox):
    simulate(config.parent, 300, 6, start=JUNE - 5, shift=Shift(APRIL, share=0.6))
    config.write_text(config.read_text().replace("k = 3", 'k = 3\nrefit = "on-approval"'))
    results = segment_clients(load_settings(config), workspace, JUNE, force=True)
    [message], candidate = inbox, json.loads((results / "candidate/model.json").read_bytes())["id"]
    assert message["subject"].endswith(f"model kept, candidate {candidate} awaits approval")
    assert f"banksom adopt {candidate}" in message["body"]


class Monthly:
    """The monthly deployment, under a name that no other test uses."""

    def __init__(self, api, config, workspace):
        self.api, self.config = api, config
        self.settings = Settings.model_validate({"schedule": {"name": uuid4().hex}})
        self.id = self.start(workspace)

    def start(self, workspace):
        deployment = deployments(self.settings, self.config, workspace)[0]
        asyncio.run(register(Runner(), deployment))
        with get_client(sync_client=True) as client:
            return client.read_deployment_by_name(deployment.full_name).id

    def add_run(self, due, *history):
        with get_client(sync_client=True) as client:
            state = Scheduled(scheduled_time=due)
            run = client.create_flow_run_from_deployment(self.id, state=state)
            for make_state in history:
                client.set_flow_run_state(run.id, make_state(), force=True)

    def waiting(self):
        runs = self.api.post("/flow_runs/filter", {"deployments": {"id": {"any_": [str(self.id)]}}})
        return [run for run in runs if run["state_type"] == "SCHEDULED"]


def cancelled_at_shutdown():
    return Cancelled(message=SHUTDOWN_MESSAGE)


@pytest.mark.parametrize(
    ("past", "repeats"),
    [
        ([Running, Crashed], 1),
        ([Running, cancelled_at_shutdown], 1),
        ([Cancelled], 0),
        ([Running, Cancelling, Cancelled], 0),
        ([Running, Cancelling, Crashed], 0),
        ([Running, Cancelling, cancelled_at_shutdown], 0),
    ],
)
def test_restarts_repeat_a_run_that_was_cut_short_once_and_a_cancelled_one_never(
    past, repeats, api, tmp_path
):
    monthly = Monthly(api, tmp_path / "banksom.toml", Workspace(tmp_path))
    due = datetime(2025, 7, 2, tzinfo=UTC)
    monthly.add_run(due.replace(month=6), Crashed)
    monthly.add_run(due, *past)

    for folder in ("here", "moved"):
        monthly.start(Workspace(tmp_path / folder))

    assert [
        (datetime.fromisoformat(run["expected_start_time"]), run["parameters"]["workspace"])
        for run in monthly.waiting()
    ] == [(due, str(tmp_path / "moved"))] * repeats


@pytest.mark.parametrize("switch", ["deployment", "schedule"])
def test_what_an_operator_switched_off_stays_off(switch, api, tmp_path):
    monthly = Monthly(api, tmp_path / "banksom.toml", Workspace(tmp_path))
    monthly.add_run(datetime(2025, 7, 2, tzinfo=UTC), Crashed)
    with get_client(sync_client=True) as client:
        [schedule] = client.read_deployment_schedules(monthly.id)
        if switch == "deployment":
            client.pause_deployment(monthly.id)
        else:
            client.update_deployment_schedule(monthly.id, schedule.id, active=False)

        monthly.start(Workspace(tmp_path))

        now = client.read_deployment(monthly.id)
    assert (now.paused, not now.schedules[0].active) == (
        switch == "deployment",
        switch == "schedule",
    )
    assert monthly.waiting() == []


@pytest.mark.parametrize("slip", ["{}s", "{} ", ""])
def test_a_slip_in_the_form_makes_no_second_workspace(
    slip, prefect_server, workspace, config, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    form = {
        "from_month": "2025-06",
        "to_month": "2025-06",
        "workspace": slip.format(workspace.root),
    }
    deployment = deployments(Settings(), config, workspace)[1].apply()
    with get_client(sync_client=True) as client:
        run = client.create_flow_run_from_deployment(deployment, parameters=form)
    with pytest.raises(BanksomError, match=f"not a banksom workspace.* left at {workspace.root}"):
        run_flow(run_backfill, run)
    assert {path.name for path in tmp_path.iterdir()} == {"bank", "workspace"}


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
