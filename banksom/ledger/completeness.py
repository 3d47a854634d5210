"""Which months an extract has really reached. A few rows can carry any date."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow.parquet as pq

from banksom.arrays import Indices
from banksom.ledger.storage import read_accounts
from banksom.months import Month

FINAL_DAYS = 4
MONTHS_COMPARED = 3
# Shares of the rows of the months before. A month that is less than this has only stray rows.
STRAY = 0.1
STRAY_AFTER_A_GAP = 0.5
# Shares of the usual activity in a month's final days.
UNFINISHED = 0.2
UNFINISHED_AFTER_A_GAP = 0.5


def delivered_months(rows: Mapping[Month, int]) -> list[Month]:
    """The months that have more than stray rows, such as scheduled payments or a wrong year."""
    months = sorted(rows)

    def weight(month: Month) -> tuple[int, int]:
        """One client or one default date can make a month the largest, but not two in a row."""
        return min(rows[month], max(rows.get(month - 1, 0), rows.get(month + 1, 0))), rows[month]

    start = months.index(max(months, key=weight))
    earlier = _following(months[start::-1], rows)
    return earlier[:0:-1] + _following(months[start:], rows, earlier[MONTHS_COMPARED:0:-1])


def _following(
    months: Sequence[Month], rows: Mapping[Month, int], before: Sequence[Month] = ()
) -> list[Month]:
    kept = [*before, months[0]]
    for month in months[1:]:
        least = STRAY if abs(month.index - kept[-1].index) == 1 else STRAY_AFTER_A_GAP
        if rows[month] > least * min(rows[other] for other in kept[-MONTHS_COMPARED:]):
            kept.append(month)
    return kept[len(before) :]


def daily_clients(files: Sequence[Path], month: Month) -> Indices:
    """How many clients have a row on each day."""
    accounts, starts = read_accounts(files)
    clients = accounts["client_id"].combine_chunks().dictionary_encode()
    client_of_account = clients.indices.to_numpy()
    has_row = np.zeros((month.days, len(clients.dictionary)), np.bool_)
    for file, start in zip(files, starts, strict=True):
        with pq.ParquetFile(file) as opened:
            rows = opened.read(["account_number", "booked_at"])
        days = rows["booked_at"].to_numpy().astype("M8[D]") - np.datetime64(month.first_day)
        own = client_of_account[start:].take(rows["account_number"].to_numpy())
        has_row[days.view(np.int64), own] = True
    return np.asarray(has_row.sum(axis=1))


def is_finished(own: Indices, earlier: Sequence[Indices]) -> bool:
    """Whether a month's final days have their usual share of its `daily_clients`."""
    if not own[-FINAL_DAYS:].any():
        return False
    final = [days[-FINAL_DAYS:].sum() for days in earlier]
    shares = [count / max(days.sum(), 1) for count, days in zip(final, earlier, strict=True)]
    usual = median(shares) if earlier else FINAL_DAYS / len(own)
    if own[-FINAL_DAYS:].sum() <= UNFINISHED * usual * own.sum():
        return False
    # In a tiny bank, one row is a large share. The empty days before it give it away.
    has_gap = bool(earlier) and _final_gap(own) > max(FINAL_DAYS, *map(_final_gap, earlier))
    return not (has_gap and own[-FINAL_DAYS:].sum() <= UNFINISHED_AFTER_A_GAP * min(final))


def _final_gap(days: Indices) -> int:
    """The longest run of empty days that reaches into the last week."""
    active = np.flatnonzero(days)
    gaps = np.diff(active, prepend=-1) - 1
    return int(gaps[active >= len(days) - 7].max(initial=0))
