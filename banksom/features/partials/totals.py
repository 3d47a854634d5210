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
from banksom.ledger.money import MOST_MONEY, digits, money
from banksom.months import Month

CLIENT, GROUP, ENTRIES, TOTAL, AT_WEEKENDS, LAST_DAY = range(6)
BLANKS = ("", "-", "null", "nan", "n/a", "#n/a", "\\n")


def totals_by_type(movements: Movements, month: Month) -> pa.Table:
    """A row for each `client_number`, `type_code` and `direction`."""
    sums = _totals(movements, movements.rows["kind"].astype(np.int32), month)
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


def debits_by_category(movements: Movements, month: Month) -> pa.Table:
    """A row for each client and category that it spent on."""
    categories, rows = tidy_categories(movements.spellings), movements.rows
    sums = np.zeros((LAST_DAY + 1, 0), np.int64)
    if len(categories.dictionary):
        groups = categories.indices.fill_null(-1).to_numpy().take(rows["spelling"])
        groups[rows["kind"] % DIRECTIONS > 0] = -1  # they are no debits
        sums = _totals(movements, groups, month)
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


def _totals(movements: Movements, groups: NDArray[np.int32], month: Month) -> Ints:
    """A column for each client and group. Rows of a negative group are left out."""
    is_weekend = (np.arange(month.days) + month.first_day.weekday()) % 7 >= 5
    cells, sums = np.full(groups.max(initial=0) + 1, -1), np.empty((6, len(groups)), np.int64)
    count = _add_up(movements.rows, movements.client_bounds, groups, is_weekend, cells, sums)
    return sums[:, :count]


@kernel
def _add_up(
    rows: Rows,
    bounds: Ints,
    groups: NDArray[np.int32],
    is_weekend: NDArray[np.bool_],
    cell_of_group: Ints,
    sums: Ints,
) -> int:
    """Returns how many cells there are."""
    count = 0
    for client in range(len(bounds) - 1):
        first_cell = count
        for position in range(bounds[client], bounds[client + 1]):
            group = groups[position]
            if group < 0:
                continue
            if cell_of_group[group] < first_cell:
                sums[:, count] = 0
                sums[CLIENT, count], sums[GROUP, count], cell_of_group[group] = client, group, count
                count += 1
            cell = cell_of_group[group]
            size, day = abs(rows[position]["amount"]), rows[position]["time"] // MICROSECONDS_A_DAY
            sums[ENTRIES, cell] += 1
            # At the limit a sum stays there, and SQL refuses it. It never wraps round.
            sums[TOTAL, cell] = min(sums[TOTAL, cell] + size, MOST_MONEY)
            sums[AT_WEEKENDS, cell] = min(
                sums[AT_WEEKENDS, cell] + size * is_weekend[day], MOST_MONEY
            )
            sums[LAST_DAY, cell] = max(sums[LAST_DAY, cell], day + 1)
    return count
