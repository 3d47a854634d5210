"""Hive partitions: the columns that Spark and others keep in folder names such as currency=EUR."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import duckdb

from banksom.io.database import Database
from banksom.io.reading import layout
from banksom.io.reading.layout import Record, column_key
from banksom.io.reading.table import Line, Table
from banksom.paths import printable

NULL = "__HIVE_DEFAULT_PARTITION__"


def partition_values(path: Path) -> dict[str, str]:
    folders = Path(os.path.normpath(printable(path.absolute()))).parent.parts
    pairs = (match.groups() for name in folders if (match := re.fullmatch("([^=]+)=(.*)", name)))
    return {unquote(key): "" if value == NULL else unquote(value) for key, value in pairs}


def with_partitions(db: Database, table: Table, path: Path) -> Table:
    """Add a text column for each partition that the file does not have as a column itself."""
    own, width = {*map(column_key, table.header)}, len(table.header)
    values = {key: v for key, v in partition_values(path).items() if column_key(key) not in own}
    if not values:
        return table
    constants = [
        duckdb.ConstantExpression(value).alias(f"c{column}")
        for column, value in enumerate(values.values(), width)
    ]
    for view in ("cells", "sampled_cells"):
        db.connection.execute(f"drop view if exists own_{view}")
        db.connection.execute(f"alter view {view} rename to own_{view}")
        db.connection.view(f"own_{view}").select("*", *constants).create_view(view)

    def widened(record: Record) -> Record:
        if len(record) < width:
            return record
        added = values.values() if layout.filled(record) else [""] * len(values)
        return [*record[:width], *added, *record[width:]]

    def lines() -> Iterator[Line]:
        assert table.lines
        return (replace(line, cells=widened(line.cells)) for line in table.lines())

    return replace(
        table,
        header=[*table.header, *values],
        types=table.types + ["VARCHAR"] * len(values),
        tail=[*map(widened, table.tail)],
        lines=lines if table.lines else None,
    )
