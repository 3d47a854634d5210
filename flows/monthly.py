"""The two deployed flows. Each month is a run of its own inside them.

They take the path of the settings, not the settings, so an edit counts from the next run.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import UUID

from prefect import flow, get_client
from prefect.runtime import deployment, flow_run

from banksom.errors import BanksomError
from banksom.flows.segmentation import segment_clients
from banksom.months import Month
from banksom.operations.due import due_month, month_range, owed_months
from banksom.operations.freshness import up_to_date_month
from banksom.operations.origin import Origin
from banksom.operations.output import OutputError
from banksom.settings import Settings
from banksom.tasks.logs import announce
from banksom.tasks.outcome import already_published, supervised, warn_of_stale_months
from banksom.tasks.output import delivering
from banksom.tasks.records import name_run, with_abridged_parameters
from banksom.tasks.report_link import link_report
from banksom.tasks.sources import await_extract, check_range
from banksom.workers import on_cluster
from banksom.workspace import Workspace


@flow(name="banksom-monthly", persist_result=False)
def run_monthly(config: str, workspace: str) -> None:
    """Segment the month that has just ended, after any month that was missed.

    Args:
        config: The path of banksom.toml
        workspace: The path of the workspace
    """
    origin = Origin.of(config)
    with _opened(origin, workspace) as (settings, opened):
        due = due_month(settings, flow_run.scheduled_start_time)
        name_run(f"monthly {due}")
        with opened.locked():
            origin.save(opened)
        months = owed_months(opened.published_months(), due)
        if not months:
            announce(f"{due} and later months are published already.")
            link_report(opened, due)
        for month in months:
            await_extract(settings, opened, month)
            with suppress(OutputError):  # it is tried again, and fails the flow, at the end
                segment_clients(settings, opened, month, is_named=False)
            link_report(opened, month)


@with_abridged_parameters
@flow(
    name="banksom-backfill",
    flow_run_name="backfill {from_month} to {to_month}",
    persist_result=False,
)
def run_backfill(
    from_month: str,
    to_month: str,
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
    origin = Origin.of(config, files)
    with _opened(origin, workspace) as (settings, opened):
        months = month_range(from_month, to_month)
        with opened.locked():
            check_range(settings, opened, months, force)
            origin.save(opened)
            _build_in_order(settings, opened, months, force)


def _build_in_order(
    settings: Settings, workspace: Workspace, months: list[Month], force: bool
) -> None:
    outcomes = dict.fromkeys(months, "Not built")
    try:
        for month in months:
            before = workspace.published(month).resolve()
            if not force and up_to_date_month(settings, workspace, month):
                already_published(workspace, month)
            else:
                with suppress(OutputError):  # it is tried again, and fails the flow, at the end
                    segment_clients(settings, workspace, month, force=force, is_named=False)
                link_report(workspace, month)
            is_same = workspace.published(month).resolve() == before
            outcomes[month] = "Skipped as up to date" if is_same else "Built"
    finally:
        for outcome in dict.fromkeys(outcomes.values()):
            announce(f"{outcome}: {', '.join(str(m) for m in months if outcomes[m] == outcome)}.")


@contextmanager
def _opened(origin: Origin, folder: str) -> Iterator[tuple[Settings, Workspace]]:
    try:
        settings, workspace = origin.settings(), Workspace(Path(folder).absolute())
        if deployment.id and not workspace.exists():
            _require_own_workspace(folder)
        with (
            supervised(settings, workspace),
            delivering(settings, workspace),
            on_cluster(settings.resources, workspace.scratch),
        ):
            yield settings, workspace
            with workspace.locked():
                warn_of_stale_months(settings, workspace)
    except BanksomError as error:
        if deployment.id:  # the command line prints it by itself
            print(f"Error: {error}", flush=True)
        raise


def _require_own_workspace(folder: str) -> None:
    """A deployment may make its own workspace, but a slip in the form must not make another."""
    with get_client(sync_client=True) as client:
        own = client.read_deployment(UUID(deployment.id)).parameters.get("workspace", folder)
    if folder != own:
        raise BanksomError(
            f"{folder!r} is not a banksom workspace, so nothing was run. Run again with "
            f"`workspace` left at {own}."
        )
