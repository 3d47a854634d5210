"""One service for the whole file, so the tests that stop it come last."""

import base64
import json
import os
import re
import signal
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import psutil
import pytest
from playwright.sync_api import TimeoutError as BrowserTimeout

from banksom.deployments.monthly import SHUTDOWN_MESSAGE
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
from tests.report.browser import UNDRAWN_PICTURES, chromium

ZONE = ZoneInfo("Africa/Johannesburg")
CRON = f"0 6 {(datetime.now(ZONE).day + 13) % 28 + 1} * *"  # not today
FIRST = Month.of(datetime.now(ZONE)) - 2
QUICK_POLLING = {
    "PREFECT_RUNNER_POLL_FREQUENCY": "1",
    "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "2",
}

IS_ROOT = os.geteuid() == 0
NOBODY = 65534
# A user who owns only the bank's folder. It may read everything, since Python may be under /root.
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
AS_NOBODY += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


@dataclass
class Service:
    folder: Path
    process: subprocess.Popen
    server: Server

    def __post_init__(self):
        self.api, self.workspace = Api(self.server), Workspace(self.folder / "workspace")
        self.deployments = {each["name"]: each for each in self.api.post("/deployments/filter")}

    def start_run(self, deployment, **body):
        path = f"/deployments/{self.deployments[deployment]['id']}/create_flow_run"
        return self.api.post(path, body)

    def ended(self, name):
        def runs():
            named = [run for run in self.api.flow_runs(self.workspace) if run["name"] == name]
            return [run for run in named if run["end_time"]]

        return eventually(runs)[-1]

    def completed(self, name):
        run = self.ended(name)
        assert run["state_type"] == "COMPLETED", run["state"]["message"]
        return run


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """`banksom serve` on a bank whose extracts run up to this month."""
    folder = tmp_path_factory.mktemp("service")
    bank = simulate(folder, 300, 5, start=FIRST - 2)
    add_settings(bank.config, QUICK_SETTINGS.replace("[1.0]", "[1.0, 0.8]"))
    add_settings(bank.config, f'[schedule]\ncron = "{CRON}"\ntimezone = "{ZONE}"')
    command = [*BANKSOM, "serve", "--port", "0"]
    environment = without_server(folder / "watch.log") | QUICK_POLLING
    if IS_ROOT:
        os.chown(folder, NOBODY, NOBODY)
        command = [*AS_NOBODY, *command]
        environment = {k: v for k, v in environment.items() if not k.startswith(("XDG", "NUMBA"))}
        environment["HOME"] = "/nonexistent"
    log = folder / "serve.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        eventually(lambda: "Serving" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        port = int(log.read_text().splitlines()[0].rpartition(":")[2])
        yield Service(folder, process, Server(folder / "workspace/prefect", port))
    finally:
        process.terminate()
        process.wait(90)


@pytest.fixture(scope="module")
def waiting(service):
    """Two monthly runs that wait for extracts, by their names."""
    for month in (2, 3):
        due = {"scheduled_time": f"2001-0{month}-15T00:00Z"}
        service.start_run("monthly", state={"type": "SCHEDULED", "state_details": due})

    def both_wait():
        runs = service.api.flow_runs(service.workspace)
        found = {r["name"]: r for r in runs if "has not come" in str(service.api.log(r))}
        return len(found) == 2 and found

    return eventually(both_wait)


@pytest.fixture(scope="module")
def first_month(service, waiting):
    """The results of a backfill that starts while two monthly runs wait."""
    if FIRST not in service.workspace.published_months():
        service.start_run("backfill", parameters={"from_month": str(FIRST), "to_month": str(FIRST)})
        service.completed(str(FIRST))
    return service.workspace.published(FIRST)


