"""Faults that look like behaviour: thin months, doubled rows, amounts in cents, flipped signs.

Each month is held against those near it, up to the as-of month, on a sample of whole clients.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median_high, median_low

import pandas as pd

from banksom.io.database import Database, sql_text
from banksom.ledger.findings import Finding, Rows
from banksom.ledger.ledger import Ledger
from banksom.ledger.soundness import TELLING_ROWS, pieces
from banksom.ledger.storage import stored_files, view_rows
from banksom.months import Month

REACH = 3
SAMPLED_ROWS_A_MONTH = 100_000
# Below these, a month can differ from its neighbours by chance.
MIN_CLIENTS = 15
MIN_ROWS = 100
MIN_ROWS_A_DAY = 3
MIN_SHARED_ROWS = 5


def check_delivery(db: Database, ledger: Ledger, window: Sequence[Month]) -> Iterator[Finding]:
    near = [month for month in ledger.months if window[0] - REACH <= month <= window[-1]]
    if not near:
        return
    _draw_sample(db, ledger, near)
    volumes = db.frame("ledger/volumes", reach=REACH)
    review = _Review(db, ledger, [month for month in near if month >= window[0]], near, volumes)
    for month in review.judged:
        yield from review.days(month)
        yield from review.volume(month)
        yield from review.clients(month)
    yield from review.doubles()
    yield from review.departures("scales", "scale_change")
    yield from review.departures("flips", "flipped_share")
    yield from review.signs()


def _draw_sample(db: Database, ledger: Ledger, months: Sequence[Month]) -> None:
    stride = 1
    while max(map(ledger.count_rows, months)) > stride * SAMPLED_ROWS_A_MONTH:
        stride *= 2
    for number, extract in enumerate(ledger.extracts):
        files = [
            file
            for month in months
            if month.index in extract.tallies
            for bucket in range(0, ledger.buckets, stride)
            for file in stored_files(extract.folder / "rows", month, bucket)
        ]
        if files or not number:
            view_rows(db, "stored", files)
            into = "insert into sampled" if number else "create or replace temp table sampled as"
            values = {"source": number, "stride": stride}
            db.connection.execute(f"{into}\n{sql_text('ledger/sample')}", values)
    db.define("ledger/sample_repeats")


def missing_days(ledger: Ledger, month: Month) -> list[range]:
    """The runs of days without a row."""
    marks = f"{ledger.tally(month).day_bits:0{month.days}b}"[::-1]
    return [range(run.start() + 1, run.end() + 1) for run in re.finditer("0+", marks)]


@dataclass(frozen=True)
class _Review:
    db: Database
    ledger: Ledger
    judged: list[Month]
    near: list[Month]
    volumes: pd.DataFrame
    """sql/ledger/volumes.sql"""

    def days(self, month: Month) -> Iterator[Finding]:
        others = [m for m in self.near if 0 < abs(m.index - month.index) <= REACH]
        tally = self.ledger.tally(month)
        days = tally.day_bits.bit_count()
        if not others or tally.rows < MIN_ROWS_A_DAY * days:
            return
        if median_low(self._count_clients(other, other) for other in others) < MIN_CLIENTS:
            return
        usual = median_low(self.ledger.tally(other).day_bits.bit_count() for other in others)
        detail = f"rows on {days} days against {usual} nearby"
        yield self._finding("days_missing", 1 - days / usual, month, detail)
        gap = self._longest_gap(month)
        usual_gap = median_high(map(self._longest_gap, others))
        yield self._finding("gap_days", gap - usual_gap, month, f"{gap} days in a row are empty")

    def volume(self, month: Month) -> Iterator[Finding]:
        pairs = self.volumes.query("month_index == @month.index and other_index != month_index")
        continuing = pairs.query(
            "count_continuing >= @MIN_CLIENTS and other_continuing_rows >= @MIN_ROWS"
        )
        if len(continuing):
            shares = continuing["own_continuing_rows"] / continuing["other_continuing_rows"]
        else:
            # Nobody continues in the first month, and new clients have half a month's rows.
            pairs = pairs.query("count_clients >= @MIN_CLIENTS and other_rows >= @MIN_ROWS")
            shares = 2 * pairs["own_rows"] / pairs["other_rows"]
        if len(shares):
            share = median_high(shares)
            detail = "far fewer rows for each client than nearby"
            yield self._finding("rows_missing", 1 - share, month, detail)

    def clients(self, month: Month) -> Iterator[Finding]:
        """A bank can shrink, but its clients do not leave for one month, nor nearly all at once."""
        before, after = month - 1, month + 1
        count_before = self._count_clients(before, before)
        around = min(count_before, self._count_clients(after, after))
        if around >= 2 * MIN_CLIENTS:
            share = self._count_clients(month, month) / around
            detail = f"{share:.0%} of the clients of the months around it"
            yield self._finding("clients_away", 1 - share, month, detail)
        usual = self._count_clients(before - 1, before) / max(
            self._count_clients(before - 1, before - 1), 1
        )
        is_regular = self.ledger.count_rows(before) >= 5 * count_before
        if count_before >= 2 * MIN_CLIENTS and (usual > 0.5 or (not usual and is_regular)):
            share = self._count_clients(before, month) / count_before
            detail = f"{share:.0%} of the clients of {before}"
            yield self._finding("clients_gone", 1 - share, month, detail)

    def doubles(self) -> Iterator[Finding]:
        for extract, month, tally in pieces(self.ledger, self.judged):
            if not tally.content_xor and not tally.ids and tally.rows >= TELLING_ROWS:
                first = (Rows.of_month(extract, month),)
                yield Finding("doubled_share", 1, str(month), first, month, "every row twice")
        if len(self.ledger.extracts) < 2:
            return
        named = set()
        for row in self._judged_rows("overlaps").to_dict("records"):
            month, numbers = Month(row["month_index"]), (row["source_number"], row["other_number"])
            pair = [self.ledger.extracts[number] for number in sorted(numbers)]
            is_copy = pair[0].sha256 == pair[1].sha256
            if (row["count_shared"] >= MIN_SHARED_ROWS or is_copy) and row["shared"] > 0.5:
                if (key := (month, *sorted(numbers))) in named:
                    continue
                named.add(key)
                rows = tuple(Rows(extract, f"booked_at = '{row['first_at']}'") for extract in pair)
                yield Finding("doubled_share", row["shared"], str(month), rows, month)

    def departures(self, query: str, measure: str) -> Iterator[Finding]:
        """How far a file's month is from most months near it, or from all of those before it."""
        table = self._judged_rows(query, reach=REACH, min_clients=MIN_CLIENTS)
        for _, pairs in table.groupby(["month_index", "source_number"]):
            month, number = Month(int(pairs["month_index"].min())), pairs["source_number"].min()
            extract = self.ledger.extracts[number]
            tally = extract.tallies[month.index]
            is_one_side = not ((tally.credits and tally.debits) or tally.typed)
            if query == "flips" and is_one_side and tally.rows < self.ledger.count_rows(month):
                continue  # the credits and the debits come in separate files
            earlier = pairs.loc[pairs["other_index"] < month.index, "departure"]
            value = max(median_low(pairs["departure"]), earlier.min() if len(earlier) > 1 else 0)
            yield Finding(measure, value, str(month), (Rows.of_month(extract, month),), month)

    def signs(self) -> Iterator[Finding]:
        table = self._judged_rows("signs")
        for row in table.to_dict("records"):
            month, extract = Month(row["month_index"]), self.ledger.extracts[row["source_number"]]
            rows = (Rows.of_month(extract, month),)
            flipped, adding_up = row["count_flipped"], row["count_adding_up"]
            if flipped >= max(TELLING_ROWS, row["count_balances"] / 4):
                share = flipped / (flipped + adding_up)
                yield Finding("against_balances", share, str(month), rows, month)
            if row["count_spending"] >= TELLING_ROWS:
                share = row["count_positive_spending"] / row["count_spending"]
                yield Finding("positive_spending", share, str(month), rows, month)
        tallies = [self.ledger.tally(month) for month in self.near]
        is_new_bank = len(tallies) == 1 and tallies[0].balances  # its clients only open accounts
        if not any(tally.debits for tally in tallies) and not is_new_bank:
            yield Finding("has_no_debits", 1, self._files(self.near[-1]))

    def _judged_rows(self, query: str, **values: int) -> pd.DataFrame:
        table = self.db.frame(f"ledger/{query}", **values)
        is_judged = table["month_index"].isin([month.index for month in self.judged])
        return table[is_judged].sort_values(["month_index", "source_number"])

    def _count_clients(self, month: Month, other: Month) -> int:
        """The sampled clients who have rows in both months."""
        volumes = self.volumes
        is_pair = (volumes["month_index"] == month.index) & (volumes["other_index"] == other.index)
        return int(volumes.loc[is_pair, "count_clients"].sum())

    def _longest_gap(self, month: Month) -> int:
        return max(map(len, missing_days(self.ledger, month)), default=0)

    def _files(self, month: Month) -> str:
        names = [extract.name for extract, _, _ in pieces(self.ledger, [month])]
        return ", ".join(names[:3] + ["..."] * (len(names) > 3))

    def _finding(self, measure: str, value: float, month: Month, detail: str) -> Finding:
        rows = tuple(Rows.of_month(e, month) for e, _, _ in pieces(self.ledger, [month])[:2])
        return Finding(measure, value, str(month), rows, month, detail)
