"""One day of transactions for a block of clients.

Random numbers are a hash of seed, client and day, so no client's rows depend on another's.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banksom.catalogue.channels import TYPES
from banksom.jit import jit

ROW = np.dtype(
    [
        ("amount", "i8"),
        ("balance", "i8"),
        ("account", "i4"),
        ("second", "i4"),
        ("type", "i1"),
        ("category", "i1"),
    ],
    align=True,
)
"""`account` is twice the client's number, plus 1 for a savings account."""

MAX_CASUAL = 30
MAX_DAILY_ROWS = 80
"""Above the sum of a client's casual rows, orders, disputes, stop orders and single rows."""

_DO, _NAEDO, _SO, _CW, _AIR, _ELEC, _LOAN, _OTHER = (
    TYPES.index(name) for name in ("do", "naedo", "so", "cw", "air", "elec", "loan", "other")
)
_FEE, _INTEREST, _TRANSFER, _REFUSED, _BOUNCED, _DISPUTED = (
    TYPES.index(name)
    for name in ("fee", "interest", "own_transfer", "insuf_funds", "do_insuf_funds", "do_dispute")
)
CREDIT = -1
NO_CATEGORY, BY_TASTE = -1, -2
_HOUR = 3600
_MINIMUM_BALANCE = 2500
_LEAST_INTEREST = 1000
_LATE_ORDER_DAY, _DRAW_ON_SAVINGS_DAY = 12, 15  # after payday
_STEP = np.uint64(0x9E3779B97F4A7C15)

Array = NDArray[Any]
Keys = tuple[np.uint64, np.uint64, np.uint64]
"""A client's keys for life, for the month and for the day. Each use has its own counter."""


@jit()
def _mix(key: np.uint64, counter: int) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = key + np.uint64(counter) * _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@jit("float64(uint64, int64)")
def _uniform(key: np.uint64, counter: int) -> float:
    return float(_mix(key, counter) >> np.uint64(11)) / 2.0**53


@jit("float64(uint64, int64, float64)")
def _scatter(key: np.uint64, counter: int, spread: float) -> float:
    """A nearly log-normal factor with mean 1."""
    bits, mask = _mix(key, counter), np.uint64(0x1FFFFF)
    total = (bits & mask) + ((bits >> np.uint64(21)) & mask) + (bits >> np.uint64(43))
    return math.exp(spread * (float(total) / 2.0**20 - 3) - spread * spread / 2)


@jit()
def _casual_count(client: Any, since_pay: int, days: int, keys: Keys) -> int:
    """A Poisson count, at its highest just after pay."""
    _, for_month, today = keys
    eagerness = 1.45 - 0.9 * since_pay / client.pay_gap
    expected = client.rates[-1] / days * eagerness * (0.8 + 0.4 * _uniform(for_month, 2))
    chance = math.exp(-expected)
    left = _uniform(today, 1) - chance
    count = 0
    while left > 0 and count < MAX_CASUAL:
        count += 1
        chance *= expected / count
        left -= chance
    return count


