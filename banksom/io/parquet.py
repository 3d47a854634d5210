"""Writing a Parquet file in pieces."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

# Dictionaries and statistics would take most of the writing time, and gain these files little.
# LZ4 reads three times as fast as Snappy, and a run reads its features a dozen times.
OPTIONS = {"compression": "lz4", "use_dictionary": False, "write_statistics": False}


@contextmanager
def parquet_writer(path: Path) -> Iterator[Callable[[pa.Table], None]]:
    """Yield a function that appends a table; the first one gives the file its columns."""
    with ExitStack() as stack:
        writer: pq.ParquetWriter | None = None

        def append(table: pa.Table) -> None:
            nonlocal writer
            if writer is None:
                writer = stack.enter_context(pq.ParquetWriter(path, table.schema, **OPTIONS))
            if table.num_rows:
                writer.write_table(table)

        yield append
