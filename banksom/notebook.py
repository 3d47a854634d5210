"""`banksom.segment`: DataFrames or paths in, DataFrames out."""

import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.answers.results import Results, open_results
from banksom.errors import BanksomError
from banksom.flows.notebook import segment_directly
from banksom.ledger.fetching import check_paths
from banksom.months import Month
from banksom.operations.origin import last_origin
from banksom.settings import Settings, locate_all, settings_with
from banksom.workspace import Workspace

Given = pd.DataFrame | str | os.PathLike[str]
OF_THE_SERVICE = ("output", "notifications", "schedule")

# From a progress bar that Great Expectations imports, and that the gates never show.
warnings.filterwarnings("ignore", "IProgress not found")


def segment(
    transactions: Given | Sequence[Given] | None = None,
    as_of: str | None = None,
    *,
    clients: Given | None = None,
    config: str | os.PathLike[str] | None = None,
    workspace: str | os.PathLike[str] | None = None,
    **sections: Mapping[str, Any],
) -> Results:
    """Segment a bank's clients as of one month, with the gates and labels of `banksom run`.

    Args:
        transactions: DataFrames, files, folders or globs. By default, the settings' source.
        as_of: The month, as YYYY-MM. By default, the last complete one.
        clients: The client table, as a DataFrame or a file.
        config: A settings file to start from. None is read unless it is named.
        workspace: A folder that keeps the results, so that a later month carries the model on.
            By default nothing stays on disk.
        sections: Settings by section, such as `model={"k": 6}`. Each key replaces the file's.
    """
    if given := [name for name in OF_THE_SERVICE if name in sections]:
        raise BanksomError(f"{given[0]} is for `banksom run`: segment() sends nothing anywhere.")
    month = None if as_of is None else Month.parse(str(as_of))
    with tempfile.TemporaryDirectory(prefix="banksom-") as temporary:
        folder = Path(temporary)
        opened = _own_workspace(Path(workspace or folder / "workspace"))
        if clients is not None:
            [file] = locate_all([_as_file(clients, folder / "clients")])
            sections["source"] = {**sections.get("source", {}), "clients": file}
        settings = settings_with(Path(config) if config else None, sections)
        settings = _reading(settings, transactions, folder)
        check_paths(settings, opened)
        try:
            results = segment_directly(settings, opened, month)
        except BanksomError as error:
            if not workspace and "workspace" in str(error):
                error.add_note('The workspace was temporary. To keep it, give workspace="folder".')
            raise
        return open_results(opened.root, results.name)


def _own_workspace(folder: Path) -> Workspace:
    workspace = Workspace(folder.expanduser().absolute())
    if workspace.exists() and last_origin(workspace):
        raise BanksomError(
            f"The command line publishes in {workspace.root}, and a trial must not replace its "
            "months. Give workspace a new folder, or read this one with open_results()."
        )
    return workspace


def _reading(
    settings: Settings,
    transactions: Given | Sequence[Given] | None,
    folder: Path,
) -> Settings:
    """The settings with these transactions as their source, and without a Dask cluster."""
    source: dict[str, Any] = {}
    if transactions is not None:
        parts = transactions if isinstance(transactions, list | tuple) else [transactions]
        files = (_as_file(part, folder / f"transactions-{n}") for n, part in enumerate(parts, 1))
        source |= {"files": locate_all([*files]), "table": None, "query": None}
    update = {
        "source": settings.source.model_copy(update=source),
        "resources": settings.resources.model_copy(update={"dask_scheduler": None}),
    }
    return settings.model_copy(update=update)


def _as_file(table: object, stem: Path) -> str:
    """A DataFrame goes through Parquet, so that it meets the same reader and checks as a file."""
    if isinstance(table, str | os.PathLike):
        return os.fspath(table)
    if not isinstance(table, pd.DataFrame):
        raise BanksomError(f"Give pandas DataFrames or paths, not a {type(table).__name__}.")
    levels = [name for name in table.index.names if name is not None and name not in table.columns]
    frame = table.reset_index(levels) if levels else table
    if repeated := frame.columns[frame.columns.duplicated()].tolist():
        raise BanksomError(f"The DataFrame has two columns named {repeated[0]!r}. Drop one.")
    columns = {str(name): _as_column(values) for name, values in frame.items()}
    pq.write_table(pa.table(columns), stem.with_suffix(".parquet"))
    return str(stem.with_suffix(".parquet"))


def _as_column(values: "pd.Series[Any]") -> pa.Array:
    """One of mixed kinds, as read_excel makes them, is read from its text like a CSV file's."""
    if not isinstance(values.dtype, pd.PeriodDtype):
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            pass
    return pa.array(values.astype("str"), from_pandas=True)
