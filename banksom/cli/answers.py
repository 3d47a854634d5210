"""`banksom explain` and `banksom export`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from banksom.cli.options import DEFAULT_WORKSPACE, WorkspaceFolder
from banksom.paths import printable

PublishedMonth = Annotated[
    str | None, typer.Option(metavar="YYYY-MM", help="[default: the last published month]")
]
UnusedConfig = Annotated[
    Path | None, typer.Option(help="Not needed: a month keeps the settings that it had")
]


def explain(
    client: Annotated[str, typer.Argument(metavar="CLIENT", help="The client's id")],
    as_of: PublishedMonth = None,
    as_json: Annotated[bool, typer.Option("--json", help="One record")] = False,
    config: UnusedConfig = None,
    folder: WorkspaceFolder = DEFAULT_WORKSPACE,
) -> None:
    """Say why a client is in their segment, or why they have none."""
    from banksom.cli.loading import importing

    with importing():
        from banksom.answers.explanation import explain_client
        from banksom.answers.month import published_up_to
        from banksom.answers.telling import tell

    months = published_up_to(folder, as_of)
    answer = explain_client(months, printable(client))
    if as_json:
        print(json.dumps(asdict(answer), indent=2))
    else:
        print(*tell(answer, months[-1].manifest), sep="\n")


def export(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .xlsx file")],
    as_of: PublishedMonth = None,
    segment: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Only this segment; may be repeated")
    ] = None,
    from_segment: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Only those who were in it last month; may be repeated"),
    ] = None,
    min_confidence: Annotated[
        float | None, typer.Option(metavar="X", help="Only those with this confidence, 0 to 1")
    ] = None,
    provisional: Annotated[
        bool, typer.Option("--provisional", help="Only joiners, by their provisional segment")
    ] = False,
    config: UnusedConfig = None,
    folder: WorkspaceFolder = DEFAULT_WORKSPACE,
) -> None:
    """Write a campaign list, as CSV or as a workbook."""
    from banksom.answers.campaign import Selection, count_fragile_ids, select_clients, write_list
    from banksom.answers.month import published_up_to

    months = published_up_to(folder, as_of)
    wanted = Selection(segment or (), from_segment or (), min_confidence, provisional)
    rows = select_clients(months, wanted)
    write_list(rows, out)
    without = rows["segment"].null_count
    of_them = f", {without:,} of them not eligible" if without and not provisional else ""
    print(f"{printable(out)} lists {len(rows):,} client(s) as of {months[-1].month}{of_them}.")
    if out.suffix.lower() == ".csv" and (fragile := count_fragile_ids(rows)):
        print(
            f"A spreadsheet that opens it would change {fragile:,} id(s) into numbers or dates. "
            "For a spreadsheet, export to .xlsx."
        )
