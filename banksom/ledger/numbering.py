"""Numbers in place of ids, which would be over half of what is stored, read and grouped.

Arrow's dictionaries start afresh at every call, so this is a hash table of our own. Positions in
the text are unsigned, which spares numba its check for negative ones.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from banksom.arrays import Floats, Ints
from banksom.cluster.kernel import kernel
from banksom.ledger.money import UNIT, UNKNOWN, digits

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
BYTE, WORD = np.uint64(1), np.uint64(8)
FULLEST = 0.75
EMPTY = -1
ROWS, LARGEST_AMOUNT, LARGEST_BALANCE, TURNOVER = range(4)

Numbers = NDArray[np.int32]
Unsigned = NDArray[np.uint32]
Text = NDArray[np.uint8]


class Accounts:
    """The accounts of some rows, numbered from `first` in the order in which they appear.

    Two clients may use one account id, so an account is the pair of ids.
    """

    def __init__(self, id_columns: list[str], first: int = 0) -> None:
        self.first = first
        self.ids = pa.record_batch({name: pa.array([], pa.string()) for name in id_columns})
        self.hashes, self.slots = np.empty(0, np.uint32), np.empty(0, np.int32)
        self.totals = np.zeros((0, 4))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in (self.ids, self.hashes, self.slots, self.totals))

    def number(self, rows: pa.RecordBatch) -> Numbers:
        """Also adds the rows to their accounts' totals."""
        numbers = self._find(rows.select(self.ids.column_names), salt=1)
        if (lacking := len(self) - len(self.totals)) > 0:
            self.totals = np.concatenate([self.totals, np.zeros((lacking + len(self) // 4, 4))])
        has_balances = "balance" in rows.column_names
        balances = rows["balance"] if has_balances else pa.nulls(len(rows))
        _add_up(numbers, digits(rows["amount"]), digits(balances), self.totals)
        return numbers + np.int32(self.first)

    def afresh(self) -> "Accounts":
        """One that knows no account, and goes on from these numbers."""
        return Accounts(self.ids.column_names, self.first + len(self))

    def table(self) -> pa.RecordBatch:
        """As sql/ledger/no_accounts.sql describes it."""
        totals = self.totals[: len(self)]
        return pa.record_batch(
            {
                "account_number": np.arange(self.first, self.first + len(self), dtype=np.int32),
                **dict(zip(self.ids.column_names, self.ids.columns, strict=True)),
                "count_rows": totals[:, ROWS].astype(np.int64),
                "largest_amount": totals[:, LARGEST_AMOUNT] / UNIT,
                "largest_balance": totals[:, LARGEST_BALANCE] / UNIT,
                "turnover": totals[:, TURNOVER] / UNIT,
            }
        )

    def _find(self, ids: pa.RecordBatch, salt: int) -> Numbers:
        texts, known = [*map(id_bytes, ids.columns)], len(self)
        mixed = np.full(len(ids), salt, np.uint64)
        for text in texts:
            _mix(*text, mixed)
        self._make_room(known + len(ids))
        numbers, first_rows = self._look_up((mixed >> 32).astype(np.uint32), known)
        if len(first_rows):
            self.ids = pa.concat_batches([self.ids, ids.take(first_rows)])
        is_other = np.zeros(len(ids), np.bool_)
        for text, listed in zip(texts, self.ids.columns, strict=True):
            _compare(*text, *id_bytes(listed), numbers, is_other)
        if is_other.any():  # another account has their hash
            numbers[is_other] = self._find(ids.filter(is_other), salt + 1)
        return numbers

    def _look_up(self, hashes: Unsigned, known: int) -> tuple[Numbers, Numbers]:
        """Each row's number, and the rows that got a new one."""
        numbers, first_rows = np.empty((2, len(hashes)), np.int32)
        count = _probe(hashes, self.slots, self.hashes, known, numbers, first_rows)
        return numbers, first_rows[: count - known]

    def _make_room(self, accounts: int) -> None:
        if accounts > FULLEST * len(self.slots):
            size, listed = 1 << int(accounts / FULLEST).bit_length(), self.hashes[: len(self)]
            self.hashes, self.slots = np.empty(size, np.uint32), np.full(size, EMPTY, np.int32)
            self._look_up(listed, known=0)


def id_bytes(ids: pa.StringArray) -> tuple[Unsigned, Text]:
    """Where each id starts and the last one ends, and their bytes. No id is stored as ''."""
    ids = ids.fill_null("") if ids.null_count else ids
    _, offsets, text = ids.buffers()
    ends = np.frombuffer(memoryview(offsets).toreadonly(), np.uint32, len(ids) + 1, ids.offset * 4)
    return ends, np.frombuffer(memoryview(text or b"").toreadonly(), np.uint8)


@kernel
def _word(text: Text, start: np.uint64) -> np.uint64:
    """Eight bytes, which the compiler reads in one step."""
    word = np.uint64(0)
    for i in range(8):
        word |= np.uint64(text[start + np.uint64(i)]) << np.uint64(8 * i)
    return word


@kernel
def _stir(mixed: np.uint64) -> np.uint64:
    return (mixed ^ (mixed >> np.uint64(32))) * MULTIPLIER


@kernel
def _mix(ends: Unsigned, text: Text, hashes: NDArray[np.uint64]) -> None:
    for row, mixed in enumerate(hashes):
        at, end = np.uint64(ends[row]), np.uint64(ends[row + 1])
        while at + WORD <= end:
            mixed, at = _stir(mixed ^ _word(text, at)), at + WORD
        while at < end:
            mixed, at = (mixed ^ text[at]) * MULTIPLIER, at + BYTE
        hashes[row] = _stir(mixed)


@kernel
def _probe(
    hashes: Unsigned,
    slots: Numbers,
    hash_of_number: Unsigned,
    known: int,
    numbers: Numbers,
    first_rows: Numbers,
) -> int:
    """Linear probing. Returns how many numbers there are now."""
    count, last = known, len(slots) - 1
    for row, own in enumerate(hashes):
        slot = own & last
        while slots[slot] != EMPTY and hash_of_number[slots[slot]] != own:
            slot = (slot + 1) & last
        if slots[slot] == EMPTY:
            slots[slot], hash_of_number[count], first_rows[count - known] = count, own, row
            count += 1
        numbers[row] = slots[slot]
    return count


@kernel
def _compare(
    ends: Unsigned,
    text: Text,
    listed_ends: Unsigned,
    listed_text: Text,
    numbers: Numbers,
    is_other: NDArray[np.bool_],
) -> None:
    for row, number in enumerate(numbers):
        at, end, listed_at = np.uint64(ends[row]), ends[row + 1], np.uint64(listed_ends[number])
        if end - at != listed_ends[number + 1] - listed_at:
            is_other[row] = True
            continue
        differences = np.uint64(0)
        while at + WORD <= end:
            differences |= _word(text, at) ^ _word(listed_text, listed_at)
            at, listed_at = at + WORD, listed_at + WORD
        while at < end:
            differences |= text[at] ^ listed_text[listed_at]
            at, listed_at = at + BYTE, listed_at + BYTE
        is_other[row] |= differences != 0


@kernel
def _add_up(numbers: Numbers, amounts: Ints, balances: Ints, totals: Floats) -> None:
    for row, number in enumerate(numbers):
        amount = abs(amounts[row])
        balance = 0 if balances[row] == UNKNOWN else abs(balances[row])
        totals[number, ROWS] += 1
        totals[number, LARGEST_AMOUNT] = max(totals[number, LARGEST_AMOUNT], amount)
        totals[number, LARGEST_BALANCE] = max(totals[number, LARGEST_BALANCE], balance)
        totals[number, TURNOVER] += amount
