"""Writing Parquet files."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

FEW_VALUES = 1 / 8
"""Of a column's rows. With more, a dictionary is slower to write than LZ4, and no smaller."""
ROWS_LOOKED_AT = 16_384
FEATURES_AND_LABELS = (pa.float64(), pa.int16())


@contextmanager
def parquet_writer(path: Path) -> Iterator[Callable[[pa.Table], None]]:
    """Yield a function that appends a table; the first one gives the file its columns."""
    with ExitStack() as stack:
        writer: pq.ParquetWriter | None = None

        def append(table: pa.Table) -> None:
            nonlocal writer
            if writer is None:
                writer = stack.enter_context(
                    pq.ParquetWriter(path, table.schema, **_options(table))
                )
            if table.num_rows:
                writer.write_table(table)

        yield append


def never_null(schema: pa.Schema, names: Collection[str]) -> pa.Schema:
    """Columns that are declared so are written and read a sixth faster."""
    return pa.schema(field.with_nullable(field.name not in names) for field in schema)


def _options(first: pa.Table) -> dict[str, Any]:
    """LZ4 reads three times as fast as Snappy. Statistics would gain these files little."""
    rows = first[:ROWS_LOOKED_AT]
    coded = [
        name
        for name, column in zip(rows.column_names, rows.columns, strict=True)
        if column.type in FEATURES_AND_LABELS and len(column.unique()) < FEW_VALUES * len(rows)
    ]
    return {
        "use_dictionary": coded,
        "compression": {name: "lz4" for name in rows.column_names if name not in coded},
        "write_statistics": False,
    }
