"""The two deployed flows. Each month is a run of its own inside them.

They take the path of the settings, not the settings, so an edit counts from the next run.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from prefect import flow
from prefect.runtime import deployment, flow_run
from pydantic import Field

from banksom.errors import BanksomError
from banksom.flows.segmentation import segment_clients
from banksom.operations.due import due_month, month_range, owed_months
from banksom.operations.freshness import up_to_date_month
from banksom.operations.origin import Origin
from banksom.settings import Settings
from banksom.tasks.outcome import already_published, supervised, warn_of_stale_months
from banksom.tasks.records import announce, name_run
from banksom.tasks.sources import await_extract
from banksom.workspace import Workspace

MonthText = Annotated[str, Field(pattern=r"^\d{4}-(0[1-9]|1[0-2])$")]


@flow(name="banksom-monthly", persist_result=False)
def run_monthly(config: str, workspace: str) -> None:
    """Segment the month that has just ended, after any month that was missed.

    Args:
        config: The path of banksom.toml
        workspace: The path of the workspace
    """
    with _opened(Origin.of(config), workspace) as (settings, place):
        due = due_month(settings, flow_run.scheduled_start_time)
        name_run(f"monthly {due}")
        months = owed_months(place.published_months(), due)
        if not months:
            announce(f"{due} and later months are published already.")
        for month in months:
            await_extract(settings, place, month)
            segment_clients(settings, place, month)


@flow(
    name="banksom-backfill",
    flow_run_name="backfill {from_month} to {to_month}",
    persist_result=False,
)
def run_backfill(
    from_month: MonthText,
    to_month: MonthText,
    config: str | None,
    workspace: str,
    force: bool = False,
    files: list[str] | None = None,
) -> None:
    """Segment a range of months in order, but for those that are up to date.

    Args:
        from_month: The first month, as YYYY-MM
        to_month: The last month, as YYYY-MM
        config: The path of banksom.toml
        workspace: The path of the workspace
        force: Also rebuild the months that are up to date
        files: Transaction files to read in place of source.files
    """
    with _opened(Origin.of(config, files), workspace) as (settings, place), place.locked():
        for month in month_range(from_month, to_month):
            if not force and up_to_date_month(settings, place, month):
                already_published(place, month)
            else:
                segment_clients(settings, place, month, force=force)


@contextmanager
def _opened(origin: Origin, workspace: str) -> Iterator[tuple[Settings, Workspace]]:
    try:
        settings, place = origin.settings(), Workspace(Path(workspace).absolute())
        with supervised(settings, place):
            with place.locked():
                origin.save(place)
            yield settings, place
            with place.locked():
                warn_of_stale_months(settings, place)
    except BanksomError as error:
        if deployment.id:  # the command line prints it by itself
            print(f"Error: {error}", flush=True)
        raise
