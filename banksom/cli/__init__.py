"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import sys

import typer

from banksom.cli.answers import explain, export
from banksom.cli.check import check
from banksom.cli.cluster import cluster
from banksom.cli.init import init
from banksom.cli.models import adopt, compare, models
from banksom.cli.run import backfill, demo, run
from banksom.cli.serve import serve
from banksom.cli.simulate import simulate
from banksom.cli.status import status
from banksom.cli.study import study
from banksom.errors import BanksomError

app = typer.Typer(
    help="Monthly behavioural client segments from a bank's raw transactions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


app.command()(demo)
app.command()(run)
app.command()(init)
app.command()(check)
app.command()(backfill)
app.command()(serve)
app.command()(status)
app.command()(explain)
app.command()(export)
app.command()(compare)
app.command()(models)
app.command()(adopt)
app.command()(simulate)
app.command()(cluster)
app.command()(study)


def main() -> None:
    try:
        app(prog_name="banksom")
    except BanksomError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if not error.filename:
            raise
        sys.exit(f"Error: Cannot use {error.filename}: {error.strerror}.")
