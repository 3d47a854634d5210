"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

DEFAULT_WORKSPACE = Path("workspace")

Quotes = Annotated[
    Literal["doubled", "backslash", "none"] | None,
    typer.Option(help="How a text file writes quote marks [default: detected]"),
]
Files = Annotated[
    list[Path] | None,
    typer.Argument(help="Transaction files, folders or globs [default: source.files]"),
]
Config = Annotated[
    Path | None, typer.Option(help="Settings file [default: banksom.toml, if there is one]")
]
WorkspaceFolder = Annotated[Path, typer.Option("--workspace", help="Folder for caches and results")]