class Operator:
    """At the UI under another address than the server's own, as through a tunnel."""

    def __init__(self, browser, server):
        self.address = server.url.replace("127.0.0.1", "localhost")
        self.page = browser.new_context().new_page()
        self.page.set_default_timeout(120_000)

    def click(self, role, name):
        self.page.get_by_role(role, name=name, exact=True).first.click()

    def log_in(self, password):
        self.page.goto(self.address)
        self.page.locator("input[type=password]").fill(password)
        self.page.keyboard.press("Enter")

    def submit(self, month):
        for field in ("from_month", "to_month"):
            self.page.get_by_role("textbox", name=field).fill(str(month))
        try:
            with self.page.expect_request("**/create_flow_run", timeout=15_000) as sent:
                self.click("button", "Submit")
        except BrowserTimeout:
            return False
        return sent.value.response().ok

    def backfill(self, month, api):
        """Returns the run's log, with the run's page open."""
        self.click("link", "Deployments")
        self.click("link", "backfill")
        self.click("button", "Run")
        self.click("menuitem", "Custom run")
        # On a busy machine, the form can redraw itself and lose what was just typed.
        assert any(self.submit(month) for _ in range(4))
        path = self.page.get_by_role("link", name="View run").get_attribute("href")
        self.page.goto("about:blank")  # drawing a live graph without a GPU would slow the run
        api.whole_log({"id": path.rpartition("/")[2]})
        self.page.goto(self.address + path)
        self.page.get_by_text("Finished in state").wait_for()
        return self.page.get_by_role("log").inner_text()


def test_an_operator_backfills_reads_the_failure_and_opens_the_report(service, waiting):
    late = service.folder / "transactions/late.csv"
    late.write_text(f"client_id,timestamp,amount\nC1,{FIRST}-09,ten\n")
    with chromium() as browser:
        operator = Operator(browser, service.server)
        page = operator.page
        page.goto(f"{operator.address}/reports/{FIRST}")
        page.get_by_role("link", name="Log in").wait_for()
        operator.log_in(service.server.password)

        try:
            log = operator.backfill(FIRST, service.api)
        finally:
            late.unlink()
        assert log.count("The ledger gate failed") == 1, log
        assert "late.csv" in log and f"Not built: {FIRST}." in log
        assert not any(noise in log for noise in ("GateError", "\\n", "Traceback")), log

        assert f"Built: {FIRST}." in operator.backfill(FIRST, service.api)
        logged = page.get_by_role("log").get_by_role("link").get_attribute("href")
        assert logged == f"{service.server.url}/reports/{FIRST}"
        operator.click("tab", "Artifacts")
        page.get_by_role("link", name=f"report-{FIRST}").click()
        operator.click("link", f"Open the report of {FIRST}")
        page.get_by_role("heading", name=f"Client segments, {FIRST.first_day:%B %Y}").wait_for()
        assert page.url == f"{operator.address}/reports/{FIRST}"
        page.wait_for_function("[...document.images].every(image => image.complete)")
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert page.locator("img").count() > 0 and page.evaluate(UNDRAWN_PICTURES) == []


def test_waiting_monthly_runs_let_a_backfill_by(service, waiting, first_month):
    states = {run["name"]: run["state_type"] for run in service.api.flow_runs(service.workspace)}
    assert [states[name] for name in waiting] == ["RUNNING", "RUNNING"]
    assert (first_month / "labels.parquet").exists()


@pytest.mark.skipif(not IS_ROOT, reason="only root can start the service as another user")
def test_a_user_without_a_home_who_cannot_write_the_install_has_runs_and_a_ui(service, first_month):
    assert psutil.Process(service.process.pid).uids().effective == NOBODY
    assert (first_month / "report.html").stat().st_uid == NOBODY
    # An install that another user's server has written in would hide that this one cannot.
    assert list(service.server.home.glob("ui/*/index.html"))
    page = httpx.get(f"{service.server.url}/v2/", trust_env=False, timeout=60)
    assert (page.status_code, "Prefect" in page.text) == (200, True)


def test_only_the_report_is_served_and_only_with_the_password(service, first_month):
    login = tuple(service.server.password.split(":"))
    with httpx.Client(base_url=service.server.url, trust_env=False, timeout=60) as http:
        report = http.get(f"/reports/{FIRST}", auth=login)
        assert report.content == (first_month / "report.html").read_bytes()
        for guess in (None, ("banksom", "guess")):
            refusal = http.get(f"/reports/{FIRST}", auth=guess)
            assert (refusal.status_code, "segments" in refusal.text) == (401, False)
        for other in ("2001-01", "labels.parquet", f"{FIRST}/labels.parquet"):
            answer = http.get(f"/reports/{other}", auth=login)
            assert answer.status_code == 404 or "Prefect" in answer.text, other


