"""`banksom run`, `banksom backfill` and `banksom demo`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banksom.cli.loading import importing
from banksom.cli.options import DEFAULT_WORKSPACE, Config, Files, WorkspaceFolder
from banksom.errors import BanksomError
from banksom.months import Month

if TYPE_CHECKING:
    from banksom.cli.terminal import Terminal
    from banksom.operations.origin import Origin
    from banksom.settings import Settings
    from banksom.workspace import Workspace

DEMO_MONTHS = 12
GRACE_SECONDS = 8

Force = Annotated[
    bool, typer.Option("--force", help="Rebuild even what is up to date, with today's settings")
]
Wait = Annotated[bool, typer.Option("--wait", help="Wait if another run holds the workspace")]


def run(
    files: Files = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="[default: the last complete month]")
    ] = None,
    refit: Annotated[bool, typer.Option("--refit", help="Replace the standing model")] = False,
    config: Config = None,
    folder: WorkspaceFolder = DEFAULT_WORKSPACE,
    force: Force = False,
    wait: Wait = False,
) -> None:
    """Segment the clients as of one month."""
    with importing():
        from banksom.cli.session import ready_for_stages
        from banksom.operations.freshness import up_to_date_month
        from banksom.operations.in_force import is_run_again
        from banksom.operations.output import undelivered

    month = None if as_of is None else Month.parse(as_of)
    origin, settings, workspace = _checked(config, files, folder)
    with holding(workspace, wait) as terminal:
        origin.save(workspace)
        has_work = refit or force or undelivered(settings, workspace)
        current = None if has_work else up_to_date_month(settings, workspace, month)
        if current and not is_run_again(settings, workspace, current):
            print(f"{current} is up to date, so nothing was run.")
            _show_summary(workspace.published(current))
            _show_unapplied(settings, workspace, current)
            _show_paths(workspace.published(current))
            return
        terminal.begin("starting Prefect")
        with ready_for_stages(workspace, settings.resources):
            from banksom.flows.segmentation import segment_clients

            results = segment_clients(settings, workspace, month, refit, force)
        _warn_of_stale_months(settings, workspace)
        _show_unapplied(settings, workspace, Month.parse(results.name))
    _show_paths(results)


def backfill(
    first: Annotated[str, typer.Option("--from", metavar="YYYY-MM", help="The first month")],
    last: Annotated[str, typer.Option("--to", metavar="YYYY-MM", help="The last month")],
    files: Files = None,
    config: Config = None,
    folder: WorkspaceFolder = DEFAULT_WORKSPACE,
    force: Force = False,
    wait: Wait = False,
) -> None:
    """Segment a range of months in order, but for those that are up to date."""
    from banksom.cli.session import ready_for_stages
    from banksom.operations.due import month_range
    from banksom.operations.freshness import up_to_date_month
    from banksom.operations.output import undelivered

    months = month_range(first, last)
    origin, settings, workspace = _checked(config, files, folder)
    with holding(workspace, wait) as terminal:
        origin.save(workspace)
        has_work = force or undelivered(settings, workspace)
        if not has_work and all(up_to_date_month(settings, workspace, month) for month in months):
            print(f"{months[0]} to {months[-1]} are up to date, so nothing was run.")
        else:
            terminal.begin("starting Prefect")
            with ready_for_stages(workspace, settings.resources):
                from banksom.flows.monthly import run_backfill

                ends = str(months[0]), str(months[-1])
                run_backfill(
                    *ends, origin.config, str(workspace.root), force, [*origin.files] or None
                )
        _show_unapplied(settings, workspace, months[-1])
    print(f"Results: {workspace.results}")


def demo(
    clients: Annotated[int, typer.Option(min=50, help="Size of the simulated bank")] = 20_000,
    folder: WorkspaceFolder = Path("demo-workspace"),
) -> None:
    """Simulate a bank, segment its clients and show where the results are."""
    from banksom.cli.session import ready_for_stages
    from banksom.operations.origin import Origin
    from banksom.settings.resources import Resources
    from banksom.workspace.folders import DEMO_BANK, Workspace

    workspace = Workspace(folder.absolute())
    bank = workspace.root / DEMO_BANK
    origin = Origin.of(bank / "banksom.toml")

    def simulate_bank() -> None:
        from banksom.simulation import simulate

        terminal.begin(f"simulating {clients:,} clients for {DEMO_MONTHS} months")
        simulate(bank, clients, DEMO_MONTHS)
        terminal.begin("starting Prefect")

    _require_no_real_bank(workspace)
    with holding(workspace, wait=False) as terminal:
        origin.save(workspace)
        with ready_for_stages(workspace, Resources(), meanwhile=simulate_bank):
            from banksom.flows.segmentation import segment_clients

            results = segment_clients(origin.settings(), workspace)
    print(f"The simulated bank and its settings: {bank}")
    _show_paths(results)


def _checked(
    config: Path | None, files: list[Path] | None, folder: Path
) -> tuple["Origin", "Settings", "Workspace"]:
    """What can be wrong before anything is written or started."""
    from banksom.features.own import check_own_features
    from banksom.ledger.fetching import check_paths
    from banksom.operations.origin import Origin
    from banksom.workspace import Workspace

    origin, workspace = Origin.of(config, files), Workspace(folder.absolute())
    settings = origin.settings()
    check_paths(settings, workspace)
    check_own_features(settings)
    return origin, settings, workspace


@contextmanager
def holding(workspace: "Workspace", wait: bool) -> Iterator["Terminal"]:
    from banksom.cli.session import stop_on_signals
    from banksom.cli.terminal import showing_progress
    from banksom.operations.failures import require_room, safe_errors

    stop_on_signals(GRACE_SECONDS)
    with showing_progress() as terminal, safe_errors(workspace), workspace.locked(wait):
        require_room(workspace)
        yield terminal


def _require_no_real_bank(workspace: "Workspace") -> None:
    from banksom.operations.origin import last_origin
    from banksom.workspace.folders import DEMO_BANK

    last = last_origin(workspace) if workspace.exists() else None
    is_demo = last and last.config and Path(last.config).parent.name == DEMO_BANK
    if workspace.published_months() and not is_demo:
        raise BanksomError(
            f"{workspace.root} holds published results, which the demo's would be mixed with. "
            "Give --workspace a new folder."
        )


def _warn_of_stale_months(settings: "Settings", workspace: "Workspace") -> None:
    import logging

    from banksom.operations.freshness import stale_warning

    if warning := stale_warning(settings, workspace):
        logging.getLogger(__name__).warning("%s", warning)


def _show_unapplied(settings: "Settings", workspace: "Workspace", month: Month) -> None:
    from banksom.operations.in_force import changed_settings
    from banksom.workspace.models import pending_adoption

    if changed := changed_settings(settings, workspace, month):
        print(
            f"{month} keeps the settings that it was published with: {', '.join(changed)}. Today's "
            "apply to new months. To see their effect now, use `banksom compare`. To replace the "
            "published labels, add --force."
        )
    if adoption := pending_adoption(workspace):
        print(f"The model {adoption.model} is adopted from {adoption.from_month}.")


def _show_summary(results: Path) -> None:
    from banksom.operations.summary import closing_lines
    from banksom.workspace.manifest import read_manifest

    if manifest := read_manifest(results):
        print(*closing_lines(manifest), sep="\n")


def _show_paths(results: Path) -> None:
    print(f"Results: {results}")
    if (results / "report.html").exists():
        print(f"Report:  {results / 'report.html'}")
