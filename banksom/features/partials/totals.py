"""Adding up each client's rows by type or category. They lie together, so this needs no hashing."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from banksom.arrays import Ints
from banksom.catalogue.categories import category_words
from banksom.cluster.kernel import kernel
from banksom.features.partials.movements import (
    DIRECTIONS,
    MICROSECONDS_A_DAY,
    Movements,
    Rows,
    type_and_direction,
)
from banksom.features.partials.room import Room
from banksom.ledger.money import MOST_MONEY, digits, money
from banksom.months import Month

CLIENT, GROUP, ENTRIES, TOTAL, AT_WEEKENDS, LAST_DAY = range(6)
LEFT_OUT = -(2**31)
BLANKS = ("", "-", "null", "nan", "n/a", "#n/a", "\\n")


def totals_by_type(movements: Movements, month: Month, count_types: int, room: Room) -> pa.Table:
    """A row for each `client_number`, `type_code` and `direction`."""
    kinds = np.arange(count_types * DIRECTIONS)
    sums = _totals(movements, month, room, kinds, np.zeros(len(movements.spellings), np.int64))
    type_codes, directions = type_and_direction(sums[GROUP])
    return pa.table(
        {
            "client_number": sums[CLIENT],
            "type_code": type_codes,
            "direction": directions,
            "entries": sums[ENTRIES],
            "total": money(sums[TOTAL]),
            "at_weekends": money(sums[AT_WEEKENDS]),
            "last_day": sums[LAST_DAY],
        }
    )


def tidy_categories(spellings: pa.Array) -> pa.DictionaryArray:
    """The words of each spelling, or null for a blank."""
    encoded = spellings.dictionary_encode()
    words = [category_words(each) for each in encoded.dictionary.to_pylist()]
    filled = pa.array([None if each in BLANKS else each for each in words], pa.string())
    return filled.dictionary_encode().take(encoded.indices)


def debits_by_category(
    movements: Movements, month: Month, count_types: int, room: Room
) -> pa.Table:
    """A row for each client and category that it spent on."""
    categories = tidy_categories(movements.spellings)
    sums = np.zeros((LAST_DAY + 1, 0), np.int64)
    if len(categories.dictionary):
        is_debit = type_and_direction(np.arange(count_types * DIRECTIONS))[1] < 0
        numbers = categories.indices.fill_null(LEFT_OUT).to_numpy().astype(np.int64)
        sums = _totals(movements, month, room, np.where(is_debit, 0, LEFT_OUT), numbers)
    return pa.table(
        {
            "client_number": sums[CLIENT].astype(np.int32),
            "category": categories.dictionary.take(sums[GROUP]),
            "spent_digits": sums[TOTAL],
            "payments": sums[ENTRIES].astype(np.int32),
        }
    )


def debits_by_channel(
    totals: pa.Table, channel_of_type: Ints, channels: Sequence[str], count_clients: int
) -> dict[str, pa.Array]:
    """Two columns for each channel, such as POS_spent and POS_payments, with a row a client."""
    is_debit = totals["direction"].to_numpy() < 0
    channel = channel_of_type[totals["type_code"].to_numpy()[is_debit]]
    cells = channel * count_clients + totals["client_number"].to_numpy()[is_debit]
    spent, payments = np.zeros((2, len(channels) * count_clients), np.int64)
    np.add.at(spent, cells, digits(totals["total"])[is_debit])
    np.add.at(payments, cells, totals["entries"].to_numpy()[is_debit])
    values = zip(channels, spent.reshape(len(channels), -1), strict=True)
    counts = zip(channels, payments.reshape(len(channels), -1), strict=True)
    return {f"{code}_spent": money(own) for code, own in values} | {
        f"{code}_payments": pa.array(own) for code, own in counts
    }


def _totals(
    movements: Movements, month: Month, room: Room, of_kind: Ints, of_spelling: Ints
) -> Ints:
    """A column for each client and group. A row's group is its kind's plus its spelling's."""
    rows, bounds = movements.rows, movements.client_bounds
    is_weekend = (np.arange(month.days) + month.first_day.weekday()) % 7 >= 5
    cells = np.full(of_kind.max() + of_spelling.max(initial=0) + 1, -1)
    sums = room.empty("sums", (LAST_DAY + 1, len(rows)), np.int64)
    return sums[:, : _add_up(rows, bounds, of_kind, of_spelling, is_weekend, cells, sums)]


@kernel
def _add_up(
    rows: Rows,
    bounds: Ints,
    of_kind: Ints,
    of_spelling: Ints,
    is_weekend: NDArray[np.bool_],
    cell_of_group: Ints,
    sums: Ints,
) -> int:
    """Returns how many cells there are."""
    count = 0
    for client in range(len(bounds) - 1):
        first_cell = count
        for position in range(bounds[client], bounds[client + 1]):
            row = rows[position]
            group = of_kind[row["kind"]] + of_spelling[row["spelling"]]
            if group < 0:
                continue
            if cell_of_group[group] < first_cell:
                for figure in range(len(sums)):
                    sums[figure, count] = 0
                sums[CLIENT, count], sums[GROUP, count], cell_of_group[group] = client, group, count
                count += 1
            cell = cell_of_group[group]
            size, day = abs(row["amount"]), row["time"] // MICROSECONDS_A_DAY
            sums[ENTRIES, cell] += 1
            # At the limit a sum stays there, and SQL refuses it. It never wraps round.
            sums[TOTAL, cell] = min(sums[TOTAL, cell] + size, MOST_MONEY)
            sums[AT_WEEKENDS, cell] = min(
                sums[AT_WEEKENDS, cell] + size * is_weekend[day], MOST_MONEY
            )
            sums[LAST_DAY, cell] = max(sums[LAST_DAY, cell], day + 1)
    return count
