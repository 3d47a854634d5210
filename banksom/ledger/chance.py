"""Whether a month's rate is more than the bank's other months make likely at its size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import betabinom, median_abs_deviation

from banksom.arrays import Floats

# A run makes some hundreds of tests, and a bank runs every month for years.
UNLIKELY = 1e-6
# Seasons move every rate a little, however many clients make it precise.
ODDS = 2
SPREADS = 4
MONTHS_FOR_A_SPREAD = 5
MONTHS_OF_EVIDENCE = 3


@dataclass(frozen=True)
class Rates:
    """For each month, how often something happened and how often it could have."""

    hits: Floats
    trials: Floats

    def of(self, months: Sequence[int]) -> Floats:
        """Leaves out the months in which it could not happen."""
        known = [month for month in months if self.trials[month]]
        return self.hits[known] / self.trials[known]

    def usual(self, peers: Sequence[int], precedents: Sequence[int]) -> float:
        """The median of the `peers`, or more if one of the `precedents` had more."""
        return float(max([np.median(self.of(peers)), *self.of(precedents)]))

    def excess(
        self,
        month: int,
        peers: Sequence[int],
        precedents: Sequence[int] = (),
        *,
        odds_ratio: float = ODDS,
        one_client: float = 1,
    ) -> float:
        """The hits above the usual rate, or 0 if chance, a season or one client explains them."""
        hits, trials, others = self.hits[month], self.trials[month], self.of(peers)
        if hits <= one_client or not len(others):
            return 0
        rate, usual = hits / trials, self.usual(peers, precedents)
        if rate * (1 - usual) <= odds_ratio * usual * (1 - rate):
            return 0
        has_spread = len(others) >= MONTHS_FOR_A_SPREAD
        if has_spread and rate - usual <= SPREADS * median_abs_deviation(others, scale="normal"):
            return 0
        # The usual rate is itself an estimate, so the count is beta-binomial.
        evidence = np.sort(self.trials[list(peers)])[-MONTHS_OF_EVIDENCE:].sum()
        alpha, beta = usual * evidence + 1, (1 - usual) * evidence + 1
        chance = betabinom.sf(hits - one_client - 1, round(trials - one_client), alpha, beta)
        return float(hits - usual * trials) if chance < UNLIKELY else 0
