"""`banksom cluster`."""

import textwrap
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from banksom.cli.options import Quotes
from banksom.cluster.methods import METHODS
from banksom.errors import BanksomError

Distance = Literal["euclidean", "sqeuclidean", "manhattan", "maximum", "mahalanobis"]


def cluster(
    table: Annotated[Path, typer.Argument(help="A CSV, Excel or Parquet file")],
    method: Annotated[str, Option(metavar="NAME", help=", ".join(METHODS))],
    out: Annotated[Path, Option(help="Folder for the labels, profiles, summary and report")],
    k: Annotated[str, Option(metavar="N|auto", help="Number of segments")] = "auto",
    max_k: Annotated[
        int | None, Option(min=2, help="The most that auto tries [default: 10; twostep: 15]")
    ] = None,
    scale: Annotated[Literal["none", "minmax", "z"], Option(help="Scaling of numbers")] = "z",
    columns: Annotated[
        str, Option(metavar="A,B", help="Columns to use [default: all but identifiers and text]")
    ] = "",
    categorical: Annotated[str, Option(metavar="A,B", help="Columns to use as categories")] = "",
    distance: Annotated[
        Distance | None, Option(help="[default: euclidean; twostep: log-likelihood]")
    ] = None,
    weights: Annotated[str, Option(metavar="A=2,B=0.5", help="Of columns; others weigh 1")] = "",
    clean: Annotated[
        bool, Option(help="Set aside extreme rows and sparse columns; join spellings")
    ] = True,
    sample: Annotated[
        int | None,
        Option(
            min=1, help="Most rows to fit on [default: 100,000; pam, trees: 5,000; twostep: all]"
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="For samples and random starts")] = 0,
    criterion: Annotated[
        Literal["bic", "aic"] | None, Option(help="twostep: how to choose K [default: bic]")
    ] = None,
    noise: Annotated[
        float, Option(help="twostep: set aside subclusters under this share of the largest")
    ] = 0.0,
    encoding: Annotated[str, Option(help="Of a text file, such as cp1252")] = "utf-8",
    delimiter: Annotated[str | None, Option(help="Of a text file [default: detected]")] = None,
    decimal: Annotated[Literal[".", ","] | None, Option(help="[default: detected]")] = None,
    dash: Annotated[
        Literal["zero", "missing"] | None, Option(help="A dash among numbers [default: detected]")
    ] = None,
    quotes: Quotes = None,
    sheet: Annotated[str | None, Option(help="Of a workbook")] = None,
) -> None:
    """Cluster the rows of a table that you already have."""
    from pydantic import ValidationError

    from banksom.settings.source import FileFormat
    from banksom.table.options import Options
    from banksom.table.run import FILES, cluster_table

    if not (k == "auto" or k.isdecimal()):
        raise BanksomError(f"--k is a whole number or auto, not {k!r}.")
    try:
        file_format = FileFormat(
            encoding=encoding, delimiter=delimiter, quotes=quotes, decimal=decimal, sheet=sheet
        )
    except ValidationError as error:
        fault = error.errors()[0]
        raise BanksomError(f"--{fault['loc'][0]}: {fault['msg']}.") from None
    options = Options(
        method=method.lower(),
        k=None if k == "auto" else int(k),
        max_k=max_k,
        scale=scale,
        columns=_names(columns),
        categorical=_names(categorical),
        distance=distance,
        weights=_weights(weights),
        clean=clean,
        sample=sample,
        seed=seed,
        criterion=criterion,
        noise=noise,
        dash=dash,
    )
    summary = cluster_table(table, out, options, file_format)
    sizes = ", ".join(f"{size:,}" for size in summary["sizes"])
    used = textwrap.shorten(", ".join(summary["columns"] + summary["categorical"]), 400)
    typer.echo(f"{options.method} on {summary['rows']['read']:,} rows of: {used}.")
    typer.echo(f"Segments: {summary['k']}, of sizes {sizes}.")
    typer.echo(summary["k_choice"])
    if summary["silhouette"] is not None:
        typer.echo(f"Silhouette: {summary['silhouette']:.3f}.")
    for line in [summary["verdict"], *summary["notes"], f"In {out}: {', '.join(FILES)}."]:
        typer.echo(line)


def _names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",") if name.strip()]


def _weights(listed: str) -> dict[str, float]:
    pairs = (item.rpartition("=") for item in _names(listed))
    try:
        return {name.strip(): float(weight) for name, _, weight in pairs}
    except ValueError:
        raise BanksomError(f"--weights looks like income=2,age=0.5, not {listed!r}.") from None
