"""Holds each month of the window against the bank's history. Every client counts once."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from banksom.arrays import Floats
from banksom.ledger.chance import ODDS, Rates
from banksom.ledger.completeness import FINAL_DAYS
from banksom.ledger.history import YEAR, Clients, History
from banksom.months import Month

Mask = NDArray[np.bool_]
Event = Callable[[int, list[int]], tuple[Mask, Mask]]
"""From a month and its reference months: the clients it could happen to, and those it did."""

REFERENCE_MONTHS = 3
# A client's rows tend to go together, so they are worth only a few independent ones.
ROWS_OF_EVIDENCE = 6
# Balances that add up show that a client really did change, unless nearly all do at once.
VOUCHED_WEIGHT = 0.03
# Looking back from later months, a bank's growth is a loss of clients.
FIRST_MONTH_ODDS = 4
YOUNG_GROWTH = 1.25


@dataclass(frozen=True)
class Excess:
    """What a month has too much of."""

    month: Month
    share: float
    """Beyond the usual, among those it could happen to."""
    among: float
    """Those it could happen to, as a share of all."""
    rate: float
    usual: float
    clients: Clients
    """Those it happened to who have rows in the month."""


@dataclass(frozen=True)
class Comparison:
    """Months are given by their position in the history."""

    history: History
    first_judged: Month
    accepted: Collection[str]

    @cached_property
    def judged(self) -> list[int]:
        return [i for i, month in enumerate(self.history.months) if month >= self.first_judged]

    @cached_property
    def is_active(self) -> Mask:
        return self.history["count_rows"] > 0

    @cached_property
    def is_joining(self) -> Mask:
        """A client's first month is seldom a whole one. In a young bank, that goes for everyone."""
        is_first: Mask = self.is_active & (self.is_active.cumsum(axis=0) == 1)
        counts = self.is_active.sum(axis=1)
        is_first[0] &= counts[:2].max() > YOUNG_GROWTH * counts[0]
        return is_first

    @cached_property
    def is_established(self) -> Mask:
        return self.is_active & ~self.is_joining

    @cached_property
    def is_vouched(self) -> Mask:
        """Whether a client's balances prove that it has all its rows of a month."""
        days = np.array([[month.days - FINAL_DAYS] for month in self.history.months])
        reaches_end = self.history["day_bits"] >= 2.0**days
        is_vouched: Mask = (self.history["is_chained"] > 0) & (
            (self.history["is_followed"] > 0) | reaches_end
        )
        if not (self.history["day_bits"][0] % 2).any():  # no balance leads up to a late start
            is_vouched[0] &= self.history["opens_empty"][0] > 0
        return is_vouched

    def peers(self, month: int) -> list[int]:
        last = min(month + YEAR, len(self.history.months) - 1)
        return [other for other in range(max(month - YEAR, 0), last + 1) if other != month]

    def precedents(self, month: int) -> list[int]:
        """The same season a year before, and a change that the user has accepted since."""
        months = self.history.months
        return [
            other
            for other in range(month)
            if months[other] == months[month] - YEAR
            or (other == month - 1 and str(months[other]) in self.accepted)
        ]

    def events(self, event: Event, vouching: bool = False) -> Iterator[Excess]:
        """The months in which too many clients break with their own last few months.

        The first month has only later ones, so it is judged with time running backwards. With
        `vouching`, the event is one of size, and may be real where the balances add up.
        """
        count = len(self.history.months)
        if count < 2:
            return
        # A first month that may be unsound is no yardstick of size for the second.
        is_sound = 0 in self.judged and str(self.history.months[0]) not in self.accepted
        first = 1 if vouching and not is_sound and count > 2 else 0
        ways = [
            (1, min(month, REFERENCE_MONTHS)) if month > first else (-1, REFERENCE_MONTHS)
            for month in self.judged
        ]
        for way in dict.fromkeys(ways):
            pairs = [event(month, _references(month, count, *way)) for month in range(count)]
            could, did = (np.array(masks) for masks in zip(*pairs, strict=True))
            if way[0] < 0:
                could &= ~self.history["opens_empty"].any(axis=0)  # these really are new
                could[0] &= count > 2 or self.is_active[0]  # two months show no rate of growth
            did &= could
            rates = Rates(did.sum(axis=1), could.sum(axis=1))
            doubtful = Rates((did & ~self.is_vouched).sum(axis=1), rates.trials)
            for month in (m for m, own in zip(self.judged, ways, strict=True) if own == way):
                peers, precedents, odds = self.peers(month), self.precedents(month), ODDS
                if way[0] < 0:
                    precedents, odds = [month + 1], FIRST_MONTH_ODDS
                excess = rates.excess(month, peers, precedents, odds_ratio=odds)
                if vouching:
                    unexplained = doubtful.excess(month, peers, precedents, odds_ratio=odds)
                    if unexplained:  # balances that prove less than usual are no event themselves
                        expected = rates.usual(peers, precedents) * rates.trials[month]
                        unexplained = min(unexplained, rates.hits[month] - expected)
                    excess = max(VOUCHED_WEIGHT * excess, unexplained)
                if excess:
                    among = min(rates.trials[month] / max(self.is_active[month].sum(), 1), 1)
                    share = excess / rates.trials[month]
                    yield self._excess(month, rates, share, among, did[month], peers)

    def shares(self, part: Floats, whole: Floats) -> Iterator[Excess]:
        """The months in which the clients' share of some rows jumps above the months before."""
        trials = np.minimum(whole, ROWS_OF_EVIDENCE)
        hits = trials * part / np.maximum(whole, 1)
        rates = Rates(hits.sum(axis=1), trials.sum(axis=1))
        for month in self.judged:
            peers = self.peers(month)[: 2 * REFERENCE_MONTHS]
            if month:
                peers = list(range(max(month - REFERENCE_MONTHS, 0), month))
            precedents = self.precedents(month)
            if excess := rates.excess(month, peers, precedents, one_client=ROWS_OF_EVIDENCE):
                share = excess / rates.trials[month]
                yield self._excess(month, rates, share, 1, hits[month] > 0, peers)

    def _excess(
        self, month: int, rates: Rates, share: float, among: float, is_hit: Mask, peers: list[int]
    ) -> Excess:
        rate, usual = rates.of([month])[0], rates.usual(peers, self.precedents(month))
        clients = self.history.clients[is_hit & self.is_active[month]]
        return Excess(self.history.months[month], share, among, rate, usual, clients)


def _references(month: int, count: int, direction: int, depth: int) -> list[int]:
    """The months just before one, as time runs in `direction`. The very first gets those after."""
    before, after = (
        [other for step in range(1, depth + 1) if 0 <= (other := month - way * step) < count]
        for way in (direction, -direction)
    )
    return before or after
