"""One bucket's month as arrays of integers, account by account and in order of time.

Integers add up several times faster than text, and faster again when a client's rows lie together.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.arrays import Ints
from banksom.features.partials import chain
from banksom.features.partials.chain import UNKNOWN
from banksom.months import Month

MONEY = pa.decimal64(18, 4)
KEYS = ["client_id", "account_id"]
CODES = pa.dictionary(pa.int32(), pa.string())
STORED = pa.schema(
    {
        "client_id": pa.string(),
        "account_id": pa.string(),
        "booked_at": pa.timestamp("us"),
        "amount": pa.decimal128(18, 4),
        "balance": pa.decimal128(18, 4),
        "type": CODES,
        "category": CODES,
    }
)


class Movements(NamedTuple):
    accounts: pa.Table
    """`client_id`, `account_id` and last month's closing `balance`, also of those without rows."""
    bounds: Ints
    """Where each account's rows start, and where the last one's end."""
    time: Ints
    """Microseconds from the start of the month."""
    amount: Ints
    balance: Ints
    types: pa.DictionaryArray
    categories: pa.DictionaryArray


def read_movements(files: Sequence[Path], previous_accounts: pa.Table, month: Month) -> Movements:
    rows = pa.concat_tables([STORED.empty_table(), *map(_read, files)], promote_options="default")
    positions = np.arange(len(rows), dtype=np.int32)
    ids = pa.table([rows["client_id"], rows["account_id"].fill_null(""), positions], [*KEYS, "row"])
    # Two clients may use one account id, so an account is the pair.
    used = ids.group_by(KEYS, use_threads=False).aggregate([("row", "list")])
    numbered = used.select(KEYS).append_column("number", [positions[: len(used)]])
    accounts = numbered.join(previous_accounts, KEYS, join_type="full outer", use_threads=False)
    own_rows = used["row_list"].combine_chunks()
    bounds = np.pad(own_rows.offsets.to_numpy(), (0, len(accounts) - len(used)), "edge")
    bounds, order = bounds.astype(np.int64), own_rows.values.to_numpy().astype(np.int64)

    time = rows["booked_at"].to_numpy().view(np.int64).take(order)
    time -= np.datetime64(month.first_day, "us").astype(np.int64)
    chain.sort_by_time(time, order, bounds)
    return Movements(
        accounts.sort_by("number").drop_columns("number").combine_chunks(),
        bounds,
        time,
        *(digits(rows[name]).take(order) for name in ("amount", "balance")),
        *(_codes(rows[name], order) for name in ("type", "category")),
    )


def digits(column: pa.ChunkedArray) -> Ints:
    """Money as whole ten-thousandths."""
    whole = column.cast(MONEY, safe=False).combine_chunks().view(pa.int64())
    found: Ints = (whole.fill_null(UNKNOWN) if whole.null_count else whole).to_numpy()
    return found


def money(whole: Ints) -> pa.Array:
    is_unknown = whole == UNKNOWN
    return pa.array(whole, mask=is_unknown if is_unknown.any() else None).view(MONEY)


def _read(path: Path) -> pa.Table:
    stored = pq.read_schema(path).names
    coded = [name for name in ("type", "category") if name in stored]
    with pq.ParquetFile(path, read_dictionary=coded, pre_buffer=False) as file:
        return file.read([name for name in STORED.names if name in stored], use_threads=False)


def _codes(column: pa.ChunkedArray, order: Ints) -> pa.DictionaryArray:
    if column.null_count == len(column):
        return pa.nulls(len(column), CODES)
    return pc.take(column.combine_chunks(), order, boundscheck=False)
