"""Daily closing balances. Each day starts from the one before, which SQL cannot follow cheaply.

Money is int64 here: the digits of the ledger's DECIMAL(18, 4), so it stays exact.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Ints = NDArray[np.int64]

UNKNOWN = np.iinfo(np.int64).min
ROUNDING = 10_000  # one unit of currency; a balance that is further off than this is a break
MICROSECONDS_A_DAY = 86_400_000_000


class Movements(NamedTuple):
    """A month's rows, sorted by account and then time."""

    account: Ints
    time: Ints
    """Microseconds into the month."""
    amount: Ints
    balance: Ints
    is_event: NDArray[np.bool_]


class Balances(NamedTuple):
    daily: Ints
    """Clients x days, summed over each client's accounts."""
    opening: Ints
    breaks: Ints
    account_closing: Ints


@njit(cache=True, nogil=True)
def _chain_ends(before: Ints, after: Ints, expected: int) -> tuple[float, int, int]:
    """(mismatch, opening, closing) of rows in unknown order, given each one's balances, sorted.

    In a chain, every balance after a row is the balance before another, but for the two ends.
    So leave one out of each list and pair the rest in order; the ends are those that leave the
    least mismatch. That needs no tolerance for rounding. Rows that net to zero fit at several
    ends, and the `expected` opening, at half weight, settles which.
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


@njit(cache=True, nogil=True)
def _settle(rows: Movements, start: int, stop: int, expected: int) -> tuple[float, int, int]:
    """(mismatch, opening, closing) of an account's rows that share one time."""
    after = np.empty(stop - start, np.int64)
    before = np.empty_like(after)
    before_if_events_move_nothing = np.empty_like(after)
    known = moved = unreported = 0
    has_event_amount = False
    for row in range(start, stop):
        amount = 0 if rows.is_event[row] else rows.amount[row]
        moved += amount
        if rows.balance[row] == UNKNOWN:
            unreported += amount
            continue
        after[known] = rows.balance[row]
        before[known] = rows.balance[row] - rows.amount[row]
        before_if_events_move_nothing[known] = rows.balance[row] - amount
        has_event_amount |= amount != rows.amount[row]
        known += 1
    if known == 0:
        return 0.0, expected, expected + moved

    after, before = after[:known], before[:known]
    after.sort()
    before.sort()
    ends = _chain_ends(before, after, expected)
    if has_event_amount:  # some banks show the amount that they refused
        before = before_if_events_move_nothing[:known]
        before.sort()
        unmoved = _chain_ends(before, after, expected)
        if unmoved[0] < ends[0]:
            ends = unmoved
    if unreported == 0:
        return ends
    closing = ends[2]
    if abs(closing + unreported - expected - moved) < abs(closing - expected - moved):
        closing += unreported  # the rows without a balance came last
    return 0.0, closing - moved, closing


@njit(cache=True, nogil=True)
def _end_of_tie(time: Ints, start: int, stop: int) -> int:
    end = start + 1
    while end < stop and time[end] == time[start]:
        end += 1
    return end


@njit(cache=True, nogil=True)
def _first_balance(rows: Movements, start: int, stop: int) -> int:
    """The balance before a new account's first row, from the first rows that leave no doubt."""
    doubtful = UNKNOWN
    moved = 0
    while start < stop:
        end = _end_of_tie(rows.time, start, stop)
        has_balance = False
        for row in range(start, end):
            has_balance |= rows.balance[row] != UNKNOWN
        if end == start + 1 and has_balance:
            return int(rows.balance[start] - rows.amount[start] - moved)
        _, opening, closing = _settle(rows, start, end, moved)
        if has_balance and abs(closing - opening) > ROUNDING:
            return opening - moved
        if has_balance and doubtful == UNKNOWN:
            doubtful = opening - moved
        moved += closing - opening
        start = end
    return doubtful


@njit(cache=True, nogil=True)
def follow_balances(rows: Movements, client_of: Ints, carried: Ints, days: int) -> Balances:
    """Follow each account through a month, from the balance `carried` into it (or UNKNOWN)."""
    clients = client_of[-1] + 1 if len(client_of) else 0
    daily = np.zeros((clients, days), np.int64)
    opening = np.zeros(clients, np.int64)
    breaks = np.zeros(clients, np.int64)
    account_closing = carried.copy()
    stop = 0
    for account in range(len(client_of)):
        client, row = client_of[account], stop
        while stop < len(rows.account) and rows.account[stop] == account:
            stop += 1
        balance = carried[account]
        is_new = balance == UNKNOWN
        if is_new:
            balance = _first_balance(rows, row, stop)
        if balance == UNKNOWN:
            continue
        day = 0
        opening[client] += balance
        while row < stop:
            end = _end_of_tie(rows.time, row, stop)
            if end == row + 1 and rows.balance[row] == balance + rows.amount[row]:
                mismatch, before, after = 0.0, balance, rows.balance[row]
            else:
                mismatch, before, after = _settle(rows, row, end, balance)
            if is_new:  # the first row's own word stands, whatever later rows round to
                opening[client] += before - balance
                balance, is_new = before, False
            elif mismatch + abs(before - balance) / 2 > ROUNDING:
                breaks[client] += 1
            while day < rows.time[row] // MICROSECONDS_A_DAY:
                daily[client, day] += balance
                day += 1
            balance, row = after, end
        for rest in range(day, days):
            daily[client, rest] += balance
        account_closing[account] = balance
    return Balances(daily, opening, breaks, account_closing)
