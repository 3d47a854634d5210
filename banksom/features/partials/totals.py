"""Adding up rows by client and type. With numbers as keys, this needs none of SQL's hashing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from banksom.arrays import Ints
from banksom.cluster.kernel import kernel
from banksom.features.partials.movements import digits, money

DIRECTIONS = 3
ENTRIES, TOTAL, AT_WEEKENDS, LAST_DAY = range(4)
MOST_MONEY = 10**18
"""In ten-thousandths, what DECIMAL(18, 4) cannot hold."""

Codes = NDArray[np.int8]


def totals_by_type(movements: Mapping[str, Any], amounts: Ints, count_types: int) -> pa.Table:
    """A row for each `client_number`, `type_code` and `direction` of each account's rows."""
    client, type_code, direction, day, is_weekend = (
        movements[name]
        for name in ("client_number", "type_code", "direction", "day_of_month", "is_weekend")
    )
    first_rows, sums = np.empty(len(amounts), np.int64), np.empty((len(amounts), 4), np.int64)
    kinds = type_code.astype(np.int16) * DIRECTIONS + direction + 1
    cells = np.empty(count_types * DIRECTIONS, np.int64)
    count = _add_up(client, kinds, amounts, day, is_weekend, cells, first_rows, sums)
    first_rows, sums = first_rows[:count], sums[:count]
    return pa.table(
        {
            "client_number": client[first_rows],
            "type_code": type_code[first_rows],
            "direction": direction[first_rows],
            "entries": sums[:, ENTRIES],
            "total": money(sums[:, TOTAL]),
            "at_weekends": money(sums[:, AT_WEEKENDS]),
            "last_day": sums[:, LAST_DAY],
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


@kernel
def _add_up(
    clients: NDArray[np.int32],
    kinds: NDArray[np.int16],
    amounts: Ints,
    days: Codes,
    is_weekend: NDArray[np.bool_],
    cell_of_kind: Ints,
    first_rows: Ints,
    sums: Ints,
) -> int:
    """A cell for each kind in each run of one client's rows. Returns how many there are."""
    count = 0
    for row in range(len(clients)):
        if row == 0 or clients[row] != clients[row - 1]:
            cell_of_kind[:] = -1
        cell = cell_of_kind[kinds[row]]
        if cell < 0:
            cell = cell_of_kind[kinds[row]] = count
            first_rows[cell], count = row, count + 1
            sums[cell] = 0
        size = abs(amounts[row])
        sums[cell, ENTRIES] += 1
        # At the limit a sum stays there, and SQL refuses it. It never wraps round.
        sums[cell, TOTAL] = min(sums[cell, TOTAL] + size, MOST_MONEY)
        sums[cell, AT_WEEKENDS] = min(sums[cell, AT_WEEKENDS] + size * is_weekend[row], MOST_MONEY)
        sums[cell, LAST_DAY] = max(sums[cell, LAST_DAY], days[row])
    return count
