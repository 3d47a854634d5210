"""What a client's daily closing balances show. SQL would copy their list for each figure."""

from typing import Any

import numpy as np
import pyarrow as pa

from banksom.arrays import Counts, Ints
from banksom.cluster.kernel import kernel
from banksom.ledger.money import MOST_MONEY, UNKNOWN, money

LEVELS = (10, 100, 500, 1_000, 2_500, 5_000, 10_000, 20_000, 50_000)
"""In units of features.money_scale."""
LEFT_AFTER_SPENDING = {90: (1, 10), 75: (1, 4), 50: (1, 2), 25: (3, 4)}
"""The fraction of a peak that is left when so many percent are spent."""
PEAK, PEAK_DAY, LOWEST, SUM = range(4)


def describe_days(daily: Ints, earlier_peaks: Ints, money_scale: int) -> dict[str, Any]:
    """From clients x days, the columns that sql/partials/client_months.sql takes."""
    clients, days = daily.shape
    levels = np.array([-1, 0, *(level * money_scale for level in LEVELS)], np.int64)
    counts, figures = np.empty((len(levels), clients), np.int32), np.empty((4, clients), np.int64)
    _count_above(daily, levels, counts)
    _positive_days(daily, figures)
    peaks, after_peak = figures[PEAK], figures[PEAK_DAY] + 1
    columns = {
        "month_days": np.full(clients, days),
        "overdrawn_days": days - counts[0],
        "positive_days": counts[1],
        **{f"days_above_{level}": own for level, own in zip(LEVELS, counts[2:], strict=True)},
        "peak_balance": money(peaks),
        "lowest_positive_balance": money(figures[LOWEST]),
        # Wider than it is stored, so that SQL refuses a sum that has reached the limit.
        "sum_positive_balance": money(figures[SUM]).cast(pa.decimal128(38, 4)),
        "days_after_peak": pa.array(days - after_peak, mask=peaks == UNKNOWN),
    }
    for percent, left in LEFT_AFTER_SPENDING.items():
        columns[f"days_to_spend_{percent}"] = _days_to_fall(daily, after_peak, peaks, left)
        carried = _days_to_fall(daily, np.zeros_like(after_peak), earlier_peaks, left)
        columns[f"carried_days_to_spend_{percent}"] = carried
    return columns


def _days_to_fall(daily: Ints, starts: Ints, peaks: Ints, left: tuple[int, int]) -> pa.Array:
    """Null if there is no peak, or the balance does not fall that far in this month."""
    days = np.zeros(len(daily), np.int32)
    _first_at_most(daily, starts, peaks * left[0] // left[1], days)
    return pa.array(days, mask=(days == 0) | (peaks == UNKNOWN))


@kernel
def _count_above(daily: Ints, levels: Ints, counts: Counts) -> None:
    for client in range(len(daily)):
        for number, level in enumerate(levels):
            count = 0
            for day in range(daily.shape[1]):
                count += daily[client, day] > level
            counts[number, client] = count


@kernel
def _positive_days(daily: Ints, figures: Ints) -> None:
    for client in range(len(daily)):
        peak, peak_day, lowest, total = UNKNOWN, daily.shape[1], UNKNOWN, 0
        for day in range(daily.shape[1]):
            balance = daily[client, day]
            if balance > 0:
                if balance > peak:
                    peak, peak_day = balance, day
                lowest = balance if lowest == UNKNOWN else min(lowest, balance)
                total = min(total + balance, MOST_MONEY)
        figures[PEAK, client], figures[PEAK_DAY, client] = peak, peak_day
        figures[LOWEST, client], figures[SUM, client] = lowest, total


@kernel
def _first_at_most(daily: Ints, starts: Ints, limits: Ints, days: Counts) -> None:
    for client, start in enumerate(starts):
        for day in range(start, daily.shape[1]):
            if daily[client, day] <= limits[client]:
                days[client] = day - start + 1
                break
