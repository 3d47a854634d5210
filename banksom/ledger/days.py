"""Days on which a month lacks its clients."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.stats import poisson

from banksom.arrays import Floats, Indices
from banksom.ledger.chance import UNLIKELY
from banksom.ledger.comparison import Comparison
from banksom.months import Month

# A day with less than this share of its expected clients is empty.
EMPTY = 0.25
# A day on which the bank expects less than this share of an average day's clients is closed.
CLOSED = 0.2


def daily_shares(comparison: Comparison) -> list[Floats]:
    """For each month, the share of its clients who have a row on each day."""
    bits = comparison.history["day_bits"].astype(np.int64)
    return [
        np.array([(own >> day & 1).sum() for day in range(month.days)]) / max(np.sum(own > 0), 1)
        for month, own in zip(comparison.history.months, bits, strict=True)
    ]


def empty_days(comparison: Comparison, shares: Sequence[Floats], month: int) -> list[int]:
    """The working days of a month that are too empty for chance, counted from 1."""
    months, peers = comparison.history.months, comparison.peers(month)
    if not peers:
        return []
    own, clients = shares[month], comparison.is_active[month].sum()
    expected = _expected(months[month], {months[peer]: shares[peer] for peer in peers})
    is_closed = expected <= CLOSED * expected.mean()
    is_empty = own < EMPTY * expected
    if (is_open := ~is_empty & ~is_closed).any():  # the season may be a quiet one
        expected *= min(own[is_open].sum() / expected[is_open].sum(), 1)
    is_empty = (own < EMPTY * expected) & ~is_closed
    found = []
    for (run,) in ndimage.find_objects(ndimage.label(is_empty | is_closed)[0]):
        days = run.start + np.flatnonzero(is_empty[run])
        if poisson.cdf(round(clients * own[days].sum()), clients * expected[days].sum()) < UNLIKELY:
            found += (days + 1).tolist()
    return found


def _expected(month: Month, others: dict[Month, Floats]) -> Floats:
    """The least that the weekday, the date and the days left in the month lead one to expect."""
    calendars, shares = np.hstack([*map(_calendar, others)]), np.hstack([*others.values()])
    expected = np.full(month.days, np.inf)
    for own, seen in zip(_calendar(month), calendars, strict=True):
        is_known = np.isin(own, seen)  # the others may have no 31st
        usual = ndimage.median(shares, seen, own[is_known])
        expected[is_known] = np.minimum(expected[is_known], usual)
    return expected


def _calendar(month: Month) -> Indices:
    days = np.arange(month.days)
    return np.array([(days + month.first_day.weekday()) % 7, days, days[::-1]])
