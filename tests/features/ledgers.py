"""Random ledgers full of what makes balances hard, each account's rows in the order of posting."""

import random
from datetime import datetime, time, timedelta
from decimal import Decimal

from tests.features.plain import CHANNELS, EVENTS, Row, first_day

MOVING = (
    *(channel.lower() for channel in CHANNELS),
    *("naedo", "loan", "other", "fee", "interest", "own_transfer", "cw", "cw", "pos"),
)
# Round amounts land on the thresholds, and bring a balance back to where it has been before.
ROUND = (10, 100, 500, 1000, 2000, 2500, 5000, 10000, 20000, 50000)


def random_ledger(seed, clients, months, timed=True):
    rng = random.Random(seed)
    # A month without any row would be refused as a missing extract.
    rows = [
        Row("regular", "regular", _at(first_day(month), 0), Decimal(1), "other", Decimal(count))
        for count, month in enumerate(months, 1)
    ]
    for client in range(clients):
        for account in range(rng.choice((1, 1, 2, 3))):
            first = rng.choice((0, 0, rng.randrange(len(months))))
            rows += _account(rng, f"{client:04}", f"{client}/{account}", months[first:], timed)
    return rows


def _account(rng, client, account, months, timed):
    style = rng.choice(("round", "cents", "rounded balances"))
    clock = rng.choice(("none", "tied", "distinct")) if timed else "none"
    balance = rng.choice((0, _amount(rng, style), -_amount(rng, style)))
    quiet = rng.choice((0, 0, 0.2, 0.7))
    rows = []
    for month in months:
        if rng.random() < quiet:
            continue
        length = (first_day(month + 1) - first_day(month)).days
        days = {rng.choice((0, length - 1, *rng.sample(range(length), 4))) for _ in range(4)}
        for day in sorted(days):
            postings = _postings(rng, style, balance, is_first_day=not rows)
            seconds = _seconds(rng, clock, len(postings))
            if not rows and clock == "tied":
                seconds = [seconds[0]] * len(postings)
            for second, (kind, amount, moved) in zip(seconds, postings, strict=True):
                balance += moved
                shown = round(balance) if style == "rounded balances" else balance
                moment = _at(first_day(month) + timedelta(day), second)
                rows.append(Row(client, account, moment, Decimal(amount), kind, Decimal(shown)))
    return rows


def _postings(rng, style, balance, is_first_day):
    """A day's types and amounts, with how far each moves the balance."""
    postings, opening = [], balance
    for _ in range(rng.choice((1, 1, 2, 3, 6))):
        if rng.random() < 0.1 and not is_first_day:
            refused = rng.choice((0, -_amount(rng, style)))
            postings.append((rng.choice(EVENTS), refused, 0))
            continue
        amount = _amount(rng, style) * (1 if rng.random() < (0.3 if balance > 0 else 0.7) else -1)
        if balance > 100 and rng.random() < 0.2:
            amount = -round(Decimal(balance) * rng.choice((25, 50, 70, 75, 80, 90, 100)) / 100, 2)
        elif rng.random() < 0.02:
            amount = 0
        balance += amount
        postings.append((rng.choice(MOVING), amount, amount))
    # Nothing tells where a first day began if it nets to zero, so that is left to later days.
    if is_first_day and abs(balance - opening) < 5:
        postings.append(("other", 777, 777))
    elif not is_first_day and rng.random() < 0.2:
        postings.append((rng.choice(MOVING), opening - balance, opening - balance))
    return postings


def _amount(rng, style):
    if style == "round":
        return Decimal(rng.choice(ROUND))
    return Decimal(int(10 ** rng.uniform(3.3, 6.8))) / 100


def _seconds(rng, clock, count):
    if clock == "distinct":
        return sorted(rng.sample(range(86400), count))
    return sorted(rng.choices((0, 43200, 86399) if clock == "tied" else (0,), k=count))


def _at(day, second):
    return datetime.combine(day, time()) + timedelta(seconds=second)
