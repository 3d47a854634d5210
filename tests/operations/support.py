import json
import multiprocessing
import os
import shutil
import time
from multiprocessing import forkserver
from pathlib import Path

import httpx
import pandas as pd
import psutil

from banksom.months import Month
from banksom.operations.origin import Origin
from banksom.operations.status import find_status
from banksom.workspace import Workspace
from tests.commands import command_environment

APRIL, MAY, JUNE = (Month.parse(f"2025-0{number}") for number in (4, 5, 6))
WATCH = Path(__file__).with_name("watch")

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.operations.warm"])


def start_warm_forks():
    """From now on, the start method `forkserver` gives processes that have paid for the imports."""
    forkserver.ensure_running()


def _run_command(*arguments):
    from tests.operations.warm import command

    command(*arguments)


def forked(folder, *arguments, env=None, **fault):
    """Run the command line without paying for the imports. Returns its exit code and output."""
    output = folder / "output.txt"
    environment = dict(env or os.environ)
    process = _forks.Process(
        target=_run_command, args=([*map(str, arguments)], environment, output, fault)
    )
    process.start()
    process.join(300)
    process.kill()
    text = output.read_text()
    assert "Traceback" not in text, text
    return process.exitcode, text


def without_server(watch_log=None):
    """The environment of a user who has never heard of Prefect."""
    environment = command_environment(*([WATCH] if watch_log else []))
    settings = ("PREFECT_", "DO_NOT_TRACK", "GX_")
    clean = {name: value for name, value in environment.items() if not name.startswith(settings)}
    return clean | ({"WATCH_LOG": str(watch_log)} if watch_log else {})


def watched_addresses(watch_log):
    return [json.loads(line) for line in watch_log.read_text().splitlines()]


def processes_in(folder):
    """Our server works in the workspace, and a deployment's run where `serve` was started."""
    found = psutil.process_iter(["cwd", "status"])
    return [p for p in found if p.info["cwd"] and Path(p.info["cwd"]).is_relative_to(folder)]


def eventually(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.5)
    return found


class Api:
    def __init__(self, server):
        user, password = server.password.split(":")
        self.http = httpx.Client(
            base_url=f"{server.url}/api", auth=(user, password), timeout=60, trust_env=False
        )

    def post(self, path, body=None):
        def answer():
            response = self.http.post(path, json=body or {})
            return response.status_code != 503 and response  # SQLite is busy: clients retry

        return eventually(answer).raise_for_status().json()

    def flow_runs(self, workspace):
        runs = self.post("/flow_runs/filter", {"sort": "START_TIME_DESC"})[::-1]
        return [run for run in runs if str(workspace.root) in str(run["parameters"])]

    def log(self, run):
        lines = self.post("/logs/filter", {"logs": {"flow_run_id": {"any_": [run["id"]]}}})
        return [line["message"] for line in lines]

    def whole_log(self, run):
        eventually(lambda: any(line.startswith("Finished in state") for line in self.log(run)))
        return self.log(run)

    def of_run(self, kind, run):
        return self.post(f"/{kind}/filter", {"flow_runs": {"id": {"any_": [run["id"]]}}})


def copy_workspace(workspace, target, without=()):
    shutil.copytree(workspace.root, target, symlinks=True)
    copy = Workspace(target)
    for month in without:
        copy.published(month).unlink()
        shutil.rmtree(copy.runs / str(month))
    return copy


def add_settings(config, text):
    config.write_text(f"{config.read_text()}\n{text}\n")


def manifest(workspace, month):
    return json.loads((workspace.published(month) / "manifest.json").read_bytes())


def assert_same_labels(one, other, month):
    for name in ("labels.parquet", "fit_labels.parquet"):
        tables = [pd.read_parquet(each.published(month) / name) for each in (one, other)]
        assert len(tables[0]) > 250
        pd.testing.assert_frame_equal(*tables, check_exact=True)


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def published(workspace):
    months = workspace.published_months()
    assert sorted(path.name for path in workspace.results.iterdir()) == [*map(str, months)]
    return {month: contents(workspace.published(month)) for month in months}


def states(workspace, config):
    found = find_status(workspace, Origin.of(config))
    return {each.month: (each.state, *each.reasons) for each in found.months}


def assert_is_closed(server):
    with httpx.Client(base_url=f"{server.url}/api", trust_env=False, timeout=60) as http:
        assert http.post("/flow_runs/filter").status_code == 401
        assert http.post("/flow_runs/filter", auth=("banksom", "guess")).status_code == 401
        for origin, allowed in (("https://elsewhere.example", None), (server.url, server.url)):
            answer = http.get("/health", headers={"Origin": origin})
            assert answer.headers.get("access-control-allow-origin") == allowed
    [process] = processes_in(server.home)
    listening = [c.laddr for c in process.net_connections() if c.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", server.port)]
    assert server.password_file.stat().st_mode & 0o777 == 0o600
    assert server.password not in " ".join(process.cmdline())


def edit_manifest(workspace, month, change):
    values = manifest(workspace, month)
    change(values)
    (workspace.published(month) / "manifest.json").write_text(json.dumps(values))
