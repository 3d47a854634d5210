"""One bucket's month as integers: client by client, account by account, and in order of time.

Integers add up several times faster than text, and faster again when a client's rows lie together.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from banksom.arrays import Ints
from banksom.catalogue.channels import EVENT_TYPES
from banksom.cluster.kernel import kernel
from banksom.features.partials.room import Room
from banksom.ledger.money import MONEY, UNKNOWN, digits
from banksom.ledger.storage import ID_COLUMNS, read_accounts
from banksom.months import Month

MICROSECONDS_A_DAY = 86_400_000_000
MOST_INSERTED = 100  # from this many rows on, insertion sort becomes Shell sort
DIRECTIONS = 3
READ = ("account_number", "booked_at", "amount", "balance", "type", "category")

ROW = np.dtype(
    [
        ("time", np.int64),  # microseconds from the start of the month
        ("amount", np.int64),
        ("balance", np.int64),
        ("spelling", np.int32),  # of its category
        ("kind", np.int16),  # see `type_and_direction`
        ("is_event", np.bool_),
    ],
    align=True,
)
Rows = NDArray[np.void]


class Types(NamedTuple):
    names: Sequence[str]
    is_flow: NDArray[np.bool_]
    """Whether its rows count as credits and debits."""


class Movements(NamedTuple):
    client_ids: pa.Array
    """All that have been seen, by their first month and then by id. So each keeps its number."""
    accounts: pa.Table
    """`client_id` and `account_id`, also of those without rows."""
    client_of_account: Ints
    opening: Ints
    """Each account's balance at the end of the month before."""
    bounds: Ints
    """Where each account's rows start, and where the last one's end."""
    rows: Rows
    spellings: pa.Array
    """Of the categories. One may be listed many times."""

    @property
    def client_bounds(self) -> Ints:
        return self.bounds[self.client_of_account.searchsorted(np.arange(len(self.client_ids) + 1))]


class _Coded(NamedTuple):
    numbers: NDArray[np.int32]
    texts: pa.Array
    """The last is null, for the rows that have none."""


class _Columns(NamedTuple):
    account_number: NDArray[np.int32]
    booked_at: Ints
    amount: Ints
    balance: Ints
    type_number: NDArray[np.int32]
    spelling: NDArray[np.int32]


def type_and_direction(kinds: NDArray[np.integer]) -> tuple[Ints, Ints]:
    """The direction is -1 for a debit, 1 for a credit and 0 for anything else."""
    type_codes, rest = np.divmod(kinds.astype(np.int64), DIRECTIONS)
    return type_codes, rest - 1


def read_movements(
    files: Sequence[Path],
    month: Month,
    types: Types,
    previous_clients: pa.ChunkedArray,
    previous_accounts: pa.Table,
    room: Room,
) -> Movements:
    listed, starts = read_accounts(files)
    listed = listed.set_column(1, "account_id", listed["account_id"].fill_null(""))
    both = pa.concat_tables([listed.select(ID_COLUMNS), previous_accounts.select(ID_COLUMNS)])
    client_ids, clients = _number_clients(both["client_id"], previous_clients)
    codes = both["account_id"].combine_chunks().dictionary_encode().indices.to_numpy()
    pairs = clients * len(both) + codes
    _, firsts, numbers = np.unique(pairs, return_index=True, return_inverse=True)
    opening = np.full(len(firsts), UNKNOWN)
    opening[numbers[len(listed) :]] = digits(previous_accounts["balance"])
    bounds = np.zeros(len(firsts) + 1, np.int64)
    np.add.at(bounds[1:], numbers[: len(listed)], listed["count_rows"].to_numpy())
    bounds = bounds.cumsum()

    rows, places = room.empty("rows", (bounds[-1],), ROW), bounds.copy()
    spellings, count_spellings = [pa.array([], pa.string())], 0
    origin = int(np.datetime64(month.first_day, "us").astype(np.int64))
    for file, start in zip(files, starts, strict=True):
        for batch in _row_groups(file):
            typed, categories = _coded(batch, "type"), _coded(batch, "category")
            columns = _Columns(
                batch["account_number"].to_numpy(),
                batch["booked_at"].to_numpy().view(np.int64),
                digits(batch["amount"]),
                digits(_column(batch, "balance", MONEY)),
                typed.numbers,
                categories.numbers,
            )
            meanings = _meanings(typed.texts, types)
            _place(columns, meanings, numbers[start:], origin, count_spellings, places, rows)
            spellings.append(categories.texts)
            count_spellings += len(categories.texts)
    sort_by_time(rows, bounds, np.empty(1, ROW))
    accounts, spelt = both.take(firsts), pa.concat_arrays(spellings)
    return Movements(client_ids, accounts, clients[firsts], opening, bounds, rows, spelt)


