"""`banksom serve`."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banksom.cli.options import DEFAULT_WORKSPACE, Config, WorkspaceFolder
from banksom.errors import BanksomError

if TYPE_CHECKING:
    from banksom.deployments.server import Server
    from banksom.settings import Settings

GRACE_SECONDS = 60


def serve(
    config: Config = None,
    folder: WorkspaceFolder = DEFAULT_WORKSPACE,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port")] = 4200,
) -> None:
    """Serve the Prefect UI, the monthly schedule and the backfill form."""
    from filelock import FileLock, Timeout

    from banksom.cli.session import prefect_running, stop_on_signals
    from banksom.operations.origin import Origin, last_origin
    from banksom.workspace import Workspace

    workspace, origin = Workspace(folder.absolute()), Origin.of(config)
    if origin.config is None and workspace.exists():
        origin = Origin((last_origin(workspace) or origin).config)
    settings = origin.settings()
    if origin.config is None or not (settings.source.files or settings.source.is_in_database):
        raise BanksomError(
            "The schedule needs settings whose source.files or source.table says where the rows "
            "arrive. Name them with --config; `banksom init FILES` drafts them."
        )
    workspace.create()
    stop_on_signals(GRACE_SECONDS)
    try:
        only_one = FileLock(workspace.state / "serve.lock").acquire(timeout=0)
    except Timeout:
        raise BanksomError(f"Another `banksom serve` is serving {workspace.root}.") from None
    with only_one, suppress(KeyboardInterrupt), prefect_running(workspace, port) as server:
        from banksom.deployments import monthly
        from banksom.tasks.records import end_dead_runs

        end_dead_runs(workspace)
        # Prefect's runner works in /tmp/runner_storage, which its first user closes to the next.
        tempfile.tempdir = str(workspace.prefect)
        served = monthly.deployments(settings, Path(origin.config), workspace)
        monthly.serve(served, on_ready=lambda: _greet(server, settings, str(origin.config)))
    print("Stopped. A month that falls due meanwhile is run at the next start.")


def _greet(server: "Server | None", settings: "Settings", config: str) -> None:
    from urllib.parse import urlsplit

    from banksom.operations.due import bank_timezone

    if server:
        print(f"Prefect UI: {server.url}\nPassword:   the line in {server.password_file}")
    else:
        print(f"Joined the Prefect server on {urlsplit(os.environ['PREFECT_API_URL']).hostname}")
    print(f"Settings:   {config}")
    print(f"Schedule:   {settings.schedule.cron} ({bank_timezone(settings)})")
    print("Serving the monthly and backfill deployments. Ctrl-C stops.", flush=True)
