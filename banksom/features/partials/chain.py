"""Daily closing balances. Each day starts from the one before, which SQL cannot follow cheaply.

Money is int64 here: the digits of the ledger's DECIMAL(18, 4), so it stays exact.
"""

from typing import NamedTuple

import numpy as np

from banksom.arrays import Ints
from banksom.cluster.kernel import kernel
from banksom.features.partials.movements import MICROSECONDS_A_DAY, Rows
from banksom.ledger.money import UNIT, UNKNOWN

ROUNDING = UNIT  # a balance that is further off than this is a break


class Balances(NamedTuple):
    daily: Ints
    """Clients x days, summed over each client's accounts."""
    opening: Ints
    breaks: Ints
    by_account: Ints


@kernel
def _chain_ends(before: Ints, after: Ints, expected: int) -> tuple[float, int, int]:
    """(mismatch, opening, closing) of rows in unknown order, given each one's balances, sorted.

    In a chain, every balance after a row is the balance before another, but for the two ends.
    So leave one out of each list and pair the rest in order; the ends are those that leave the
    least mismatch. That needs no tolerance for rounding. Rows that net to zero fit at several
    ends, and the `expected` opening, at half weight, decides which.
    """
    paired = 0.0  # none left out so far
    no_opening = (np.inf, 0)  # a `before` left out
    no_closing = (np.inf, 0)  # an `after` left out
    best = (np.inf, 0, 0)
    for k in range(len(after)):
        if k > 0:
            no_opening = (no_opening[0] + abs(after[k - 1] - before[k]), no_opening[1])
            no_closing = (no_closing[0] + abs(after[k] - before[k - 1]), no_closing[1])
        surprise = abs(before[k] - expected) / 2
        gap = abs(after[k] - before[k])
        if paired + surprise < no_opening[0]:
            no_opening = (paired + surprise, before[k])
        if paired < no_closing[0]:
            no_closing = (paired, after[k])
        best = (best[0] + gap, best[1], best[2])
        if no_opening[0] < best[0]:
            best = (no_opening[0], no_opening[1], after[k])
        if no_closing[0] + surprise < best[0]:
            best = (no_closing[0] + surprise, before[k], no_closing[1])
        paired += gap
    return best


@kernel
def _sort(values: Ints) -> None:
    """Shell sort, in place: numba takes seconds to compile NumPy's, and these arrays are short."""
    gap = len(values)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for i in range(gap, len(values)):
            while i >= gap and values[i - gap] > values[i]:
                values[i], values[i - gap] = values[i - gap], values[i]
                i -= gap


@kernel
def _order_ties(tied: Rows, expected: int, room: Ints) -> tuple[float, int, int]:
    """(mismatch, opening, closing) of an account's rows that share one time.

    An event often shows the amount that was refused, so it moves the balance only if the
    balances fit better that way.
    """
    after, before, before_if_events_move = room[0], room[1], room[2]
    known = moved = unreported = 0
    has_event_amount = False
    for row in tied:
        amount = 0 if row["is_event"] else row["amount"]
        moved += amount
        if row["balance"] == UNKNOWN:
            unreported += amount
            continue
        after[known] = row["balance"]
        before[known] = row["balance"] - amount
        before_if_events_move[known] = row["balance"] - row["amount"]
        has_event_amount |= amount != row["amount"]
        known += 1
    if known == 0:
        return 0.0, expected, expected + moved

    _sort(after[:known])
    _sort(before[:known])
    ends = _chain_ends(before[:known], after[:known], expected)
    if has_event_amount:
        _sort(before_if_events_move[:known])
        other_ends = _chain_ends(before_if_events_move[:known], after[:known], expected)
        if other_ends[0] < ends[0]:
            ends = other_ends
    if unreported == 0:
        return ends
    closing = ends[2]
    if abs(closing + unreported - expected - moved) < abs(closing - expected - moved):
        closing += unreported  # the rows without a balance came last
    return 0.0, closing - moved, closing


@kernel
def _end_of_tie(rows: Rows, start: int) -> int:
    end = start + 1
    while end < len(rows) and rows[end]["time"] == rows[start]["time"]:
        end += 1
    return end


@kernel
def _first_balance(rows: Rows, room: Ints) -> int:
    """The balance before a new account's first row, from the first rows that leave no doubt."""
    doubtful = UNKNOWN
    start = moved = int(np.int64(0))  # not a literal, which numba would compile for apart
    while start < len(rows):
        end = _end_of_tie(rows, start)
        has_balance = False
        for row in rows[start:end]:
            has_balance |= row["balance"] != UNKNOWN
        _, opening, closing = _order_ties(rows[start:end], moved, room)
        if has_balance and abs(closing - opening) > ROUNDING:
            return opening - moved
        if has_balance and doubtful == UNKNOWN:
            doubtful = opening - moved
        moved += closing - opening
        start = end
    return doubtful


@kernel
def follow_balances(
    movements: Rows, bounds: Ints, client_of: Ints, room: Ints, balances: Balances
) -> None:
    """Follow each account through a month, and add it to its client's `balances`.

    `balances.by_account` comes in as the month before left it, and UNKNOWN for a new account.
    `room` is three arrays to work in, as long as the busiest account.
    """
    for account, client in enumerate(client_of):
        rows = movements[bounds[account] : bounds[account + 1]]
        balance = balances.by_account[account]
        is_new = balance == UNKNOWN
        if is_new:
            balance = _first_balance(rows, room)
        if balance == UNKNOWN:
            continue
        opening = balance
        day = start = 0
        while start < len(rows):
            row, end = rows[start], _end_of_tie(rows, start)
            if end == start + 1 and row["balance"] != UNKNOWN and (is_new or not row["is_event"]):
                mismatch, before, after = 0.0, row["balance"] - row["amount"], row["balance"]
            else:
                mismatch, before, after = _order_ties(rows[start:end], balance, room)
            if is_new:  # the first row's own word stands, whatever later rows round to
                opening, balance, is_new = before, before, False
            elif mismatch + abs(before - balance) / 2 > ROUNDING:
                balances.breaks[client] += 1
            while day < row["time"] // MICROSECONDS_A_DAY:
                balances.daily[client, day] += balance
                day += 1
            balance, start = after, end
        for rest in range(day, balances.daily.shape[1]):
            balances.daily[client, rest] += balance
        balances.opening[client] += opening
        balances.by_account[account] = balance