@jit()
def _casual_amount(
    client: Any, activity: int, kind: int, balance: int, today: np.uint64, draw: int
) -> float:
    available: float = balance + client.overdraft - _MINIMUM_BALANCE
    size: float = client.sizes[activity] * _scatter(today, draw, 1.4 if kind == CREDIT else 0.7)
    if kind == CREDIT:
        return 1000.0 * math.ceil(size / 1000)
    if kind in (_AIR, _ELEC):
        return -max(min(size, available) // 500 * 500, 500)
    spare = max(balance - client.cushion, 0) + 0.02 * client.pay
    amount: float = min(size * spare, available * min(0.7 + 0.5 * _uniform(today, draw + 1), 1))
    return -max(amount // 1000 * 1000, 2000) if kind == _CW else -max(amount, 500)


@jit()
def _schedule(
    client: Any,
    balances: tuple[int, int],
    since_payday: int,
    since_pay: int,
    is_month_end: bool,
    keys: Keys,
    plan: Array,
) -> int:
    """Fill `plan` with the types and amounts that fall due today, and return how many they are."""
    for_life, for_month, today = keys
    due = 0
    if since_pay == 0 and _uniform(for_month, 0) >= client.missed_pay:
        pay = client.pay * client.pay_gap / 28 * _scatter(today, 0, 0.12)
        due = _add(plan, due, _OTHER, pay)
    on_time = client.orders - client.late_orders
    for order in range(client.orders if since_payday in (0, _LATE_ORDER_DAY) else 0):
        if (order < on_time) != (since_payday == 0) or _uniform(for_month, 10 + order) < 0.04:
            continue
        kind = _NAEDO if order < client.naedos else _DO
        due = _add(plan, due, kind, -client.order_size * _scatter(for_life, order, 0.7))
        if _uniform(for_month, 30 + order) < client.disputes:
            due = _add(plan, due, _DISPUTED, 0.0)
    if since_payday == 0:
        for stop in range(client.stops):
            due = _add(plan, due, _SO, -client.stop_size * _scatter(for_life, 20 + stop, 0.5))
        due = _add(plan, due, _LOAN, -client.instalment)
        due = _add(plan, due, _TRANSFER, -client.saving)
    if since_payday == _DRAW_ON_SAVINGS_DAY and _uniform(for_month, 1) < 0.8:
        due = _add(plan, due, _TRANSFER, 0.7 * balances[1])
    if is_month_end:
        due = _add(plan, due, _INTEREST, 0.004 * max(balances))
        due = _add(plan, due, _FEE, client.pays_fees * (-300 - 1000 * _uniform(for_life, 30)))
    return due


@jit("int64(float64[:, ::1], int64, int64, float64)")
def _add(plan: Array, due: int, kind: int, amount: float) -> int:
    plan[due, 0], plan[due, 1] = kind, amount
    return due + 1


@jit(nogil=True)
def simulate_day(
    habits: Array,
    balances: Array,
    casual_types: Array,
    lapses: Array,
    first_client: int,
    seed: np.uint64,
    month: int,
    day: int,
    days: int,
    rows: Array,
) -> int:
    """Fill `rows`, client by client and in time order, move `balances`, and return the row count.

    `month` counts from the bank's first, and `day` from 0 to `days` - 1.
    """
    count = 0
    plan = np.empty((MAX_DAILY_ROWS, 2))
    for index in range(len(habits)):
        client = habits[index]
        if month < client.joins or month >= client.leaves:
            continue
        for_life = _mix(seed, first_client + index)
        for_month = _mix(for_life, 1000 + month)
        today = _mix(for_month, 1000 + day)
        since_payday = day - client.payday + (days if day < client.payday else 0)
        since_pay = since_payday % client.pay_gap if since_payday < 28 else client.pay_gap

        keys, held = (for_life, for_month, today), (balances[index, 0], balances[index, 1])
        scheduled = _schedule(client, held, since_payday, since_pay, day == days - 1, keys, plan)
        casual = _casual_count(client, since_pay, days, keys)

        for step in range(scheduled + casual):
            draw = 10 + 4 * step
            balance = balances[index, 0]
            available = balance + client.overdraft - _MINIMUM_BALANCE
            if step < scheduled:
                kind, amount = int(plan[step, 0]), plan[step, 1]
                second = _HOUR + 300 * step + int(299 * _uniform(today, draw))
            else:
                slot = (step - scheduled + _uniform(today, draw)) / casual
                second = 6 * _HOUR + int(16 * _HOUR * slot)
                pick, activity = _uniform(today, draw + 1) * client.rates[-1], 0
                while client.rates[activity] < pick:
                    activity += 1
                if _uniform(for_month, 50 + activity) < lapses[activity]:
                    continue
                kind = casual_types[activity]
                amount = _casual_amount(client, activity, kind, balance, today, draw + 2)
                kind = _OTHER if kind == CREDIT else kind

            cents = int(amount)
            if cents < 0 and -cents > available and kind != _FEE:
                if kind in (_DO, _NAEDO):
                    kind, cents = _BOUNCED, 0
                elif step >= scheduled and _uniform(today, 500 + step) < client.retries:
                    kind, cents = _REFUSED, 0
                else:
                    continue
            elif cents == 0 and kind != _DISPUTED:
                continue
            if kind == _INTEREST and cents < _LEAST_INTEREST:
                continue

            # A transfer is posted on both accounts; interest goes to the fuller one.
            account = int(kind == _INTEREST and balances[index, 1] > max(balance, 0))
            for _ in range(2 if kind == _TRANSFER else 1):
                balances[index, account] += cents
                row = rows[count]
                row.account = 2 * (first_client + index) + account
                row.second = second
                row.type = kind
                row.amount = cents
                row.balance = balances[index, account]
                count += 1
                account, cents = 1, -cents
    return count


@jit(nogil=True)
def categorise(
    rows: Array,
    tastes: Array,
    type_categories: Array,
    ticket_fit: Array,
    seed: np.uint64,
    month: int,
    day: int,
) -> None:
    """Set each row's category. It is drawn given the amount, so no amount has to change."""
    cumulative = np.empty(tastes.shape[1])
    for row in rows:
        row.category = type_categories[row.type] if row.amount < 0 else NO_CATEGORY
        if row.category != BY_TASTE:
            continue
        client, digits = row.account >> 1, math.frexp(float(-row.amount))[1]
        total = 0.0
        for category in range(len(cumulative)):
            total += tastes[client, category] * ticket_fit[digits, category]
            cumulative[category] = total
        today = _mix(_mix(_mix(seed, client), 1000 + month), 1000 + day)
        pick = total * _uniform(today, 1000 + row.second)
        chosen = 0
        for limit in cumulative:
            chosen += int(limit < pick)
        row.category = chosen
