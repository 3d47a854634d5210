"""Reading the source files, and waiting for an extract that is late."""

from typing import Any

from prefect.client.schemas.objects import State

from banksom.errors import MissingMonthError
from banksom.ledger import Ledger, ingest
from banksom.ledger.fetching import check_paths
from banksom.months import Month
from banksom.operations.due import require_extract, require_within_data
from banksom.operations.failures import READING, attempt
from banksom.operations.freshness import is_up_to_date
from banksom.operations.sources import Sources, last_sources, record_sources, take_stamps
from banksom.settings import Settings
from banksom.suites.gate import rehearse_suites
from banksom.tasks.stage import plain_task, working
from banksom.workspace import Workspace


@plain_task("ingest")
def read_sources(settings: Settings, workspace: Workspace) -> tuple[Ledger, Sources]:
    with working(workspace, "reading the files"):
        return _read(settings, workspace)


@plain_task("check the range")
def check_range(settings: Settings, workspace: Workspace, months: list[Month], force: bool) -> None:
    """Before any month is built. One that is up to date needs no files. Needs the lock."""
    with working(workspace, "reading the files"):
        check_paths(settings, workspace)  # a mistyped path is no failure to keep a record of
        sources = _current_sources(settings, workspace)
        owed = [m for m in months if force or not is_up_to_date(settings, workspace, sources, m)]
        require_within_data(settings, sources, owed)


def await_extract(settings: Settings, workspace: Workspace, month: Month) -> None:
    """The task retries, not the flow, and the workspace is free between its attempts."""
    schedule = settings.schedule
    _find_extract.with_options(
        retries=schedule.retries, retry_delay_seconds=schedule.retry_minutes * 60
    )(settings, workspace, month)


def _is_late(task: Any, task_run: Any, state: State[Any]) -> bool:
    return isinstance(state.result(raise_on_failure=False), MissingMonthError)


@plain_task("{month} wait for the extract", retry_condition_fn=_is_late)
def _find_extract(settings: Settings, workspace: Workspace, month: Month) -> None:
    with working(workspace, "reading the files"), workspace.locked():
        sources = _current_sources(settings, workspace)
        with attempt(workspace, str(month)):
            require_extract(settings, sources, month)


def _current_sources(settings: Settings, workspace: Workspace) -> Sources:
    sources = last_sources(workspace)
    if sources is None or sources.unread_files(settings, workspace):
        _, sources = _read(settings, workspace)
    return sources


def _read(settings: Settings, workspace: Workspace) -> tuple[Ledger, Sources]:
    with attempt(workspace, READING):
        rehearse_suites(settings)
        stamps = take_stamps(settings, workspace)
        ledger = ingest(settings, workspace)
        return ledger, record_sources(settings, workspace, ledger, stamps)
