"""`banksom status`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banksom.cli.options import DEFAULT_WORKSPACE, WorkspaceFolder

if TYPE_CHECKING:
    from banksom.operations.status import MonthStatus

ROW = "{:<9}{:<12}{:>10}{:>10}  {}"


def status(
    workspace: WorkspaceFolder = DEFAULT_WORKSPACE,
    config: Annotated[
        Path | None, typer.Option(help="Settings to compare with [default: the last run's]")
    ] = None,
    read: Annotated[bool, typer.Option("--read", help="Read new files, however large")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if a month is not up to date")
    ] = False,
) -> None:
    """Show the published months and their models, and what is stale or has failed."""
    from banksom.cli.session import read_secret_blocks
    from banksom.operations.origin import Origin, last_origin
    from banksom.operations.status import find_status
    from banksom.workspace import Workspace

    opened = Workspace(workspace.absolute())
    origin = Origin.of(config) if config else last_origin(opened)
    found = find_status(
        opened, origin, read, lambda settings: read_secret_blocks(settings.source.databases, opened)
    )
    if found.months:
        print(ROW.format("Month", "State", "Clients", "Segments", "Model"))
    else:
        print(f"No month is published in {opened.root}.")
    for month in found.months:
        print(_row(month))
        for reason in month.reasons:
            print(textwrap.indent(reason, " " * 9))
    for note in found.notes:
        print(note)
    owed = [each.month for each in found.months if each.state not in ("up to date", "running")]
    if owed:
        command = (origin or Origin()).backfill_command(opened, owed[0], found.months[-1].month)
        print(f"To bring them up to date: {command}")
    if check and (owed or found.has_trouble_reading):
        raise typer.Exit(1)


def _row(status: "MonthStatus") -> str:
    if status.manifest is None:
        return ROW.format(str(status.month), status.state, "", "", "").rstrip()
    model, segments = status.manifest.model, status.manifest.segments
    clients = f"{sum(segment.clients for segment in segments):,}"
    described = f"{model.id}, fitted in {model.month}"
    return ROW.format(str(status.month), status.state, clients, len(segments), described)
