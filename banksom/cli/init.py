"""`banksom init`."""

import re
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from banksom.cli.options import DEFAULT_WORKSPACE, Quotes
from banksom.errors import BanksomError


def init(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Transaction files, folders, globs or s3:// URLs")
    ] = None,
    database: Annotated[
        str | None, typer.Option(help="In place of files: env:NAME, secret:NAME or a URL")
    ] = None,
    table: Annotated[str | None, typer.Option(help="The database's transactions")] = None,
    query: Annotated[str | None, typer.Option(help="In place of --table")] = None,
    config: Annotated[Path, typer.Option(help="The settings file to write")] = Path("banksom.toml"),
    encoding: Annotated[str, typer.Option(help="Of text files, such as cp1252")] = "utf-8",
    delimiter: Annotated[str | None, typer.Option(help="[default: one of , ; tab |]")] = None,
    quotes: Quotes = None,
    sheet: Annotated[
        list[str] | None, typer.Option(help="Where several hold transactions; may be repeated")
    ] = None,
    workspace: Annotated[
        Path, typer.Option(help="Whose Secret block --database names")
    ] = DEFAULT_WORKSPACE,
) -> None:
    """Look at a bank's files or table, and write a starting banksom.toml."""
    from pydantic import ValidationError

    from banksom.cli.session import read_secret_blocks
    from banksom.onboarding.draft import MARK
    from banksom.onboarding.drafting import draft_for_table, draft_settings
    from banksom.settings.places import Rows
    from banksom.settings.source import FileFormat
    from banksom.workspace import Workspace

    if config.exists():
        raise BanksomError(f"{config} is already there. Move it, or name another with --config.")
    folder = config.absolute().parent
    place = _place(files or [], database, table, query, folder)
    try:
        sheets = (tuple(sheet) if sheet[1:] else sheet[0]) if sheet else None
        file_format = FileFormat(
            encoding=encoding, delimiter=delimiter, quotes=quotes, sheet=sheets
        )
        with tempfile.TemporaryDirectory() as root:
            if address := Rows.model_validate(place).database:
                read_secret_blocks([address], Workspace(workspace.absolute()))
                draft = draft_for_table(place, folder, Workspace(Path(root)))
            else:
                draft = draft_settings(files or [], file_format, folder, Workspace(Path(root)))
    except ValidationError as error:
        fault = error.errors()[0]
        key = [part for part in fault["loc"] if isinstance(part, str)][-1]
        raise BanksomError(f"{key}: {fault['msg'].removeprefix('Value error, ')}.") from None
    except BanksomError as error:
        raise BanksomError(
            re.sub(r"\bsource\.(?=encoding|delimiter|quotes|sheet)", "--", str(error))
        ) from None
    try:
        with config.open("x", encoding="utf-8") as file:
            file.write(draft.text)
    except OSError as error:
        raise BanksomError(f"Cannot write {config}: {error.strerror}.") from None
    marked = draft.text.count(f"# {MARK}: ")
    print(
        f"Wrote {config}." + (f" Look over the {marked} line(s) marked {MARK}." if marked else "")
    )
    if draft.fault:
        raise BanksomError(f"The files cannot be read with it yet. {draft.fault}")
    option = "" if config == Path("banksom.toml") else f" --config {config}"
    print(f"Next: banksom check{option}, then banksom run{option}")


def _place(
    files: list[Path], database: str | None, table: str | None, query: str | None, folder: Path
) -> dict[str, str]:
    """The settings that name a table, or none for files. A database's file stands for its URL."""
    from banksom.io.reading.formats import database_url

    if len(files) == 1 and files[0].is_file() and not database and (url := database_url(files[0])):
        files, database = [], url
    if bool(files) == bool(database) or (files and (table or query)):
        raise BanksomError("Name the transactions' files, or else --database and --table.")
    if not database:
        return {}
    if bool(table) == bool(query):
        raise BanksomError("Say where the database has the transactions: --table NAME or --query.")
    scheme, is_file, path = database.partition(":///")
    if is_file and scheme in ("sqlite", "duckdb"):  # in the settings it is relative to them
        whole = Path(path).expanduser().absolute()
        database = (
            f"{scheme}:///{whole.relative_to(folder) if whole.is_relative_to(folder) else whole}"
        )
    return {"database": database, "table" if table else "query": table or query or ""}
