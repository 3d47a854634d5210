"""`banksom simulate`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from banksom.errors import BanksomError
from banksom.months import Month


def simulate(
    out: Annotated[Path, typer.Option(help="Folder to write the bank to")],
    clients: Annotated[int, typer.Option(help="Number of clients")] = 20_000,
    months: Annotated[int, typer.Option(help="Number of months")] = 13,
    seed: Annotated[int, typer.Option(help="The same seed gives the same bank")] = 0,
    start: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="First month [default: 2025-01]")
    ] = None,
    end: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="Last month, instead of --start")
    ] = None,
    file_format: Annotated[
        Literal["parquet", "csv"], typer.Option("--format", help="Format of the transaction files")
    ] = "parquet",
    transaction_ids: Annotated[bool, typer.Option(help="Add a transaction_id column")] = False,
    categories: Annotated[bool, typer.Option(help="Add a column of spending categories")] = False,
    cards_only: Annotated[
        bool, typer.Option(help="Make every debit a card payment, with a category")
    ] = False,
) -> None:
    """Write a synthetic bank with five known personas."""
    from banksom.simulation import bank

    if start and end:
        raise BanksomError("--start and --end both fix the months. Give only one of them.")
    first = Month.parse(start) if start else bank.DEFAULT_START
    if end:
        first = Month.parse(end) - (months - 1)
    written = bank.simulate(
        out,
        clients,
        months,
        seed,
        start=first,
        file_format=file_format,
        transaction_ids=transaction_ids,
        categories=categories,
        cards_only=cards_only,
        on_month=lambda month: typer.echo(f"Wrote {month}", err=True),
    )
    typer.echo(
        f"{written.rows:,} transactions of {clients:,} clients, "
        f"{written.months[0]} to {written.months[-1]}, are in {written.folder}.\n"
        f"Segment them with: banksom run --config {shlex.quote(str(written.config))}"
    )
