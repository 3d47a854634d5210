"""`banksom check`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from banksom.cli.options import DEFAULT_WORKSPACE, Config, Files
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
    from banksom.cli.session import read_secret_blocks
    from banksom.features.client_columns import chosen_columns
    from banksom.features.own import check_own_features
    from banksom.ledger import ingest
    from banksom.ledger.clients import checked_client_table
    from banksom.onboarding.overview import delivery_faults, overview
    from banksom.operations.summary import warning_lines
    from banksom.settings import load_settings
    from banksom.suites.gate import pass_ledger_suite, rehearse_suites
    from banksom.workspace import Workspace

    settings = load_settings(config, files or ())
    month = Month.parse(as_of) if as_of else None
    check_own_features(settings)
    rehearse_suites(settings)
    with_blocks = Workspace((workspace or DEFAULT_WORKSPACE).absolute())
    read_secret_blocks(settings.source.databases, with_blocks)
    with tempfile.TemporaryDirectory() as temporary:
        opened = Workspace((workspace or Path(temporary)).absolute())
        with opened.locked():
            ledger = ingest(settings, opened)
            month = month or ledger.last_complete_month()
            for section in overview(settings, opened, ledger, month):
                print(section, end="\n\n", flush=True)
            faults = delivery_faults(settings, opened, ledger, month)
            if not faults:
                chosen_columns(
                    settings, checked_client_table(settings, ledger, month, Path(temporary))
                )
                gates = pass_ledger_suite(settings, ledger, month, opened.scratch)
                for line in warning_lines(gates):
                    print(line)
    if faults:
        raise BanksomError("\n".join(faults))
    print("The delivery passes the ledger gate.")