def _number_clients(ids: pa.ChunkedArray, previous: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    numbers = pc.index_in(ids, value_set=previous)
    is_new = numbers.is_null()
    new = ids.filter(is_new).unique().sort()
    found = numbers.fill_null(0).to_numpy().astype(np.int64)
    found[is_new.to_numpy()] = len(previous) + pc.index_in(ids.filter(is_new), new).to_numpy()
    return pa.concat_arrays([*previous.chunks, new]), found


def _row_groups(path: Path) -> Iterator[pa.RecordBatch]:
    """One at a time, since fresh memory for whole columns takes longer than reading them."""
    metadata = pq.read_metadata(path)
    stored = [name for name in READ if name in metadata.schema.names]
    coded = [name for name in ("type", "category") if name in stored]
    with pq.ParquetFile(path, metadata=metadata, read_dictionary=coded, pre_buffer=False) as file:
        for group in range(metadata.num_row_groups):
            yield from file.read_row_group(group, stored, use_threads=False).to_batches()


def _column(batch: pa.RecordBatch, name: str, kind: pa.DataType) -> pa.Array:
    return batch[name] if name in batch.column_names else pa.nulls(len(batch), kind)


def _coded(batch: pa.RecordBatch, name: str) -> _Coded:
    column = _column(batch, name, pa.dictionary(pa.int32(), pa.string()))
    texts = pa.concat_arrays([column.dictionary, pa.nulls(1, pa.string())])
    return _Coded(column.indices.fill_null(len(texts) - 1).to_numpy(), texts)


def _meanings(spelt: pa.Array, types: Types) -> Ints:
    """For each type: its code, whether it is a flow, and whether it is an event."""
    names = spelt.fill_null("other").to_pylist()
    codes = [*map(types.names.index, names)]
    is_event = [name in EVENT_TYPES for name in names]
    return np.column_stack([codes, types.is_flow[codes], is_event]).astype(np.int64)


@kernel
def _place(
    columns: _Columns,
    meanings: Ints,
    account_of_number: Ints,
    origin: int,
    first_spelling: int,
    places: Ints,
    rows: Rows,
) -> None:
    """A counting sort: `places` has where each account's next row goes."""
    numbers, booked_at, amounts, balances, type_numbers, spellings = columns
    for i, number in enumerate(numbers):
        account, own = account_of_number[number], type_numbers[i]
        direction = meanings[own, 1] * np.sign(amounts[i])
        row = rows[places[account]]
        row["time"], row["amount"], row["balance"] = booked_at[i] - origin, amounts[i], balances[i]
        row["spelling"] = first_spelling + spellings[i]
        row["kind"] = meanings[own, 0] * DIRECTIONS + direction + 1
        row["is_event"] = meanings[own, 2]
        places[account] += 1


@kernel
def sort_by_time(rows: Rows, bounds: Ints, spare: Rows) -> None:
    """Each account's rows. Most are nearly in order already."""
    for account in range(len(bounds) - 1):
        start, end = bounds[account], bounds[account + 1]
        gap = 1 if end - start < MOST_INSERTED else (end - start) // 3
        while gap:
            for i in range(start + gap, end):
                while i - gap >= start and rows[i - gap]["time"] > rows[i]["time"]:
                    spare[0] = rows[i]
                    rows[i] = rows[i - gap]
                    rows[i - gap] = spare[0]
                    i -= gap
            gap = gap // 3 + 1 if gap > 2 else gap - 1
