"""One day of transactions for a block of clients.

Random numbers are a hash of seed, client and day, so no client's rows depend on another's.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from banksom.catalogue import TYPES

ROW = np.dtype(
    [("amount", "i8"), ("balance", "i8"), ("account", "i4"), ("second", "i4"), ("type", "i1")],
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
_HOUR = 3600
_MINIMUM_BALANCE = 2500
_STEP = np.uint64(0x9E3779B97F4A7C15)

Array = NDArray[Any]


@njit(cache=True)  # type: ignore[untyped-decorator]
def _mix(key: np.uint64, counter: int) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = key + np.uint64(counter) * _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@njit("float64(uint64, int64)", cache=True)  # type: ignore[untyped-decorator]
def _uniform(key: np.uint64, counter: int) -> float:
    return float(_mix(key, counter) >> np.uint64(11)) / 2.0**53


@njit("float64(uint64, int64, float64)", cache=True)  # type: ignore[untyped-decorator]
def _scatter(key: np.uint64, counter: int, spread: float) -> float:
    """A nearly log-normal factor with mean 1."""
    bits, mask = _mix(key, counter), np.uint64(0x1FFFFF)
    total = (bits & mask) + ((bits >> np.uint64(21)) & mask) + (bits >> np.uint64(43))
    return math.exp(spread * (float(total) / 2.0**20 - 3) - spread * spread / 2)


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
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
    # A client's plan for the day; what the balance allows is decided when it is posted.
    types = np.empty(MAX_DAILY_ROWS, np.int64)
    amounts = np.empty(MAX_DAILY_ROWS, np.float64)
    for index in range(len(habits)):
        client = habits[index]
        if month < client.joins or month >= client.leaves:
            continue
        for_life = _mix(seed, first_client + index)
        for_month = _mix(for_life, 1000 + month)
        today = _mix(for_month, 1000 + day)
        since_payday = day - client.payday + (days if day < client.payday else 0)
        since_pay = since_payday % client.pay_gap if since_payday < 28 else client.pay_gap

        planned = 0
        if since_pay == 0 and _uniform(for_month, 0) >= client.missed_pay:
            types[0] = _OTHER
            amounts[0] = client.pay * client.pay_gap / 28 * _scatter(today, 0, 0.12)
            planned = 1
        if since_payday == 0 or since_payday == 12:
            on_time = client.orders - client.late_orders
            first, last = (0, on_time) if since_payday == 0 else (on_time, client.orders + 0)
            for order in range(first, last):
                if _uniform(for_month, 10 + order) < 0.04:
                    continue
                types[planned] = _NAEDO if order < client.naedos else _DO
                amounts[planned] = -client.order_size * _scatter(for_life, order, 0.7)
                planned += 1
                if _uniform(for_month, 30 + order) < client.disputes:
                    types[planned], amounts[planned] = _DISPUTED, 0
                    planned += 1
        if since_payday == 0:
            for stop in range(client.stops):
                types[planned] = _SO
                amounts[planned] = -client.stop_size * _scatter(for_life, 20 + stop, 0.5)
                planned += 1
            types[planned], amounts[planned] = _LOAN, -client.instalment
            types[planned + 1], amounts[planned + 1] = _TRANSFER, -client.saving
            planned += 2
        if since_payday == 15 and _uniform(for_month, 1) < 0.8:
            types[planned], amounts[planned] = _TRANSFER, 0.7 * balances[index, 1]
            planned += 1
        if day == days - 1:
            types[planned], amounts[planned] = _INTEREST, 0.004 * balances[index].max()
            types[planned + 1], amounts[planned + 1] = _FEE, -300 - 1000 * _uniform(for_life, 30)
            planned += 2
        scheduled = planned

        # Casual activity is a Poisson count, at its highest just after pay.
        total_rate = client.rates[-1]
        eagerness = 1.45 - 0.9 * since_pay / client.pay_gap
        expected = total_rate / days * eagerness * (0.8 + 0.4 * _uniform(for_month, 2))
        chance = math.exp(-expected)
        left = _uniform(today, 1) - chance
        casual = 0
        while left > 0 and casual < MAX_CASUAL:
            casual += 1
            chance *= expected / casual
            left -= chance

        for step in range(scheduled + casual):
            draw = 10 + 4 * step
            balance = balances[index, 0]
            available = balance + client.overdraft - _MINIMUM_BALANCE
            if step < scheduled:
                kind, amount = types[step], amounts[step]
                second = _HOUR + 300 * step + int(299 * _uniform(today, draw))
            else:
                slot = (step - scheduled + _uniform(today, draw)) / casual
                second = 6 * _HOUR + int(16 * _HOUR * slot)
                pick, activity = _uniform(today, draw + 1) * total_rate, 0
                while client.rates[activity] < pick:
                    activity += 1
                if _uniform(for_month, 50 + activity) < lapses[activity]:
                    continue
                kind = casual_types[activity]
                amount = client.sizes[activity] * _scatter(
                    today, draw + 2, 1.4 if kind == CREDIT else 0.7
                )
                if kind == CREDIT:
                    kind, amount = _OTHER, 1000 * math.ceil(amount / 1000)
                elif kind == _AIR or kind == _ELEC:  # noqa: SIM109
                    amount = -max(min(amount, available) // 500 * 500, 500)
                else:
                    spare = max(balance - client.cushion, 0) + 0.02 * client.pay
                    amount = min(
                        amount * spare, available * min(0.7 + 0.5 * _uniform(today, draw + 3), 1)
                    )
                    amount = -max(amount // 1000 * 1000, 2000) if kind == _CW else -max(amount, 500)

            cents = int(amount)
            if cents < 0 and -cents > available and kind != _FEE:
                if kind == _DO or kind == _NAEDO:  # noqa: SIM109
                    kind, cents = _BOUNCED, 0
                elif step >= scheduled and _uniform(today, 500 + step) < client.retries:
                    kind, cents = _REFUSED, 0
                else:
                    continue
            elif cents == 0 and kind != _DISPUTED:
                continue
            if kind == _INTEREST and cents < 1000:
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
