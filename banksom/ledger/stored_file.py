"""Writing one month and bucket: its rows with account numbers, and the accounts beside them."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

from banksom.io.parquet import never_null
from banksom.ledger.storage import ID_COLUMNS, ROWS_SUFFIX, accounts_file

if TYPE_CHECKING:
    from banksom.ledger.numbering import Accounts

ROW_GROUP_ROWS = 1 << 16
# An unfinished file keeps a description of each of its row groups in memory.
APPENDS_A_FILE = 64
NUMBERS = ("account_number", "booked_at", "amount", "balance", "count_rows")
NEVER_NULL = ("account_number", "client_id", "booked_at", "amount")
PARQUET: dict[str, Any] = {
    # Numbers as differences are smaller than compressed ones, and take half the time to write.
    "column_encoding": dict.fromkeys(NUMBERS, "DELTA_BINARY_PACKED"),
    "compression": dict.fromkeys([*ID_COLUMNS, "transaction_id"], "lz4"),
    "use_dictionary": ["type", "category", "currency"],
    "store_decimal_as_integer": True,
    "store_schema": False,
    "write_batch_size": 16_384,
    "write_statistics": False,
}


class StoredFile:
    """After `finish`, the next rows begin another file in the same folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.accounts: Accounts | None = None

    @property
    def accounts_bytes(self) -> int:
        return self.accounts.nbytes if self.accounts else 0

    def append(self, batches: list[pa.RecordBatch]) -> None:
        from banksom.ledger.numbering import Accounts  # numba is slow to import

        rows = pa.concat_batches(batches) if len(batches) > 1 else batches[0]
        ids = [name for name in ID_COLUMNS if name in rows.column_names]
        if self.accounts is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            path = self.folder / f"{uuid4()}{ROWS_SUFFIX}"
            self.rows, self.listing = _Appended(path), _Appended(accounts_file(path))
            self.accounts = Accounts(ids)
        numbers = self.accounts.number(rows)
        self.rows.append(rows.drop_columns(ids).add_column(0, "account_number", numbers))
        if self.rows.appends == APPENDS_A_FILE:
            self.finish()

    def forget_accounts(self) -> None:
        """Write them out to free their memory. Those that come again get new numbers."""
        if self.accounts:
            self.listing.append(self.accounts.table())
            self.accounts = self.accounts.afresh()

    def finish(self) -> None:
        if self.accounts is not None:
            self.forget_accounts()
            self.rows.close()
            self.listing.close()
            self.accounts = None


class _Appended:
    """A Parquet file that is open only for a moment: there may be more than the system allows."""

    def __init__(self, path: Path) -> None:
        self.path, self.buffer, self.appends = path, io.BytesIO(), 0

    def append(self, rows: pa.RecordBatch) -> None:
        if not self.appends:
            self.schema = never_null(rows.schema, NEVER_NULL)
            self.writer = pq.ParquetWriter(self.buffer, self.schema, **PARQUET)
        declared = pa.record_batch(rows.columns, schema=self.schema)
        self.writer.write_batch(declared, row_group_size=2 * ROW_GROUP_ROWS)
        self.appends += 1
        self._flush()

    def close(self) -> None:
        self.writer.close()
        self._flush()

    def _flush(self) -> None:
        with self.path.open("ab") as file:
            file.write(self.buffer.getbuffer())
        self.buffer.seek(0)
        self.buffer.truncate()
