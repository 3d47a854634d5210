"""`banksom init`."""

import re
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from banksom.cli.options import Quotes
from banksom.errors import BanksomError


def init(
    files: Annotated[list[Path], typer.Argument(help="Transaction files, folders or globs")],
    config: Annotated[Path, typer.Option(help="The settings file to write")] = Path("banksom.toml"),
    encoding: Annotated[str, typer.Option(help="Of text files, such as cp1252")] = "utf-8",
    delimiter: Annotated[str | None, typer.Option(help="[default: one of , ; tab |]")] = None,
    quotes: Quotes = None,
    sheet: Annotated[
        list[str] | None, typer.Option(help="Where several hold transactions; may be repeated")
    ] = None,
) -> None:
    """Look at a bank's files and write a starting banksom.toml."""
    from pydantic import ValidationError

    from banksom.onboarding.draft import MARK
    from banksom.onboarding.drafting import draft_settings
    from banksom.settings.source import FileFormat
    from banksom.workspace import Workspace

    if config.exists():
        raise BanksomError(f"{config} is already there. Move it, or name another with --config.")
    try:
        sheets = (tuple(sheet) if sheet[1:] else sheet[0]) if sheet else None
        file_format = FileFormat(
            encoding=encoding, delimiter=delimiter, quotes=quotes, sheet=sheets
        )
        with tempfile.TemporaryDirectory() as root:
            draft = draft_settings(
                files, file_format, config.absolute().parent, Workspace(Path(root))
            )
    except ValidationError as error:
        fault = error.errors()[0]
        raise BanksomError(f"{fault['loc'][-1]}: {fault['msg']}.") from None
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
