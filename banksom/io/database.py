"""The one place that opens DuckDB and runs the files of sql/."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from banksom.settings.resources import Resources

# The rest is for Python, the libraries and the arrays that leave DuckDB.
DUCKDB_SHARE_OF_MEMORY = 0.5


@cache
def sql_text(name: str) -> str:
    return files("banksom.sql").joinpath(f"{name}.sql").read_text(encoding="utf-8")


class Database:
    """An in-memory DuckDB. Inputs are views, values are bound, and each file has one output."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def view(self, name: str, parquet: Iterable[Path]) -> None:
        paths = [literal_path(path) for path in parquet]
        self.connection.read_parquet(paths, hive_partitioning=False).create_view(name)

    def define(self, name: str, /) -> None:
        """Run the definitions in sql/NAME.sql."""
        self.connection.execute(sql_text(name))

    def arrow(self, name: str, /, **values: Any) -> pa.Table:
        return self.connection.sql(sql_text(name), params=values).to_arrow_table()

    def table(self, name: str, /, **values: Any) -> None:
        """Run sql/NAME.sql and keep its rows as a table named after the file."""
        table = name.rpartition("/")[2]
        self.connection.execute(f"create or replace table {table} as {sql_text(name)}", values)

    def views(self, *names: str) -> None:
        """Define each sql/NAME.sql as a view named after its file."""
        for name in names:
            view = name.rpartition("/")[2]
            self.connection.execute(f"create or replace temp view {view} as {sql_text(name)}")

    def frame(self, name: str, /, **values: Any) -> pd.DataFrame:
        return self.connection.execute(sql_text(name), values).df()

    def write(self, name: str, target: Path, /, **values: Any) -> None:
        """Run sql/NAME.sql into a Parquet file."""
        query = sql_text(name).rstrip().removesuffix(";")
        statement = f"copy (\n{query}\n) to $target_file (format parquet)"
        self.connection.execute(statement, {**values, "target_file": str(target)})


def literal_path(path: Path) -> str:
    """DuckDB reads every path as a pattern, so a folder such as `bank [2025]` needs escaping."""
    return "".join(f"[{char}]" if char in "[*?" else char for char in str(path))


@contextmanager
def connect(resources: Resources, scratch: Path | None = None) -> Iterator[Database]:
    """Open a database that spills under `scratch`, which is client data like the rest."""
    with (
        tempfile.TemporaryDirectory(dir=scratch) as spill,
        duckdb.connect(config=limits(resources, Path(spill))) as connection,
    ):
        connection.execute("set timezone = 'UTC'")
        # In Jupyter without ipywidgets there is no bar, and DuckDB refuses even to turn it off.
        with suppress(duckdb.InvalidInputException):
            connection.execute("set enable_progress_bar = false")
        yield Database(connection)


def limits(resources: Resources, spill: Path) -> dict[str, Any]:
    return {
        "async_threads": 0,  # they read local files no faster, and into fresh memory
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "enable_external_file_cache": False,  # it would copy all that is read into fresh memory
        "memory_limit": f"{int(resources.memory_gb * DUCKDB_SHARE_OF_MEMORY * 1000)}MB",
        "temp_directory": str(spill),
        "threads": resources.threads,
    }
