"""Writing a Parquet file in pieces."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


@contextmanager
def parquet_writer(path: Path) -> Iterator[Callable[[pa.Table], None]]:
    """Yield a function that appends a table; the first one gives the file its columns."""
    with ExitStack() as stack:
        writer: pq.ParquetWriter | None = None

        def append(table: pa.Table) -> None:
            nonlocal writer
            if writer is None:
                # Dictionaries and statistics cost most of the time, and these files gain little.
                writer = stack.enter_context(
                    pq.ParquetWriter(
                        path, table.schema, use_dictionary=False, write_statistics=False
                    )
                )
            if table.num_rows:
                writer.write_table(table)

        yield append
