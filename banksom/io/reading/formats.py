"""Opening a file by what it holds, whatever it is called."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from banksom.errors import BanksomError
from banksom.io.database import Database
from banksom.io.reading.delimited import open_delimited
from banksom.io.reading.parquet import open_parquet
from banksom.io.reading.partitions import with_partitions
from banksom.io.reading.table import Table
from banksom.io.reading.workbook import open_workbook
from banksom.paths import printable
from banksom.settings.source import FileFormat

PARQUET_MAGIC = b"PAR1"
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def database_url(path: Path) -> str | None:
    """If the file is a SQLite or a DuckDB database."""
    with path.open("rb") as file:
        start = file.read(16)
    if start == b"SQLite format 3\0":
        return f"sqlite:///{printable(path)}"
    return f"duckdb:///{printable(path)}" if start[8:12] == b"DUCK" and 0 in start else None


@contextmanager
def open_table(
    db: Database,
    path: Path,
    file_format: FileFormat,
    *,
    name: str | None = None,
    expected: Sequence[str] = (),
    scratch: Path | None = None,
    partitions: bool = True,
) -> Iterator[Table]:
    """Define the views `cells` and `sampled_cells`. `expected` names help to find the header.

    With `partitions`, folders named like currency=EUR are columns too.
    """
    name = name or printable(path.name)
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise BanksomError(f"Cannot read {printable(path)}: {error.strerror}.") from None
    if url := database_url(path):
        raise BanksomError(
            f'{name} is a database. Name it as database = "{url}", and its table as '
            'table = "NAME", in place of the file.'
        )
    db.define("reading/macros")
    # DuckDB's own messages quote cells, so none of them is passed on.
    try:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            link = Path(folder, "source")  # DuckDB cannot open a name that is not UTF-8
            link.symlink_to(path.absolute())
            if magic == PARQUET_MAGIC:
                table = open_parquet(db, link, name)
            elif magic in WORKBOOK_MAGIC:
                table = open_workbook(db, link, name, file_format.sheet, expected)
            else:
                table = open_delimited(db, link, name, file_format, expected, Path(folder))
            yield with_partitions(db, table, path) if partitions else table
    except (duckdb.BinderException, duckdb.ParserException, duckdb.CatalogException):
        raise
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        # A stream of rows wraps DuckDB's errors in Arrow's, which leaves only the words to go by.
        if "Out of Memory" in str(error) or isinstance(error, MemoryError):
            fault = f"Reading {name} ran out of memory. Raise resources.memory_gb."
        elif "No space left" in str(error):
            fault = f"The disk filled up while {name} was read. Free some space."
        else:
            fault = f"{name} is damaged ({type(error).__name__}). Have it delivered again."
        raise BanksomError(fault) from None