def test_the_service_is_closed_and_alone(service):
    assert_is_closed(service.server)
    assert "Another `banksom serve`" in banksom("serve", cwd=service.folder, code=1).stderr


def test_the_schedule_runs_the_month_that_is_due(service, first_month):
    api, workspace, monthly = service.api, service.workspace, service.deployments["monthly"]
    [schedule] = [each["schedule"] for each in monthly["schedules"]]
    assert (schedule["cron"], schedule["timezone"]) == (CRON, str(ZONE))

    soon = datetime.now(UTC) + timedelta(seconds=15)
    yearly = {"interval": 365 * 86400, "anchor_date": soon.isoformat()}
    api.post(f"/deployments/{monthly['id']}/schedules", [{"schedule": yearly}])
    due = Month.of(soon.astimezone(ZONE)) - 1
    assert service.completed(f"monthly {due}")["auto_scheduled"]
    assert workspace.published_months() == FIRST.through(due)
    assert_tells_the_story(api, service.completed(str(due)), manifest(workspace, due))


def test_a_command_joins_the_service(service):
    mistake = ["run", "--as-of", "1999-01", "--workspace", service.workspace.root]
    mistake += ["--config", service.folder / "banksom.toml"]
    code, _ = forked(service.folder, *mistake, env=without_server())
    assert (code, service.ended("1999-01")["state_type"]) == (1, "FAILED")


def test_a_stop_is_told_from_a_cancel_and_leaves_nothing_behind(service, waiting):
    (cancelled, run), (stopped, _) = waiting.items()
    service.api.post(f"/flow_runs/{run['id']}/set_state", {"state": {"type": "CANCELLING"}})
    assert service.ended(cancelled)["state_type"] == "CANCELLED"

    service.process.send_signal(signal.SIGTERM)
    assert service.process.wait(90) == 0
    assert not processes_in(service.folder)
    assert "Traceback" not in (service.folder / "serve.log").read_text()
    with closing(sqlite3.connect(service.server.home / "prefect.db")) as database:
        assert database.execute("select 1 from flow_run where state_type = 'SCHEDULED'").fetchall()
        cut_short = database.execute(
            "select run.name from flow_run as run join flow_run_state as state "
            "on state.id = run.state_id where state.message = ?",
            [SHUTDOWN_MESSAGE],
        )
        assert cut_short.fetchall() == [(stopped,)]
    hosts = {each["host"] for each in watched_addresses(service.folder / "watch.log")}
    assert {"127.0.0.1"} <= hosts <= {"127.0.0.1", "::1", None}


def assert_tells_the_story(api, run, facts):
    month = facts["month"]
    expected = {f"{month} {name}" for name in ("fit 3M_SAMP1", "fit 3M_SAMP2", "publish")}
    eventually(lambda: expected <= {task["name"] for task in api.of_run("task_runs", run)})
    shown = {
        artifact["key"].removesuffix(f"-{month}"): artifact["data"]
        for artifact in api.of_run("artifacts", run)
    }
    assert shown.pop("report") == f"[Open the report of {month}](/reports/{month})"
    [picture] = re.findall(r"base64,(.*)\)", shown.pop("map"))
    assert base64.b64decode(picture).startswith(b"\x89PNG")
    tables = {key: json.loads(data) for key, data in shown.items()}
    assert {row["gate"]: row["result"] for row in tables["gates"]} == dict.fromkeys(
        facts["gates"], "passed"
    )
    for key in ("funnel", "segments"):
        assert [row["clients"] for row in tables[key]] == [row["clients"] for row in facts[key]]
    between_samples = facts["stability"]["between_samples"]
    assert float(tables["stability"][0]["3M_SAMP2"]) == pytest.approx(between_samples, abs=0.006)
