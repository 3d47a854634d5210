"""Faults that look like behaviour: missing clients, days or types, duplicates, cents and signs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from banksom.arrays import Floats
from banksom.io.database import Database
from banksom.ledger.chance import Rates
from banksom.ledger.comparison import REFERENCE_MONTHS, Comparison, Event, Excess, Mask
from banksom.ledger.completeness import FINAL_DAYS
from banksom.ledger.days import daily_shares, empty_days
from banksom.ledger.findings import Finding, Rows
from banksom.ledger.history import Clients, History, load_history
from banksom.ledger.ledger import Ledger
from banksom.ledger.memos import Memos
from banksom.ledger.soundness import TELLING_ROWS, pieces
from banksom.ledger.summaries import sources
from banksom.months import Month
from banksom.settings import Settings

MIN_SHARED_ROWS = 5
# Fewer of the bank's clients than this cannot move its segments.
FEW_CLIENTS = 0.025
TINY_BANK = 30
OTHER_UNIT = 10
OUTLANDISH = 100
EXAMPLES = 200
NOBODY = np.empty(0, np.uint64)


def check_delivery(
    db: Database, memos: Memos, window: Sequence[Month], settings: Settings
) -> Iterator[Finding]:
    if not any(month in memos.ledger.parts for month in window):
        return
    history = load_history(db, memos, window, settings.resources)
    accepted = settings.source.accept_months
    review = _Review(memos.ledger, history, Comparison(history, window[0], accepted))
    yield from review.respelled_ids()
    yield from review.clients()
    yield from review.days()
    yield from review.kinds()
    yield from review.rows()
    yield from review.extremes()
    yield from review.duplicate_files()
    yield from review.signs()


def missing_days(ledger: Ledger, month: Month) -> list[range]:
    """The runs of days without a row."""
    marks = f"{ledger.tally(month).day_bits:0{month.days}b}"[::-1]
    return [range(run.start() + 1, run.end() + 1) for run in re.finditer("0+", marks)]


def _falls(values: Floats, factor: float, among: Mask | None = None) -> Event:
    """To under `factor` times the client's least in the reference months."""

    def event(month: int, references: list[int]) -> tuple[Mask, Mask]:
        least = values[references].min(axis=0)
        return (least > 0) & (among is None or among[month]), values[month] < factor * least

    return event


def _rises(values: Floats, factor: float) -> Event:
    """To over `factor` times the client's most in the reference months."""

    def event(month: int, references: list[int]) -> tuple[Mask, Mask]:
        usual = values[references]
        is_known = (usual > 0).all(axis=0) & (values[month] > 0)
        return is_known, values[month] > factor * usual.max(axis=0)

    return event


