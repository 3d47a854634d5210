"""Parquet files."""

import json
from base64 import b64decode
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.io.database import Database, literal_path
from banksom.io.reading.table import DIGITS, DIGITS_NOTE, SAMPLE_ROWS, Table, check_width


def open_parquet(db: Database, path: Path, name: str) -> Table:
    try:
        with pq.ParquetFile(path) as file:
            schema, metadata = file.schema_arrow, file.metadata
    except (pa.ArrowException, OSError):
        raise BanksomError(f"{name} is cut off or damaged. Have it delivered again.") from None
    check_width(name, len(schema))
    rows, zones = metadata.num_rows, declared_zones(schema, metadata)
    source = db.connection.read_parquet(literal_path(path), hive_partitioning=False)
    cells = source.project(", ".join(f"#{i + 1} as c{i}" for i in range(len(schema))))
    cells.create_view("cells")
    ends = cells.limit(SAMPLE_ROWS).union(cells.limit(SAMPLE_ROWS, max(rows - SAMPLE_ROWS, 0)))
    db.connection.from_arrow(ends.to_arrow_table()).create_view("sampled_cells")
    return Table(
        name=name,
        header=[own.strip() for own in schema.names],
        types=[
            DIGITS if field.metadata == DIGITS_NOTE else str(kind)
            for field, kind in zip(schema, cells.types, strict=True)
        ],
        rows=rows,
        tail=[],
        zones={column: zone or "UTC" for column, zone in zones.items()},
        doubtful_zones=[column for column, zone in zones.items() if zone is None],
    )


def declared_zones(schema: pa.Schema, metadata: pq.FileMetaData) -> dict[int, str | None]:
    """The zone of each column that is stored in UTC, and None for one that only may be.

    INT96 times declare nothing. Spark and Hive write them in UTC, Impala in local time, and
    Arrow and pandas as they were given.
    """
    is_impala = (metadata.created_by or "").lower().startswith("impala")
    int96 = {column.path for column in metadata.schema if column.physical_type == "INT96"}
    noted = _noted_zones(metadata.metadata or {})
    zones = {}
    for column, field in enumerate(schema):
        if zone := getattr(field.type, "tz", None):
            zones[column] = noted.get(field.name) or zone
        elif field.name in int96 and not is_impala:
            zones[column] = noted.get(field.name, "UTC")
    return zones


def _noted_zones(notes: dict[bytes, bytes]) -> dict[str, str | None]:
    """The zone that each column had before it was written, if its writer says."""
    if b"ARROW:schema" in notes:
        schema = pa.ipc.read_schema(pa.py_buffer(b64decode(notes[b"ARROW:schema"])))
        return {field.name: getattr(field.type, "tz", None) for field in schema}
    columns = json.loads(notes.get(b"pandas", b"{}")).get("columns", [])
    return {own["name"]: (own.get("metadata") or {}).get("timezone") for own in columns}
