"""`banksom check`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from banksom.cli.options import Config, Files
from banksom.errors import BanksomError
from banksom.months import Month


def check(
    files: Files = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="[default: the last complete month]")
    ] = None,
    config: Config = None,
    workspace: Annotated[
        Path | None, typer.Option(help="Share this workspace's cache [default: keep nothing]")
    ] = None,
) -> None:
    """Show what a run would see, without running."""
    from banksom.ledger import ingest, load_client_table, require_matching_clients
    from banksom.onboarding.overview import delivery_faults, overview
    from banksom.settings import load_settings
    from banksom.workspace import Workspace

    settings = load_settings(config, files or ())
    month = Month.parse(as_of) if as_of else None
    with tempfile.TemporaryDirectory() as temporary:
        place = Workspace((workspace or Path(temporary)).absolute())
        with place.locked():
            ledger = ingest(settings, place)
            month = month or ledger.last_complete_month()
            for section in overview(settings, place, ledger, month):
                print(section, end="\n\n", flush=True)
            faults = delivery_faults(settings, place, ledger, month)
            clients = Path(temporary, "clients.parquet")
            if not faults and load_client_table(settings, month, clients, place.scratch):
                require_matching_clients(settings, ledger, month, clients, place.scratch)
    if faults:
        raise BanksomError("\n".join(faults))
    print("The delivery passes the ledger gate.")
