"""Parquet files."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.io.database import Database, literal_path
from banksom.io.reading.table import SAMPLE_ROWS, Table, check_width


def open_parquet(db: Database, path: Path, name: str) -> Table:
    try:
        with pq.ParquetFile(path) as file:
            schema, rows = file.schema_arrow, file.metadata.num_rows
    except (pa.ArrowException, OSError):
        raise BanksomError(f"{name} is cut off or damaged. Have it delivered again.") from None
    check_width(name, len(schema))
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
        zones={i: kind.tz for i, kind in enumerate(schema.types) if getattr(kind, "tz", None)},
    )
