"""Keeping Prefect's record of our runs true."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import UUID

from filelock import FileLock, Timeout
from prefect import get_client, get_run_logger
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.context import FlowRunContext
from prefect.events.worker import EventsWorker
from prefect.exceptions import ObjectNotFound
from prefect.logging.handlers import APILogWorker
from prefect.runtime import deployment, flow_run
from prefect.states import Crashed

from banksom.workspace import Workspace

FLUSH_SECONDS = 20
KILLED = "Its process ended without a word: it was killed, or the machine stopped."

log = logging.getLogger(__name__)


def announce(message: str, level: int = logging.INFO) -> None:
    """To the run's log in the UI, and to the terminal or to the log of the service."""
    get_run_logger().log(level, "%s", message)
    if deployment.id:
        print(message, flush=True)
    else:
        log.log(level, "%s", message)


def name_run(name: str) -> None:
    with get_client(sync_client=True) as client:
        client.set_flow_run_name(UUID(flow_run.id), name)
    if (context := FlowRunContext.get()) and context.flow_run:
        context.flow_run.name = name


def flush_records() -> None:
    """Prefect sends task records and logs in the background. Call this before the server stops."""
    EventsWorker.drain_all(timeout=FLUSH_SECONDS, at_exit=False)
    APILogWorker.drain_all(timeout=FLUSH_SECONDS, at_exit=False)


def end_dead_runs(workspace: Workspace) -> None:
    """Prefect would show them as Running for good. Unlike a silence, a free lock is proof."""
    for token in workspace.state.glob("running/*.run"):
        with suppress(Timeout), FileLock(token.with_suffix(".lock"), timeout=0):
            if token.exists():
                _mark_crashed(UUID(token.stem))
            _forget(token)


@contextmanager
def alive(workspace: Workspace) -> Iterator[None]:
    """Hold a lock for as long as this flow runs."""
    end_dead_runs(workspace)
    folder = workspace.state / "running"
    folder.mkdir(exist_ok=True)
    token = folder / f"{flow_run.id}.run"
    with FileLock(token.with_suffix(".lock")):
        token.touch()
        try:
            yield
        finally:
            _forget(token)


def _forget(token: Path) -> None:
    token.unlink(missing_ok=True)
    token.with_suffix(".lock").unlink(missing_ok=True)


def _mark_crashed(run_id: UUID) -> None:
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        state = client.read_flow_run(run_id).state
        if state and not state.is_final():
            client.set_flow_run_state(run_id, Crashed(message=KILLED), force=True)
        of_run = FlowRunFilter(id=FlowRunFilterId(any_=[run_id]))
        for task in client.read_task_runs(flow_run_filter=of_run):
            if task.state and not task.state.is_final():
                client.set_task_run_state(task.id, Crashed(message=KILLED), force=True)
