"""Small files of one layout, opened as one table, since opening a file costs more than its rows.

Only files that need no care take part: no title, no line break in a cell, no row cut short.
"""

import csv
import io
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.io.database import Database, literal_path
from banksom.io.reading.delimited import is_unfinished, split_records
from banksom.io.reading.formats import PARQUET_MAGIC, WORKBOOK_MAGIC, open_table
from banksom.io.reading.layout import column_key
from banksom.io.reading.parquet import declared_zones
from banksom.io.reading.partitions import partition_values
from banksom.io.reading.plain_text import read_blocks
from banksom.io.reading.quotes import Quoting
from banksom.io.reading.table import Table
from banksom.paths import printable
from banksom.settings.source import FileFormat

SMALL_BYTES = 1 << 20
SMALL_ROWS = 50_000


@dataclass(frozen=True)
class SmallFile:
    path: Path
    layout: Hashable
    """The same for the files that can be opened together."""
    rows: int
    is_text: bool


def small_file(path: Path, file_format: FileFormat) -> SmallFile | None:
    """None also for a faulty one, so that its own reader names the fault."""
    try:
        if path.stat().st_size > SMALL_BYTES or printable(path) != str(path):
            return None
        with path.open("rb") as file:
            magic = file.read(4)
        if magic in WORKBOOK_MAGIC:
            return None
        if magic == PARQUET_MAGIC:
            own, rows = _parquet_layout(path)
        else:
            own, *lines = _text(path, file_format).removesuffix("\n").split("\n")
            rows = len(lines)
    except (BanksomError, pa.ArrowException, OSError):
        return None
    layout = (own, *partition_values(path))
    return SmallFile(path, layout, rows, magic != PARQUET_MAGIC) if 0 < rows <= SMALL_ROWS else None


@contextmanager
def open_together(
    db: Database,
    files: Sequence[SmallFile],
    file_format: FileFormat,
    expected: Sequence[str],
    scratch: Path,
) -> Iterator[tuple[Table, list[SmallFile]]]:
    """As `open_table`, with the files that it holds. `cells` has their `file_number` too."""
    with open_table(
        db, files[0].path, file_format, expected=expected, scratch=scratch, partitions=False
    ) as like:
        if not files[0].is_text:
            _keep_parquet(db, files, len(like.header))
    if files[0].is_text:
        files = _keep_text(db, files, like, file_format, expected, scratch)
    own = {*map(column_key, like.header)}
    partitions = [partition_values(file.path) for file in files]
    keys = [key for key in partitions[0] if column_key(key) not in own]
    of_files = {
        f"c{i}": [p[key] for p in partitions] for i, key in enumerate(keys, len(like.header))
    }
    numbers = np.repeat(np.arange(len(files)), [file.rows for file in files])
    of_rows = pa.table({**of_files, "file_number": range(len(files))}).take(numbers)
    db.connection.register("file_of_row", of_rows)
    try:
        if len(db.connection.table("alike")) != len(numbers):
            raise BanksomError("The files have other rows together than each by itself.")
        for view in ("cells", "sampled_cells"):
            db.connection.sql("from alike positional join file_of_row").create_view(view)
        header, types = [*like.header, *keys], like.types + ["VARCHAR"] * len(keys)
        yield replace(like, header=header, types=types, rows=len(numbers)), list(files)
    finally:
        db.connection.execute("drop table alike")
        db.connection.unregister("file_of_row")


def _parquet_layout(path: Path) -> tuple[str, int]:
    with pq.ParquetFile(path) as file:
        schema, metadata = file.schema_arrow, file.metadata
    columns = [(c.physical_type, str(c.logical_type)) for c in metadata.schema]
    fields = [(field.name, str(field.type), field.metadata) for field in schema]
    return str((columns, fields, declared_zones(schema, metadata))), metadata.num_rows


def _text(path: Path, file_format: FileFormat) -> str:
    first, *more = [*islice(read_blocks(path, "", file_format.encoding), 2)] or [""]
    if more:
        raise BanksomError("It unpacks to more than a small file.")
    return first.removeprefix("\ufeff")


def _keep_parquet(db: Database, files: Sequence[SmallFile], width: int) -> None:
    paths = [literal_path(file.path) for file in files]
    columns = ", ".join(f"#{i + 1} as c{i}" for i in range(width))
    db.connection.read_parquet(paths, hive_partitioning=False).project(columns).create_view("cells")
    db.connection.execute("create or replace temp table alike as from cells")


def _keep_text(
    db: Database,
    files: Sequence[SmallFile],
    like: Table,
    file_format: FileFormat,
    expected: Sequence[str],
    scratch: Path,
) -> list[SmallFile]:
    texts = {file: _text(file.path, file_format) for file in files}
    texts = {file: text for file, text in texts.items() if _is_plain(text, like)}
    if not texts:
        raise BanksomError("None of the files is plain.")
    header = next(iter(texts.values())).partition("\n")[0]
    rows = (text.partition("\n")[2].removesuffix("\n") for text in texts.values())
    plain = file_format.model_copy(update={"encoding": "utf-8", "delimiter": like.delimiter})
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        joined = Path(folder, "joined.txt")
        joined.write_text("\n".join([header, *rows, ""]), encoding="utf-8")
        with open_table(db, joined, plain, expected=expected, scratch=scratch, partitions=False):
            db.connection.execute("create or replace temp table alike as from cells")
    return list(texts)


def _is_plain(text: str, like: Table) -> bool:
    """Its first line is the header, and each other line is one whole row."""
    assert like.delimiter
    width, quoting = len(like.header), Quoting("", like.delimiter, len(like.header), None)
    if ('"' in text or "\\" in text) and not quoting.is_plain(text):
        return False
    try:
        header, *rows = split_records(io.StringIO(text), like.delimiter)
    except csv.Error:
        return False
    return (
        [cell.strip() for cell in header] == like.header
        and all(len(row) == width for row in rows)
        and (text.endswith("\n") or not is_unfinished(rows, text, width))
    )