@dataclass(frozen=True)
class _Review:
    ledger: Ledger
    history: History
    comparison: Comparison

    def respelled_ids(self) -> Iterator[Finding]:
        table = self.history.db.frame("delivery/respelled_clients", stride=self.history.stride)
        table = table.set_index("month_index").reindex([m.index for m in self.history.months])
        clients = [found if np.ndim(found) else NOBODY for found in table["respelled"]]
        rates = Rates(np.array([*map(len, clients)], float), np.nan_to_num(table["count_clients"]))
        yield from self._respelled("client_id", clients, rates, self.comparison.judged)
        # The balance of an account's old spelling is carried on, however long ago it changed.
        holds = self.history["has_respelled_account"]
        holders = [self.history.clients[own > 0] for own in holds]
        rates = Rates(holds.sum(axis=1), self.comparison.is_active.sum(axis=1))
        yield from self._respelled("account_id", holders, rates, range(len(holds)))

    def _respelled(
        self, column: str, clients: Sequence[Clients], rates: Rates, positions: Iterable[int]
    ) -> Iterator[Finding]:
        """Needs no test of chance, unless the bank's ids come to look alike in other months too."""
        for position in positions:
            month, peers = self.history.months[position], self.comparison.peers(position)
            is_habit = np.count_nonzero(rates.of(peers)) > 1
            if hits := rates.excess(position, peers) if is_habit else rates.hits[position]:
                share = hits / rates.trials[position]
                before = self._rows(month - 1)[:1]
                detail = f"{column} of {share:.0%} of the clients"
                rows = self._rows(month, clients[position]) + before
                yield Finding("respelled_ids", share, str(month), rows, month, detail)

    def clients(self) -> Iterator[Finding]:
        history, comparison, events = self.history, self.comparison, self.comparison.events
        credits, debits = history["count_credits"], history["count_debits"]
        has_joined = (comparison.is_active.cumsum(axis=0) > 0) & ~comparison.is_joining
        loses_credits = _falls(history["inflow"], 0.5, has_joined)
        loses_debits = _falls(debits, 0.25, has_joined)
        halves_debits = _falls(debits, 0.5, comparison.is_established)

        def lapses(month: int, references: list[int]) -> tuple[Mask, Mask]:
            one, other = loses_credits(month, references), loses_debits(month, references)
            return one[0] | other[0], one[0] & one[1] | other[0] & other[1]

        def thins(month: int, references: list[int]) -> tuple[Mask, Mask]:
            """One month before may be a peak, such as December, so later ones make up three."""
            later = range(month + 1, len(debits))
            return halves_debits(month, [*references, *later][:REFERENCE_MONTHS])

        def reverses(month: int, references: list[int]) -> tuple[Mask, Mask]:
            could, did = halves_debits(month, references)
            lost = debits[references].min(axis=0) - debits[month]
            gained = credits[month] - credits[references].max(axis=0)
            return could, did & (gained > np.maximum(lost / 2, 1))

        silent = list(events(_falls(comparison.is_active.astype(float), 1)))
        yield from self._findings("clients_silent", silent, "of the regular clients have no rows")
        reported = {excess.month for excess in silent if excess.share > FEW_CLIENTS}
        lapsed = (e for e in events(lapses, vouching=True) if e.month not in reported)
        yield from self._findings("clients_lapsed", lapsed, "of the regular clients lose them")
        quieter = events(thins, vouching=True)
        yield from self._findings("debits_lost", quieter, "of the clients lose half their debits")
        flipped = events(reverses, vouching=True)
        yield from self._findings("flipped_share", flipped, "of the clients' debits turn credits")
        flows = (credits + debits) * comparison.is_established * (history["opens_empty"] == 0)
        yield from self._mostly("flipped_share", credits * (flows > 0), flows, "are credits")

    def days(self) -> Iterator[Finding]:
        shares = daily_shares(self.comparison)
        for position in self.comparison.judged:
            month = self.history.months[position]
            if days := empty_days(self.comparison, shares, position):
                runs = [
                    [day for _, day in run]
                    for _, run in groupby(enumerate(days), lambda pair: pair[1] - pair[0])
                ]
                named = (f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
                detail = f"days {', '.join(named)} are nearly or wholly empty"
                # Balances that add up across the days show a long holiday.
                is_vouched = self.comparison.is_vouched[position]
                is_holiday = is_vouched[self.comparison.is_active[position]].mean() > 0.9
                is_holiday &= days[-1] <= month.days - FINAL_DAYS and (position or days[0] > 1)
                value = len(days) / 2 if is_holiday else len(days)
                yield Finding("days_missing", value, str(month), self._rows(month), month, detail)

    def kinds(self) -> Iterator[Finding]:
        events, is_established = self.comparison.events, self.comparison.is_established
        inflated, compared = np.zeros((2, *is_established.shape))
        for kind, counts, largest, smallness in self.history.kinds():
            users = f"of the regular `{kind}` users have"
            lost = events(_falls(counts, 0.25, is_established))
            lost = (excess for excess in lost if excess.share * excess.among > FEW_CLIENTS)
            yield from self._findings("type_lost", lost, f"{users} few or none")
            largest, smallness = largest * is_established, smallness * is_established
            for sizes, word in ((largest, "larger"), (smallness, "smaller")):
                found = events(_rises(sizes, OTHER_UNIT), vouching=True)
                of_all = (replace(excess, share=excess.share * excess.among) for excess in found)
                yield from self._findings("scale_change", of_all, f"{users} far {word} amounts")
            is_known = largest[1:] * largest[:-1] > 0
            compared[1:] += is_known
            inflated[1:] += is_known & (largest[1:] > OTHER_UNIT * largest[:-1])
        yield from self._mostly("scale_change", inflated, compared, "of the amounts are far larger")

    def _mostly(self, measure: str, part: Floats, whole: Floats, words: str) -> Iterator[Finding]:
        """A handful of clients prove nothing one by one, but most of their rows together do."""
        is_tiny = self.comparison.is_active.sum(axis=1).max() < TINY_BANK
        found = self.comparison.shares(part, whole) if is_tiny else ()
        yield from self._findings(measure, (e for e in found if e.share > 0.5), words)

    def rows(self) -> Iterator[Finding]:
        history, shares = self.history, self.comparison.shares
        for measure, part, whole, words in (
            ("untyped_share", "untyped", "debits", "of the debits are `other`"),
            ("duplicate_share", "duplicates", "rows", "of the rows are duplicates"),
            ("balance_breaks", "breaks", "rows", "of the rows break the chain"),
            ("refund_share", "positive_spending", "spending", "of the spending is positive"),
        ):
            found = shares(history[f"count_{part}"], history[f"count_{whole}"])
            yield from self._findings(measure, found, words)

        # What a month lacks shows as a jump in the next, also if it is accepted or too old.
        accepted, first = self.comparison.accepted, self.comparison.first_judged
        is_judged = [month > first and str(month - 1) not in accepted for month in history.months]
        jumps = history["jump"] > np.maximum(history["turnover"] / 4, 2)
        is_active = self.comparison.is_active

        def opens_elsewhere(month: int, references: list[int]) -> tuple[Mask, Mask]:
            return is_active[month] & is_judged[month], jumps[month]

        found = self.comparison.events(opens_elsewhere)
        yield from self._findings("balance_jumps", found, "of the clients open at another balance")

    def extremes(self) -> Iterator[Finding]:
        """One value that outweighs the whole bank, and is far beyond any that it knows."""
        totals = self.history.summary("totals")
        for position in self.comparison.judged:
            month, others = self.history.months[position], self.comparison.peers(position)
            others = [i for i in others if self.ledger.count_rows(self.history.months[i]) >= 10]
            precedents = self.comparison.precedents(position)
            for column in ("amount", "balance") if others else ():
                known, whole = (
                    np.quantile([totals[other][key] for other in others], 0.75, method="lower")
                    for key in (f"largest_{column}", f"all_{column}s")
                )
                before = (totals[i][f"largest_{column}"] for i in precedents)
                limit = max(OUTLANDISH * max([known, *before]), whole)
                if 0 < limit < totals[position][f"largest_{column}"]:
                    rows = self._rows(month, condition=f"abs({column}) > {limit}")
                    yield Finding("is_outlandish", 1, str(month), rows, month, f"one {column}")

    def duplicate_files(self) -> Iterator[Finding]:
        judged = [self.history.months[position] for position in self.comparison.judged]
        for extract, month, tally in pieces(self.ledger, judged):
            if not tally.content_xor and not tally.ids and tally.rows >= TELLING_ROWS:
                first = (Rows.of_month(extract, month),)
                yield Finding("doubled_share", 1, str(month), first, month, "every row twice")
        named = set()
        for row in self.history.summary("overlaps"):
            month, numbers = Month(row["month_index"]), (row["source_number"], row["other_number"])
            extracts = sources(self.ledger, month)
            pair = sorted((extracts[number] for number in numbers), key=lambda e: e.name)
            is_telling = row["count_shared"] >= MIN_SHARED_ROWS or pair[0].sha256 == pair[1].sha256
            key = (month, *sorted(numbers))
            if month in judged and is_telling and row["shared"] > 0.5 and key not in named:
                named.add(key)
                first_shared = f"booked_at = '{row['first_at']}'"
                rows = tuple(Rows.of_month(extract, month, first_shared) for extract in pair)
                yield Finding("doubled_share", row["shared"], str(month), rows, month)

    def signs(self) -> Iterator[Finding]:
        """These need no history, so they also find a fault that every month has."""
        extracts = {month: sources(self.ledger, month) for month in self.history.months}
        for row in self.history.summary("signs"):
            if (month := Month(row["month_index"])) < self.comparison.first_judged:
                continue
            rows = (Rows.of_month(extracts[month][row["source_number"]], month),)
            flipped, adding_up = row["count_flipped"], row["count_adding_up"]
            if flipped >= max(TELLING_ROWS, row["count_balances"] / 4):
                share = flipped / (flipped + adding_up)
                yield Finding("against_balances", share, str(month), rows, month)
            if row["count_spending"] >= TELLING_ROWS:
                share = row["count_positive_spending"] / row["count_spending"]
                yield Finding("positive_spending", share, str(month), rows, month)
        tallies = [self.ledger.tally(month) for month in self.history.months]
        is_new_bank = len(tallies) == 1 and tallies[0].balances  # its clients only open accounts
        if not any(tally.debits for tally in tallies) and not is_new_bank:
            names = [rows.extract.name for rows in self._rows(self.history.months[-1])]
            yield Finding("has_no_debits", 1, ", ".join(names[:3] + ["..."] * (len(names) > 3)))

    def _findings(self, measure: str, found: Iterable[Excess], words: str) -> Iterator[Finding]:
        for excess in found:
            month = excess.month
            detail = f"{excess.rate:.0%} {words}, against {excess.usual:.0%} as a rule"
            rows = self._rows(month, excess.clients)
            yield Finding(measure, excess.share, str(month), rows, month, detail)

    def _rows(
        self, month: Month, clients: Clients = NOBODY, condition: str = "true"
    ) -> tuple[Rows, ...]:
        """In each file of the month, those of some of these clients or else any."""
        if len(clients):
            hashes = ", ".join(f"{client}::ubigint" for client in clients[:EXAMPLES])
            condition = f"hash(client_id) in ({hashes})"
        return tuple(Rows.of_month(e, month, condition) for e, _, _ in pieces(self.ledger, [month]))
