"""`banksom run` and `banksom demo`."""

import json
import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banksom.cli.options import DEFAULT_WORKSPACE, Config, Files, WorkspaceFolder
from banksom.months import Month

if TYPE_CHECKING:
    from banksom.settings import Settings

DEMO_MONTHS = 12


def run(
    files: Files = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="[default: the last complete month]")
    ] = None,
    refit: Annotated[bool, typer.Option("--refit", help="Replace the standing model")] = False,
    config: Config = None,
    workspace: WorkspaceFolder = DEFAULT_WORKSPACE,
) -> None:
    """Segment the clients as of one month."""
    from banksom.settings import load_settings

    month = Month.parse(as_of) if as_of else None
    _segment(load_settings(config, files or ()), workspace, month, refit)


def demo(
    clients: Annotated[int, typer.Option(min=50, help="Size of the simulated bank")] = 20_000,
    workspace: WorkspaceFolder = Path("demo-workspace"),
) -> None:
    """Simulate a bank, segment its clients and show where the results are."""
    from banksom.settings import load_settings
    from banksom.simulation import simulate
    from banksom.workspace import Workspace

    Workspace(workspace.absolute()).create()
    bank = workspace / "demo-bank"
    print(f"Simulating {clients:,} clients for {DEMO_MONTHS} months in {bank}")
    simulate(bank, clients, DEMO_MONTHS)
    _segment(load_settings(bank / "banksom.toml"), workspace, None, refit=False)


def _segment(settings: "Settings", workspace: Path, month: Month | None, refit: bool) -> None:
    # Failures reach the terminal once, as a message; Prefect keeps its own log for the UI.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    from banksom.deployments.server import connected
    from banksom.workspace import Workspace

    place = Workspace(workspace.absolute())
    place.create()
    with connected(place.root / "prefect") as server:
        from banksom.flows.segmentation import segment_clients
        from banksom.modelling.summary import summary_lines
        from banksom.tasks.records import flush_records

        progress = logging.getLogger("banksom.progress")
        progress.addHandler(logging.StreamHandler())
        progress.setLevel(logging.INFO)
        if server:
            server.wait_until_ready()
        try:
            results = segment_clients(settings, place, month, refit)
        finally:
            flush_records()
    manifest = json.loads((results / "manifest.json").read_bytes())
    seen, eligible = manifest["funnel"][0]["clients"], manifest["funnel"][-1]["clients"]
    print(f"\nAs of {manifest['month']}: {eligible:,} of {seen:,} clients segmented,", end=" ")
    print(f"{seen - eligible:,} not eligible.")
    print(*summary_lines(manifest), f"Results: {results}", sep="\n")
