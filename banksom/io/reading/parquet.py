"""Parquet files."""

from base64 import b64decode
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.io.database import Database, literal_path
from banksom.io.reading.table import SAMPLE_ROWS, Table, check_width


def open_parquet(db: Database, path: Path, name: str) -> Table:
    try:
        with pq.ParquetFile(path) as file:
            schema, metadata = file.schema_arrow, file.metadata
    except (pa.ArrowException, OSError):
        raise BanksomError(f"{name} is cut off or damaged. Have it delivered again.") from None
    check_width(name, len(schema))
    rows, int96 = metadata.num_rows, _int96_zones(schema, metadata)
    zones = {i: kind.tz for i, kind in enumerate(schema.types) if getattr(kind, "tz", None)}
    source = db.connection.read_parquet(literal_path(path), hive_partitioning=False)
    cells = source.project(", ".join(f"#{i + 1} as c{i}" for i in range(len(schema))))
    cells.create_view("cells")
    ends = cells.limit(SAMPLE_ROWS).union(cells.limit(SAMPLE_ROWS, max(rows - SAMPLE_ROWS, 0)))
    db.connection.from_arrow(ends.to_arrow_table()).create_view("sampled_cells")
    return Table(
        name=name,
        header=[own.strip() for own in schema.names],
        types=[str(kind) for kind in cells.types],
        rows=rows,
        tail=[],
        zones=zones | {column: zone or "UTC" for column, zone in int96.items()},
        doubtful_zones=[column for column, zone in int96.items() if zone is None],
    )


def _int96_zones(schema: pa.Schema, metadata: pq.FileMetaData) -> dict[int, str | None]:
    """INT96 times declare no zone. Spark and Hive write UTC, and Impala local time.

    Arrow notes the zone that a column had. Where it had none, the times may be either.
    """
    if (metadata.created_by or "").lower().startswith("impala"):
        return {}
    names = {column.path for column in metadata.schema if column.physical_type == "INT96"}
    columns = [i for i, name in enumerate(schema.names) if name in names]
    if columns and (noted := (metadata.metadata or {}).get(b"ARROW:schema")):
        types = pa.ipc.read_schema(pa.py_buffer(b64decode(noted))).types
        return {column: getattr(types[column], "tz", None) for column in columns}
    return dict.fromkeys(columns, "UTC")
