"""Writes a month of simulated rows as a bank would export them."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from banksom.catalogue.channels import TYPES
from banksom.months import Month
from banksom.simulation.habits import Records
from banksom.simulation.kernel import NO_CATEGORY
from banksom.simulation.spending import CATEGORIES

Format = Literal["parquet", "csv"]

_GROUP_ROWS = 250_000
# Enough to keep the encoder busy while a large bank's next day is simulated.
_QUEUED_GROUPS = 12
_MONEY = pa.decimal128(18, 2)
_TYPE_NAMES = pa.array(TYPES)
_CATEGORY_NAMES = pa.array(CATEGORIES)


def client_ids(clients: int) -> pa.Array:
    return _numbered("C", np.arange(1, clients + 1), 7)


class ExtractWriter:
    def __init__(
        self, clients: int, file_format: Format, transaction_ids: bool, categories: bool
    ) -> None:
        self._format, self._transaction_ids = file_format, transaction_ids
        self._categories = categories
        self._clients = client_ids(clients)
        accounts = np.arange(2 * clients)
        self._accounts = _numbered("A", 10 * (accounts // 2 + 1) + accounts % 2, 8)

    def write(self, path: Path, month: Month, days: Iterable[Records]) -> int:
        """Returns the row count. Another thread encodes each group while the next is made."""
        groups = self._groups(month, days)
        first = next(groups)
        rows: int = first.num_rows
        with self._open(path, first.schema) as writer, ThreadPoolExecutor(1) as encoder:
            pending = deque([encoder.submit(writer.write_table, first)])
            for group in groups:
                if len(pending) == _QUEUED_GROUPS:
                    pending.popleft().result()
                pending.append(encoder.submit(writer.write_table, group))
                rows += group.num_rows
            for write in pending:
                write.result()
        return rows

    def _open(self, path: Path, schema: pa.Schema) -> pq.ParquetWriter | pa.csv.CSVWriter:
        if self._format == "csv":
            plain = pa.csv.WriteOptions(quoting_style="none", quoting_header="none")
            return pa.csv.CSVWriter(str(path), schema, write_options=plain)
        return pq.ParquetWriter(
            path,
            schema,
            use_dictionary=["type", "category"],
            write_statistics=["timestamp"],
            store_decimal_as_integer=True,
            store_schema=False,
        )

    def _groups(self, month: Month, days: Iterable[Records]) -> Iterator[pa.Table]:
        batches: list[pa.RecordBatch] = []
        rows = written = 0
        for day, records in enumerate(days):
            midnight = np.datetime64(month.first_day, "s") + np.timedelta64(day, "D")
            # By minute, since NumPy sorts 16-bit keys in linear time.
            order = np.argsort((records["second"] // 60).astype(np.uint16), kind="stable")
            for start in range(0, max(len(order), 1), _GROUP_ROWS):
                if rows >= _GROUP_ROWS:
                    yield pa.Table.from_batches(batches)
                    batches, rows = [], 0
                batch = self._batch(records.take(order[start : start + _GROUP_ROWS]), midnight)
                if self._transaction_ids:
                    numbers = written + np.arange(1, batch.num_rows + 1)
                    batch = batch.append_column(
                        "transaction_id", _numbered(f"T{month}-", numbers, 9)
                    )
                batches.append(batch)
                rows += batch.num_rows
                written += batch.num_rows
        yield pa.Table.from_batches(batches)

    def _batch(self, records: Records, midnight: np.datetime64) -> pa.RecordBatch:
        accounts = np.ascontiguousarray(records["account"])
        types = np.ascontiguousarray(records["type"])
        batch = pa.record_batch(
            {
                "client_id": self._clients.take(accounts >> 1),
                "account_id": self._accounts.take(accounts),
                "timestamp": pa.array(midnight + records["second"].astype("m8[s]")),
                "amount": _money(records["amount"]),
                "type": pa.DictionaryArray.from_arrays(types, _TYPE_NAMES),
                "balance": _money(records["balance"]),
            }
        )
        if not self._categories:
            return batch
        codes = np.ascontiguousarray(records["category"])
        names = pa.DictionaryArray.from_arrays(codes, _CATEGORY_NAMES, mask=codes == NO_CATEGORY)
        return batch.append_column("category", names)


def _numbered(prefix: str, numbers: Records, width: int) -> pa.Array:
    digits = pc.ascii_lpad(pa.array(numbers).cast(pa.string()), width, "0")
    return pc.binary_join_element_wise(prefix, digits, "")


def _money(cents: Records) -> pa.Array:
    """A decimal is its count of cents as a 128-bit integer."""
    words = np.empty((len(cents), 2), np.int64)
    words[:, 0] = cents
    words[:, 1] = cents >> 63
    return pa.Array.from_buffers(_MONEY, len(cents), [None, pa.py_buffer(words)])
